"""The three shapes of which every thing is built, and how each becomes pixels.

All rays run downward, so of two surfaces on one ray the higher is the nearer, and height serves as depth.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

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
_AMBIENT = 0.42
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
        clearance = float(normal @ (view.camera.centre_mm - corners[0]))
        if clearance <= 0:
            return None
        steps = math.ceil(np.abs(edges).max() / _STRAIGHT_MM)
        outline = corners[:, None] + edges[:, None] * (np.arange(steps) / steps)[:, None]
        pixels, _ = view.project(outline.reshape(-1, 3))
        box = view.box_around(pixels)
        if box.empty:
            return None
        cover = _polygon_cover(pixels, box)
        lowest, highest = float(corners[:, 2].min()), float(corners[:, 2].max())
        z_mm = np.full_like(cover, highest)
        if lowest < highest:
            # Distance from the plane changes linearly down each ray, from `clearance` at the camera.
            x_mm, y_mm = view.table_at(box, lowest)
            a, b, c = (normal / clearance).tolist()
            left = a * x_mm + b * y_mm + (c * lowest - float(normal @ corners[0]) / clearance)
            drop = float(view.camera.centre_mm[2]) - lowest
            z_mm = floats(np.clip(lowest + drop * left / np.minimum(left - 1, -1e-6), lowest, highest))
        colours = paint and self._colours(view, box, z_mm, paint, normal / np.linalg.norm(normal))
        return Sprite(box, (lowest + highest) / 2, cover, z_mm, colours)

    def _colours(self, view: View, box: Box, z_mm: Image, paint: Paint, normal: Floats) -> Image:
        shade = np.full_like(z_mm, _AMBIENT + (1 - _AMBIENT) * max(float(normal @ paint.to_lamp), 0))
        if self.courses:
            width_mm, across = self.courses
            a, b, c = (across / width_mm).tolist()
            x_mm, y_mm = view.table_at(box, z_mm)
            course = a * x_mm + b * y_mm + c * z_mm
            shade *= 1 + 0.16 * np.sin(math.tau * course) + 0.07 * np.sin(np.floor(course) * 12.9)
        if self.colour is None:
            cloth = paint.mat.colours_at(*view.table_at(box, z_mm))
            if normal[2] < 0.95:  # slopes are worn to the earth, or a hill would vanish into the mat
                cloth = shaded(cloth, shade * 0.55) + tinted(linear(_EARTH), shade * 0.45)
            return floats(cloth * 1.15)
        return tinted(linear(self.colour), shade)


def _polygon_cover(pixels: Floats, box: Box) -> Image:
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
            shade = _AMBIENT + (1 - _AMBIENT) * normal_along(rotation @ paint.to_lamp).clip(0, 1.2)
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
    """A level card with a grid of ink on it. Every edge is filtered exactly, since tests measure against it."""

    ink: Image  # (rows, columns), 0 to 1; row 0 is toward the facing
    cell_mm: float
    margin_mm: float
    at_mm: Point
    z_mm: float
    facing_deg: float

    def sprite(self, view: View, paint: Paint | None) -> Sprite | None:
        if paint is None:
            return None  # too thin to cast a shadow
        half_down, half_right = (cells / 2 + self.margin_mm / self.cell_mm for cells in self.ink.shape)
        cos, sin = math.cos(math.radians(self.facing_deg)), math.sin(math.radians(self.facing_deg))
        table_from_cells = np.array([[sin, -cos, 0], [-cos, -sin, 0]]) * self.cell_mm
        outline = np.mgrid[-1:2, -1:2].reshape(2, -1).T * (half_right, half_down)
        centre_mm = (*self.at_mm, self.z_mm)
        box = view.box_around(view.project(outline @ table_from_cells + centre_mm)[0], 1)
        if box.empty:
            return None
        cell_px = self.cell_mm * view.pixels_per_mm(centre_mm)
        samples = min(max(math.ceil(3 / cell_px), 2), 8) if box.size[0] * box.size[1] < 200**2 else 2
        sample_cells = min(1 / (cell_px * samples), 1.0)

        x_mm, y_mm = view.table_at(box, float(self.z_mm))
        x_mm, y_mm = x_mm - float(self.at_mm[0]), y_mm - float(self.at_mm[1])
        right, down = (
            floats(cv2.resize(along / float(self.cell_mm), None, fx=samples, fy=samples))
            for along in (x_mm * sin - y_mm * cos, -x_mm * cos - y_mm * sin)
        )
        card = ((float(half_right) - np.abs(right)) / sample_cells + 0.5).clip(0, 1)
        card *= ((float(half_down) - np.abs(down)) / sample_cells + 0.5).clip(0, 1)
        rows, columns = self.ink.shape
        at = _box_filtered(right + columns / 2, sample_cells), _box_filtered(down + rows / 2, sample_cells)
        ink = cv2.remap(self.ink, *at, cv2.INTER_LINEAR, borderMode=cv2.BORDER_CONSTANT)
        cover, inked = (floats(cv2.resize(fine, box.size, interpolation=cv2.INTER_AREA)) for fine in (card, ink))
        grey = _PAPER - (_PAPER - _INK) * np.minimum(inked / np.maximum(cover, 1e-6), 1)
        top_mm = self.z_mm + _PAPER_MM
        return Sprite(box, top_mm, cover, np.full_like(cover, top_mm), floats(cv2.merge([grey] * 3)))


def _box_filtered(cells: Image, width: float) -> Image:
    """Where to interpolate a grid of flat cells so as to get their mean over `width` about each position."""
    boundary = np.rint(cells)
    return floats(boundary - 0.5 + ((cells - boundary) / width).clip(-0.5, 0.5))


Part = Face | Rod | Print
