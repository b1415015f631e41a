"""Things whose tops are not level: domed hills, whatever lies over them, and pitched roofs."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from calibration.camera import Floats
from vision.heights import Heights
from vision.simulator.mats import Colour
from vision.simulator.parts import Face, Part
from vision.simulator.patch import Patch
from vision.simulator.things import PLASTER, TILES, Outline, anticlockwise, at_height, sides
from vision.simulator.view import floats

_CELL_MM = 2.0  # finer cells follow the ground more closely, and take longer to sample
_MOST_CELLS = 600  # along a side
_PANEL_MM = 12.0  # the sides of a wall are flat panels, each no longer than this


def heights_under(outline_mm: Outline, height_at: Callable[[Floats], Floats]) -> Heights:
    """Samples (..., 2) points -> (...) heights round an outline."""
    low, high = np.min(outline_mm, axis=0), np.max(outline_mm, axis=0)
    cell_mm = _CELL_MM * math.ceil((high - low).max() / _CELL_MM / _MOST_CELLS)
    return Heights.sampled(height_at, low, high, cell_mm)


@dataclass(frozen=True)
class Draped:
    """A prism that follows uneven ground. With no height and no colour it is that ground, wearing the mat."""

    outline_mm: Outline
    ground: Heights
    height_mm: float = 0.0
    colour: Colour | None = None

    def parts(self) -> Iterator[Part]:
        outline = anticlockwise(self.outline_mm)
        yield Patch(outline, self.ground, self.height_mm, self.colour)
        if self.height_mm >= 1:
            edges = zip(outline, np.roll(outline, -1, axis=0), strict=True)
            foot = np.concatenate([np.linspace(a, b, int(math.dist(a, b) / _PANEL_MM) + 1, False) for a, b in edges])
            z_mm = self.ground.at(floats(foot[None, :, 0]), floats(foot[None, :, 1]))[0]
            yield from sides(at_height(foot, z_mm), at_height(foot, z_mm + self.height_mm), self.colour)


@dataclass(frozen=True)
class Roof:
    """One plane of a tiled roof, on walls that go down to `z_mm`. A pitched roof is two, which meet at the ridge."""

    corners_mm: tuple[tuple[float, float, float], ...]
    z_mm: float = 0.0
    ridge_deg: float = 0.0  # the direction in which the rows of tiles run

    def parts(self) -> Iterator[Part]:
        top = anticlockwise(self.corners_mm)
        across = np.array([-math.sin(math.radians(self.ridge_deg)), math.cos(math.radians(self.ridge_deg)), 0])
        yield from sides(at_height(top[:, :2], self.z_mm), top, PLASTER)
        yield Face(top, TILES, (6.0, across))
