"""Outlines for pages and the projector to draw, in table millimetres."""

from dataclasses import dataclass
from typing import Literal

import shapely
from shapely.geometry.base import BaseGeometry

from rules.geometry import Template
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


def drawn(label: str, style: Style, area: BaseGeometry) -> tuple[Shape, ...]:
    """One shape for each separate part of the area."""
    parts = (part for part in shapely.get_parts(area) if isinstance(part, shapely.Polygon) and not part.is_empty)
    return tuple(Shape(label, style, _corners(part.exterior), tuple(map(_corners, part.interiors))) for part in parts)


def zones_drawn(template: Template) -> tuple[Shape, ...]:
    """Outermost first, so that inner zones are painted over it. A zone is in the style it is named for, or `inner`."""
    styles: dict[str, Style] = {"outer": "outer", "dead": "safe", "smoke": "smoke"}
    zones = reversed(template.zones)
    return tuple(shape for zone in zones for shape in drawn(zone.name, styles.get(zone.name, "inner"), zone.region))


def _corners(ring: shapely.LinearRing) -> tuple[Point, ...]:
    return tuple(
        (x, y) for x, y in shapely.get_coordinates(ring.simplify(_DRAWING_TOLERANCE_MM))[:-1].round(1).tolist()
    )
