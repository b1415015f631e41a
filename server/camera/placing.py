"""Turns sightings into places on the table, for `scan`, `track` and `serve` alike.

A ray gives a place only once its height is known. Each level that a tag could lie on is tried: it must have ground of
that height under the base, and the tag must look the right size for it.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from calibration.table import TableCalibration
from rules import ground
from rules.game import Game
from rules.pieces import Piece, Point, Pose
from rules.surface import surface_of
from rules.terrain import Terrain
from server.fixings import Fixing, tag_fixing
from vision.sightings import Sighting
from vision.symbols import FIRST_GAME_TAG

_READING_PX = 0.3  # a tag's centre is read within this, 19 times in 20
_EDGE_READING_PX = 0.25  # and each edge within this, which bounds its facing and its size
_TAB_MM = 0.3  # how well a tab is stuck to its base
_LEAST_SIZE_DOUBT = 0.008  # paper is never quite flat
_UNFOUND_HILL_COST, _UPSTAIRS_COST, _NO_GROUND_COST = 6.0, 2.0, 30.0  # in squared sigmas
_WRONG_SIZE_SIGMAS = 4.0
_OFF_TABLE_MM = 5.0


@dataclass(frozen=True)
class Located:
    sighting: Sighting
    pose: Pose
    tag_mm: tuple[float, float, float]
    doubt: str | None = None  # why its height, and so its place, may be wrong


@dataclass(frozen=True)
class Placement:
    located: Mapping[str, Located]  # by name
    unknown: Mapping[int, Located]  # tags that the game does not list
    doubled: frozenset[int]  # tags seen in two places, and so left out

    def applied_to(self, game: Game) -> Game:
        poses = {name: located.pose for name, located in self.located.items()}
        return replace(
            game,
            pieces=tuple(replace(piece, pose=poses.get(piece.name, piece.pose)) for piece in game.pieces),
            terrain=tuple(replace(item, pose=poses.get(item.name, item.pose)) for item in game.terrain),
        )


def place(
    game: Game, calibration: TableCalibration, sightings: Sequence[Sighting], terrain_locked: bool = False
) -> Placement:
    names = {item.tag: item.name for item in game.items}
    located = locate_all(game, calibration, sightings, terrain_locked)
    counts = Counter(found.sighting.number for found in located)
    single = {found.sighting.number: found for found in located if counts[found.sighting.number] == 1}
    return Placement(
        {names[tag]: found for tag, found in single.items() if tag in names},
        {tag: found for tag, found in single.items() if tag not in names},
        frozenset(counts.keys() - single.keys()),
    )


def locate_all(
    game: Game, calibration: TableCalibration, sightings: Sequence[Sighting], terrain_locked: bool
) -> list[Located]:
    """Terrain comes first, large hills before small, since the rest stands on it. Tags off the table are left out.

    Locked terrain is reported where it is seen, but bears others where the game has it.
    """
    items = {item.tag: item for item in game.items}
    terrain, located = game.surface.terrain, []
    for sighting in sorted(sightings, key=lambda sighting: _order(items.get(sighting.number))):
        item = items.get(sighting.number)
        found = _locate(sighting, item, tag_fixing(item, game, calibration.print_scale), terrain, calibration)
        if sighting.number >= FIRST_GAME_TAG and _on_table(found.pose.xy, game):
            located.append(found)
            if isinstance(item, Terrain) and not (terrain_locked and item.pose):
                terrain = tuple(replace(item, pose=found.pose) if old.name == item.name else old for old in terrain)
    errors_mm = calibration.fit.error_mm(np.reshape([found.tag_mm for found in located], (-1, 3))).tolist()
    return [replace(at, pose=_rounded(at.pose, error_mm)) for at, error_mm in zip(located, errors_mm, strict=True)]


def unfound_hills_warning(game: Game) -> tuple[str, ...]:
    hills = [item.name for item in _unfound_hills(game.terrain) if not item.hidden]
    if not hills:
        return ()
    return (f"Not yet found: {', '.join(hills)}. Heights are in doubt until every hill's tag has been seen.",)


def _unfound_hills(terrain: Sequence[Terrain]) -> list[Terrain]:
    return [item for item in terrain if item.form == "ground" and item.pose is None]


def _order(item: Piece | Terrain | None) -> float:
    if isinstance(item, Terrain):
        return -ground.enclosed(item.outline).area if item.form == "ground" else 0
    return 1


def _on_table(point: Point, game: Game) -> bool:
    lengths_mm = game.width_mm, game.depth_mm
    return all(-_OFF_TABLE_MM <= at <= length + _OFF_TABLE_MM for at, length in zip(point, lengths_mm, strict=True))


def _rounded(pose: Pose, calibration_error_mm: float) -> Pose:
    error_mm = math.hypot(pose.error_mm, calibration_error_mm)
    return Pose(*(round(value, 2) for value in (*pose.xy, pose.z_mm, pose.facing_deg, error_mm, pose.error_deg)))


def _levels(terrain: Sequence[Terrain], indoors: bool) -> set[float]:
    levels = {0.0}
    for item in terrain:
        if item.form == "ground":
            levels.add((item.pose.z_mm if item.pose else 0.0) + item.tall_mm)
        elif item.form == "shell" and item.pose and indoors:
            levels |= {item.pose.z_mm + floor * item.storey_mm for floor in range(item.floors + item.roofed)}
    return levels


def _locate(
    sighting: Sighting,
    item: Piece | Terrain | None,
    fixing: Fixing,
    terrain: Sequence[Terrain],
    calibration: TableCalibration,
) -> Located:
    indoors = not isinstance(item, Terrain)
    others = [
        other for other in terrain if other.form in ("ground", "shell") and not (item and other.name == item.name)
    ]
    surface = surface_of(tuple(others))
    unfound_mm = {hill.tall_mm for hill in _unfound_hills(others)}
    printed_mm = fixing.size_mm * calibration.fit.apparent_scale
    edge_share = _EDGE_READING_PX / (printed_mm * sighting.pixels_per_mm)
    size_sigma = math.hypot(edge_share / 2, _LEAST_SIZE_DOUBT / 2)

    def trial(z_mm: float) -> tuple[float, float, Pose, bool]:
        tag = sighting.at_height(z_mm + fixing.lift_mm)
        base = Pose(*tag.centre_mm, facing_deg=tag.facing_deg).table_from_own((fixing.behind_mm, -fixing.left_mm))
        under = [s.z_mm for s in surface.levels(base)] if indoors else [float(surface.ground_mm(base))]
        grounded = any(abs(level - z_mm) < 0.01 for level in under)
        cost = _UPSTAIRS_COST * (z_mm > under[0] + 0.01)
        if not grounded:
            cost = _UNFOUND_HILL_COST if z_mm in unfound_mm else _NO_GROUND_COST
        oversize = tag.width_mm / printed_mm - 1
        # Capped, so that size can choose between levels but never puts a piece where there is no ground.
        cost += min((oversize / size_sigma) ** 2, _NO_GROUND_COST - _UPSTAIRS_COST - 1) + abs(oversize)
        return cost, oversize, Pose(*base, z_mm, tag.facing_deg), grounded

    _, oversize, pose, grounded = min(map(trial, _levels(others, indoors)), key=lambda tried: tried[0])
    tag_mm = (*sighting.at_height(pose.z_mm + fixing.lift_mm).centre_mm, pose.z_mm + fixing.lift_mm)
    lever_mm = math.hypot(fixing.behind_mm, fixing.left_mm)
    error_mm = math.hypot(_READING_PX / sighting.pixels_per_mm, lever_mm * edge_share, _TAB_MM)
    doubt = None
    if abs(oversize) > _WRONG_SIZE_SIGMAS * size_sigma:
        doubt = f"its tag looks {abs(oversize):.0%} too {'large' if oversize > 0 else 'small'} for its height"
        # Were the size right and the height wrong, it would be this much nearer to the point under the camera.
        error_mm += min(abs(oversize), 0.1) * math.dist(tag_mm[:2], sighting.camera.centre_mm[:2])
    elif not grounded:
        doubt = "it seems to stand on a hill that has not been found there"
        error_mm += pose.z_mm / sighting.camera.centre_mm[2] * math.dist(tag_mm[:2], sighting.camera.centre_mm[:2])
    return Located(sighting, replace(pose, error_mm=error_mm, error_deg=math.degrees(edge_share)), tag_mm, doubt)
