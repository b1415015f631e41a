"""The shapes of which things are built, and how each becomes pixels.

All rays run downward, so of two surfaces on one ray the higher is the nearer, and height serves as depth.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from calibration.camera import Floats
from vision.simulator.mats import Colour, Mat, linear, shaded, tinted
from vision.simulator.view import Box, Image, View, floats

Point = tuple[float, float]

_PAPER_MM = 0.2  # print wins over the surface it lies on by this much, though it is drawn at exactly its own height
_PAPER, _INK = 0.85, 0.04
_FACE_SAMPLES = 4  # to a pixel, each way
_STRAIGHT_MM = 60.0  # the lens bends longer edges visibly
AMBIENT = 0.42
_EARTH = (140, 112, 82)


class Sprite(NamedTuple):
    """One part as one view sees it."""

    box: Box
    order_mm: float  # lower sprites are drawn first, so that soft edges blend with what is behind them
    cover: Image  # (h, w), 0 to 1
    z_mm: Image  # (h, w)
    colours: Image | None  # (h, w, 3); None where only its shadow matters


class Paint(NamedTuple):
    """What is needed to colour a part."""

    mat: Mat
    to_lamp: Floats  # (3,), scaled so that a level surface has 1 as its product with it


class Part(Protocol):
    def sprite(self, view: View, paint: Paint | None) -> Sprite | None:
        """As one view sees it, or None where it does not. Without paint, only its shadow is wanted."""


@dataclass(frozen=True, eq=False)
class Face:
    """A flat polygon, seen only from the side on which its corners run anticlockwise."""

    corners_mm: Floats  # (n, 3)
    colour: Colour | None  # None for the mat's own cloth
    courses: tuple[float, Floats] | None = (
        None  # tiles or planks: their width in mm, and the (3,) direction across them
    )

    def sprite(self, view: View, paint: Paint | None) -> Sprite | None:
        corners = self.corners_mm
        edges = np.concatenate([corners[1:], corners[:1]]) - corners
        moments = corners.T @ edges
        normal = (moments - moments.T)[(1, 2, 0), (2, 0, 1)]
        if normal @ (view.camera.centre_mm - corners[0]) <= 0:
            return None
        steps = math.ceil(np.abs(edges).max() / _STRAIGHT_MM)
        outline = corners[:, None] + edges[:, None] * (np.arange(steps) / steps)[:, None]
        pixels, _ = view.project(outline.reshape(-1, 3))
        box = view.box_around(pixels)
        if box.empty:
            return None
        cover = polygon_cover(pixels, box)
        lowest, highest = float(corners[:, 2].min()), float(corners[:, 2].max())
        z_mm = np.full_like(cover, highest)
        if lowest < highest:
            z_mm = view.heights_on_plane(box, corners[0], normal).clip(lowest, highest)
        colours = paint and self._colours(view, box, z_mm, paint, normal / np.linalg.norm(normal))
        # A face that things can stand on is drawn before them.
        return Sprite(box, lowest if self.courses else (lowest + highest) / 2, cover, z_mm, colours)

    def _colours(self, view: View, box: Box, z_mm: Image, paint: Paint, normal: Floats) -> Image:
        shade = np.full_like(z_mm, AMBIENT + (1 - AMBIENT) * max(float(normal @ paint.to_lamp), 0))
        if self.courses:
            width_mm, across = self.courses
            a, b, c = (across / width_mm).tolist()
            x_mm, y_mm = view.table_at(box, z_mm)
            course = a * x_mm + b * y_mm + c * z_mm
            shade *= 1 + 0.16 * np.sin(math.tau * course) + 0.07 * np.sin(np.floor(course) * 12.9)
        if self.colour is None:
            cloth = paint.mat.colours_at(*view.table_at(box, z_mm))
            return worn_cloth(cloth, shade, 1.0 if normal[2] < 0.95 else 0.0)
        return tinted(linear(self.colour), shade)


def worn_cloth(cloth: Image, shade: Image, wear: float | Image) -> Image:
    """The mat's cloth on a hill. Its slopes are worn toward the earth, by 0 to 1, or it would vanish into the mat."""
    earth = floats(0.45 * wear * shade)
    return floats((shaded(cloth, shade - earth) + tinted(linear(_EARTH), earth)) * 1.15)


def polygon_cover(pixels: Floats, box: Box) -> Image:
    width, height = box.size
    fine = np.zeros((height * _FACE_SAMPLES, width * _FACE_SAMPLES), np.uint8)
    corners = ((pixels - box[:2] + 0.5) * _FACE_SAMPLES - 0.5) * 16
    cv2.fillPoly(fine, [corners.round().astype(np.int32)], 255, shift=4)
    return floats(cv2.resize(fine, box.size, interpolation=cv2.INTER_AREA)) / np.float32(255)


