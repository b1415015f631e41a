"""Dims the outlines while a piece is missing, in case it was put down across one. The zones stay in sight."""

from collections.abc import Collection

import numpy as np

from server.projector.painting import Pixels

DIM_S = 8.0
DIM_AFTER_S = (2.0, 30.0)

_CEILING = 100  # an eighth of full light


class Dimming:
    """It ends as soon as the piece is found. One that stays missing, in a box or under a tree, costs two spells."""

    def __init__(self) -> None:
        self._missing_since_s: dict[str, float] = {}

    def is_due(self, missing: Collection[str], now_s: float) -> bool:
        self._missing_since_s = {name: self._missing_since_s.get(name, now_s) for name in missing}
        waits_s = [now_s - since_s for since_s in self._missing_since_s.values()]
        return any(0 <= waited_s - after_s < DIM_S for waited_s in waits_s for after_s in DIM_AFTER_S)


def dimmed(picture: Pixels) -> Pixels:
    """Each colour keeps its hue."""
    red, green, blue = np.moveaxis(picture, -1, 0)
    brightest = np.maximum(np.maximum(red, green), np.maximum(blue, _CEILING))
    return np.asarray(picture * np.uint16(_CEILING) // brightest[..., None], np.uint8)
