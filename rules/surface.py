"""The one place that says how high things are: the ground, floors and roofs, their slopes, and where rays meet them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rules.ground import covered, covers, footprint
from rules.pieces import Point, Point3, Pose
from rules.relief import Floats, rise_mm
from rules.terrain import Terrain

_SLOPE_REACH_MM = 4.0  # a slope is measured this far to each side, which rounds off a dome's creases
_MARCH_MM, _MOST_MARCH_STEPS = 2.0, 400  # a longer step along a ray is quicker, and may pass through a thin wall
_BISECTIONS = 14
_CLIFF_MM = 0.05  # a line that crosses a level and is still this far from it has passed through a cliff or a wall


@dataclass(frozen=True)
class Level:
    """Somewhere to stand. In a building, floor 0 is the ground floor, and the roof is numbered after the last."""

    z_mm: float
    building: str | None = None
    floor: int = 0
    roof: bool = False


@dataclass(frozen=True)
class Hit:
    """Where a line crosses a level."""

    xy: Point
    level: Level


@dataclass(frozen=True, eq=False)
class _Hill:
    item: Terrain
    beneath: tuple["_Hill", ...]  # the larger hills under its centre

    def top_mm(self, points: Floats) -> Floats:
        """(n, 2) points -> (n,) heights above the table, or 0 off the hill."""
        heights = np.zeros(len(points))
        if (on := covered(self.item, points)).any():
            # A dome follows what it stands on, so that its foot has no step. A flat top stays level.
            under = _highest_mm(self.beneath, points[on]) if self.item.is_dome else self.item.placed.z_mm
            heights[on] = under + rise_mm(self.item, _own(self.item.placed, points[on]))
        return heights


class Surface:
    """The table and its terrain, as something to stand on. Get it from `surface_of` or `Game.surface`.

    A hill stands on the larger hills under its centre; of two equally large, on the one whose name sorts first.
    A building is level, at the height of the ground under its centre. All other terrain follows the ground.
    """

    def __init__(self, terrain: Sequence[Terrain]) -> None:
        self._hills: list[_Hill] = []
        hills = [item for item in terrain if item.pose and item.form == "ground"]
        for item in sorted(hills, key=lambda hill: (-round(footprint(hill).area, 3), hill.name)):
            beneath = tuple(hill for hill in self._hills if covers(hill.item, _middle(item)))
            self._hills.append(_Hill(self._standing(item), beneath))
        stood = {hill.item.name: hill.item for hill in self._hills}
        self.terrain = tuple(stood.get(item.name) or self._standing(item) for item in terrain)
        """The same items in the same order, each with the z of the ground under its centre."""
        self._buildings = {item.name: item for item in self.terrain if item.pose and item.form == "shell"}
        self._obstacles = [item for item in self.terrain if item.pose and item.form == "solid"]

    @property
    def highest_mm(self) -> float:
        """No hill, roof or obstacle is higher than this."""
        summits_mm: dict[_Hill, float] = {}
        for hill in self._hills:
            summits_mm[hill] = hill.item.tall_mm + max((summits_mm[under] for under in hill.beneath), default=0.0)
        tallest_mm = max((item.tall_mm for item in (*self._buildings.values(), *self._obstacles)), default=0.0)
        return max(summits_mm.values(), default=0.0) + tallest_mm

    def ground_mm(self, points_mm: ArrayLike) -> Floats:
        """(..., 2) points -> (...) the height of the table, or of the highest hill there."""
        points = np.asarray(points_mm, float)
        return _highest_mm(self._hills, points.reshape(-1, 2)).reshape(points.shape[:-1])

    def top_mm(self, points_mm: ArrayLike) -> Floats:
        """(..., 2) points -> (...) the height of what is seen from above: ground, obstacle, roof or top floor."""
        points = np.asarray(points_mm, float)
        flat = points.reshape(-1, 2)
        ground = self.ground_mm(flat)
        top = ground.copy()
        for item in self._obstacles:
            on = covered(item, flat)
            top[on] = np.maximum(top[on], ground[on] + item.tall_mm)
        for item in self._buildings.values():
            on = covered(item, flat)
            top[on] = np.maximum(top[on], _floor_mm(item, _level_count(item) - 1, flat[on]))
        return top.reshape(points.shape[:-1])

    def levels(self, point: Point) -> tuple[Level, ...]:
        """Every level that a piece could stand on at a point, lowest first: the ground, or floors and a roof."""
        here = [item for item in self._buildings.values() if covers(item, point)]
        if not here:
            return (Level(float(self.ground_mm(point))),)
        item, at = max(here, key=lambda item: (item.placed.z_mm + item.tall_mm, item.name)), np.array(point, float)
        return tuple(
            Level(float(_floor_mm(item, floor, at)), item.name, floor, roof=floor == item.floors)
            for floor in range(_level_count(item))
        )

    def level_near(self, point: Point, z_mm: float) -> Level:
        """The level at a point that is nearest to a height."""
        return min(self.levels(point), key=lambda level: abs(level.z_mm - z_mm))

    def level_mm(self, level: Level, points_mm: ArrayLike) -> Floats:
        """(..., 2) points -> (...) the height there of the same ground, floor or roof, as if it had no edge."""
        if level.building is None:
            return self.ground_mm(points_mm)
        return _floor_mm(self._buildings[level.building], level.floor, np.asarray(points_mm, float))

    def slope(self, point: Point, level: Level | None = None) -> tuple[float, float]:
        """How much a level, or else the ground, rises for each millimetre along x and along y. A step is no slope."""
        steps = np.array([(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1)]) * _SLOPE_REACH_MM
        heights = self.level_mm(level or Level(0.0), point + steps)
        ahead, behind = (heights[1:3] - heights[0]) / _SLOPE_REACH_MM, (heights[0] - heights[3:]) / _SLOPE_REACH_MM
        gentler = np.where(np.abs(ahead) < np.abs(behind), ahead, behind)
        along_x, along_y = np.where(np.abs(ahead - behind) < 0.5, (ahead + behind) / 2, gentler)
        return float(along_x), float(along_y)

    def first_hits(self, origin_mm: ArrayLike, directions: ArrayLike) -> Floats:
        """Where (..., 3) downward rays from one origin first meet what `top_mm` describes, or its side: (..., 3)."""
        origin, given = np.asarray(origin_mm, float), np.asarray(directions, float)
        per_mm_down = given.reshape(-1, 3) / -given.reshape(-1, 3)[:, 2:]

        def at(z_mm: Floats, rays: NDArray[np.intp] | slice = slice(None)) -> Floats:
            points: Floats = origin + per_mm_down[rays] * (origin[2] - z_mm)[:, None]
            return points

        start_mm = min(self.highest_mm, float(origin[2]))
        steps = _march_steps(start_mm * float(np.linalg.norm(per_mm_down[:, :2], axis=1).max(initial=0)))
        above, below = np.full(len(per_mm_down), start_mm), np.zeros(len(per_mm_down))
        flying = np.arange(len(per_mm_down))
        for z_mm in np.linspace(start_mm, 0.0, steps + 1)[1:-1]:
            landed = self.top_mm(at(np.full(len(flying), z_mm), flying)[:, :2]) >= z_mm
            below[flying[landed]], flying = z_mm, flying[~landed]
            above[flying] = z_mm
        for _ in range(_BISECTIONS):
            middle = (above + below) / 2
            inside = self.top_mm(at(middle)[:, :2]) >= middle
            above, below = np.where(inside, above, middle), np.where(inside, middle, below)
        return at(below).reshape(given.shape)

    def crossings(self, start_mm: Point3, end_mm: Point3) -> list[Hit]:
        """Every place, in order, where a straight line crosses somewhere to stand, indoors too."""
        start, along = np.array(start_mm), np.subtract(end_mm, start_mm)
        shares = np.linspace(0.0, 1.0, _march_steps(math.hypot(*along[:2])) + 1)
        path = start + shares[:, None] * along
        floors = [
            Level(0.0, item.name, floor)
            for item in self._buildings.values()
            if covered(item, path[:, :2]).any()
            for floor in range(_level_count(item))
        ]
        found: list[tuple[float, Hit]] = []
        for level in (Level(0.0), *floors):
            over = path[:, 2] > self.level_mm(level, path[:, :2])
            for step in np.flatnonzero(over[:-1] != over[1:]):
                fine = np.linspace(shares[step], shares[step + 1], 65)
                points = start + fine[:, None] * along
                gaps = points[:, 2] - self.level_mm(level, points[:, :2])
                last = int(np.flatnonzero((gaps[:-1] > 0) != (gaps[1:] > 0))[0])
                share = fine[last] + (fine[1] - fine[0]) * gaps[last] / (gaps[last] - gaps[last + 1])
                x_mm, y_mm, z_mm = (start + share * along).tolist()
                there = self.level_near((x_mm, y_mm), z_mm)
                same = (there.building, there.floor) == (level.building, level.floor)
                if same and abs(there.z_mm - z_mm) < _CLIFF_MM:
                    found.append((share, Hit((x_mm, y_mm), there)))
        return [hit for _, hit in sorted(found, key=lambda crossing: crossing[0])]

    def _standing(self, item: Terrain) -> Terrain:
        if item.pose is None:
            return item
        z_mm = float(self.ground_mm(_middle(item)))
        return item if z_mm == item.pose.z_mm else replace(item, pose=replace(item.pose, z_mm=z_mm))


@lru_cache(maxsize=16)
def surface_of(terrain: tuple[Terrain, ...]) -> Surface:
    return Surface(terrain)


def _highest_mm(hills: Sequence[_Hill], points: Floats) -> Floats:
    heights = np.zeros(len(points))
    for hill in hills:
        np.maximum(heights, hill.top_mm(points), out=heights)
    return heights


def _level_count(building: Terrain) -> int:
    return building.floors + 1 if building.roofed else building.floors


def _floor_mm(building: Terrain, floor: int, points: Floats) -> Floats:
    if floor == building.floors:
        return building.placed.z_mm + rise_mm(building, _own(building.placed, points))
    return np.full(points.shape[:-1], building.placed.z_mm + floor * building.storey_mm)


def _middle(item: Terrain) -> Point:
    """A drawn item's origin may lie anywhere, even at the table's corner; the middle of its outline is what rests."""
    middle = footprint(item).centroid
    return item.placed.xy if middle.is_empty else (middle.x, middle.y)


def _own(pose: Pose, points: Floats) -> Floats:
    cos, sin = math.cos(math.radians(pose.facing_deg)), math.sin(math.radians(pose.facing_deg))
    own: Floats = (points - pose.xy) @ np.array([[cos, -sin], [sin, cos]])
    return own


def _march_steps(run_mm: float) -> int:
    return int(np.clip(math.ceil(run_mm / _MARCH_MM), 1, _MOST_MARCH_STEPS))