@dataclass(frozen=True, eq=False)
class Rod:
    """A cylinder with round ends; a ball if the ends coincide. Its outline is that of two discs and their hull."""

    ends_mm: Floats  # (2, 3)
    radius_mm: float
    colour: Colour
    leafy: bool = False

    def sprite(self, view: View, paint: Paint | None) -> Sprite | None:
        pixels, depths_mm = view.project(self.ends_mm)
        first_px, last_px = (self.radius_mm * view.camera.lens.focal_px[0] / depths_mm).tolist()
        box = view.box_around(pixels, max(first_px, last_px))
        if box.empty or depths_mm.min() <= self.radius_mm:
            return None
        (x, y), (run, fall) = pixels[0].tolist(), (pixels[1] - pixels[0]).tolist()
        right = np.arange(box.left, box.right, dtype=np.float32) - x
        down = np.arange(box.top, box.bottom, dtype=np.float32)[:, None] - y
        length2 = run**2 + fall**2 + 1e-6
        along = (right * (run / length2) + down * (fall / length2)).clip(0, 1)
        radius_px = first_px + along * (last_px - first_px)
        right, down = (right - along * run) / radius_px, (down - along * fall) / radius_px
        off2 = right**2 + down**2
        cover = ((1 - np.sqrt(off2)) * radius_px + 0.5).clip(0, min(1, 2 * first_px))
        bulge = np.sqrt(np.maximum(1 - off2, 0))

        def normal_along(direction: Floats) -> Image:
            a, b, c = direction.tolist()
            return floats(a * right + b * down - c * bulge)

        rotation = view.camera.camera_from_table
        first_z, last_z = self.ends_mm[:, 2].tolist()
        z_mm = first_z + along * (last_z - first_z) + normal_along(rotation[:, 2] * self.radius_mm)
        colours = None
        if paint:
            shade = AMBIENT + (1 - AMBIENT) * normal_along(rotation @ paint.to_lamp).clip(0, 1.2)
            if self.leafy:
                leaves = _leaves(box, first_px / self.radius_mm)
                shade *= 1 + 0.3 * leaves
                cover *= ((1 - off2) * 4 + leaves).clip(0, 1)
            colours = tinted(linear(self.colour), floats(shade))
        return Sprite(box, (first_z + last_z + self.radius_mm) / 2, floats(cover), floats(z_mm), colours)


def _leaves(box: Box, pixels_per_mm: float) -> Image:
    nodes = [int(extent / pixels_per_mm / 2.2) + 2 for extent in box.size[::-1]]
    return floats(cv2.resize(floats(np.random.default_rng(box).uniform(-2, 2, nodes)), box.size))


@dataclass(frozen=True, eq=False)
class Print:
    """A flat card with a grid of ink on it. Every edge is filtered exactly, since tests measure against it."""

    ink: Image  # (rows, columns), 0 to 1; row 0 is toward the facing
    cell_mm: float
    margin_mm: float
    centre_mm: Floats  # (3,)
    axes: Floats  # (3, 3): as rows, the directions ahead, to the left and up from the card
    paper: Colour = (255, 255, 255)

    def sprite(self, view: View, paint: Paint | None) -> Sprite | None:
        if paint is None:
            return None  # too thin to cast a shadow
        half_down, half_right = (cells / 2 + self.margin_mm / self.cell_mm for cells in self.ink.shape)
        ahead, left, up = self.axes
        table_from_cells = np.array([-left, -ahead]) * self.cell_mm
        outline = np.mgrid[-1:2, -1:2].reshape(2, -1).T * (half_right, half_down)
        centre_mm = x, y, z = tuple(self.centre_mm.tolist())
        box = view.box_around(view.project(outline @ table_from_cells + centre_mm)[0], 1)
        if box.empty or up @ (view.camera.centre_mm - centre_mm) <= 0:
            return None
        cell_px = self.cell_mm * view.pixels_per_mm((x, y, z))
        samples = min(max(math.ceil(3 / cell_px), 2), 8) if box.size[0] * box.size[1] < 200**2 else 2
        sample_cells = min(1 / (cell_px * samples), 1.0)

        z_mm = view.heights_on_plane(box, self.centre_mm, up)
        x_mm, y_mm = view.table_at(box, z_mm)
        right, down = (
            floats(cv2.resize(a * (x_mm - x) + b * (y_mm - y) + c * (z_mm - z), None, fx=samples, fy=samples))
            for a, b, c in (table_from_cells / self.cell_mm**2).tolist()
        )
        card = ((float(half_right) - np.abs(right)) / sample_cells + 0.5).clip(0, 1)
        card *= ((float(half_down) - np.abs(down)) / sample_cells + 0.5).clip(0, 1)
        rows, columns = self.ink.shape
        at = _box_filtered(right + columns / 2, sample_cells), _box_filtered(down + rows / 2, sample_cells)
        ink = cv2.remap(self.ink, *at, cv2.INTER_LINEAR, borderMode=cv2.BORDER_CONSTANT)
        cover, inked = (floats(cv2.resize(fine, box.size, interpolation=cv2.INTER_AREA)) for fine in (card, ink))
        inked = np.minimum(inked / np.maximum(cover, 1e-6), 1)
        shade = AMBIENT + (1 - AMBIENT) * max(float(up @ paint.to_lamp), 0)
        colours = tinted(linear(self.paper) * _PAPER, floats(shade * (1 - inked))) + (shade * _INK * inked)[..., None]
        return Sprite(box, z + _PAPER_MM, cover, z_mm + _PAPER_MM, floats(colours))


def _box_filtered(cells: Image, width: float) -> Image:
    """Where to interpolate a grid of flat cells so as to get their mean over `width` about each position."""
    boundary = np.rint(cells)
    return floats(boundary - 0.5 + ((cells - boundary) / width).clip(-0.5, 0.5))
