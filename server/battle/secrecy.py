"""What a side or a spectator may know. Everything that leaves the server for one of them goes through `known_to`."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any, overload

from rules.game import Game
from rules.pieces import Piece, Pose
from rules.surface import Surface, surface_of
from rules.terrain import Terrain
from server.battle import events
from server.battle.entries import Entry
from server.battle.events import Event
from server.battle.levels import on_same_level, with_levels_kept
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
    unknown = _unknown_to(side, item.hidden)
    event = _event_without(item.event, unknown)
    if event is None:
        return None
    if unknown and now is not None and isinstance(event, events.PieceEvent | events.TerrainEvent):
        event = _resting_on(_game_without(now.game, _unknown_to(side, _hidden_in(now.game))).surface, event)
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


def audience_of(action: Sequence[Entry]) -> list[str] | None:
    """The sides that know of any part of an action, or None where everyone does."""
    if any(entry.visible_to is None for entry in action):
        return None
    return [side for entry in action for side in entry.visible_to or ()]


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
    if isinstance(event, events.PieceEvent | events.TerrainEvent | events.Settled):
        named |= _relief_betrayed_by(named, after)
    # A player's own words are not searched: that would let them test guesses at names.
    if isinstance(event, events.Remark) and not (isinstance(event, events.Noted) and entry.author.role == "player"):
        named.update(_mentioned(vars(event), after.items))
    return {name: side for name, side in hidden.items() if name in named}


def _relief_among(names: Collection[str], game: Game) -> set[str]:
    return {item.name for item in game.terrain if item.name in names and item.form in ("ground", "shell")}


def _relief_betrayed_by(names: set[str], state: State) -> set[str]:
    """The hidden hills and buildings, if they bear on how high any of these other things stands."""
    game = state.game
    if not (relief := _relief_among(_hidden_in(game).keys() - names, game)):
        return set()
    bare = surface_of(tuple(item for item in game.terrain if item.name not in relief))
    poses = (state.items[name].pose for name in names & state.items.keys())
    return relief if any(pose and bare.levels(pose.xy) != game.surface.levels(pose.xy) for pose in poses) else set()


def _resting_on(surface: Surface, value: Any) -> Any:
    """An event, piece or terrain item with each pose in it put on the nearest level of a surface."""
    if isinstance(value, Pose):
        return replace(value, z_mm=surface.level_near(value.xy, value.z_mm).z_mm)
    parts = {key: part for key, part in vars(value).items() if isinstance(part, Pose | Piece | Terrain)}
    return replace(value, **{key: _resting_on(surface, part) for key, part in parts.items()})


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
    if isinstance(event, events.PieceEvent | events.TerrainEvent):
        return event if unknown.isdisjoint(events.subjects(event)) else None
    match event:
        case events.SetUp(game):
            return events.SetUp(_game_without(game, unknown))
        case events.Settled(z_mm, poses) if unknown < set(events.subjects(event)):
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
    """What stands on a hidden hill or building is let down, or its height would give that away."""
    known = replace(
        game,
        pieces=tuple(piece for piece in game.pieces if piece.name not in unknown),
        terrain=tuple(item for item in game.terrain if item.name not in unknown),
    )
    return with_levels_kept(game, known) if _relief_among(unknown, game) else known


def _state_for(side: str | None, state: State) -> State:
    unknown = _unknown_to(side, _hidden_in(state.game))

    def known(history: Mapping[str, tuple[Any, ...]]) -> dict[str, tuple[Any, ...]]:
        kept = {
            name: past if side and state.items[name].side == side else tuple(one for one in past if not one.secret)
            for name, past in history.items()
            if name not in unknown
        }
        return {name: past for name, past in kept.items() if past}

    told = replace(
        state,
        game=_game_without(state.game, unknown) if unknown else state.game,
        moves=known(state.moves),
        shots=known(state.shots),
        put_back={name: pose for name, pose in state.put_back.items() if name not in unknown},
        hidden_in_set_up={},
        sighted={},
    )
    return _past_let_down(told, state.game.surface) if _relief_among(unknown, state.game) else told


def _past_let_down(told: State, whole: Surface) -> State:
    """Where pieces have stood tells of hidden relief just as where they stand does."""
    lowered = partial(on_same_level, old=whole, new=told.game.surface)
    moves = {
        name: tuple(replace(move, ends=move.ends and (lowered(move.ends[0]), lowered(move.ends[1]))) for move in made)
        for name, made in told.moves.items()
    }
    return replace(told, moves=moves, put_back={name: pose and lowered(pose) for name, pose in told.put_back.items()})
