"""Taking one change out of a table that has moved on since: a three-way merge, as in version control."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from rules.game import Game
from rules.pieces import Piece, Pose
from rules.terrain import Terrain
from server.battle.state import Sighted, State, in_place

_REVERSIBLE = ("game", "playing", "turn", "phase", "side", "moves", "shots")


def reversed_to(now: State, source: State, wanted: State) -> State:
    """`now`, with whatever differs between `source` and `wanted` set as it is in `wanted`."""
    merged = _Merge(now, source).state(now, source, wanted)
    moves = {name: made for name, made in merged.moves.items() if name in merged.items}
    shots = {name: fired for name, fired in merged.shots.items() if name in merged.items}
    sighted = {name: seen for name in merged.items if (seen := _sighting(name, now, source, wanted))}
    return replace(merged, moves=moves, shots=shots, put_back=_guide(now, merged), sighted=sighted)


def _sighting(name: str, now: State, source: State, wanted: State) -> Sighted | None:
    """The rays go with the pose and the tag that they belong to."""
    was, item = source.items.get(name), wanted.items.get(name)
    if item is None:
        return now.sighted.get(name)
    restored = was is None or (was.pose, was.tag) != (item.pose, item.tag)
    return (wanted if restored else now).sighted.get(name)


def conflicts(now: State, source: State, wanted: State) -> list[str]:
    """The names of the things in which `reversed_to` would wipe out a later change."""
    merge = _Merge(now, source)
    merge.state(now, source, wanted)
    return list(dict.fromkeys(merge.conflicts))


class _Merge:
    """In each method, None stands for something that is not there."""

    def __init__(self, now: State, source: State) -> None:
        self.conflicts: list[str] = []
        # However much better these have been measured since, nobody has moved them.
        self._unmoved = {
            name
            for name, seen in now.sighted.items()
            if name in source.sighted and source.sighted[name].since == seen.since
        }

    def state(self, now: State, source: State, wanted: State) -> State:
        return replace(now, **self._fields(_REVERSIBLE, now, source, wanted, None))

    def _value(self, now: Any, source: Any, wanted: Any, about: str | None) -> Any:
        if source == wanted:
            return now
        kinds = {type(value) for value in (now, source, wanted)}
        if kinds in ({Game}, {Piece}, {Terrain}):
            return replace(now, **self._fields([field.name for field in fields(now)], now, source, wanted, about))
        if all(issubclass(kind, Mapping) for kind in kinds):
            return self._table(now, source, wanted, about)
        if now != wanted and not _as_it_was(now, source, about in self._unmoved):
            self.conflicts.append(about or "the game")
        return wanted

    def _fields(self, names: Any, now: Any, source: Any, wanted: Any, about: str | None) -> dict[str, Any]:
        merged = {}
        for name in names:
            three = [getattr(value, name) for value in (now, source, wanted)]
            if name in ("pieces", "terrain"):
                by_name = [{item.name: item for item in items} for items in three]
                merged[name] = tuple(self._table(by_name[0], by_name[1], by_name[2], about).values())
            else:
                merged[name] = self._value(three[0], three[1], three[2], about)
        return merged

    def _table(self, now: Any, source: Any, wanted: Any, about: str | None) -> dict[str, Any]:
        # Wanted's keys lead, so that a piece brought back returns to its place in the roster.
        keys = dict.fromkeys([*wanted, *now, *source])
        merged = {key: self._value(now.get(key), source.get(key), wanted.get(key), about or key) for key in keys}
        return {key: value for key, value in merged.items() if value is not None}


def _as_it_was(now: Any, source: Any, unmoved: bool) -> bool:
    """Equal, but for what the camera does unasked: finding a new piece, or refining a position."""
    if isinstance(now, Pose) and isinstance(source, Pose):
        return unmoved or in_place(now, source)
    if isinstance(now, Piece | Terrain) and isinstance(source, Piece | Terrain) and (unmoved or source.pose is None):
        return replace(now, pose=source.pose) == source
    return bool(now == source)


def _guide(before: State, after: State) -> dict[str, Pose | None]:
    """The tagged models that are not where the battle now has them."""
    guide = {}
    for name, item in after.items.items():
        target = _standing(item)
        if target is None or item.tag is None:
            continue
        was = _standing(before.items[name]) if name in before.items else None
        model_at = before.put_back.get(name, was)
        if model_at is None or not in_place(model_at, target):
            guide[name] = model_at
    return guide


def _standing(item: Piece | Terrain) -> Pose | None:
    return None if isinstance(item, Piece) and item.casualty else item.pose
