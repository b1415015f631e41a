"""From light to a frame, in a webcam's own order: blur, vignetting, exposure, noise, gamma, sharpening, JPEG.

Gamma is a pure power, so exposure can be applied after it as a plain factor, and the noise is carried through it by its
slope. That leaves only a multiplication and an addition to be done afresh for each frame.
"""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from vision.simulator.mats import GAMMA, shaded
from vision.simulator.view import Box, Image, floats

Frame = NDArray[np.uint8]

_STEPS = 16  # noiseless pictures are kept in sixteenths of a grey level, with room above white
_NOISE_UNIT = 32  # one standard deviation, in the pool of noise
_STRIP = 2**18  # values made noisy at a time; they stay in the processor's cache
_MID_GREY = 0.2


@dataclass(frozen=True)
class Webcam:
    """A fair camera by default. Noise is a standard deviation in linear light, where white is 1."""

    blur_px: float = 0.6  # the lens's Gaussian sigma, besides the area of the pixel
    vignetting: float = 0.2  # the share of light lost in the corners
    exposure: float = 1.0
    auto_exposure: float = 0.0  # the share of the way to a mid-grey picture that it goes in each frame
    flicker: float = 0.01  # standard deviation of the exposure from frame to frame
    shot_noise: float = 0.015  # at white; it goes with the root of the light
    read_noise: float = 0.002
    sharpening: float = 0.4  # strength of the unsharp mask
    jpeg_quality: int | None = None

    @classmethod
    def perfect(cls) -> "Webcam":
        """Nothing but the area of the pixels, and gamma."""
        return cls(blur_px=0, vignetting=0, flicker=0, shot_noise=0, read_noise=0, sharpening=0)

    @classmethod
    def cheap(cls) -> "Webcam":
        return cls(
            1.0, vignetting=0.4, flicker=0.03, shot_noise=0.035, read_noise=0.006, sharpening=0.9, jpeg_quality=75
        )


@cache
def _noise_pool() -> NDArray[np.int8]:
    normal = np.random.default_rng(0).standard_normal(8 * _STRIP, np.float32)
    return np.asarray(np.rint(normal * _NOISE_UNIT).clip(-127, 127), np.int8)


class Sensor:
    """Holds the light that falls on it, and reads that out as often as asked, with fresh noise."""

    def __init__(self, webcam: Webcam, size_px: tuple[int, int], seed: int) -> None:
        self._webcam = webcam
        self._random = np.random.default_rng(seed)
        self._auto_gain = 1.0
        self.reach_px = math.ceil(3.5 * webcam.blur_px)
        width, height = size_px
        self._levels = np.zeros((height, width, 3), np.int16)
        self._spread = np.zeros((height, width, 3), np.uint8)
        loss = webcam.vignetting / (width**2 + height**2)
        self._column_loss, self._row_loss = (floats(np.linspace(-side, side, side) ** 2 * loss) for side in size_px)
        light = (np.arange(256) / 255) ** GAMMA
        sigma = np.sqrt(webcam.shot_noise**2 * light + webcam.read_noise**2)
        spread = ((light + sigma) ** (1 / GAMMA) - np.maximum(light - sigma, 0) ** (1 / GAMMA)) / 2
        self._spread_by_level = np.rint(spread * 255 * _STEPS).clip(0, 255).astype(np.uint8)

    def expose(self, light: Image, lit: Box, box: Box) -> None:
        """Renews `box` from (h, w, 3) linear light that fills `lit`, which reaches `reach_px` farther."""
        if self.reach_px:
            light = floats(cv2.GaussianBlur(light, (2 * self.reach_px + 1,) * 2, self._webcam.blur_px))
        rows, columns = box.slices
        passed = (1 - self._row_loss[rows, None] - self._column_loss[columns]) * float(self._webcam.exposure)
        encoded = shaded(light[box.slices_in(lit)], floats(passed)).clip(1e-9, 64) ** (1 / GAMMA)
        self._levels[box.slices] = encoded * (255 * _STEPS) + 0.5
        self._spread[box.slices] = cv2.LUT(cv2.convertScaleAbs(encoded, alpha=255), self._spread_by_level)

    def read(self) -> Frame:
        webcam = self._webcam
        if webcam.auto_exposure:
            mean = float(np.mean((self._levels[::8, ::8] / (255 * _STEPS)) ** GAMMA))
            self._auto_gain *= (_MID_GREY / max(mean, 0.01) / self._auto_gain) ** webcam.auto_exposure
        gain = self._auto_gain * math.exp(self._random.normal(0, webcam.flicker))
        frame = self._noisy(gain ** (1 / GAMMA), gain ** (1 / GAMMA - 0.5))
        if webcam.sharpening:
            soft = cv2.GaussianBlur(frame, (5, 5), 0)
            cv2.addWeighted(frame, 1 + webcam.sharpening, soft, -webcam.sharpening, 0, dst=frame)
        if webcam.jpeg_quality is not None:
            _, jpeg = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, webcam.jpeg_quality])
            frame = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), np.uint8)
        return frame

    def _noisy(self, level_gain: float, noise_gain: float) -> Frame:
        frame = np.empty(self._levels.shape, np.uint8)
        pool = _noise_pool()
        strip_rows = max(_STRIP // frame[0].size, 1)
        for top in range(0, len(frame), strip_rows):
            rows = slice(top, top + strip_rows)
            spread = self._spread[rows]
            start = self._random.integers(len(pool) - spread.size)
            noise = np.multiply(pool[start : start + spread.size].reshape(spread.shape), spread, dtype=np.int16)
            weights = level_gain / _STEPS, noise_gain / (_STEPS * _NOISE_UNIT)
            frame[rows] = cv2.addWeighted(self._levels[rows], weights[0], noise, weights[1], 0, dtype=cv2.CV_8U)
        return frame
