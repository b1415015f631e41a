"""Cameras and projectors hung where they take in a whole table."""

import math

import numpy as np

from calibration.camera import Camera, Lens, camera_looking_at
from vision.simulator.film import Projector


def camera_over(
    table_mm: tuple[float, float],
    size_px: tuple[int, int] = (1920, 1080),
    *,
    height_mm: float | None = None,
    tilt_deg: float = 0.0,
    tilt_from_deg: float = 270.0,
    roll_deg: float = 0.0,
    k1: float = 0.0,
    fill: float = 0.95,
) -> Camera:
    """A camera aimed at the middle of the table, and zoomed until the table just spans `fill` of its picture.

    It hangs as high as the table is long unless told, toward the side `tilt_from_deg` (anticlockwise from +x).
    """
    height_mm = height_mm or max(table_mm)
    middle_mm = np.array([table_mm[0] / 2, table_mm[1] / 2, 0.0])
    lean, side = math.tan(math.radians(tilt_deg)), math.radians(tilt_from_deg)
    centre_mm = middle_mm + height_mm * np.array([lean * math.cos(side), lean * math.sin(side), 1.0])
    unit = camera_looking_at(Lens(size_px, (1, 1), (0, 0), (k1, 0.0, 0.0)), centre_mm, middle_mm, roll_deg)
    border_mm = [(x, y, 0) for x in np.linspace(0, table_mm[0], 9) for y in np.linspace(0, table_mm[1], 9)]
    reach = np.abs(unit.pixels_from_table(border_mm)).max(axis=0)
    focal_px = float(np.min(fill * np.array(size_px) / 2 / reach))
    lens = Lens(size_px, (focal_px, focal_px), ((size_px[0] - 1) / 2, (size_px[1] - 1) / 2), unit.lens.radial)
    return Camera(lens, unit.camera_from_table, centre_mm)


def projector_beside(
    table_mm: tuple[float, float],
    size_px: tuple[int, int] = (1280, 720),
    *,
    fill: float = 0.98,
    brightness: float = 1.0,
) -> Projector:
    """A projector off to one side and a little askew, so keystoned. With `fill` above 1 it misses part of the table."""
    camera = camera_over(
        table_mm, size_px, height_mm=1.2 * max(table_mm), tilt_deg=22, tilt_from_deg=75, roll_deg=2, fill=fill
    )
    return Projector(camera, brightness)
