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

_ALPHANUMERIC = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ $%*+-./:"


def payload(number: int) -> str:
    return f"TSIGHT{number:04d}"


def number_from_payload(text: str) -> int | None:
    """The tag that a decoded QR code names, or None for somebody else's code."""
    found = re.fullmatch(r"TSIGHT([0-9]{4})", text)
    return int(found[1]) if found and 1 <= int(found[1]) <= LAST_TAG else None


def encoded(text: str) -> NDArray[np.bool_]:
    """(21, 21), True where there is ink; row 0 is the top."""
    code = segno.make_qr(text, version=1, error="H", mask=3, mode="alphanumeric", boost_error=False)
    ink = np.array(code.matrix, bool)
    ink.flags.writeable = False
    return ink


@cache
def symbol(number: int) -> NDArray[np.bool_]:
    return encoded(payload(number))


def all_symbols() -> NDArray[np.bool_]:
    """(999, 21, 21): tags 1 to 999, from 14 encodings, since a QR code is linear over GF(2) in its payload's bits."""
    numbers = np.arange(1, LAST_TAG + 1)
    blank = symbol(0)
    symbols = np.repeat(blank[None], LAST_TAG, axis=0)
    # Characters are packed in pairs, as 45 times the first plus the second.
    for values, template in ((numbers // 100, "TSIGHT{}00"), (numbers // 10 % 10 * 45 + numbers % 10, "TSIGHT00{}")):
        for bit in range(int(values.max()).bit_length()):
            pair = "".join(_ALPHANUMERIC[index] for index in divmod(1 << bit, 45))
            symbols[values >> bit & 1 == 1] ^= encoded(template.format(pair)) ^ blank
    return symbols
