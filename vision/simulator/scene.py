"""A table at one moment."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from calibration.marks import CORNER_MARKS, EDGE_MARKS, MARK_MARGIN_MM, MARK_SIZE_MM, mark_centre_mm
from vision.errors import VisionError
from vision.simulator.mats import PAINTERS
from vision.simulator.things import Tag, Thing

MATS = tuple(PAINTERS)


@dataclass(frozen=True)
class Light:
    """The room's light. A brightness of 1 exposes white paper just short of clipping."""

    brightness: float = 1.0
    from_deg: float = 125.0  # where the lamp hangs, anticlockwise from +x
    shadow: float = 0.5  # the share of the light that a shadow takes away
    unevenness: float = 0.2  # the share lost from the lamp's side of the table to the far side
    glare: float = 0.0  # veiling light at the heart of the lamp's reflection; white paper is 0.85
    glare_at: tuple[float, float] = (0.6, 0.45)  # as shares of the table's width and depth
    glare_radius_mm: float = 180.0


@dataclass(frozen=True)
class Scene:
    """The mat and all that is on it, marks included. The seed picks the pattern of the mat."""

    table_mm: tuple[float, float]
    mat: str = "grass"
    things: tuple[Thing, ...] = ()
    light: Light = Light()
    seed: int = 0

    def __post_init__(self) -> None:
        if self.mat not in MATS:
            raise VisionError(f"There is no mat called {self.mat!r}. Choose from {', '.join(MATS)}.")
        if not all(math.isfinite(side) and 100 <= side <= 20_000 for side in self.table_mm):
            raise VisionError("A simulated table's sides must be between 100 mm and 20 m long.")

    @property
    def tags(self) -> tuple[Tag, ...]:
        return tuple(thing for thing in self.things if isinstance(thing, Tag))

    def adding(self, *things: Thing) -> "Scene":
        return replace(self, things=self.things + things)

    def without(self, *things: Thing) -> "Scene":
        return replace(self, things=tuple(thing for thing in self.things if thing not in things))


def marks(
    table_mm: tuple[float, float], numbers: Iterable[int | None] = CORNER_MARKS + EDGE_MARKS, print_scale: float = 1.0
) -> tuple[Tag, ...]:
    """Marks laid as a person would: at any quarter turn, and those on the edges only roughly midway.

    `numbers` fills places 1 to 8 in order: (1, 2, 3, 4) is corners only, (2, 1, 3, 4) swaps two, None leaves a gap.
    """
    laid = []
    for place, number in enumerate(numbers, start=1):
        if number is None:
            continue
        centre_mm = mark_centre_mm(place, table_mm, print_scale)
        if place in EDGE_MARKS:
            along = 1 - place % 2
            centre_mm[along] += table_mm[along] * 0.03 * math.sin(place * 2.1)
        x, y = centre_mm.tolist()
        size_mm, margin_mm = MARK_SIZE_MM * print_scale, MARK_MARGIN_MM * print_scale
        laid.append(Tag(number, (x, y), facing_deg=90.0 * (place * 3 % 4), size_mm=size_mm, margin_mm=margin_mm))
    return tuple(laid)
