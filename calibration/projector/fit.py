"""A projector's mapping, from decoded patterns or from four crosses set by hand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from calibration.camera import Camera, Floats, meet_level
from calibration.errors import CalibrationError
from calibration.marks import CORNER_MARKS, mark_centre_mm
from calibration.projector.gray_code import Matches, check_window
from calibration.projector.mapping import ProjectorMap, transform
from calibration.projector.position import recover_position

WORST_ERROR_MM = 3.0
LEAST_COVERAGE = 0.1

_FEWEST_POINTS = 200
_SEARCHED_POINTS = 5000
_TOLERANCE_MM = 4.0  # a point further than this from the plane is terrain, a figure or a misreading
_COARSEST_MM = 30.0
_LEAST_AGREEING = 0.55  # with less than a clear majority, the plane found might not be the table
_LEAST_SPREAD = 0.4  # of the lit part of the table, that the agreeing points must span
_FEWEST_ON_TOP = 12
_EDGE_MM = 6.0  # the rim of a top may be seen or lit from the side
_UPPER_SHARE = 0.8  # only the top of a slope locates the lens: its height was measured, and the rest inferred
_GUESSES = 8


@dataclass(frozen=True, eq=False)
class Top:
    """The top of a hill or a building."""

    outline_mm: ArrayLike  # (n, 2) in the table frame
    z_mm: float  # of its highest point
    height_at: Callable[[Floats], Floats] | None = None  # (n, 2) points -> (n,) heights, where it is not flat
    rough: bool = False  # its shape is an estimate, so it locates the lens only where the exact ones cannot


def fit_projector(
    matches: Matches, camera: Camera, table_mm: tuple[float, float], tops: Sequence[Top] = ()
) -> ProjectorMap:
    """Fits the bare table, and ignores whatever stands on it. Tops of known height also locate the projector."""
    ground_mm = camera.table_from_pixels(matches.camera_px)[:, :2]
    # Beyond the edge lies the floor, another plane.
    bare = np.asarray(((ground_mm > 0) & (ground_mm < table_mm)).all(axis=1))
    on_tops = _points_on_tops(matches, camera, tops)
    for _, on_top, _ in on_tops:
        bare[on_top] = False
    if bare.sum() < _FEWEST_POINTS:
        raise CalibrationError("Too little of the projector's light falls on the bare table. Aim it at the middle.")
    homography, error_mm, spanned_mm2 = _fit_ground(matches.projector_px[bare], ground_mm[bare], matches.resolution_px)
    projector = ProjectorMap(matches.window_px, table_mm, homography, error_mm=error_mm)
    _check(projector, error_mm, spanned_mm2)

    measured = [(top, found) for top, on, points_mm in on_tops if (found := _shift(projector, matches, on, points_mm))]
    for chosen in ([found for top, found in measured if not top.rough], [found for _, found in measured]):
        raised_mm, shifts_mm = [at for at, _ in chosen], [shift for _, shift in chosen]
        position_mm = recover_position(projector, np.reshape(raised_mm, (-1, 3)), np.reshape(shifts_mm, (-1, 2)))
        if position_mm is not None and (chosen or not measured):
            break
    return replace(projector, position_mm=position_mm)


def fit_by_hand(
    crosses_px: ArrayLike, window_px: tuple[int, int], table_mm: tuple[float, float], print_scale: float = 1.0
) -> ProjectorMap:
    """From the (4, 2) pixels that light the centres of marks 1 to 4."""
    check_window(window_px)
    crosses = np.asarray(crosses_px, float)
    if crosses.shape != (4, 2) or not ((crosses >= -1) & (crosses <= window_px)).all():
        raise CalibrationError("There must be four crosses, all inside the projector's picture.")
    sides = np.roll(crosses, -1, axis=0) - crosses
    turns = np.linalg.det(np.stack([sides, np.roll(sides, -1, axis=0)], axis=1))
    least_turn = 0.01 * window_px[0] * window_px[1]
    # Either way round will do: a projector aimed by way of a mirror shows a mirrored picture.
    if not ((turns > least_turn).all() or (turns < -least_turn).all()):
        raise CalibrationError("The crosses do not go round the table. Drag each onto the mark with its own number.")
    marks_mm = np.array([mark_centre_mm(number, table_mm, print_scale) for number in CORNER_MARKS])
    homography = cv2.getPerspectiveTransform(marks_mm.astype(np.float32), crosses.astype(np.float32))
    return ProjectorMap(window_px, table_mm, _facing(np.asarray(homography, float), marks_mm))


def _points_on_tops(
    matches: Matches, camera: Camera, tops: Sequence[Top]
) -> list[tuple[Top, NDArray[np.intp], Floats]]:
    """For each top: the indices of the matches that the camera sees on it, and their (n, 3) places."""
    rays = camera.rays_from_pixels(matches.camera_px)
    free = np.arange(len(rays))
    found = []
    for top in sorted((top for top in tops if top.z_mm > 0), key=lambda top: -top.z_mm):
        outline = shapely.Polygon(np.asarray(top.outline_mm, float))
        points_mm = meet_level(camera.centre_mm, rays[free], top.z_mm)
        if top.height_at:
            # A ray meets a gentle slope at about the height of the place where it passed the last guess.
            ground_mm = meet_level(camera.centre_mm, rays[free], 0.0)
            low, high = np.minimum(points_mm, ground_mm)[:, :2], np.maximum(points_mm, ground_mm)[:, :2]
            near = ((high >= outline.bounds[:2]) & (low <= outline.bounds[2:])).all(axis=1)
            for _ in range(_GUESSES):
                shares = top.height_at(points_mm[near, :2])[:, None] / camera.centre_mm[2]
                points_mm[near] = ground_mm[near] + shares * (camera.centre_mm - ground_mm[near])
        x_mm, y_mm, _ = points_mm.T
        on_top = shapely.contains_xy(outline.buffer(-_EDGE_MM), x_mm, y_mm)
        found.append((top, free[on_top], points_mm[on_top]))
        free = free[~shapely.contains_xy(outline, x_mm, y_mm)]
    return found


def _shift(
    projector: ProjectorMap, matches: Matches, on_top: NDArray[np.intp], points_mm: Floats
) -> tuple[Floats, Floats] | None:
    """A (3,) place on a top, and the (2,) step from under it to where its light would have met the ground."""
    upper = points_mm[:, 2] >= _UPPER_SHARE * points_mm[:, 2].max(initial=0)
    if upper.sum() < _FEWEST_ON_TOP:
        return None
    each_shift = projector.table_from_projector(matches.projector_px[on_top[upper]]) - points_mm[upper, :2]
    # Shift and place are taken from the same points, leaving out the figures that stand there.
    misses_mm = np.linalg.norm(each_shift - np.median(each_shift, axis=0), axis=1)
    typical = misses_mm <= 2.5 * np.median(misses_mm)
    return points_mm[upper][typical].mean(axis=0), each_shift[typical].mean(axis=0)


def _fit_ground(pixels: Floats, ground_mm: Floats, resolution_px: float) -> tuple[Floats, float, float]:
    """The homography, its error, and the area that the points which agree with it span."""
    mm_per_px = float(np.sqrt(ground_mm.var(axis=0).sum() / max(pixels.var(axis=0).sum(), 1e-9)))
    if resolution_px * mm_per_px > _COARSEST_MM:
        raise CalibrationError(
            "The camera can make out only the widest stripes. Focus the projector, and lower the camera's exposure."
        )
    tolerance_mm = max(_TOLERANCE_MM, resolution_px * mm_per_px)
    # Least median, because any fixed tolerance lets a plane tilt to take in both the table and a low hill.
    some = slice(None, None, max(1, len(pixels) // _SEARCHED_POINTS))
    rough, _ = cv2.findHomography(pixels[some], ground_mm[some], cv2.LMEDS, confidence=0.999999)
    distances_mm = np.linalg.norm(_misses_mm(rough, pixels, ground_mm), axis=1)
    close = distances_mm <= min(tolerance_mm, 2 * float(np.median(distances_mm)))
    if close.mean() < _LEAST_AGREEING:
        raise _no_plane()
    ground_from_projector, _ = cv2.findHomography(pixels[close], ground_mm[close])
    misses_mm = _misses_mm(ground_from_projector, pixels, ground_mm)
    near = np.linalg.norm(misses_mm, axis=1) < 3 * tolerance_mm  # wider than the fit, or a large error could not show
    return (
        _facing(np.linalg.inv(ground_from_projector), ground_mm),
        _smooth_error_mm(ground_mm[near], misses_mm[near]),
        cv2.contourArea(cv2.convexHull(ground_mm[close].astype(np.float32))),
    )


def _misses_mm(ground_from_projector: ArrayLike | None, pixels: Floats, ground_mm: Floats) -> Floats:
    if ground_from_projector is None:
        raise _no_plane()
    return transform(_facing(ground_from_projector, pixels), pixels) - ground_mm


def _smooth_error_mm(ground_mm: Floats, misses_mm: Floats) -> float:
    """How far off what is drawn will be, over 95% of the points.

    Single points scatter by the width of a stripe, and terrain stands out in patches. Neither is an error of the
    mapping; a lens or a rucked mat bends it smoothly, and that is what a robust cubic surface picks up.
    """
    x, y = ((ground_mm - ground_mm.mean(axis=0)) / ground_mm.std()).T
    terms = np.column_stack([x**i * y**j for i in range(4) for j in range(4 - i)])
    smooth_mm = np.zeros_like(misses_mm)
    for _ in range(8):
        distances_mm = np.linalg.norm(misses_mm - smooth_mm, axis=1, keepdims=True)
        weights = 1 / (1 + (distances_mm / (np.median(distances_mm) + 1e-6)) ** 2)
        smooth_mm = terms @ np.linalg.lstsq(terms * weights, misses_mm * weights)[0]
    return float(np.quantile(np.linalg.norm(smooth_mm, axis=1), 0.95))


def _check(projector: ProjectorMap, error_mm: float, spanned_mm2: float) -> None:
    coverage = projector.coverage
    if coverage < LEAST_COVERAGE:
        raise CalibrationError(f"The projector reaches only {coverage:.0%} of the table. Move it back, or aim it.")
    if spanned_mm2 < _LEAST_SPREAD * coverage * projector.table_mm[0] * projector.table_mm[1]:
        raise CalibrationError(
            "The patterns could be read on only a small part of the table. Dim the lights, or set the crosses by hand."
        )
    if error_mm > WORST_ERROR_MM:
        raise CalibrationError(
            f"The projector's picture is out by {error_mm:.1f} mm in places. Flatten the mat, turn off keystone "
            "correction, and put down the edge marks so that the camera's lens is allowed for."
        )


def _facing(homography: ArrayLike, points: Floats) -> Floats:
    """Scaled so that w is 1 amid these points, and so positive on their side of the horizon."""
    matrix = np.asarray(homography, float)
    scaled: Floats = matrix / (matrix[2] @ [*np.median(points, axis=0), 1])
    return scaled


def _no_plane() -> CalibrationError:
    return CalibrationError(
        "The patterns do not fit a flat table. Keep the table and the camera still, lift off some terrain and "
        "calibrate again, or set the crosses by hand."
    )
