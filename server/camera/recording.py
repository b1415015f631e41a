"""Decides what a newly located tag means for the battle: a first placing, a move, a turn, or nothing."""

import math
from collections.abc import Mapping
from dataclasses import replace

import cv2

from calibration.camera import Camera
from rules import geometry
from rules.game import Game
from rules.pieces import Piece, Pose
from rules.terrain import Terrain
from server.battle import CAMERA, Battle, State, events
from server.battle.rulebook import ruleset_in_force
from server.camera.placing import Located
from vision.drawing import straightened
from vision.pictures import Picture

_LEAST_MOVE_MM, _SURE_MOVE_MM = 3.0, 10.0
_LEAST_TURN_DEG = 5.0
_ON_THE_SPOT_MM = 6.0  # a model turned by hand never keeps its centre exactly
_WORTH_CORRECTING_MM = 1.0
_PHOTO_PX = 1600  # along the table's longer side


def turn_deg(before: Pose, after: Pose) -> float:
    return abs((after.facing_deg - before.facing_deg + 180) % 360 - 180)


def _apart_mm(before: Pose, after: Pose) -> float:
    return math.dist((*before.xy, before.z_mm), (*after.xy, after.z_mm))


def has_moved(before: Pose, after: Pose) -> bool:
    """By more than the two measurements can be wrong."""
    # A large error is one of height, which both share: it must not hide a move.
    moved = _apart_mm(before, after) > min(max(_LEAST_MOVE_MM, before.error_mm + after.error_mm), _SURE_MOVE_MM)
    return moved or turn_deg(before, after) > max(_LEAST_TURN_DEG, before.error_deg + after.error_deg)


class Recorder:
    """Remembers where each tag last rested. That differs from the game once a person has overruled the camera."""

    def __init__(self, battle: Battle) -> None:
        self._battle = battle
        self._read_to = battle.state.number
        self.resting: dict[str, Pose] = _last_camera_poses(battle)
        self.strayed: dict[str, Pose] = {}  # locked terrain whose tag is seen somewhere else

    def record(self, located: Mapping[str, Located], t_s: float | None) -> list[str]:
        """Logs what has changed, each move as an action of its own, and returns the names of those that moved."""
        self._follow_the_roster()
        moved = []
        for name, found in located.items():
            state = self._battle.state
            if name in state.items and (event := self._event(state, state.items[name], found.pose)):
                self._battle.record(event, author=CAMERA, t=t_s)
                moved += [name] * isinstance(event, events.Moved | events.Turned)
        return moved

    def correct(self, located: Mapping[str, Located], t_s: float | None) -> None:
        """Takes new poses for tags that have not moved, after the hills under them or their sizes were changed."""
        corrections: list[events.Event] = []
        state = self._battle.state
        for name, found in located.items():
            item, rest = state.items.get(name), self.resting.get(name)
            if item is None or rest is None or name in self.strayed:
                continue
            by_camera = item.pose is not None and item.pose.xy == rest.xy
            if _apart_mm(rest, found.pose) > _WORTH_CORRECTING_MM and not (isinstance(item, Terrain) and state.playing):
                self.resting[name] = found.pose
                if by_camera:
                    corrections.append(_placing(item, found.pose))
        if corrections:
            self._battle.record(*corrections, author=CAMERA, t=t_s)

    def _follow_the_roster(self) -> None:
        if (latest := self._battle.state.number) > self._read_to:
            for entry in self._battle.entries(self._read_to, latest):
                _rekey(self.resting, entry.event)
            self._read_to = latest

    def _event(self, state: State, item: Piece | Terrain, seen: Pose) -> events.Event | None:
        name, rest = item.name, self.resting.get(item.name)
        if name in state.put_back:
            self.resting[name] = seen
            return events.PutBack((name,)) if state.is_back(name, seen) else None
        if rest is not None and not has_moved(rest, seen):
            return None
        self.resting[name] = seen
        self.strayed.pop(name, None)
        if isinstance(item, Piece) and item.casualty:
            return None
        if item.pose is None:
            return _placing(item, seen)
        if rest is not None and not has_moved(item.pose, seen):
            return None
        if isinstance(item, Terrain) and state.playing:
            if has_moved(item.pose, seen):
                self.strayed[name] = seen
            return None
        if isinstance(item, Terrain) or rest is None:
            return _placing(item, seen)
        if _apart_mm(item.pose, seen) < _ON_THE_SPOT_MM and turn_deg(item.pose, seen) > _LEAST_TURN_DEG:
            return events.Turned(name, seen)
        return _move(state, item, seen)


def table_photo(image: Picture, camera: Camera, game: Game, caption: str) -> events.Photographed:
    """Of the table alone, from straight above, so that nobody in the hall ends up in a report."""
    table_mm = game.width_mm, game.depth_mm
    flat = straightened(image, camera, table_mm, _PHOTO_PX / max(table_mm))
    return events.Photographed(cv2.imencode(".jpg", flat, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes(), caption)


def _placing(item: Piece | Terrain, pose: Pose) -> events.Event:
    return events.Placed(item.name, pose) if isinstance(item, Piece) else events.TerrainMoved(item.name, pose)


def _move(state: State, piece: Piece, to: Pose) -> events.Moved:
    """The camera sees only the two ends, so the way between is taken to be the cheapest that the rules allow."""
    # Hidden minefields are left out: a path that avoided them would give them away.
    terrain = tuple(item for item in state.game.terrain if not item.hidden or item.side == piece.side)
    pieces = tuple(other for other in state.game.pieces if not other.hidden or other.side == piece.side)
    game = replace(state.game, terrain=terrain, pieces=pieces)
    ruleset = ruleset_in_force(game)
    costs = ruleset.movement(replace(state.situation, game=game), piece.name).costs
    route = geometry.cheapest_route(ruleset.scene(game), piece, (*to.xy, to.z_mm), costs)
    return events.Moved(piece.name, to, route.path, route.cost_mm if math.isfinite(route.cost_mm) else None)


def _last_camera_poses(battle: Battle) -> dict[str, Pose]:
    poses: dict[str, Pose] = {}
    for entry in battle.entries():
        match entry.event:
            case (
                events.Placed(name, pose)
                | events.Moved(name, pose)
                | events.Turned(name, pose)
                | events.TerrainMoved(name, pose)
            ):
                if pose and pose.error_mm:
                    poses[name] = pose
            case _:
                _rekey(poses, entry.event)
    return poses


def _rekey(poses: dict[str, Pose], event: events.Event) -> None:
    """A renamed piece keeps its past. One that is added has none, even under the name of one that was removed."""
    match event:
        case events.PieceEdited(name, item) | events.TerrainChanged(name, item) if name in poses:
            poses[item.name] = poses.pop(name)
        case events.PieceAdded(item) | events.TerrainAdded(item):
            poses.pop(item.name, None)
