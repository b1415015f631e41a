"""Finds the larger tags in a picture from a camera that is not yet calibrated, with general QR decoders."""

from collections.abc import Iterator
from functools import cache
from types import ModuleType

import cv2
import numpy as np
import zxingcpp
from numpy.typing import NDArray

from calibration.camera import Floats
from vision.symbols import number_from_payload

Decoded = tuple[int, Floats]  # a tag's number and (4, 2) rough corners in pixels, starting at any of them

_TILE_PX, _TILE_STRIDE_PX = 480, 360
_LARGEST_ENLARGED_PX = 4400  # in a larger picture, enlarging finds nothing that a plain pass does not
_LINEAR_LIGHT = (255 * (np.arange(256) / 255) ** 2.2).astype(np.uint8)


def decoding_passes(grey: NDArray[np.uint8]) -> Iterator[list[Decoded]]:
    """What each of ever slower attempts reads. Stop as soon as it is enough."""
    yield _zxing(grey)
    # Blur acts on linear light, so after the camera's gamma the ink looks thin. Undoing that restores it.
    linear = np.asarray(cv2.LUT(grey, _LINEAR_LIGHT), np.uint8)
    yield _zxing(linear)
    if max(grey.shape) <= _LARGEST_ENLARGED_PX:
        yield _in_tiles(linear, 2)
    yield _zbar(grey)
    if max(grey.shape) <= _LARGEST_ENLARGED_PX / 2:
        yield _in_tiles(grey, 3)


def _ours(text: str, corners_px: list[tuple[int, int]]) -> list[Decoded]:
    number = number_from_payload(text)
    return [(number, np.array(corners_px, float))] if number and len(corners_px) == 4 else []


def _zxing(grey: NDArray[np.uint8]) -> list[Decoded]:
    found = []
    for code in zxingcpp.read_barcodes(
        grey, formats=zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode), try_invert=False
    ):
        at = code.position
        found += _ours(code.text, [(p.x, p.y) for p in (at.top_left, at.top_right, at.bottom_right, at.bottom_left)])
    return [(number, corners - 0.5) for number, corners in found]  # it counts from the pixel's edge


def _in_tiles(grey: NDArray[np.uint8], zoom: int) -> list[Decoded]:
    found = []
    for top in range(0, grey.shape[0], _TILE_STRIDE_PX):
        for left in range(0, grey.shape[1], _TILE_STRIDE_PX):
            tile = grey[top : top + _TILE_PX, left : left + _TILE_PX]
            enlarged = np.asarray(cv2.resize(tile, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC), np.uint8)
            found += [(number, (corners + 0.5) / zoom - 0.5 + (left, top)) for number, corners in _zxing(enlarged)]
    return found


@cache
def zbar_reader() -> ModuleType | None:
    """pyzbar, where its system library is installed."""
    try:
        from pyzbar import pyzbar
    except (ImportError, OSError):
        return None
    reader: ModuleType = pyzbar
    return reader


def _zbar(grey: NDArray[np.uint8]) -> list[Decoded]:
    pyzbar = zbar_reader()
    codes = pyzbar.decode(grey, symbols=[pyzbar.ZBarSymbol.QRCODE]) if pyzbar else []
    found = [tag for code in codes for tag in _ours(code.data.decode("latin-1"), code.polygon)]
    # Its polygon is a convex hull, so the winding is ours to fix.
    return [(n, at if cv2.contourArea(at.astype(np.float32), oriented=True) > 0 else at[::-1]) for n, at in found]
