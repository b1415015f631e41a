"""How much of a base is under a template and each of its zones, seen from above."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import shapely

from rules.geometry.measure import Place, base_core, pose_of
from rules.ground import Region, as_region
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


@dataclass(frozen=True)
class Template:
    zones: tuple[Zone, ...]  # a piece is in the first that its base touches
    origin: Place  # terrain shields a piece from here: the burst, or the muzzle
    aim: Place | None = None  # on the level where it lies. None is every level, as for a barrage or a flare

    @cached_property
    def region(self) -> Region:
        """All that it covers, for drawing."""
        return as_region(shapely.union_all([zone.region for zone in self.zones]))

    def aimed_at(self, aim: Place | None) -> "Template":
        return replace(self, aim=aim.placed if isinstance(aim, Piece) else aim)

    def zone_of(self, piece: Piece, margin_mm: float = 0.0, gap_mm: float = 0.0) -> str | None:
        """The first zone that a base touches. A gap in height shortens each zone."""
        burst = pose_of(self.origin).xy
        touched = (zone for zone in self.zones if zone.touches(piece, margin_mm))
        return next(
            (zone.name for zone in touched if not gap_mm or zone.reaches(burst, piece, margin_mm, gap_mm)), None
        )

    def covers(self, piece: Piece, margin_mm: float = 0.0) -> tuple[str | None, Covered]:
        """A piece's zone, and how much of its base is under the template as a whole, as seen from above."""
        if (name := self.zone_of(piece, margin_mm)) is None:
            return None, "clear"
        whole = any(zone.holds(piece, margin_mm) for zone in reversed(self.zones)) or (
            sum(zone.touches(piece, margin_mm) for zone in self.zones) > 1
            and Zone("", self.region).holds(piece, margin_mm)
        )
        return name, "whole" if whole else "part"


def _nearest_and_furthest_mm(point: Point, piece: Piece, margin_mm: float) -> tuple[float, float]:
    """From a point to a base that is grown by a margin."""
    if piece.base.shape == "round":
        apart_mm, radius_mm = math.dist(point, piece.placed.xy), max(piece.base.length_mm / 2 + margin_mm, 0.0)
        return apart_mm - radius_mm, apart_mm + radius_mm
    core, radius_mm = base_core(piece, margin_mm)
    furthest_mm = max(math.dist(point, corner) for corner in shapely.get_coordinates(core))
    return core.distance(shapely.Point(point)) - radius_mm, furthest_mm + radius_mm
