"""How much of a base is under one shape, seen from above."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import shapely

from rules.geometry.measure import base_core
from rules.ground import Region
from rules.pieces import Piece, Point
from rules.units import within

Covered = Literal["whole", "part", "clear"]


@dataclass(frozen=True)
class Zone:
    """One named shape. A disc or ring keeps its centre and radii, and is measured by them, not by its polygon."""

    name: str
    region: Region
    ring: tuple[Point, float, float] | None = None  # centre, inner radius, outer radius

    def touches(self, piece: Piece, margin_mm: float = 0.0) -> bool:
        """Whether any of a base is under it, or touches its edge."""
        (x, y), base, (left, bottom, right, top) = piece.placed.xy, piece.base, self.bounds
        spread_mm = math.hypot(base.length_mm, base.width_mm) / 2 + max(margin_mm, 0.0) + 1e-3
        if not (left - spread_mm <= x <= right + spread_mm and bottom - spread_mm <= y <= top + spread_mm):
            return False
        if self.ring:
            centre, inner_mm, outer_mm = self.ring
            nearest_mm, furthest_mm = _nearest_and_furthest_mm(centre, piece, margin_mm)
            return within(nearest_mm, outer_mm) and within(inner_mm, furthest_mm)
        core, radius_mm = base_core(piece, margin_mm)
        return within(self.region.distance(core), radius_mm)

    def holds(self, piece: Piece, margin_mm: float = 0.0) -> bool:
        """Whether all of a base is under it."""
        if self.ring:
            centre, inner_mm, outer_mm = self.ring
            nearest_mm, furthest_mm = _nearest_and_furthest_mm(centre, piece, margin_mm)
            return within(furthest_mm, outer_mm) and (inner_mm == 0 or within(inner_mm, nearest_mm))
        # A hair smaller, so that a base flush with the edge is inside at any angle.
        core, radius_mm = base_core(piece, margin_mm - 1e-6)
        return bool(self.region.covers(core) and self.region.boundary.distance(core) >= radius_mm)

    def covers(self, piece: Piece, margin_mm: float = 0.0) -> Covered:
        if not self.touches(piece, margin_mm):
            return "clear"
        return "whole" if self.holds(piece, margin_mm) else "part"

    @cached_property
    def bounds(self) -> tuple[float, float, float, float]:
        """Left, bottom, right and top."""
        if self.ring:
            (x, y), _, outer_mm = self.ring
            return x - outer_mm, y - outer_mm, x + outer_mm, y + outer_mm
        return self.region.bounds

    def reaches(self, burst: Point, piece: Piece, margin_mm: float, gap_mm: float) -> bool:
        """Whether a base is within its furthest reach from a burst, with a gap in height to cross as well."""
        reach_mm = self.ring[2] if self.ring else np.hypot(*(shapely.get_coordinates(self.region) - burst).T).max()
        nearest_mm, _ = _nearest_and_furthest_mm(burst, piece, margin_mm)
        return within(math.hypot(max(nearest_mm, 0.0), gap_mm), float(reach_mm))


def _nearest_and_furthest_mm(point: Point, piece: Piece, margin_mm: float) -> tuple[float, float]:
    """From a point to a base that is grown by a margin."""
    if piece.base.shape == "round":
        apart_mm, radius_mm = math.dist(point, piece.placed.xy), max(piece.base.length_mm / 2 + margin_mm, 0.0)
        return apart_mm - radius_mm, apart_mm + radius_mm
    core, radius_mm = base_core(piece, margin_mm)
    furthest_mm = max(math.dist(point, corner) for corner in shapely.get_coordinates(core))
    return core.distance(shapely.Point(point)) - radius_mm, furthest_mm + radius_mm
