"""The reader's steps put together: find, align, name, align again, and refuse whatever is in doubt."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from calibration.camera import Camera, Floats
from vision.reader.alphabet import Alphabet, tag_alphabet
from vision.reader.cores import on_all_cores
from vision.reader.evidence import believed
from vision.reader.finding import SIZE_STEPS, propose
from vision.reader.fitting import Fits, fit
from vision.reader.naming import name
from vision.reader.patches import CORNERS_UV, Footprints, Grey
from vision.sightings import Sighting
from vision.symbols import MODULES

Rows = NDArray[np.intp]

_BATCH = (10, 32)  # proposals tried together, at least and at most
_LIKELY_SCORE = 0.45  # a proposal this good that cannot be named may be a quarter turn out
_MOST_TURNED = 8
_SHARE = 16  # tags fitted together by one thread; their arrays stay in its cache
_BLUR_RANGE = 1.3  # of a known tag about the picture's
_MOST_PROPOSALS = 2000
_FIRM_MATCH = 0.6  # a weaker reading may yet be bettered by another of the same place
_FIRST_STEPS, _STEPS = 3, 4
_HOPELESS_MATCH = 0.27  # before the second alignment
_SEARCH_SPAN = SIZE_STEPS[-1] / SIZE_STEPS[0] * 1.04  # of sizes that one search finds
_SEARCH_SLACK = 1.015  # a sliver of sizes beyond is not worth a search of its own
_SMALLEST_PX_PER_MODULE = 0.45


@dataclass(frozen=True)
class TagKind:
    """Tags of one printed size, and how high above the table they can lie."""

    size_mm: float
    margin_mm: float
    highest_mm: float = 0.0


@dataclass(frozen=True)
class Reader:
    """Reads the tags in pictures from one calibrated camera."""

    camera: Camera
    blur_px: float  # the picture's usual blur, as the sigma of a Gaussian
    listed: Collection[int] = frozenset()
    alphabet: Alphabet = field(default_factory=tag_alphabet)

    def search(
        self, grey: Grey, kinds: Sequence[TagKind], boxes_mm: Sequence[Floats], known: Sequence[Sighting] = ()
    ) -> list[Sighting]:
        """Every tag, besides those `known`, whose ray meets the table within a box: (2, 2), low corner and high."""
        found: list[Sighting] = []
        if not boxes_mm:
            return found

        def unread(rows: Rows) -> Rows:
            firm = [*known, *(sighting for sighting in found if sighting.match > _FIRM_MATCH)]
            return rows[_clear_of(firm, footprints[rows])]

        # Large tags first: parts of one can pass for a small tag.
        for module_mm, margin in reversed(list(self._searches(kinds, boxes_mm))):
            proposals = propose(grey, self.camera, boxes_mm, module_mm)
            footprints = Footprints.square(proposals.centres_mm, proposals.facings_rad, proposals.modules_mm, margin)
            waiting = np.argsort(-proposals.scores)[:_MOST_PROPOSALS]
            # Best first, until a whole batch holds no new tag.
            while len(waiting := unread(waiting)):
                likely = np.count_nonzero(proposals.scores[waiting] > _LIKELY_SCORE)
                batch, waiting = np.split(waiting, [np.clip(likely + len(waiting) // 20, *_BATCH)])
                before = len(found)
                found = best_at_each_place([*found, *self.name(grey, footprints[batch])])
                doubtful = unread(batch[proposals.scores[batch] > _LIKELY_SCORE])[:_MOST_TURNED]
                found = best_at_each_place([*found, *self.name(grey, footprints[doubtful].at_other_turns())])
                if len(found) == before:
                    break
        return [
            sighting for sighting, clear in zip(found, _clear_of(known, footprints_of(found)), strict=True) if clear
        ]

    def name(self, grey: Grey, footprints: Footprints, flat: bool = True) -> list[Sighting]:
        """The tags that lie within about a module and a few degrees of these footprints, squashed too unless `flat`."""

        def name_some(rows: slice) -> list[Sighting | None]:
            unknown_ink = np.broadcast_to(self.alphabet.mean_ink, (len(footprints[rows]), MODULES, MODULES))
            aligned = fit(grey, self.camera, footprints[rows], unknown_ink, self.blur_px, _FIRST_STEPS, flat)
            guesses = name(aligned, self.alphabet)
            hopeful = guesses.match > _HOPELESS_MATCH
            return self._confirm(grey, aligned.footprints[hopeful], guesses.indices[hopeful], self.blur_px, _STEPS)

        return [sighting for sighting in _in_shares(name_some, len(footprints)) if sighting]

    def look_again(self, grey: Grey, sightings: Sequence[Sighting], steps: int = _STEPS) -> list[Sighting | None]:
        """Each tag as it lies now, if it is still within about a module of where it was."""
        indices = np.searchsorted(self.alphabet.numbers, [sighting.number for sighting in sightings])
        blur_px = np.array([sighting.blur_px for sighting in sightings])
        blur_px = np.clip(blur_px, self.blur_px / _BLUR_RANGE, self.blur_px * _BLUR_RANGE)
        footprints = footprints_of(sightings)
        return _in_shares(
            lambda rows: self._confirm(grey, footprints[rows], indices[rows], blur_px[rows], steps), len(sightings)
        )

    def _confirm(
        self, grey: Grey, footprints: Footprints, indices: Rows, blur_px: Floats | float, steps: int
    ) -> list[Sighting | None]:
        if not len(footprints):
            return []
        ink, numbers = self.alphabet.ink[indices], self.alphabet.numbers[indices]
        fits = fit(grey, self.camera, footprints, ink, blur_px, steps)
        names = name(fits, self.alphabet)
        good = (names.indices == indices) & believed(fits, names, ink, np.isin(numbers, list(self.listed)))
        return [
            self._sighting(fits, row, int(numbers[row]), float(names.match[row])) if good[row] else None
            for row in range(len(fits))
        ]

    def _sighting(self, fits: Fits, row: int, number: int, match: float) -> Sighting:
        one = fits[row : row + 1]
        corners_mm, margin = one.footprints.corners_mm()[0, :, :2], one.footprints.margins.item()
        blur_px, burnt_share = one.blur_px.item(), one.burnt_shares.item()
        return Sighting(number, self.camera, corners_mm, margin, blur_px, match, burnt_share, one.covariances_mm2[0])

    def _searches(self, kinds: Sequence[TagKind], boxes_mm: Sequence[Floats]) -> Iterator[tuple[float, float]]:
        """The fewest module sizes, each with its margin in modules, that cover every kind at every height."""
        above_mm = self.camera.centre_mm[2]
        corners = np.pad(np.reshape(boxes_mm, (-1, 2)), ((0, 0), (0, 1)))
        finest_px_per_mm = np.sqrt(np.abs(np.linalg.det(self.camera.pixels_per_mm(corners)))).max(initial=0)
        covered_mm = _SMALLEST_PX_PER_MODULE / max(finest_px_per_mm, 1e-9)
        for kind in sorted(kinds, key=lambda kind: kind.size_mm):
            if kind.size_mm > 2 * above_mm:  # no lens that we can fit takes in so much
                return
            smallest_mm = kind.size_mm / MODULES
            largest_mm = smallest_mm * above_mm / max(above_mm - kind.highest_mm, above_mm / 2)
            while largest_mm > covered_mm * _SEARCH_SLACK or smallest_mm > covered_mm:
                low_mm = max(smallest_mm, covered_mm)
                middle_mm = np.sqrt(low_mm * min(largest_mm, low_mm * _SEARCH_SPAN))
                yield float(middle_mm), kind.margin_mm / smallest_mm
                covered_mm = middle_mm * np.sqrt(_SEARCH_SPAN)


def _in_shares(work: Callable[[slice], list[Sighting | None]], count: int) -> list[Sighting | None]:
    shares = [slice(start, start + _SHARE) for start in range(0, count, _SHARE)]
    return [result for results in on_all_cores(work, shares) for result in results]


def footprints_of(sightings: Sequence[Sighting]) -> Footprints:
    corners = np.array([sighting.corners_mm for sighting in sightings]).reshape(-1, 4, 2)
    axes = corners.transpose(0, 2, 1) @ np.linalg.pinv(CORNERS_UV).T
    return Footprints(corners.mean(axis=1), axes, np.array([sighting.margin_modules for sighting in sightings]))


def _overlaps(first: Footprints, second: Footprints) -> NDArray[np.bool_]:
    """(n, m): whether two footprints lie mostly on each other."""
    apart_mm = np.linalg.norm(first.centres_mm[:, None] - second.centres_mm, axis=-1)
    overlapping: NDArray[np.bool_] = apart_mm < 0.6 * MODULES * np.maximum.outer(first.modules_mm, second.modules_mm)
    return overlapping


def _clear_of(sightings: Sequence[Sighting], footprints: Footprints) -> NDArray[np.bool_]:
    return np.asarray(~_overlaps(footprints, footprints_of(sightings)).any(axis=1))


def best_at_each_place(sightings: Sequence[Sighting]) -> list[Sighting]:
    ranked = sorted(sightings, key=lambda sighting: -sighting.match)
    footprints = footprints_of(ranked)
    beaten = np.asarray(np.tril(_overlaps(footprints, footprints), -1).any(axis=1))
    return [sighting for sighting, lost in zip(ranked, beaten, strict=True) if not lost]
