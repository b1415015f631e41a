"""A patch of uneven ground, and how it becomes pixels."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from calibration.camera import Floats
from vision.simulator.mats import Colour, linear, tinted
from vision.simulator.parts import AMBIENT, Paint, Point, Sprite, polygon_cover, worn_cloth
from vision.simulator.view import Box, Image, View, floats

_MARCH_MM = 8.0  # a ray is tested this often, measured along the table; a longer step may pass through a crest
_REFINEMENTS = 3
_BARE_SLOPE = 0.9  # ground this steep would be worn as bare as a cliff


@dataclass(frozen=True, eq=False)
class Heights:
    """Heights on a square grid, interpolated between its knots. Equal grids are one value, and so are drawn once."""

    origin_mm: Point  # of the knot in row 0 and column 0
    cell_mm: float
    z_mm: Image  # (rows along y, columns along x)

    def __hash__(self) -> int:
        return hash((self.origin_mm, self.cell_mm, self.z_mm.shape))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Heights) or (self.origin_mm, self.cell_mm) != (other.origin_mm, other.cell_mm):
            return False
        return np.array_equal(self.z_mm, other.z_mm)

    def at(self, x_mm: Image, y_mm: Image) -> Image:
        """Two (h, w) images of coordinates -> (h, w) heights."""
        columns, rows = (x_mm - self.origin_mm[0]) / self.cell_mm, (y_mm - self.origin_mm[1]) / self.cell_mm
        return floats(cv2.remap(self.z_mm, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


@dataclass(frozen=True, eq=False)
class Patch:
    """The part of a grid of heights that lies within an outline, raised by `lift_mm`."""

    outline_mm: Floats  # (n, 2)
    ground: Heights
    lift_mm: float
    colour: Colour | None  # None for the mat's own cloth

    def sprite(self, view: View, paint: Paint | None) -> Sprite | None:
        lowest, highest = float(self.ground.z_mm.min()) + self.lift_mm, float(self.ground.z_mm.max()) + self.lift_mm
        hull = np.concatenate([np.insert(self.outline_mm, 2, z_mm, axis=1) for z_mm in (lowest, highest)])
        box = view.box_around(view.project(hull)[0], 3)
        if box.empty:
            return None
        run_mm = float(np.ptp(hull[:, 2]) * self._flattest_ray(view, highest))
        z_mm = self._first_hits(view, box, np.linspace(highest + 0.01, lowest - 0.01, int(run_mm / _MARCH_MM) + 2))
        x_mm, y_mm = view.table_at(box, z_mm)
        colours = paint and self._colours(x_mm, y_mm, paint)
        # Ground is drawn before whatever stands on it, and a wall's top after its sides.
        return Sprite(box, lowest, self._inside().at(x_mm, y_mm), z_mm, colours)

    def _flattest_ray(self, view: View, z_mm: float) -> float:
        """The most that a ray to the patch runs along the table for each millimetre that it falls."""
        centre_mm = view.camera.centre_mm
        return float(np.linalg.norm(self.outline_mm - centre_mm[:2], axis=1).max() / max(centre_mm[2] - z_mm, 50))

    def _first_hits(self, view: View, box: Box, levels_mm: Floats) -> Image:
        """The height at which each pixel's ray meets the patch: bracketed between falling levels, then refined."""

        def clearance(z_mm: float | Image) -> Image:
            return floats(z_mm - self.lift_mm - self.ground.at(*view.table_at(box, z_mm)))

        above, below = (np.full(box.size[::-1], z_mm, np.float32) for z_mm in (levels_mm[0], levels_mm[-1]))
        flying = np.ones(above.shape, bool)
        for level_mm in levels_mm[1:-1].tolist():
            landed = flying & (clearance(level_mm) <= 0)
            flying &= ~landed
            below[landed], above[flying] = level_mm, level_mm
        over, under = clearance(above), clearance(below)
        for _ in range(_REFINEMENTS):
            z_mm = above + (below - above) * over / np.maximum(over - under, 1e-6)
            gap = clearance(z_mm)
            clear = gap > 0
            above, over = np.where(clear, z_mm, above), np.where(clear, gap, over)
            below, under = np.where(clear, below, z_mm), np.where(clear, under, gap)
        return floats(z_mm)

    def _inside(self) -> Heights:
        """A finer grid that is 1 within the outline and 0 outside it."""
        rows, columns = self.ground.z_mm.shape
        cell_mm = self.ground.cell_mm / 2
        cover = polygon_cover((self.outline_mm - self.ground.origin_mm) / cell_mm, Box(0, 0, 2 * columns, 2 * rows))
        return Heights(self.ground.origin_mm, cell_mm, cover)

    def _colours(self, x_mm: Image, y_mm: Image, paint: Paint) -> Image:
        along_y, along_x = np.gradient(self.ground.z_mm, self.ground.cell_mm)
        steepness = np.hypot(along_x, along_y)
        a, b, c = paint.to_lamp.tolist()
        lit = np.maximum(c - a * along_x - b * along_y, 0) / np.hypot(steepness, 1)
        shade = replace(self.ground, z_mm=floats(AMBIENT + (1 - AMBIENT) * lit)).at(x_mm, y_mm)
        if self.colour:
            return tinted(linear(self.colour), shade)
        wear = replace(self.ground, z_mm=floats(np.minimum(steepness / _BARE_SLOPE, 1))).at(x_mm, y_mm)
        return worn_cloth(paint.mat.colours_at(x_mm, y_mm), shade, wear)
