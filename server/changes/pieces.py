"""Changes to pieces, and to terrain where the same word serves. A player may make them to their own side."""

import math
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from rules import geometry
from rules.game_file.values import overlaid
from rules.geometry.buildings import WALL_MM, gaps
from rules.ground import footprint
from rules.pieces import LONGEST_MM, Piece, Point, Pose
from rules.terrain import Terrain
from server.access import Role
from server.api.asking import Name, PathMm, PointMm, host, require_own, require_powers
from server.battle import events
from server.battle.events import Event
from server.battle.levels import on_same_level
from server.changes.change import Change, Degrees, Names, Values, check_keys, item_called
from server.errors import ServerError
from server.views import moves
from server.views.knowledge import Knowledge

_Index = Annotated[int, Field(ge=0, le=10_000)]


class Switch(Change):
    kind: Literal["switch"]
    names: Names
    values: Values

    def happenings(self, known: Knowledge) -> list[Event]:
        items = _own(known, self.names)
        book = known.ruleset.book
        for item in items:
            check_keys(self.values, book.state if isinstance(item, Piece) else book.terrain_state.get(item.kind, {}))
        changed = [replace(item, state=overlaid(item.state, self.values)) for item in items]
        pieces = [item for item in changed if isinstance(item, Piece)]
        terrain = [item for item in changed if isinstance(item, Terrain)]
        known.ruleset.check(replace(known.game, pieces=tuple(pieces), terrain=tuple(terrain)))
        of_pieces = [events.StateSet(tuple(piece.name for piece in pieces), self.values)] if pieces else []
        return [*of_pieces, *(events.TerrainChanged(item.name, item) for item in terrain)]


class Weapon(Change):
    """Puts a weapon first, which makes it the one that a piece fires unless told otherwise."""

    kind: Literal["weapon"]
    names: Names
    weapon: Name

    def happenings(self, known: Knowledge) -> list[Event]:
        edits: list[Event] = []
        for piece in (_own_piece(known, name) for name in dict.fromkeys(self.names)):
            carried = known.ruleset.weapons_of(piece)
            if self.weapon not in carried:
                raise ServerError(f'{piece.name} carries no "{self.weapon}". The referee can add it to the roster.')
            weapons = tuple(dict.fromkeys([self.weapon, *carried]))
            edits.append(events.PieceEdited(piece.name, replace(piece, weapons=weapons)))
        return edits


class _Somewhere(Change):
    """A point, or a building and one of its openings. With none of these, it stays where it is."""

    name: Name
    to_mm: PointMm | None = None
    building: Name | None = None
    opening: _Index | None = None
    floor: _Index | None = None
    facing_deg: Degrees | None = None

    def pose_for(self, known: Knowledge, item: Piece | Terrain) -> Pose:
        facing_deg, floor = item.pose.facing_deg if item.pose else 0.0, self.floor
        if self.building is not None and isinstance(item, Piece):
            point_mm, facing_deg, floor = self._indoors(known.game.terrain_item(self.building), item, facing_deg)
        elif self.to_mm is not None:
            point_mm = self.to_mm
        elif self.facing_deg is not None and floor is None:
            return Pose(*item.placed.xy, item.placed.z_mm, self.facing_deg)
        elif floor is not None:
            point_mm = item.placed.xy
        else:
            raise ServerError(f'Say where {item.name} goes: "to_mm", "building", "floor" or "facing_deg".')
        mover = item if isinstance(item, Piece) else Piece(item.name)
        goal = moves.goal_at(known.game, mover, point_mm, floor)
        return Pose(*goal, facing_deg if self.facing_deg is None else self.facing_deg)

    def _indoors(self, building: Terrain, piece: Piece, facing_deg: float) -> tuple[Point, float, int | None]:
        if building.form != "shell":
            raise ServerError(f"{building.name} is a {building.kind}. Choose a building, a ruin or a bunker.")
        if self.opening is None:
            middle = footprint(building).representative_point()
            return self.to_mm or (middle.x, middle.y), facing_deg, self.floor
        if self.opening >= len(gaps(building)):
            raise ServerError(f"{building.name} has {len(gaps(building))} openings, counted from 0. Choose one.")
        gap = gaps(building)[self.opening]
        just_inside = geometry.step(gap.centre, gap.outward_deg + 180, WALL_MM + piece.base.length_mm / 2)
        return just_inside, gap.outward_deg, gap.floor


