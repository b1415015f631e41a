"""Where the eight marks lie on a table. Printed sheets depend on these figures, so they never change."""

from collections.abc import Sequence

import numpy as np

from calibration.camera import Floats

CORNER_MARKS = (1, 2, 3, 4)
EDGE_MARKS = (5, 6, 7, 8)
MARK_SIZE_MM = 50.0
MARK_MARGIN_MM = 5.0

# Each mark's place as shares of the table's width and depth; edge marks are only roughly midway.
_SHARES = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0.5, 0), (1, 0.5), (0.5, 1), (0, 0.5)], float)


def marks_named(numbers: Sequence[int]) -> str:
    *others, last = map(str, numbers)
    return f"marks {', '.join(others)} and {last}" if others else f"mark {last}"


def mark_centre_mm(number: int, table_mm: tuple[float, float], print_scale: float = 1.0) -> Floats:
    """(2,) centre of a mark whose card is flush with the table's edges."""
    inset_mm = (MARK_SIZE_MM / 2 + MARK_MARGIN_MM) * print_scale
    centre: Floats = inset_mm + _SHARES[number - 1] * (np.asarray(table_mm) - 2 * inset_mm)
    return centre
