"""The pixel grid of a camera, lamp or projector, and boxes of pixels on it."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.camera import Camera, Floats

Image = NDArray[np.float32]

_RAY_GRID_PX = 8  # rays are interpolated between nodes this far apart, which errs by a few thousandths of a pixel
_LEAST_DIP = 0.02  # rays nearer the horizon than this are bent down, so that each one meets the floor


class Box(NamedTuple):
    """Pixels from `left`, `top` up to but not including `right`, `bottom`."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def empty(self) -> bool:
        return self.right <= self.left or self.bottom <= self.top

    @property
    def size(self) -> tuple[int, int]:
        return self.right - self.left, self.bottom - self.top

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def slices_in(self, outer: "Box") -> tuple[slice, slice]:
        """Where this box lies in an array that holds `outer`."""
        rows = slice(self.top - outer.top, self.bottom - outer.top)
        return rows, slice(self.left - outer.left, self.right - outer.left)

    def grown(self, pixels: int) -> "Box":
        return Box(self.left - pixels, self.top - pixels, self.right + pixels, self.bottom + pixels)

    def overlap(self, other: "Box") -> "Box":
        return Box(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def union(self, other: "Box") -> "Box":
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))


def merged(boxes: list[Box]) -> list[Box]:
    """Boxes that cover the given ones and do not overlap."""
    apart: list[Box] = []
    for box in boxes:
        while touching := [other for other in apart if not other.overlap(box).empty]:
            for other in touching:
                apart.remove(other)
                box = box.union(other)
        if not box.empty:
            apart.append(box)
    return apart


def floats(array: object) -> Image:
    """Gives a result of OpenCV or NumPy its true type, without a copy."""
    return np.asarray(array, np.float32)


class View:
    """A camera with the ray of every pixel worked out."""

    def __init__(self, camera: Camera) -> None:
        self.camera = camera
        width, height = camera.lens.size_px
        self.box = Box(0, 0, width, height)
        step = _RAY_GRID_PX
        columns, rows = (np.arange(-step, extent + 2 * step, step) + (step - 1) / 2 for extent in (width, height))
        nodes_px = np.stack(np.meshgrid(columns, rows), axis=-1)
        normalised = camera.lens.normalised_from_pixels(nodes_px)
        self._widest = 1.15 * float(np.linalg.norm(normalised, axis=-1).max())
        rays = normalised @ camera.camera_from_table[:2] + camera.camera_from_table[2]
        dip = np.minimum(rays[..., 2], -_LEAST_DIP)
        self._slopes = [
            cv2.resize(floats(rays[..., axis] / dip), None, fx=step, fy=step)[step:, step:] for axis in range(2)
        ]

    def table_at(self, box: Box, z_mm: float | Image) -> tuple[Image, Image]:
        """The table's x and y where each pixel's ray reaches a height."""
        x, y, z = self.camera.centre_mm.tolist()
        drop = z_mm - z
        return floats(self._slopes[0][box.slices] * drop + x), floats(self._slopes[1][box.slices] * drop + y)

    def heights_on_plane(self, box: Box, point_mm: Floats, normal: Floats) -> Image:
        """The height at which each pixel's ray meets a plane, whose normal points to the camera's side of it."""
        z, camera_mm = float(point_mm[2]), self.camera.centre_mm
        # Distance from the plane changes linearly down each ray. In these units it is 1 at the camera.
        a, b, _ = (normal / (normal @ (camera_mm - point_mm))).tolist()
        x_mm, y_mm = self.table_at(box, z)
        left = a * (x_mm - float(point_mm[0])) + b * (y_mm - float(point_mm[1]))
        return floats(z + (float(camera_mm[2]) - z) * left / np.minimum(left - 1, -1e-6))

    def project(self, points_mm: Floats) -> tuple[Floats, Floats]:
        """(n, 3) table points -> (n, 2) pixels and (n,) depths. Points far outside the picture stay outside it."""
        in_camera = (points_mm - self.camera.centre_mm) @ self.camera.camera_from_table.T
        depths_mm = np.maximum(in_camera[:, 2], 1.0)
        normalised = in_camera[:, :2] / depths_mm[:, None]
        if any(self.camera.lens.radial):  # the polynomial would fold such points back in
            normalised /= np.maximum(np.hypot(normalised[:, :1], normalised[:, 1:]) / self._widest, 1.0)
        return self.camera.lens.pixels_from_normalised(normalised), depths_mm

    def pixels_of(self, x_mm: Image, y_mm: Image, z_mm: Image) -> tuple[Image, Image]:
        """The column and row at which each of a whole image of table points is seen."""
        lens, rotation = self.camera.lens, self.camera.camera_from_table
        pose = np.column_stack([rotation, -rotation @ self.camera.centre_mm])
        right, down, depth = map(floats, cv2.split(cv2.transform(cv2.merge([x_mm, y_mm, z_mm]), pose)))
        scale = 1 / np.maximum(depth, 1.0)
        if any(lens.radial):
            k1, k2, k3 = map(float, lens.radial)
            r2 = np.minimum((right**2 + down**2) * scale**2, self._widest**2)
            scale *= 1 + r2 * (k1 + r2 * (k2 + r2 * k3))
        (fx, fy), (cx, cy) = map(float, lens.focal_px), map(float, lens.principal_px)
        return floats(right * scale * fx + cx), floats(down * scale * fy + cy)

    def box_around(self, pixels: Floats, reach_px: float = 0.0) -> Box:
        """The part of the picture within reach of the bounds of (n, 2) pixels."""
        (left, top), (right, bottom) = pixels.min(axis=0).tolist(), pixels.max(axis=0).tolist()
        box = Box(
            int(left - reach_px) - 1, int(top - reach_px) - 1, int(right + reach_px) + 3, int(bottom + reach_px) + 3
        )
        return box.overlap(self.box)

    def pixels_per_mm(self, point_mm: tuple[float, float, float]) -> float:
        """The scale across the line of sight, without distortion."""
        return float(self.camera.lens.focal_px[0] / self.project(np.array([point_mm], float))[1][0])
