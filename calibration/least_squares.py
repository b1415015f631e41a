"""Levenberg-Marquardt for small problems whose residuals can be worked out for many guesses at once.

SciPy's solver asks for one guess at a time, which is ten times slower here, and it takes long to import.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calibration.camera import Floats

_DIFFERENCE = 1e-7
_SETTLED = 0.01  # a step that promises to lower the cost by less than this is not taken; more, if the cost is high
_MOST_STEPS = 20
_OVERSHOOT = 1000.0
_CAUTION = 0.02  # the damping for each unit of cost; less is quicker near the end, and wilder far from it


@dataclass(frozen=True, eq=False)
class Iterate:
    unknowns: Floats  # (k,)
    cost: float  # half the sum of the squared misfits, those of the unknowns from zero included
    slope: Floats  # (k,) of the cost
    curvature: Floats  # (k, k); at the least cost, the inverse of the unknowns' covariance

    @cached_property
    def gain(self) -> float:
        """How much lower the cost could be, if the problem were linear."""
        return float(np.linalg.solve(self.curvature, self.slope) @ self.slope) / 2


def descent(
    misfits: Callable[[Floats], Floats], outlier_sigmas: Floats, guess: Floats, sigmas: Floats
) -> Iterator[Iterate]:
    """The guess and then ever better ones, until the cost settles. Each unknown is expected within a sigma of zero.

    `misfits` takes (m, k) guesses to (m, r) misfits in sigmas. Each costs in proportion to its square up to its entry
    in `outlier_sigmas`, which may be infinite, and to its size beyond that.
    """
    nudges = np.vstack([np.zeros(len(guess)), _DIFFERENCE * np.eye(len(guess))])
    stiffness = sigmas**-2.0

    def tried(unknowns: Floats) -> Iterate:
        with np.errstate(all="ignore"):  # a step too far gives a cost that is no number, and is taken back
            all_misfits = misfits(unknowns + nudges)
            own, slopes = all_misfits[0], (all_misfits[1:] - all_misfits[0]) / _DIFFERENCE
            softening = np.sqrt(1 + (own / outlier_sigmas) ** 2)
            cost = np.sum(own**2 / (1 + softening)) + stiffness @ unknowns**2 / 2
            weighted = slopes / softening
            curvature = weighted @ slopes.T
            curvature += np.diag(stiffness + 1e-12 * np.diag(curvature))
            return Iterate(unknowns, float(cost), weighted @ own + stiffness * unknowns, curvature)

    def stepped(start: Iterate, caution: float) -> Iterate:
        # While the misfit is large, the unknowns that are known best move least.
        damping = np.diag(caution * start.cost * np.maximum(stiffness, 1))
        return tried(start.unknowns - np.linalg.solve(start.curvature + damping, start.slope))

    best, caution = tried(guess), _CAUTION
    yield best
    for _ in range(_MOST_STEPS):
        if not best.gain > _SETTLED * max(1.0, best.cost / 5):
            return
        trial = stepped(best, caution)
        if best.cost < trial.cost < _OVERSHOOT * best.cost:  # a straight step leaves a curved valley; the next returns
            trial = stepped(trial, caution)
        if trial.cost < best.cost:
            best, caution = trial, caution / 3
            yield best
        else:
            caution *= 20
