"""Decodes a JPEG, and notices when part of it is lost.

Most decoders carry on after a gap and say nothing. All that follows it then lies somewhere else in the picture.
"""

import re
import struct
from dataclasses import dataclass

import cv2
import numpy as np
import simplejpeg  # type: ignore[import-untyped]
from numpy.typing import NDArray

_FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_RESTART_MARKERS = range(0xD0, 0xD8)
_START_OF_SCAN, _END = 0xDA, b"\xff\xd9"
_MOST_PADDING = 32  # webcams leave a few stray bytes between the parts of a sound picture

# For each EXIF orientation: whether rows and columns are exchanged, and then OpenCV's code for the flip.
_UPRIGHT = {2: (False, 1), 3: (False, -1), 4: (False, 0), 5: (True, None), 6: (True, 1), 7: (True, -1), 8: (True, 0)}


@dataclass(frozen=True)
class Header:
    size_px: tuple[int, int]  # as stored
    exif: bytes
    end: int  # where the picture's last marker lies in the file


def read_header(data: bytes) -> Header | None:
    """None if the file is cut short. A thumbnail, which has markers of its own, is stepped over."""
    size_px, exif = None, b""
    at = 2
    while 0 <= (at := data.find(b"\xff", at)) <= len(data) - 9:
        marker, length, _, height, width = struct.unpack_from(">BHBHH", data, at + 1)
        if marker in (0x00, 0xFF):  # padding
            at += 1
            continue
        if marker in _FRAME_MARKERS and size_px is None:
            size_px = width, height
        if not exif and data.startswith(b"Exif\0\0", at + 4):
            exif = data[at + 4 : at + 2 + length]
        if marker == _START_OF_SCAN and size_px:
            end = data.find(_END, at)
            return Header(size_px, exif, end) if end >= 0 else None
        at += 2 + length
    return None


def decode(data: bytes, header: Header, orientation: int) -> NDArray[np.uint8] | None:
    """(height, width, 3) BGR, turned upright; None if the file is damaged."""
    image: cv2.typing.MatLike | None
    try:
        image = simplejpeg.decode_jpeg(data, "BGR", strict=True)
    except ValueError as complaint:
        if _is_damage(str(complaint), data[: header.end]):
            return None
        image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    if image is None:
        return None
    exchanged, flip = _UPRIGHT.get(orientation, (False, None))
    image = cv2.transpose(image) if exchanged else image
    return np.asarray(image if flip is None else cv2.flip(image, flip), np.uint8)


def _is_damage(complaint: str, before_end: bytes) -> bool:
    """Whether libjpeg's complaint is of lost pixels, rather than of a camera's harmless habit."""
    if not (stray := re.search(r"(\d+) extraneous bytes before marker 0x(\w\w)", complaint)):
        return complaint.startswith(("Corrupt JPEG data", "Premature end"))
    count, marker = int(stray[1]), int(stray[2], 16)
    is_filler = marker not in _RESTART_MARKERS and len(set(before_end[-count:])) == 1
    return count > _MOST_PADDING and not is_filler
