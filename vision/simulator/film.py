"""Lights a scene, by the room's lamp and a projector, and films it."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from calibration.camera import Camera, Lens, camera_looking_at, meet_level
from vision.errors import VisionError
from vision.simulator.canvas import Canvas
from vision.simulator.mats import FLOOR_Z_MM, GAMMA, Mat, shaded
from vision.simulator.parts import Paint, Part
from vision.simulator.scene import Scene
from vision.simulator.things import Tag, Thing
from vision.simulator.view import Box, Image, View, floats, merged
from vision.simulator.webcam import Frame, Sensor, Webcam

_LAMP_SLANT = 0.45  # a shadow's length for each millimetre of height, in the middle of the table
_LAMP_PIXELS = 900  # along the table
_PENUMBRA_MM = 2.2
_BAND_PIXELS = 2**18  # lit at a time, which bounds memory and keeps the work in the processor's cache


@dataclass(frozen=True)
class Projector:
    """A camera whose light goes the other way. Its pictures have the size of its lens."""

    camera: Camera
    brightness: float = 1.0  # of its white on the table, where the room's full light is 1
    black_level: float = 0.01  # the share of that which it throws when showing black


class Simulator:
    """Films scenes from one place. It remembers the last, so a scene that differs little is quick. Not thread-safe.

    For a bumped camera make another simulator. A new mat, table or light means drawing everything again.
    """

    def __init__(
        self, camera: Camera, webcam: Webcam | None = None, projector: Projector | None = None, seed: int = 0
    ) -> None:
        self.camera = camera
        self.projector = projector
        self._view = View(camera)
        self._sensor = Sensor(webcam or Webcam(), camera.lens.size_px, seed)
        self._stage: _Stage | None = None

    def frame(self, scene: Scene, projected: Frame | None = None) -> Frame:
        """(h, w, 3) BGR, with fresh noise. `projected` is the projector's (h, w, 3) RGB picture; None is black."""
        if projected is not None and not self.projector:
            raise VisionError("There is a picture to project but no projector. Give the simulator one.")
        stage = self._staged(scene)
        if stage.beam and stage.beam.show(projected):
            stage.stale = [self._view.box]
        for box in merged(stage.stale):
            for band in _bands(box.grown(self._sensor.reach_px).overlap(self._view.box)):
                lit = band.grown(self._sensor.reach_px).overlap(self._view.box)
                self._sensor.expose(stage.light(lit), lit, band)
        stage.stale = []
        return self._sensor.read()

    def share_in_view(self, scene: Scene, tag: Tag) -> float:
        """How much of a tag's symbol is inside the picture with nothing above it, from 0 to 1."""
        steps = (np.arange(21) + 0.5) / 21
        top_left, top_right, _, bottom_left = tag.corners_mm
        modules = top_left + steps[:, None] * (top_right - top_left) + steps[:, None, None] * (bottom_left - top_left)
        modules = modules.reshape(-1, 3)
        pixels = np.rint(self._view.project(modules)[0]).astype(int)
        pictured = np.all((pixels >= 0) & (pixels < self.camera.lens.size_px), axis=1)
        columns, rows = pixels[pictured].T
        # A slope changes height within one pixel.
        slack_mm = 0.5 + math.hypot(*tag.slope) / self._view.pixels_per_mm((*tag.at_mm, tag.z_mm))
        bare = self._staged(scene).canvas.z_mm[rows, columns] < modules[pictured, 2] + slack_mm
        return float(bare.sum() / len(pixels))

    def _staged(self, scene: Scene) -> "_Stage":
        bare = replace(scene, things=())
        if self._stage is None or self._stage.bare != bare:
            self._stage = _Stage(bare, self._view, self.projector)
        self._stage.arrange(scene.things)
        return self._stage


