"""Says which symbol a fitted patch shows, and how sure that is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from calibration.camera import Floats
from vision.reader.alphabet import HALF_SYMBOL, Alphabet, Singles, module_shares
from vision.reader.fitting import Fits
from vision.reader.patches import Batch

_SHORTLIST = 6


@dataclass(frozen=True)
class Names(Batch):
    """The best symbol for each patch. All figures concern only the modules that differ between symbols."""

    indices: NDArray[np.intp]  # (n,) into the alphabet
    match: Floats  # (n,) correlation of pixels and symbol, with lighting and the common modules regressed out
    strength: Floats  # (n,) their contrast as a share of the whole symbol's: 1 for the right symbol
    lead: Floats  # (n,) where the pixels lie between the nearest rival, at 0, and the winner, at 1
    lead_sigmas: Floats  # (n,) how far past the midpoint that is, in units of the noise
    likeness: Floats  # (n,) the same correlation for the common modules: is this one of our tags at all?
    excess: Floats  # (n,) how much worse they fit than the common modules, as a share of their own signal
    in_view: Floats  # (n,) the share of the symbol that nothing seems to cover
    too_soft: NDArray[np.bool_]


def _darkening(fits: Fits, rows: Singles, columns: Singles, ink: Singles) -> Singles:
    """(n, k, 21, 21) ink -> (n, k, p) change in each pixel's light."""
    by_pixel = np.einsum("nkpc,npc->nkp", rows[:, None] @ ink, columns)
    change: Singles = -fits.gain[:, None] * by_pixel
    return change


def _gram_without_shading(fits: Fits, signals: Singles) -> Floats:
    """(n, k, p) -> (n, k, k) weighted inner products of what lighting cannot explain."""
    root = np.sqrt(fits.weight)[:, None]
    signals, shading = signals * root, fits.shading_terms * root
    normal = shading @ shading.transpose(0, 2, 1) + 1e-3 * np.eye(shading.shape[1])
    overlap = shading @ signals.transpose(0, 2, 1)
    gram: Floats = signals @ signals.transpose(0, 2, 1) - overlap.transpose(0, 2, 1) @ np.linalg.solve(normal, overlap)
    return gram


def _misfits(fits: Fits, own: Singles, varying: Singles) -> tuple[Floats, Floats]:
    """`Names.likeness` and `Names.excess`."""

    def mean(values: Singles, where: Singles) -> Floats:
        weight = where * fits.patches.counted * np.sqrt(fits.trust)
        return np.asarray((values * weight).sum(axis=1) / (weight.sum(axis=1) + 1e-9), float)

    common = (np.abs(fits.patches.uv).max(axis=1) < HALF_SYMBOL - 0.5) * (1 - varying) ** 2
    pattern = fits.gain**2 * (fits.ink - mean(fits.ink, common)[:, None]) ** 2
    signal, noise = mean(pattern, common), mean(fits.residual**2, common)
    excess = (mean(fits.residual**2, varying) - noise) / (mean(own**2, varying) + 1e-12)
    return np.sqrt(signal / (signal + noise + 1e-12)), excess


def name(fits: Fits, alphabet: Alphabet) -> Names:
    uv, each = fits.patches.uv, np.arange(len(fits))
    columns, rows = module_shares(uv[:, 0], fits.blur[:, 0]), module_shares(uv[:, 1], fits.blur[:, 1])
    mean_ink = alphabet.mean_ink
    common, varying = ((rows @ plane * columns).sum(axis=-1) for plane in (mean_ink, alphabet.varying))
    unexplained = fits.residual + fits.gain * (common - fits.ink)

    # One matrix product ranks every symbol roughly; only the best few are drawn and compared pixel by pixel.
    evidence = -(rows * (unexplained * fits.weight * fits.gain)[..., None]).transpose(0, 2, 1) @ columns
    rough = evidence.reshape(len(fits), -1) @ alphabet.own_ink.reshape(len(alphabet.ink), -1).T
    shortlist = np.argsort(-rough, axis=1)[:, :_SHORTLIST]
    own = _darkening(fits, rows, columns, alphabet.own_ink[shortlist])
    gram = _gram_without_shading(fits, np.concatenate([unexplained[:, None], own], axis=1))
    energy = np.maximum(np.einsum("nkk->nk", gram), 1e-9)
    seen, expected, agreement = energy[:, :1], energy[:, 1:], gram[:, 0, 1:]
    match = agreement / np.sqrt(seen * expected)
    best = match.argmax(axis=1)

    misfit = expected - 2 * agreement
    apart = np.maximum(expected + expected[each, best, None] - 2 * gram[each, best + 1, 1:], 1e-9)
    past_midpoint = (misfit - misfit[each, best, None]) / (2 * apart)
    past_midpoint[each, best] = np.inf
    likeness, excess = _misfits(fits, own[each, best], varying)
    inside = np.abs(uv).max(axis=1) < HALF_SYMBOL
    return Names(
        indices=shortlist[each, best],
        match=match[each, best],
        strength=(agreement / expected)[each, best],
        lead=0.5 + past_midpoint.min(axis=1),
        lead_sigmas=(past_midpoint * np.sqrt(apart)).min(axis=1),
        likeness=likeness,
        excess=excess,
        in_view=(fits.trust * fits.patches.pictured * inside).sum(axis=1) / inside.sum(axis=1).clip(1),
        too_soft=fits.too_soft,
    )


def sure(names: Names, listed: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which names to believe. A number that the game does not list has ten times the rivals, so must do better."""
    return (
        (names.match > np.where(listed, 0.42, 0.48))
        & (names.lead_sigmas > np.where(listed, 3.0, 4.0))
        & (names.lead > 0.7)
        & (names.strength > 0.7)
        & (names.strength < 1.4)
        & ~names.too_soft
        & (np.abs(names.excess) < 0.3)
    )
