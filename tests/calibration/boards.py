"""A flat board, filmed from all round through a known lens."""

import cv2
import numpy as np

from calibration.camera import Lens, camera_looking_at

LENS = Lens((640, 480), (520.0, 520.0), (325.0, 236.0), (-0.15, 0.0, 0.0))


def cameras(count=10):
    """Round a board of 7 x 9 squares, aimed so that it visits the picture's edges."""
    for turn in np.linspace(0, 2 * np.pi, count, endpoint=False):
        centre = [3.5 + 6 * np.cos(turn), 4.5 + 6 * np.sin(turn), 11]
        yield camera_looking_at(LENS, centre, [3.5 + 4 * np.cos(3 * turn), 4.5 + 2.5 * np.sin(3 * turn), 0])


def pictures_of(inked):
    """`inked` has eight cells to a square's side."""
    board = np.kron(np.where(inked, 30, 225), np.ones((8, 8))).astype(np.uint8)
    pixels = np.stack(np.meshgrid(*map(np.arange, LENS.size_px)), axis=-1)
    for camera in cameras():
        x, y, _ = np.moveaxis(camera.table_from_pixels(pixels), -1, 0).astype(np.float32)
        grey = cv2.remap(board, x * 64 - 0.5, (9 - y) * 64 - 0.5, cv2.INTER_LINEAR, borderValue=225)
        yield cv2.cvtColor(cv2.GaussianBlur(grey, None, 0.7), cv2.COLOR_GRAY2BGR)
