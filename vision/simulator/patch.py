"""A patch of uneven ground, and how it becomes pixels."""

from dataclasses import dataclass, replace

import numpy as np

from calibration.camera import Floats
from vision.heights import Heights
from vision.simulator.mats import Colour, linear, tinted
from vision.simulator.parts import AMBIENT, Paint, Sprite, polygon_cover, worn_cloth
from vision.simulator.view import Box, Image, View, floats

_MARCH_MM = 8.0
_BARE_SLOPE = 0.4  # ground this steep would be worn as bare as a cliff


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
        z_mm = self.ground.first_hits(lambda z: view.table_at(box, z + self.lift_mm), _MARCH_MM) + self.lift_mm
        x_mm, y_mm = view.table_at(box, z_mm)
        colours = paint and self._colours(x_mm, y_mm, paint)
        # Ground is drawn before whatever stands on it, and a wall's top after its sides.
        return Sprite(box, lowest, self._inside().at(x_mm, y_mm), z_mm, colours)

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
