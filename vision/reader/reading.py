"""The reader's steps put together: find, align, name, align again, and refuse whatever is in doubt."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from calibration.camera import Camera, Floats
from vision.reader.aligning import GROUNDS, Guesses, align
from vision.reader.alphabet import Alphabet, Singles, tag_alphabet
from vision.reader.chips import Chips, cut_chips
from vision.reader.cores import on_all_cores
from vision.reader.evidence import believed
from vision.reader.finding import Proposals, Spots, propose
from vision.reader.fitting import Fits, fit
from vision.reader.naming import name
from vision.reader.patches import CORNERS_UV, Footprints, Grey
from vision.reader.posing import likely_poses
from vision.sightings import Sighting
from vision.symbols import MODULES

Rows = NDArray[np.intp]

_SHARE = 16  # tags fitted together by one thread; their arrays stay in its cache
_BLUR_RANGE = 1.3  # of a known tag about the picture's
_STEPS = 4
# Places are tried best first, a batch at a time, until a batch holds nothing new. Larger batches find weaker tags.
_PROPOSALS_A_BATCH, _SPOTS_A_BATCH = 256, 32
_MOST_BATCHES = 8
_RETRIED = 16  # proposals that looked most like a tag and were not named, tried again at every pose
_HOPEFUL_OWN, _HOPEFUL_SCORE = 0.5, 0.9  # a guess that reaches either is worth a fit
_FIRM_MATCH = 0.6  # a weaker reading may yet be bettered by another of the same place
_MISSING_FAVOUR = 0.08  # in correlation: about what chance gains by choosing among 999 symbols rather than 20
_SEARCH_SPAN = 1.22  # of sizes that one search finds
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
        if not boxes_mm:
            return []
        search = _Search(self, grey, known)
        # Large tags first: parts of one can pass for a small tag.
        sizes = list(self._searches(kinds, boxes_mm))[::-1]
        left = [search.try_proposals(*propose(grey, self.camera, boxes_mm, size[0]), *size) for size in sizes]
        for doubtful, spots in reversed(left):
            search.try_every_pose(doubtful, spots)
        found = search.found
        return list(compress(found, _clear_of(known, footprints_of(found))))

    def name(self, grey: Grey, footprints: Footprints) -> list[Sighting]:
        """The tags that lie within about a module and a few degrees of these footprints."""
        search = _Search(self, grey, ())
        search.confirm(search.guess_near(footprints))
        return search.found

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


class _Search:
    """One search of one picture, with what it has found so far."""

    def __init__(self, reader: Reader, grey: Grey, known: Sequence[Sighting]) -> None:
        self.reader, self.grey, self.known = reader, grey, known
        self.found: list[Sighting] = []

    def try_proposals(
        self, proposals: Proposals, spots: Spots, module_mm: float, margin: float
    ) -> tuple[Footprints, Footprints]:
        """Reads the tags that lie as proposed. Gives back the proposals worth another try, and the spots."""
        waiting = Footprints(proposals.centres_mm, proposals.axes_mm, np.full(len(proposals.scores), margin))
        tried = self._in_batches(waiting, _PROPOSALS_A_BATCH, self.guess_near)
        doubtful_mm = np.empty((0, 2))
        if tried:
            guesses = Guesses.joined(tried)
            doubtful_mm = self._unread(guesses.footprints[np.argsort(-guesses.scores)]).centres_mm[:_RETRIED]
        return _level(doubtful_mm, module_mm, margin), _level(spots.centres_mm, module_mm, margin)

    def try_every_pose(self, doubtful: Footprints, spots: Footprints) -> None:
        self._in_batches(doubtful, _SPOTS_A_BATCH, self._guess_any_pose)
        self._in_batches(spots, _SPOTS_A_BATCH, self._guess_any_pose)

    def _in_batches(self, waiting: Footprints, size: int, guess: Callable[[Footprints], Guesses]) -> list[Guesses]:
        tried: list[Guesses] = []
        waiting = waiting[: size * _MOST_BATCHES]
        while len(waiting := self._unread(waiting)):
            before = len(self.found)
            tried.append(guess(waiting[:size]))
            self.confirm(tried[-1])
            waiting = waiting[size:]
            if len(self.found) == before:
                break
        return tried

    def _unread(self, footprints: Footprints) -> Footprints:
        firm = [*self.known, *(sighting for sighting in self.found if sighting.match > _FIRM_MATCH)]
        return footprints[_clear_of(firm, footprints)]

    def _missing(self) -> NDArray[np.bool_]:
        """For each symbol, whether the game lists it and it has not been seen."""
        seen = {sighting.number for sighting in (*self.known, *self.found)}
        return np.isin(self.reader.alphabet.numbers, list(set(self.reader.listed) - seen))

    def _guess(self, places: Footprints, share: int, starts: Callable[[Chips, Footprints], Singles]) -> Guesses:
        reader, favour = self.reader, np.where(self._missing(), _MISSING_FAVOUR, 0).astype(np.float32)

        def guess_some(some: Footprints) -> Guesses:
            chips = cut_chips(self.grey, reader.camera, some)
            return align(chips, starts(chips, some), reader.alphabet, favour)

        shares = [places[start : start + share] for start in range(0, len(places), share)]
        return Guesses.joined(on_all_cores(guess_some, shares))

    def guess_near(self, footprints: Footprints) -> Guesses:
        return self._guess(
            footprints, 64, lambda chips, some: np.stack([chips.poses_of(some)[:, None]] * len(GROUNDS), axis=1)
        )

    def _guess_any_pose(self, places: Footprints) -> Guesses:
        return self._guess(places, 8, lambda chips, _: likely_poses(chips, self.reader.alphabet))

    def confirm(self, guesses: Guesses) -> None:
        """Fits the hopeful guesses, the best at each place, and keeps those that are believed."""
        guesses = guesses[(guesses.own > _HOPEFUL_OWN) | (guesses.scores > _HOPEFUL_SCORE)]
        guesses = guesses[np.argsort(-guesses.scores)]
        guesses = guesses[_first_at_each_place(guesses.footprints)]
        reader = self.reader
        sightings = _in_shares(
            lambda rows: reader._confirm(
                self.grey, guesses.footprints[rows], guesses.indices[rows], reader.blur_px, _STEPS
            ),
            len(guesses),
        )
        self.found = best_at_each_place([*self.found, *filter(None, sightings)])


def _level(centres_mm: Floats, module_mm: float, margin: float) -> Footprints:
    count = len(centres_mm)
    return Footprints(centres_mm, np.tile(np.diag([module_mm, -module_mm]), (count, 1, 1)), np.full(count, margin))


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


def _first_at_each_place(footprints: Footprints) -> NDArray[np.bool_]:
    return np.asarray(~np.tril(_overlaps(footprints, footprints), -1).any(axis=1))


def best_at_each_place(sightings: Sequence[Sighting]) -> list[Sighting]:
    ranked = sorted(sightings, key=lambda sighting: -sighting.match)
    return list(compress(ranked, _first_at_each_place(footprints_of(ranked))))