def _bands(box: Box) -> list[Box]:
    rows = max(_BAND_PIXELS // box.size[0], 64)
    return [box._replace(top=top, bottom=min(top + rows, box.bottom)) for top in range(box.top, box.bottom, rows)]


def _lamp(scene: Scene) -> Camera:
    """A camera at the lamp, looking straight down, with its picture shifted on to the table."""
    table_mm = np.array(scene.table_mm, float)
    height_mm, angle = 2 * table_mm.max() + 1000, math.radians(scene.light.from_deg)
    offset_mm = np.array([math.cos(angle), math.sin(angle)]) * height_mm * _LAMP_SLANT
    scale = min(_LAMP_PIXELS / table_mm.max(), 0.7)
    size_px = np.ceil((table_mm + 100) * scale).astype(int)
    column, row = size_px / 2 + offset_mm * (scale, -scale)
    lens = Lens((int(size_px[0]), int(size_px[1])), (scale * height_mm,) * 2, (column, row))
    x, y = table_mm / 2 + offset_mm
    return camera_looking_at(lens, (x, y, height_mm), (x, y, 0))


class _Beam:
    """The projector's light, and which of its pixels falls on what each camera pixel sees."""

    def __init__(self, projector: Projector, view: View, middle_mm: tuple[float, float, float]) -> None:
        self._projector = projector
        self.canvas = Canvas(View(projector.camera))
        self._columns, self._rows, self._strength = np.zeros((3, *view.box.size[::-1]), np.float32)
        self._throw_mm = float(np.linalg.norm(projector.camera.centre_mm - middle_mm))
        # A camera pixel gathers light from all the projector's pixels that it covers.
        ratio = self.canvas.view.pixels_per_mm(middle_mm) / view.pixels_per_mm(middle_mm)
        self._blur_px = 0.3 * math.sqrt(max(ratio**2 - 1, 0))
        self._picture: Frame | None = None
        self._thrown = self._light_of(None)

    def show(self, picture: Frame | None) -> bool:
        """Takes the next picture, and says whether it differs from the last."""
        if picture is None or self._picture is None:
            if picture is self._picture:
                return False
        elif np.array_equal(picture, self._picture):
            return False
        self._thrown = self._light_of(picture)
        self._picture = None if picture is None else picture.copy()
        return True

    def _light_of(self, picture: Frame | None) -> Image:
        projector = self._projector
        width, height = projector.camera.lens.size_px
        if picture is None:
            picture = np.zeros((height, width, 3), np.uint8)
        if picture.shape != (height, width, 3) or picture.dtype != np.uint8:
            raise VisionError(f"The projector shows 8-bit RGB pictures of {width} x {height}. Resize this one to that.")
        levels = projector.black_level + (1 - projector.black_level) * (np.arange(256) / 255) ** GAMMA
        light = cv2.LUT(cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), floats(levels * projector.brightness))
        return floats(cv2.GaussianBlur(light, (0, 0), self._blur_px) if self._blur_px > 0.2 else light)

    def aim(self, box: Box, x_mm: Image, y_mm: Image, z_mm: Image) -> None:
        columns, rows = self.canvas.view.pixels_of(x_mm, y_mm, z_mm)
        x, y, z = self._projector.camera.centre_mm.tolist()
        falloff = self._throw_mm**2 / ((x_mm - x) ** 2 + (y_mm - y) ** 2 + (z_mm - z) ** 2)
        self._columns[box.slices], self._rows[box.slices] = columns, rows
        self._strength[box.slices] = self.canvas.reaches(columns, rows, z_mm) * falloff * (z_mm > FLOOR_Z_MM)

    def light(self, box: Box) -> Image:
        thrown = cv2.remap(self._thrown, self._columns[box.slices], self._rows[box.slices], cv2.INTER_LINEAR)
        return shaded(floats(thrown), self._strength[box.slices])


