"""Decides which names to believe, by weighing each against an impostor: a QR code whose data may be anything.

A blurred patch holds few independent pixels, and one of 999 symbols will fit those by chance. The likelihood of
unknown data modules, integrated over all that they could be, prices that chance exactly for each patch.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve

from vision.reader.alphabet import HALF_SYMBOL, Singles, module_shares
from vision.reader.fitting import Fits
from vision.reader.naming import Names
from vision.symbols import MODULES

# Picking the best of 999 earns 7 nats. `benchmarks/reading.py` counts the impostors that pass.
_LISTED_NATS, _UNLISTED_NATS = 20.0, 24.0
_INK_VARIANCE = 0.25  # of a module that is as likely ink as paper
_NOISE_SHARES = (0.9, 0.5, 0.2)  # an impostor's own noise is less than it seems under a wrong name
_FEWEST_PIXELS = 30


def _data_modules() -> tuple[NDArray[np.intp], ...]:
    """Rows and columns of all but the finder, format and timing modules."""
    data = np.ones((MODULES, MODULES), bool)
    data[:9, :9] = data[:9, -8:] = data[-8:, :9] = data[6] = data[:, 6] = False
    return np.nonzero(data)


_ROWS, _COLUMNS = _data_modules()


def believed(fits: Fits, names: Names, ink: Singles, listed: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """(n,) for patches fitted with their (n, 21, 21) `ink`. More is asked of a number that the game does not list."""
    plausible: NDArray[np.bool_] = (
        (names.match > 0.42)
        & (names.lead > 0.75)
        & (names.lead_sigmas > 3)
        & (np.abs(np.log(np.maximum(names.strength, 1e-3))) < np.log(1.4))
        & (np.abs(names.excess) < 0.65)
    )
    # Where noise is low, the impostor's free modules also soak up sharpening that the model lacks, and win unfairly.
    beyond_doubt = (names.match > 0.68) & (names.lead_sigmas > 9) & (np.abs(names.excess) < 0.2)
    for row in np.flatnonzero(plausible & ~beyond_doubt):
        plausible[row] = _evidence_nats(fits[row : row + 1], ink[row]) > (
            _LISTED_NATS if listed[row] else _UNLISTED_NATS
        )
    return plausible


def _evidence_nats(fit: Fits, ink: Singles) -> float:
    """The log of how much likelier one patch's pixels are under this symbol than under an impostor."""
    # Trust was earned by agreeing with the name, so it counts for less here.
    weight = (fit.weight / np.sqrt(fit.trust))[0]
    used = (weight > 0) & (np.abs(fit.patches.uv[0]).max(axis=0) < HALF_SYMBOL + 0.5)
    pixels = float(np.sqrt(fit.trust[0, used]).sum())
    if pixels < _FEWEST_PIXELS:
        return -np.inf
    root, uv = np.sqrt(weight[used]), fit.patches.uv[..., used]
    columns, rows = (module_shares(uv[:, axis], fit.blur[:, axis])[0].T for axis in (0, 1))
    by_module = rows[_ROWS] * columns[_COLUMNS] * (-fit.gain[0, used] * root)
    named = fit.residual[0, used] * root
    unnamed = named + (ink[_ROWS, _COLUMNS] - np.float32(0.5)) @ by_module
    noise = float(named @ named) / pixels + 1e-12
    normal, pull = (by_module @ by_module.T).astype(float), (by_module @ unnamed).astype(float)

    def impostor_cost(share: float) -> float:
        stiffness = share * noise / _INK_VARIANCE
        factor = cho_factor(normal / stiffness + np.eye(len(normal)), overwrite_a=True, check_finite=False)
        left_over = unnamed @ unnamed - pull @ cho_solve(factor, pull, check_finite=False) / stiffness
        return float(left_over / (share * noise) + pixels * np.log(share) + 2 * np.log(np.diag(factor[0])).sum())

    return (min(map(impostor_cost, _NOISE_SHARES)) - pixels) / 2
