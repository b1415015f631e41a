"""Which action an undo or a redo means, and whether it may be done."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from server.battle import events
from server.battle.entries import Author, Entry
from server.battle.reversal import conflicts
from server.battle.state import State
from server.errors import ServerError

Action = tuple[Entry, ...]

_NEVER_UNDONE = (
    events.SetUp
    | events.Settled
    | events.Photographed
    | events.SetUpAgain
    | events.PutBack
    | events.Undone
    | events.Redone
)


def to_undo(recent: Sequence[Entry], state: State, author: Author, number: int | None = None) -> Action | None:
    """The author's latest action that still stands, or the one that holds the entry of that number."""
    for action in _latest_first(recent):
        wanted = number is None or action[0].number <= number <= action[-1].number
        if wanted and action[0].action not in state.undone and _open_to(author, action, state):
            return action
    return None


def to_redo(recent: Sequence[Entry], state: State, author: Author) -> Action | None:
    """What the author last undid, unless they have done something new since. What the camera saw does not count."""
    actions = {action[0].action: action for action in _latest_first(recent)}
    for number, action in actions.items():
        event = action[0].event
        if isinstance(event, events.Undone) and event.first in state.undone and event.first in actions:
            if (author.role == "referee" or action[0].author == author) and _open_to(
                author, actions[event.first], state
            ):
                return actions[event.first]
        elif action[0].author == author and number not in state.undone and _open_to(author, action, state):
            return None
    return None


def last_reversed(action: Action) -> int:
    """The number of the last entry that an undo or redo reverses. Places that follow from rays are worked out anew."""
    last = action[-1].event
    return action[-2 if isinstance(last, events.Settled) and last.poses else -1].number


def check_reversible(event: events.Undone | events.Redone, now: State, state_at: Callable[[int], State]) -> None:
    before, after = state_at(event.first - 1), state_at(event.last)
    changed = conflicts(now, after, before) if isinstance(event, events.Undone) else conflicts(now, before, after)
    if changed:
        raise ServerError(f"Something has happened to {changed[0]} since. Undo that first, or put it right by hand.")


def _latest_first(recent: Sequence[Entry]) -> Iterator[Action]:
    for number, entries in groupby(reversed(recent), key=lambda entry: entry.action):
        action = tuple(entries)[::-1]
        if action[0].number == number:  # The oldest may have lost its beginning.
            yield action


def _open_to(author: Author, action: Action, state: State) -> bool:
    """The referee may undo anything; a player, what their side did, and their own pieces' moves."""
    if not any(map(_is_a_deed, action)):
        return False
    if author.role == "referee" or action[0].author == author:
        return True
    items = [state.items.get(name) for entry in filter(_is_a_deed, action) for name in events.subjects(entry.event)]
    return (
        action[0].author.role == "camera" and bool(items) and all(item and item.side == author.side for item in items)
    )


def _is_a_deed(entry: Entry) -> bool:
    """Finding something on the table is no deed: the camera would only find it again."""
    found = entry.author.role == "camera" and isinstance(entry.event, events.Placed | events.TerrainMoved)
    return not found and not isinstance(entry.event, _NEVER_UNDONE)
