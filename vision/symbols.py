"""What a tag looks like. Printed tags outlive releases, so these figures never change.

A tag is a version-1 QR code, error correction H, mask 3, holding TSIGHT and four digits. Its size is the edge of
the symbol without the white margin, and the top of the symbol points along the facing.
"""

import re
from functools import cache

import numpy as np
import segno
from numpy.typing import NDArray

MODULES = 21
LAST_TAG = 999
FIRST_GAME_TAG = 11
PIECE_MARGIN_MM = 1.0
TERRAIN_SIZE_MM = 30.0
TERRAIN_MARGIN_MM = 2.0


def payload(number: int) -> str:
    return f"TSIGHT{number:04d}"


def number_from_payload(text: str) -> int | None:
    """The tag that a decoded QR code names, or None for somebody else's code."""
    found = re.fullmatch(r"TSIGHT([0-9]{4})", text)
    return int(found[1]) if found and 1 <= int(found[1]) <= LAST_TAG else None


@cache
def symbol(number: int) -> NDArray[np.bool_]:
    """(21, 21), True where there is ink; row 0 is the top."""
    code = segno.make_qr(payload(number), version=1, error="H", mask=3, mode="alphanumeric", boost_error=False)
    ink = np.array(code.matrix, bool)
    ink.flags.writeable = False
    return ink
