"""Outlines for pages and the projector to draw, in table millimetres."""

from dataclasses import dataclass
from typing import Literal

import shapely
from shapely.geometry.base import BaseGeometry

from rules.geometry import Place, Template
from rules.geometry.levels import Spot
from rules.pieces import Point

_DRAWING_TOLERANCE_MM = 0.1

Style = Literal["inner", "outer", "safe", "smoke"]
"""How to paint it: the worst of an effect, the lesser part, a dead zone, or a cloud."""


@dataclass(frozen=True)
class Shape:
    label: str
    style: Style
    outline_mm: tuple[Point, ...]
    holes_mm: tuple[tuple[Point, ...], ...] = ()
    floor: int | None = None
    """The floor that it lies on, with 0 for the ground too. None where it covers every level."""
    level: str | None = None
    """That floor in words, in a building."""


def drawn(label: str, style: Style, area: BaseGeometry, at: Place | None = None) -> tuple[Shape, ...]:
    """One shape for each separate part of the area, on the level of a spot if it is given one."""
    parts = (part for part in shapely.get_parts(area) if isinstance(part, shapely.Polygon) and not part.is_empty)
    floor, level = (at.level.floor, at.level_name) if isinstance(at, Spot) else (None, None)
    return tuple(
        Shape(label, style, _corners(part.exterior), tuple(map(_corners, part.interiors)), floor, level)
        for part in parts
    )


def zones_drawn(template: Template) -> tuple[Shape, ...]:
    """Outermost first, so that inner zones are painted over it. A zone is in the style it is named for, or `inner`."""
    styles: dict[str, Style] = {"outer": "outer", "dead": "safe", "smoke": "smoke"}
    return tuple(
        shape
        for zone in reversed(template.zones)
        for shape in drawn(zone.name, styles.get(zone.name, "inner"), zone.region, template.aim)
    )


def fallen(aimed: Spot, landed: Spot) -> str:
    """The end of a sentence about a miss, such as `, on the roof of Farm`. Nothing where no building comes into it."""
    return f", {landed.whereabouts}" if aimed.level_name or landed.level_name else ""


def _corners(ring: shapely.LinearRing) -> tuple[Point, ...]:
    corners = shapely.get_coordinates(ring.simplify(_DRAWING_TOLERANCE_MM, preserve_topology=False))
    # The quick way of simplifying flattens a sliver altogether.
    corners = corners if len(corners) > 3 else shapely.get_coordinates(ring)
    return tuple((x, y) for x, y in corners[:-1].round(1).tolist())
