"""Footprints on the table, and how high things stand: on stacked hills, floors and roofs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import shapely
from shapely import MultiPolygon, Polygon
from shapely.geometry.base import BaseGeometry

from rules.errors import RulesError
from rules.pieces import Point, check_coordinates, check_length
from rules.terrain import Outline, Terrain

Region = Polygon | MultiPolygon

TOUCH_MM = 1e-6
"""Lengths closer than this are equal. It absorbs rounding, so that turning the table changes no verdict."""


def polygons_of(shape: BaseGeometry) -> list[Polygon]:
    """The parts of any shape that have area."""
    if isinstance(shape, Polygon):
        return [] if shape.is_empty else [shape]
    return [polygon for part in getattr(shape, "geoms", ()) for polygon in polygons_of(part)]


def as_region(shape: BaseGeometry) -> Region:
    """A shape without the stray points and lines that clipping leaves."""
    polygons = polygons_of(shape)
    return polygons[0] if len(polygons) == 1 else MultiPolygon(polygons)


def enclosed(outline: Sequence[Point]) -> Region:
    """All that an outline encloses, even if it is left open or crosses itself."""
    return as_region(shapely.make_valid(Polygon(outline), method="structure", keep_collapsed=False))


@lru_cache(maxsize=4096)
def footprint(item: Terrain) -> Region:
    """The ground that a placed terrain item covers, in the table's frame."""
    outer, *holes = (
        enclosed([item.placed.table_from_own(corner) for corner in ring]) for ring in (item.outline, *item.holes)
    )
    return as_region(outer.difference(shapely.union_all(holes))) if holes else outer


def covers(item: Terrain, point: Point) -> bool:
    """Whether a point is on a placed item's footprint. Its edge counts."""
    (x, y), (left, near, right, far) = point, _bounds_mm(item)
    if not (left <= x <= right and near <= y <= far):
        return False
    return bool(shapely.dwithin(footprint(item), shapely.Point(point), TOUCH_MM))


@lru_cache(maxsize=4096)
def _bounds_mm(item: Terrain) -> tuple[float, float, float, float]:
    left, near, right, far = footprint(item).bounds
    return left - TOUCH_MM, near - TOUCH_MM, right + TOUCH_MM, far + TOUCH_MM


def strip(path: Sequence[Point], width_mm: float) -> tuple[Outline, tuple[Outline, ...]]:
    """The outline and holes of a wall, hedge, road or trench drawn as a line."""
    check_length("The width of a drawn line", width_mm)
    check_coordinates("A drawn line", *(value for point in path for value in point))
    if len(set(path)) < 2:
        raise RulesError("A drawn line needs two different points or more. Add a point.")
    shape = shapely.LineString(path).buffer(width_mm / 2, cap_style="flat", join_style="mitre")
    outer, *holes = (tuple((x, y) for x, y in ring.coords[:-1]) for ring in (shape.exterior, *shape.interiors))
    return outer, tuple(holes)


def ground_height(terrain: Iterable[Terrain], point: Point) -> float:
    """The top of the highest hill at a point, or the table's 0. The terrain must be `stacked`."""
    hills = (item for item in terrain if item.pose and item.form == "ground")
    return max((hill.placed.z_mm + hill.tall_mm for hill in hills if covers(hill, point)), default=0.0)


@lru_cache(maxsize=16)
def stacked(terrain: tuple[Terrain, ...]) -> tuple[Terrain, ...]:
    """The same items in the same order, each with the z of the ground under its centre.

    A hill stands on the larger hills under its centre; of two equally large, on the one whose name sorts first.
    """
    hills = [item for item in terrain if item.pose and item.form == "ground"]
    lower: list[Terrain] = []
    for hill in sorted(hills, key=lambda hill: (-round(footprint(hill).area, 3), hill.name)):
        lower.append(_standing_on(lower, hill))
    by_name = {hill.name: hill for hill in lower}
    return tuple(by_name.get(item.name) or _standing_on(lower, item) for item in terrain)


def _standing_on(hills: Sequence[Terrain], item: Terrain) -> Terrain:
    if item.pose is None:
        return item
    # A drawn item's origin may lie anywhere, even at the table's corner; the middle of its outline is what rests.
    middle = footprint(item).centroid
    z_mm = ground_height(hills, (middle.x, middle.y) if not middle.is_empty else item.pose.xy)
    return item if z_mm == item.pose.z_mm else replace(item, pose=replace(item.pose, z_mm=z_mm))


@dataclass(frozen=True)
class Surface:
    """Somewhere to stand. In a building, floor 0 is the ground floor, and the roof is numbered after the last."""

    z_mm: float
    building: str | None = None
    floor: int = 0
    roof: bool = False


def surfaces(terrain: Sequence[Terrain], point: Point) -> tuple[Surface, ...]:
    """Every level that a piece could stand on at a point, lowest first. The terrain must be `stacked`."""
    shells = [item for item in terrain if item.pose and item.form == "shell" and covers(item, point)]
    if not shells:
        return (Surface(ground_height(terrain, point)),)
    shell = max(shells, key=lambda item: (item.placed.z_mm + item.tall_mm, item.name))
    return tuple(
        Surface(shell.placed.z_mm + floor * shell.storey_mm, shell.name, floor, roof=floor == shell.floors)
        for floor in range(shell.floors + shell.roofed)
    )
