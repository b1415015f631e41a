"""Stripe patterns that tell each camera pixel which projector pixel lights it.

A bit is read by comparing a pattern with its inverse, which needs no threshold and so survives a dark mat and an
over-exposed one. Every pattern lights half of the picture, and there is no all-white or all-black one: auto-exposure
has nothing to chase.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.camera import Floats
from calibration.errors import CalibrationError

MAX_WINDOW_PX = 16384

_FEWEST_BITS = 5
_COARSE_BITS = 4  # any camera that sees the table resolves these
_SAMPLES = 80_000  # camera pixels decoded, on an even grid
_FEWEST_LIT = 200
_LEAST_CONTRAST = 8.0  # grey levels between lit and unlit
_NOISE = 3.0
_CLIPPED = 250


@dataclass(frozen=True)
class GrayCode:
    """The patterns for a window: columns and then rows, coarsest first, each followed by its inverse."""

    size_px: tuple[int, int]
    cell_px: int = 4  # the least width told apart; more gives fewer and coarser patterns

    def __post_init__(self) -> None:
        check_window(self.size_px)
        if self.cell_px < 1 or min(self.size_px) < self.cell_px * 2**_FEWEST_BITS:
            raise CalibrationError("The projector's window is too small for these patterns. Make it full screen.")

    @property
    def bits(self) -> tuple[int, int]:
        width, height = self.size_px
        return int(math.log2(width / self.cell_px)), int(math.log2(height / self.cell_px))

    def __len__(self) -> int:
        return 2 * sum(self.bits)

    def picture(self, index: int) -> NDArray[np.uint8]:
        """(height, width) of 0 and 255, to be shown pixel for pixel."""
        if not 0 <= index < len(self):
            raise CalibrationError(f"There is no pattern {index}: they run from 0 to {len(self) - 1}.")
        pair, inverse = divmod(index, 2)
        axis, bit = (0, pair) if pair < self.bits[0] else (1, pair - self.bits[0])
        length_px, bits = self.size_px[axis], self.bits[axis]
        cells = ((np.arange(length_px) + 0.5) * 2**bits / length_px).astype(int)
        lit = ((cells ^ (cells >> 1)) >> (bits - 1 - bit) & 1) != inverse
        line = np.where(lit, 255, 0).astype(np.uint8)
        return np.broadcast_to(line[:, None] if axis else line, self.size_px[::-1]).copy()


@dataclass(frozen=True, eq=False)
class Matches:
    """Camera pixels, and the projector pixels that light them. Some are wrong, so fit robustly."""

    camera_px: Floats  # (n, 2)
    projector_px: Floats  # (n, 2)
    window_px: tuple[int, int]
    resolution_px: float  # the narrowest band of projector pixels that the camera typically told apart


def check_window(size_px: tuple[int, int]) -> None:
    if not all(1 <= length <= MAX_WINDOW_PX for length in size_px):
        raise CalibrationError(f"A projector's window must be from 1 to {MAX_WINDOW_PX} pixels each way.")


def decode(code: GrayCode, pictures: Iterable[NDArray[np.uint8]]) -> Matches:
    """From the camera's picture, grey or BGR, of each pattern in turn. They may come from a generator: none is kept."""
    camera_px, samples = _sample(pictures)
    if len(samples) != len(code):
        raise CalibrationError(f"There are {len(samples)} pictures for {len(code)} patterns. Calibrate again.")
    pairs = samples.reshape(-1, 2, len(camera_px))  # (bits, pattern and inverse, n)
    coarse = [*range(_COARSE_BITS), *range(code.bits[0], code.bits[0] + _COARSE_BITS)]
    levelled = _without_exposure(pairs, unlit=np.median(pairs[coarse].min(axis=1), axis=0))
    differences = np.where((pairs >= _CLIPPED).all(axis=1), 0, levelled[:, 0] - levelled[:, 1])  # (bits, n)
    contrast = np.median(np.abs(differences[coarse]), axis=0)
    lit = contrast >= _LEAST_CONTRAST
    if lit.sum() < _FEWEST_LIT:
        raise CalibrationError(
            "The camera cannot see the projector's patterns. Check that the projector shows its page and points at "
            "the table, and dim the lights; if the camera's picture is all white, lower its exposure."
        )
    by_axis = np.split(differences[:, lit], [code.bits[0]])
    for bits in by_axis:
        _check_in_step(bits, contrast[lit])
    (x, x_band), (y, y_band) = (_position(bits, length) for bits, length in zip(by_axis, code.size_px, strict=True))
    return Matches(camera_px[lit], np.stack([x, y], axis=-1), code.size_px, max(x_band, y_band))


def _sample(pictures: Iterable[NDArray[np.uint8]]) -> tuple[Floats, Floats]:
    """(n, 2) camera pixels, and (pictures, n) their grey levels."""
    shape, step = (0, 0), 1
    samples: list[NDArray[np.uint8]] = []
    for picture in pictures:
        if not samples:
            shape = picture.shape[:2]
            step = max(1, round(math.sqrt(shape[0] * shape[1] / _SAMPLES)))
        elif picture.shape[:2] != shape:
            raise CalibrationError("The camera's picture changed size during calibration. Calibrate again.")
        grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) if picture.ndim == 3 else picture
        samples.append(cv2.blur(grey, (3, 3))[::step, ::step].astype(np.uint8).ravel())
    rows, columns = np.mgrid[: shape[0] : step, : shape[1] : step]
    return np.stack([columns.ravel(), rows.ravel()], axis=-1).astype(float), np.array(samples, float)


def _without_exposure(pairs: Floats, unlit: Floats) -> Floats:
    """Undoes each picture's gain, which shows in the part of it that the pattern leaves dark."""
    usable = np.flatnonzero((unlit > 10) & (unlit < 200))[::7]
    if len(usable) < _FEWEST_LIT:
        return pairs
    gains = np.quantile(pairs[..., usable] / unlit[usable], 0.15, axis=-1, keepdims=True)
    levelled: Floats = pairs / np.clip(gains, 0.5, 2)
    return levelled


def _check_in_step(differences: Floats, contrast: Floats) -> None:
    """A late picture shows the pattern before, and so matches its partner over half of the table or all of it."""
    clear = np.mean(np.abs(differences) > np.maximum(0.2 * contrast, _NOISE), axis=1)  # share, for each bit
    if clear[:2].min() < 0.7 or np.diff(clear).max() > 0.3:
        raise CalibrationError(
            "The camera's pictures were out of step with the patterns, or something moved. "
            "Keep hands off the table and calibrate again."
        )


def _position(differences: Floats, length_px: int) -> tuple[Floats, float]:
    """(bits, n) -> (n,) projector pixels along one axis, and the width of the typical band.

    Each bit halves the band that a pixel can lie in. An unreadable one means either that the pixel is on the line
    between the halves or that the stripes are too fine: the middle of the band is the best answer to both.
    """
    signs = np.where(np.abs(differences) > _NOISE, -np.sign(differences), 0)
    sides = -np.cumprod(signs, axis=0)  # -1 or 1 for the lower or upper half; 0 from the first unreadable bit on
    shares = 0.5 + 0.5 ** np.arange(2, len(sides) + 2) @ sides
    return shares * length_px - 0.5, length_px / 2 ** float(np.median(np.abs(sides).sum(axis=0)))
