"""What one view sees of the things on the table, kept up to date by redrawing only where they changed."""

from collections.abc import Mapping

import cv2
import numpy as np

from vision.simulator.mats import FLOOR_Z_MM
from vision.simulator.parts import Paint, Part, Sprite
from vision.simulator.things import Thing
from vision.simulator.view import Box, Image, View, floats, merged

_TIE_MM = 0.05  # of two surfaces as near as this, the one drawn later shows
_SHADOW_BIAS_MM = 3.0  # a surface must not shade itself through the coarseness of a map of heights


class Canvas:
    """The height of the nearest surface at each pixel; with paint, its colour under full light as well."""

    def __init__(self, view: View, paint: Paint | None = None) -> None:
        self.view = view
        self._paint = paint
        self._sprites: dict[Thing, list[Sprite]] = {}
        if paint:
            self._bare_colours, self._bare_z_mm = paint.mat.bare_table()
        else:
            self._bare_colours = np.zeros((0, 0, 3), np.float32)
            self._bare_z_mm = np.full(view.box.size[::-1], FLOOR_Z_MM, np.float32)
        self.colours, self.z_mm = self._bare_colours.copy(), self._bare_z_mm.copy()

    def show(self, things: Mapping[Thing, list[Part]]) -> list[Box]:
        """Brings the canvas up to date, and says where it changed."""
        before = self._sprites
        self._sprites = {
            thing: before[thing] if thing in before else self._drawn(parts) for thing, parts in things.items()
        }
        changed = []
        for thing in before.keys() ^ self._sprites.keys():
            if sprites := before.get(thing) or self._sprites.get(thing):
                lefts, tops, rights, bottoms = zip(*(sprite.box for sprite in sprites), strict=True)
                changed.append(Box(min(lefts), min(tops), max(rights), max(bottoms)))
        changed = merged(changed)
        in_order = sorted((each for sprites in self._sprites.values() for each in sprites), key=lambda s: s.order_mm)
        bounds = np.array([sprite.box for sprite in in_order]).reshape(-1, 4)
        for box in changed:
            self.colours[box.slices] = self._bare_colours[box.slices]
            self.z_mm[box.slices] = self._bare_z_mm[box.slices]
            touching = np.all((bounds[:, :2] < box[2:]) & (bounds[:, 2:] > box[:2]), axis=1)
            for index in np.flatnonzero(touching):
                self._lay(in_order[index], box)
        return changed

    def reaches(self, columns: Image, rows: Image, z_mm: Image) -> Image:
        """For points seen at these pixels and heights: 1 where nothing is in the way, 0 in a shadow."""
        above_mm = floats(cv2.remap(self.z_mm, columns, rows, cv2.INTER_NEAREST, borderValue=FLOOR_Z_MM)) - z_mm
        return floats((2 - above_mm / _SHADOW_BIAS_MM).clip(0, 1))

    def _drawn(self, parts: list[Part]) -> list[Sprite]:
        return [sprite for part in parts if (sprite := part.sprite(self.view, self._paint))]

    def _lay(self, sprite: Sprite, within: Box) -> None:
        box = sprite.box.overlap(within)
        own = box.slices_in(sprite.box)
        z_mm = self.z_mm[box.slices]
        cover = sprite.cover[own] * (sprite.z_mm[own] > z_mm - _TIE_MM)
        np.copyto(z_mm, sprite.z_mm[own], where=cover > 0.45)
        if sprite.colours is not None:
            colours = self.colours[box.slices]
            colours[:] = cv2.blendLinear(sprite.colours[own], colours, cover, 1 - cover)
