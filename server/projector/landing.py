"""Where each of the projector's pixels lands, on a table that is not flat."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from calibration.projector import ProjectorMap
from rules.ground import footprint
from rules.surface import Surface
from rules.terrain import Terrain
from vision.heights import Heights, Image

_CELL_MM = 1.0  # finer cells put the edge of a roof more exactly, and take longer to sample
_MOST_CELLS = 400  # along a side of one item
_MARCH_MM = 2.0
_STEEPEST = 2.0  # whatever rises faster is a side, on which a figure would smear
_HIGHEST_SHARE = 0.9  # of the lens's height


@dataclass(frozen=True)
class Landing:
    """A box of the projector's picture, round one raised item."""

    rows: slice
    columns: slice
    x_mm: Image  # (h, w) where each pixel lands, if it lands on a top
    y_mm: Image
    on_top: NDArray[np.bool_]
    on_side: NDArray[np.bool_]


def raised_items(surface: Surface) -> list[Terrain]:
    return [item for item in surface.terrain if item.pose and item.form in ("ground", "shell", "solid")]


@lru_cache(maxsize=2)
def landings(surface: Surface, projector: ProjectorMap) -> tuple[Landing, ...]:
    """Every pixel that does not reach the bare table is in one of these. Without the lens's position, none is known."""
    if projector.position_mm is None:
        return ()
    highest_mm = np.zeros(projector.window_px[::-1], np.float32)
    struck = []
    for item in raised_items(surface):
        if found := _struck(item, surface, projector, _HIGHEST_SHARE * float(projector.position_mm[2])):
            landing, z_mm = found
            box = highest_mm[landing.rows, landing.columns]
            np.maximum(box, z_mm, out=box)
            struck.append(found)
    for landing, z_mm in struck:  # light stops at the highest thing in its way
        first = z_mm >= highest_mm[landing.rows, landing.columns]
        landing.on_top[~first] = landing.on_side[~first] = False
    return tuple(landing for landing, _ in struck)


def _struck(
    item: Terrain, surface: Surface, projector: ProjectorMap, ceiling_mm: float
) -> tuple[Landing, Image] | None:
    """What the light meets over one item's bounds, and (h, w) how high, or 0 where it passes by."""
    if footprint(item).is_empty:
        return None
    bounds_mm = np.reshape(footprint(item).bounds, (2, 2))
    cell_mm = max(_CELL_MM, float(np.ptp(bounds_mm, axis=0).max()) / _MOST_CELLS)
    low, high = bounds_mm[0] - 3 * cell_mm, bounds_mm[1] + 3 * cell_mm
    tops = Heights.sampled(surface.top_mm, low, high, cell_mm)
    top_mm = float(tops.z_mm.max())
    corners = [(x, y, z) for x in (low[0], high[0]) for y in (low[1], high[1]) for z in (0, min(top_mm, ceiling_mm))]
    pixels = projector.projector_from_table(corners)
    left, upper = np.floor(pixels.min(axis=0)).clip(0, projector.window_px).astype(int).tolist()
    right, lower = (np.ceil(pixels.max(axis=0)) + 1).clip(0, projector.window_px).astype(int).tolist()
    if right <= left or lower <= upper or not 0 < top_mm < ceiling_mm:
        return None

    box_px = np.stack(np.meshgrid(np.arange(left, right), np.arange(upper, lower)), -1)
    on_table = projector.table_from_projector(box_px)
    (x_mm, y_mm), (x_run, y_run) = (
        np.moveaxis(points, -1, 0).astype(np.float32, order="C")
        for points in (on_table, projector.table_from_projector(box_px, 1.0) - on_table)
    )

    def passing(z_mm: float | Image) -> tuple[Image, Image]:
        return x_mm + x_run * z_mm, y_mm + y_run * z_mm

    z_mm = tops.first_hits(passing, _MARCH_MM)
    at = passing(z_mm)
    met = (at[0] >= low[0]) & (at[0] <= high[0]) & (at[1] >= low[1]) & (at[1] <= high[1]) & (z_mm > 0.05)
    # A ray that is still far from the surface when the search ends has met a cliff.
    side = (tops.steepness().at(*at) > _STEEPEST) | (np.abs(tops.at(*at) - z_mm) > _MARCH_MM)
    return Landing(slice(upper, lower), slice(left, right), *at, met & ~side, met & side), z_mm * met