class _Stage:
    """One table under one light, as the camera sees it. `stale` is where that has changed since the last frame."""

    def __init__(self, bare: Scene, view: View, projector: Projector | None) -> None:
        self.bare = bare
        self._view = view
        middle_mm = (bare.table_mm[0] / 2, bare.table_mm[1] / 2, 0.0)
        self._lamp = Canvas(View(_lamp(bare)))
        to_lamp = self._lamp.view.camera.centre_mm - middle_mm
        self.canvas = Canvas(view, Paint(Mat(bare.mat, bare.table_mm, bare.seed, view), to_lamp / to_lamp[2]))
        self.beam = projector and _Beam(projector, view, middle_mm)
        self._penumbra_px = _PENUMBRA_MM * view.pixels_per_mm(middle_mm)
        self._penumbra_reach_px = math.ceil(2.5 * self._penumbra_px)
        self._room_light = np.zeros(view.box.size[::-1], np.float32)
        self._things: tuple[Thing, ...] | None = None
        self._parts: dict[Thing, list[Part]] = {}
        self.stale: list[Box] = []

    def arrange(self, things: tuple[Thing, ...]) -> None:
        if things == self._things:
            return
        self._parts = {thing: self._parts.get(thing) or list(thing.parts()) for thing in things}
        changed = self.canvas.show(self._parts)
        for source in [self._lamp, self.beam.canvas] if self.beam else [self._lamp]:
            highest_mm = max(float(source.z_mm.max()), 0.0)
            boxes = source.show(self._parts)
            changed += [self._shadow_box(source, box, highest_mm) for box in boxes]
        if self._things is None:
            changed = [self._view.box]
        self._things = things
        for box in merged([box.grown(self._penumbra_reach_px).overlap(self._view.box) for box in changed]):
            self.stale.append(box)
            for band in _bands(box):
                self._illuminate(band)

    def _shadow_box(self, source: Canvas, box: Box, highest_mm: float) -> Box:
        """The camera's pixels that may see a surface, up to a height, lit through a box of a source's pixels."""
        pixels = np.stack(
            np.meshgrid(np.linspace(box.left - 1, box.right, 5), np.linspace(box.top - 1, box.bottom, 5)), -1
        )
        rays = source.view.camera.rays_from_pixels(pixels.reshape(-1, 2))
        points = [meet_level(source.view.camera.centre_mm, rays, z_mm) for z_mm in (0.0, highest_mm)]
        return self._view.box_around(self._view.project(np.concatenate(points))[0], 2)

    def _illuminate(self, box: Box) -> None:
        light, (width_mm, depth_mm) = self.bare.light, map(float, self.bare.table_mm)
        wide = box.grown(self._penumbra_reach_px).overlap(self._view.box)
        z_mm = self.canvas.z_mm[wide.slices]
        x_mm, y_mm = self._view.table_at(wide, z_mm)
        reached = np.maximum(self._lamp.reaches(*self._lamp.view.pixels_of(x_mm, y_mm, z_mm), z_mm), z_mm < 0)
        reached = cv2.GaussianBlur(reached, (2 * self._penumbra_reach_px + 1,) * 2, self._penumbra_px)
        inner = box.slices_in(wide)
        x_mm, y_mm, z_mm = x_mm[inner], y_mm[inner], z_mm[inner]
        cos, sin = math.cos(math.radians(light.from_deg)), math.sin(math.radians(light.from_deg))
        span_mm = abs(cos) * width_mm + abs(sin) * depth_mm
        away = (0.5 - ((x_mm - width_mm / 2) * cos + (y_mm - depth_mm / 2) * sin) / span_mm).clip(0, 1)
        unshaded = light.brightness * (1 - light.unevenness * away)
        self._room_light[box.slices] = unshaded * (1 - light.shadow * (1 - floats(reached[inner])))
        if self.beam:
            self.beam.aim(box, x_mm, y_mm, z_mm)

    def light(self, box: Box) -> Image:
        """(h, w, 3) linear light on its way to the lens."""
        falling = floats(cv2.merge([self._room_light[box.slices]] * 3))
        if self.beam:
            falling += self.beam.light(box)
        falling *= self.canvas.colours[box.slices]
        light = self.bare.light
        if light.glare:
            x_mm, y_mm = self._view.table_at(box, 0.0)
            x, y = np.multiply(light.glare_at, self.bare.table_mm).tolist()
            off = ((x_mm - x) ** 2 + (y_mm - y) ** 2) / light.glare_radius_mm**2
            falling += cv2.merge([floats(light.glare * np.exp(-np.minimum(off, 30)))] * 3)
        return falling
