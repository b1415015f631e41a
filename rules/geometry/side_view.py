"""A line of sight seen from the side, for drawing."""

import math
from dataclasses import dataclass

import numpy as np

from rules.geometry.blocks import Role
from rules.geometry.measure import Place
from rules.geometry.scene import Scene
from rules.geometry.sight import kind_and_material
from rules.terrain import Terrain


@dataclass(frozen=True)
class Slice:
    """A rectangle in the side view: flat distances from the eye, and heights above the table."""

    name: str
    kind: str
    start_mm: float
    end_mm: float
    bottom_mm: float
    top_mm: float
    opaque: bool


@dataclass(frozen=True)
class Profile:
    """The upright plane through two centres. The observer is at 0 and the target at `length_mm`."""

    length_mm: float
    eye_mm: float
    observer_mm: tuple[float, float]  # the heights of foot and top
    target_mm: tuple[float, float]
    slices: tuple[Slice, ...]


def profile(scene: Scene, observer: Place, target: Place) -> Profile:
    """All that stands on the line between two centres, whether or not it is in the way."""
    eye, body, blocks = scene.body(observer), scene.body(target), scene.blocks
    length_mm = math.dist(eye.xy, body.xy)
    held = np.zeros(len(blocks.owner), dtype=bool)
    held[[*eye.held_by, *body.held_by]] = True
    opened = np.isin(blocks.owner, blocks.owner[held])
    spans = blocks.cells.cast(eye.xy, np.array([body.xy]), np.where(blocks.role == Role.INNER, opened, ~held))
    slices = []
    for cell, enter, leave in zip(spans.cell, spans.enter.tolist(), spans.leave.tolist(), strict=True):
        owner = scene.owners[blocks.owner[cell]]
        sunk_mm = owner.tall_mm if isinstance(owner, Terrain) and owner.form == "dug" else 0.0
        heights = max(float(blocks.bottom_mm[cell]), owner.placed.z_mm - sunk_mm), float(blocks.top_mm[cell])
        if heights[1] > heights[0]:
            stretch = enter * length_mm, min(leave, 1.0) * length_mm
            opaque = bool(blocks.role[cell] != Role.SHEER)
            slices.append(Slice(owner.name, kind_and_material(owner)[0], *stretch, *heights, opaque))
    slices.sort(key=lambda part: (part.start_mm, part.bottom_mm, part.name))
    return Profile(length_mm, eye.eye_mm, (eye.foot_mm, eye.top_mm), (body.foot_mm, body.top_mm), tuple(slices))
