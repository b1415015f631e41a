"""What a page points out unasked: a move too long, a man out of cohesion, or a game that its book has outgrown."""

import math
from collections.abc import Iterator

from rules import geometry
from rules.errors import RulesError
from rules.units import show_length
from server.battle.rulebook import house_rules_set_aside
from server.battle.wording import display_unit, listed
from server.views.knowledge import Knowledge
from server.views.moves import spent_mm
from server.views.table import Json


def warnings_json(known: Knowledge) -> list[Json]:
    warnings = list(_house_rules(known))
    try:
        known.ruleset.check(known.game)
    except RulesError as refusal:  # The ruleset has changed under the game. The pages must still open, to mend it.
        return [*warnings, {"kind": "game", "piece": None, "text": str(refusal)}]
    return [*warnings, *_moves_too_long(known), *_stragglers(known)] if known.state.playing else warnings


def _house_rules(known: Knowledge) -> Iterator[Json]:
    if keys := house_rules_set_aside(known.game):
        text = (
            f"Rulings go without these house rules, which no longer fit {known.ruleset.book.title}: {listed(keys)}. "
            "Overrule by hand, and correct the game file before the next battle."
        )
        yield {"kind": "game", "piece": None, "text": text}


def _moves_too_long(known: Knowledge) -> Iterator[Json]:
    unit = display_unit(known.game)
    for piece in known.game.in_play:
        if not (moves := known.state.moves_this_turn(piece.name)):
            continue
        limit_mm = known.ruleset.movement(known.situation, piece.name).allowance_mm
        spent = geometry.Distance(spent_mm(known, piece, moves), math.sqrt(2) * piece.placed.error_mm)
        if limit_mm is not None and not spent.within(limit_mm):
            used, allowed = show_length(spent.mm, unit, [limit_mm]), show_length(limit_mm, unit)
            doubt = " It is too close to call." if spent.close_to(limit_mm) else ""
            yield {"kind": "move", "piece": piece.name, "text": f"{piece.name} has used {used} of {allowed}.{doubt}"}


def _stragglers(known: Knowledge) -> Iterator[Json]:
    units = {(piece.side, piece.unit): piece for piece in known.game.in_play if piece.unit}
    for piece in units.values():
        names = [name for group in known.ruleset.cohesion(known.situation, piece.name).groups[1:] for name in group]
        text = f"{listed(names)} {'are' if len(names) > 1 else 'is'} out of cohesion with {piece.unit}."
        yield from ({"kind": "cohesion", "piece": name, "text": text} for name in names)