class Move(_Somewhere):
    """It counts as movement."""

    kind: Literal["move"]
    path_mm: PathMm | None = None

    def happenings(self, known: Knowledge) -> list[Event]:
        piece, known = _mover(known, self.name)
        going = self.model_copy(update={"to_mm": self.path_mm[-1]}) if self.path_mm and not self.to_mm else self
        pose = going.pose_for(known, piece)
        if (pose.xy, pose.z_mm) == (piece.placed.xy, piece.placed.z_mm) and not self.path_mm:
            return [events.Turned(piece.name, _in_truth(known, piece, pose))]
        route = moves.planned(known, piece, (*pose.xy, pose.z_mm), self.path_mm)
        return [events.Moved(piece.name, _in_truth(known, piece, pose), route.path, _finite(route.cost_mm))]


class Place(_Somewhere):
    """It puts something right, and does not count as movement."""

    kind: Literal["place"]
    off_table: bool = False

    def happenings(self, known: Knowledge) -> list[Event]:
        (item,) = _own(known, (self.name,))
        pose = None if self.off_table else _in_truth(known, item, self.pose_for(known, item))
        return [events.Placed(item.name, pose) if isinstance(item, Piece) else events.TerrainMoved(item.name, pose)]


class Path(Change):
    kind: Literal["path"]
    name: Name
    path_mm: PathMm

    def happenings(self, known: Knowledge) -> list[Event]:
        piece, known = _mover(known, self.name)
        route = moves.route_of(known, moves.last_move(known, piece, self.path_mm))
        return [events.PathCorrected(piece.name, route.path, _finite(route.cost_mm))]


class Halt(Change):
    """Ends the last move part of the way along. What it did not use of its allowance is still there to spend."""

    kind: Literal["halt"]
    name: Name
    along_mm: Annotated[float, Field(ge=0, le=LONGEST_MM)]

    def happenings(self, known: Knowledge) -> list[Event]:
        piece, known = _mover(known, self.name)
        way = moves.last_move(known, piece)
        stop = geometry.interrupt(known.scene, way.mover, way.path, self.along_mm, moves.costs_for(known, piece))
        pose = stop.mover.placed
        # The model is put back by hand, so the camera's error in where it started does not apply.
        pose = _in_truth(known, piece, Pose(*pose.xy, pose.z_mm, pose.facing_deg))
        return [events.PathCorrected(piece.name, stop.done.path, _finite(stop.done.cost_mm), halted_at=pose)]


class Turret(Change):
    kind: Literal["turret"]
    name: Name
    turret_deg: Degrees

    def happenings(self, known: Knowledge) -> list[Event]:
        return [events.TurretTurned(_own_piece(known, self.name).name, self.turret_deg)]


class Casualty(Change):
    kind: Literal["casualty"]
    names: Names
    value: bool = True

    def happenings(self, known: Knowledge) -> list[Event]:
        names = tuple(dict.fromkeys(_own_piece(known, name).name for name in self.names))
        return [events.Casualty(names) if self.value else events.Recovered(names)]


class Hide(Change):
    kind: Literal["hide"]
    names: Names
    value: bool = True

    def happenings(self, known: Knowledge) -> list[Event]:
        if self.value and known.state.playing:
            require_powers()
        names = tuple(item.name for item in _own(known, self.names))
        return [events.Hidden(names) if self.value else events.Revealed(names)]


class PutBack(Change):
    """Anyone may say so of any model: all hands help to set a table up again."""

    kind: Literal["put_back"]
    names: Names

    def happenings(self, known: Knowledge) -> list[Event]:
        return [events.PutBack(tuple(item_called(known.state.items, name).name for name in self.names))]


def _own(known: Knowledge, names: tuple[str, ...]) -> list[Piece | Terrain]:
    items = [item_called(known.state.items, name) for name in dict.fromkeys(names)]
    require_own(*items)
    return items


def _own_piece(known: Knowledge, name: str) -> Piece:
    piece = known.game.piece(name)
    require_own(piece)
    return piece


def _mover(known: Knowledge, name: str) -> tuple[Piece, Knowledge]:
    piece = _own_piece(known, name)
    return piece, as_its_side_knows(known, piece)


def as_its_side_knows(known: Knowledge, piece: Piece) -> Knowledge:
    """What a piece's move is planned on, whoever asks: a path that bent round a hidden tank would give that away."""
    return host().known_to(Role("player", piece.side)) if known.sees_all and piece.side else known


def _in_truth(known: Knowledge, item: Piece | Terrain, pose: Pose) -> Pose:
    """A pose that was chosen on the table as it is known, lifted on to any hidden hill or floor that is there."""
    if item.pose and (pose.xy, pose.z_mm) == (item.pose.xy, item.pose.z_mm):
        return replace(pose, z_mm=known.whole.items[item.name].placed.z_mm)
    return on_same_level(pose, known.game.surface, known.whole.game.surface)


def _finite(cost_mm: float) -> float | None:
    """A barred path has no cost. It is recorded all the same, since players may overrule a wall."""
    return cost_mm if math.isfinite(cost_mm) else None
