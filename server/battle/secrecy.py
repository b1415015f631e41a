"""What a side or a spectator may know. Everything that leaves the server for one of them goes through `known_to`."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, overload

from rules.game import Game
from server.battle import events
from server.battle.entries import Entry
from server.battle.events import Event
from server.battle.state import State

_SAFE_IN_A_VERDICT = ("action", "actor", "weapon", "shapes", "hits")
"""What is left of a verdict that touches something hidden. The rest, such as its headline, may count or place it."""


@overload
def known_to(side: str | None, item: State, now: State | None = None) -> State: ...
@overload
def known_to(side: str | None, item: Entry, now: State) -> Entry | None: ...
def known_to(side: str | None, item: State | Entry, now: State | None = None) -> State | Entry | None:
    """A state or an entry as a side may know it. `side` is None for a spectator or the projector.

    `now` is the battle's latest state, needed for anything from the past: what was hidden during set-up was never
    meant to be seen, so the log before that is withheld as well, and the table until then is bare.
    """
    too_early = now is not None and item.number < first_known_to(side, now)
    if isinstance(item, State):
        return State(replace(item.game, pieces=(), terrain=()), item.number) if too_early else _state_for(side, item)
    if too_early or (item.visible_to is not None and side not in item.visible_to):
        return None
    event = _event_without(item.event, _unknown_to(side, item.hidden))
    if event is None:
        return None
    author = item.author
    if isinstance(event, events.Declared) and event.actor is None and author.side != side:
        author = replace(author, side=None)
    return replace(item, event=event, author=author, visible_to=None, hidden={})


def first_known_to(side: str | None, now: State) -> int:
    """The number of the earliest state and entry that this side may know."""
    return max((number + 1 for owner, number in now.hidden_in_set_up.items() if owner != side), default=0)


def renumbered(entry: Entry, known_numbers: Sequence[int]) -> Entry:
    """Numbered by its place among the entries that an audience knows, since a gap would betray a secret."""
    event = entry.event
    if isinstance(event, events.Undone | events.Redone):
        first, last = bisect_left(known_numbers, event.first), bisect_right(known_numbers, event.last) - 1
        event = replace(event, first=first, last=last)
    if isinstance(event, events.Outcome) and event.declared is not None:
        event = replace(event, declared=bisect_left(known_numbers, event.declared))
    number, action = (bisect_left(known_numbers, number) for number in (entry.number, entry.action))
    return replace(entry, number=number, action=action, event=event)


def with_audience(entry: Entry, before: State, after: State, only: Collection[str] | None) -> Entry:
    """The entry, marked with the hidden things that it gives away and the sides that may see it, among `only`."""
    hidden = _given_away(entry, before, after)
    if only is None and (not hidden or _event_without(entry.event, set(hidden))):
        return replace(entry, hidden=hidden)
    owners = [side for side in hidden.values() if side]
    sides = dict.fromkeys([*after.game.sides, *owners] if only is None else only)
    seeing = [side for side in sides if _event_without(entry.event, _unknown_to(side, hidden))]
    return replace(entry, hidden=hidden, visible_to=tuple(seeing))


def _unknown_to(side: str | None, hidden: Mapping[str, str | None]) -> set[str]:
    return {name for name, owner in hidden.items() if side is None or owner != side}


def _hidden_in(game: Game) -> dict[str, str | None]:
    return {item.name: item.side for item in game.items if item.hidden}


def _given_away(entry: Entry, before: State, after: State) -> dict[str, str | None]:
    event = entry.event
    hidden = _hidden_in(before.game) | _hidden_in(after.game)
    if isinstance(event, events.Revealed):
        return {}
    if isinstance(event, events.Hidden):
        hidden = _hidden_in(before.game)  # All can see a piece go into hiding.
    if not hidden or isinstance(event, events.SetUp):
        return hidden
    if isinstance(event, events.Photographed):
        return {name: side for name, side in hidden.items() if after.items[name].pose}
    named = set(events.subjects(event))
    # A player's own words are not searched: that would let them test guesses at names.
    if isinstance(event, events.Remark) and not (isinstance(event, events.Noted) and entry.author.role == "player"):
        named.update(_mentioned(vars(event), after.items))
    return {name: side for name, side in hidden.items() if name in named}


def _mentioned(value: Any, names: Collection[str]) -> set[str]:
    """The names that stand as whole words in any text within a value. `Sniper 2` does not mention `Sniper`."""
    text = "\n".join(_texts(value))
    present = sorted((name for name in names if name in text), key=len, reverse=True)
    return set(re.findall(rf"(?<!\w)(?:{'|'.join(map(re.escape, present))})(?!\w)", text)) if present else set()


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)


def _event_without(event: Event, unknown: set[str]) -> Event | None:
    """What can be told of an event without these things, if anything."""
    if not unknown:
        return event
    if isinstance(event, events.GroupEvent):
        names = tuple(name for name in event.names if name not in unknown)
        return replace(event, names=names) if names else None
    match event:
        case events.SetUp(game):
            return events.SetUp(_game_without(game, unknown))
        case events.Settled(z_mm, poses) if set(events.subjects(event)) - unknown:
            return events.Settled(
                {name: z for name, z in z_mm.items() if name not in unknown},
                {name: pose for name, pose in poses.items() if name not in unknown},
            )
        case events.Declared():
            return _declared_without(event, unknown)
        case events.Outcome(lines, shapes):
            told = tuple(line for line in lines if not _mentioned(line, unknown))
            shown = tuple(shape for shape in shapes if not _mentioned(shape, unknown))
            return events.Outcome(told, shown) if told or shown else None
    return None


def _declared_without(event: events.Declared, unknown: set[str]) -> events.Declared | None:
    if event.actor in unknown:
        # Men know that they are being shot at, but not by what or from where.
        if event.kind == "test" or event.target in unknown:
            return None
        return events.Declared(event.kind, {}, target=event.target, to_mm=event.to_mm)
    if event.target in unknown:
        return None if event.kind == "test" else events.Declared(event.kind, {}, event.actor, weapon=event.weapon)
    verdict = {key: event.verdict[key] for key in _SAFE_IN_A_VERDICT if key in event.verdict}
    for key, value in verdict.items():
        if isinstance(value, list):
            verdict[key] = [part for part in value if not _mentioned(part, unknown)]
    if any(part.actor in unknown for part in event.fire):
        verdict.pop("shapes", None)  # Ground that several men cover has a corner at each of them.
    told = [not {part.actor, part.target} & unknown for part in event.fire]
    fire, lines_mm = tuple(compress(event.fire, told)), tuple(compress(event.lines_mm, told))
    return replace(event, verdict=verdict, fire=fire, lines_mm=lines_mm)


def _game_without(game: Game, unknown: set[str]) -> Game:
    return replace(
        game,
        pieces=tuple(piece for piece in game.pieces if piece.name not in unknown),
        terrain=tuple(item for item in game.terrain if item.name not in unknown),
    )


def _state_for(side: str | None, state: State) -> State:
    unknown = _unknown_to(side, _hidden_in(state.game))

    def known(history: Mapping[str, tuple[Any, ...]]) -> dict[str, tuple[Any, ...]]:
        kept = {
            name: past if side and state.items[name].side == side else tuple(one for one in past if not one.secret)
            for name, past in history.items()
            if name not in unknown
        }
        return {name: past for name, past in kept.items() if past}

    return replace(
        state,
        game=_game_without(state.game, unknown) if unknown else state.game,
        moves=known(state.moves),
        shots=known(state.shots),
        put_back={name: pose for name, pose in state.put_back.items() if name not in unknown},
        hidden_in_set_up={},
        sighted={},
    )
