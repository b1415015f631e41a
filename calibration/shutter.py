"""How a rolling shutter bends a picture: its lines are read one after another, while the camera moves."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

PAN_TERMS = 5  # a steady movement: a shift along x and along y, a roll, and the perspective of a yaw and of a pitch
HALF_WAVES = np.arange(1, 11)  # of a wobble, from the first line to the last; each has a term for x and one for y
SHUTTER_TERMS = PAN_TERMS + 2 * len(HALF_WAVES)

_BENDING_STEPS = 3


def shutter_basis_px(pixels: _Floats, size_px: tuple[int, int], axis: int, wobbles: bool = True) -> _Floats:
    """(..., 2) pixels -> (..., 2, terms): how far each term moves them. Time runs along the picture's `axis`."""
    longer_px = max(size_px)
    centred = np.clip(pixels / size_px - 0.5, -0.6, 0.6)  # nothing is known far outside the picture
    x, y = centred[..., 0] * size_px[0] / longer_px, centred[..., 1] * size_px[1] / longer_px
    time = 2 * centred[..., axis, None]
    basis = np.zeros((*pixels.shape, SHUTTER_TERMS if wobbles else PAN_TERMS))
    one, zero = np.ones_like(x), np.zeros_like(x)
    basis[..., 0, :PAN_TERMS] = np.stack([one, zero, -y, x * x, x * y], axis=-1) * time
    basis[..., 1, :PAN_TERMS] = np.stack([zero, one, x, x * y, y * y], axis=-1) * time
    if wobbles:
        waves = np.cos(HALF_WAVES * (time + 1) * np.pi / 2)
        basis[..., 0, PAN_TERMS::2] = basis[..., 1, PAN_TERMS + 1 :: 2] = waves
    return basis * longer_px


@dataclass(frozen=True)
class Shutter:
    """The bend in one picture."""

    size_px: tuple[int, int]
    axis: int  # 1 where rows are read from top to bottom or back, 0 where the picture was turned
    terms: tuple[float, ...]  # in lengths of the picture's longer side; those of a wobble may be left off

    def straightened(self, pixels: _Floats) -> _Floats:
        """(..., 2) pixels of the picture -> where a camera at rest would have shown them."""
        return pixels - self._shifts_px(pixels)

    def bent(self, straight_px: _Floats) -> _Floats:
        """The inverse of `straightened`."""
        pixels = straight_px
        for _ in range(_BENDING_STEPS):
            pixels = straight_px + self._shifts_px(pixels)
        return pixels

    def _shifts_px(self, pixels: _Floats) -> _Floats:
        basis = shutter_basis_px(pixels, self.size_px, self.axis, wobbles=len(self.terms) > PAN_TERMS)
        return (basis.reshape(-1, len(self.terms)) @ self.terms).reshape(pixels.shape)
