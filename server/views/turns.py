"""The book's sequence of play."""

from server.views.knowledge import Knowledge
from server.views.table import Json


def next_turn_json(knowledge: Knowledge) -> Json:
    """What follows in the book's sequence of play, ready to be sent as a change."""
    state, book = knowledge.state, knowledge.ruleset.book
    sides = knowledge.whole.game.sides if book.sides_alternate else ()
    steps = [(side, phase) for side in sides or [None] for phase in [one.name for one in book.sequence] or [None]]
    now = (state.side if sides else None, state.phase)
    following = steps.index(now) + 1 if now in steps else len(steps)
    turns_on, step = divmod(following, len(steps)) if state.playing else (0, 0)
    side, phase = steps[step]
    return {"kind": "turn", "turn": state.turn + turns_on, "phase": phase, "side": side}
