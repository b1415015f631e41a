"""The shape of one item's top: flat, a dome or a pitched roof. All is in the item's own frame."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from rules.ground import own_footprint
from rules.terrain import Outline, Terrain

Floats = NDArray[np.float64]

# Finer cells follow a dome's ridges more closely, and take longer to work out.
_CELLS_TO_SUMMIT = 32
_MOST_CELLS = 40_000


@dataclass(frozen=True, eq=False)
class HeightMap:
    """Heights on a square grid, interpolated between its knots. Beyond the grid, its edge carries on."""

    origin_mm: tuple[float, float]  # of the knot in row 0 and column 0
    cell_mm: float
    heights: Floats  # (rows along y, columns along x), at least 2 by 2

    def at(self, points_mm: Floats) -> Floats:
        """(..., 2) points -> (...) heights."""
        rows, columns = self.heights.shape
        x = ((points_mm[..., 0] - self.origin_mm[0]) / self.cell_mm).clip(0, columns - 1.000001)
        y = ((points_mm[..., 1] - self.origin_mm[1]) / self.cell_mm).clip(0, rows - 1.000001)
        column, row = x.astype(np.intp), y.astype(np.intp)
        knot, flat, across = row * columns + column, self.heights.ravel(), x - column
        near = flat[knot] + across * (flat[knot + 1] - flat[knot])
        far = flat[knot + columns] + across * (flat[knot + columns + 1] - flat[knot + columns])
        heights: Floats = near + (y - row) * (far - near)
        return heights


def rise_mm(item: Terrain, own_points_mm: ArrayLike) -> Floats:
    """(..., 2) points within an item's outline -> (...) how far its top is above what it stands on."""
    points = np.asarray(own_points_mm, float)
    if item.is_dome:
        return item.tall_mm * np.maximum(_unit_dome(item.outline, item.holes).at(points), 0.0)
    if item.eaves_mm is None:
        return np.full(points.shape[:-1], item.tall_mm)
    ridge_left_mm, half_span_mm = ridge(item)
    downhill: Floats = np.minimum(np.abs(points[..., 1] - ridge_left_mm) / half_span_mm, 1.0)
    return item.tall_mm - (item.tall_mm - item.eaves_mm) * downhill


def ridge(item: Terrain) -> tuple[float, float]:
    """How far to the left of a building's origin its ridge runs, and how far the eaves are to each side of that."""
    lefts_mm = [left_mm for _, left_mm in item.outline]
    return (max(lefts_mm) + min(lefts_mm)) / 2, (max(lefts_mm) - min(lefts_mm)) / 2


@lru_cache(maxsize=256)
def _unit_dome(outline: Outline, holes: tuple[Outline, ...]) -> HeightMap:
    """A dome of height 1, which rises as the sine of the distance from its foot.

    It carries on below zero outside the outline, so that the foot falls between the knots just where it was traced.
    """
    region = own_footprint(outline, holes)
    if region.is_empty:
        return HeightMap((0.0, 0.0), 1.0, np.zeros((2, 2)))
    left, near, right, far = region.bounds
    to_summit_mm = shapely.maximum_inscribed_circle(region).length
    # The last term bounds the grid of a sliver, which has little area but great length.
    cell_mm = max(
        to_summit_mm / _CELLS_TO_SUMMIT,
        math.sqrt((right - left) * (far - near) / _MOST_CELLS),
        4 * max(right - left, far - near) / _MOST_CELLS,
    )
    xs, ys = (np.arange(low - cell_mm, high + 2 * cell_mm, cell_mm) for low, high in ((left, right), (near, far)))
    x, y = np.meshgrid(xs, ys)
    foot = region.boundary.simplify(cell_mm / 50)
    inward_mm = shapely.distance(foot, shapely.points(x, y)) * np.where(shapely.contains_xy(region, x, y), 1, -1)
    shares = np.clip(inward_mm / max(to_summit_mm, 1e-9), -1.0, 1.0)
    return HeightMap((float(xs[0]), float(ys[0])), cell_mm, np.sin(shares * np.pi / 2))
