"""Lowers the light for a moment when a piece has gone missing, in case it was put down across a line."""

from collections.abc import Collection

WINK_S = 1.5
WINKS_AFTER_S = (3.0, 9.0, 25.0)


class Winks:
    """A piece that stays missing, being in a box or under a tree, costs three winks and no more."""

    def __init__(self) -> None:
        self._missing_since_s: dict[str, float] = {}

    def is_dark(self, missing: Collection[str], now_s: float) -> bool:
        self._missing_since_s = {name: self._missing_since_s.get(name, now_s) for name in missing}
        # Only the latest to go sets the rhythm, or lifting a whole squad would keep the table dark.
        waited_s = now_s - max(self._missing_since_s.values(), default=now_s)
        return any(0 <= waited_s - after_s < WINK_S for after_s in WINKS_AFTER_S)
