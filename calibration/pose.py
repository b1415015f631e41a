"""Fits a camera to square tags lying level on the table, and says how far the fit can be trusted.

Each tag gives its place, where that is known, and always its shape: it is square and of a known size. Shape is what
reveals lens distortion from four corner marks alone, and a print of the wrong scale.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import least_squares

from calibration.camera import Camera, ExifLens, Floats, Lens, meet_level

_CORNER_NOISE_PX = 0.12
_PAPER_WARP = 0.001  # as a share of a tag's size
_USUAL_FOCAL = 0.75  # in picture widths; webcams and phones lie within a factor of two
_HEIGHT_DOUBT = 0.03  # of a height measured roughly with a tape

_NUDGE_SIGMAS = 0.01  # small, since focal length and height trade off along a curve
_PHONE_FOCAL_LEEWAY = 0.12  # main cameras are 24 to 28 mm, as on film

_REPOSING_ENDS = (cv2.TERM_CRITERIA_COUNT + cv2.TERM_CRITERIA_EPS, 20, 1e-12)

# The unknowns after the six of the pose, and how far each is expected to lie from zero.
_LOG_FOCAL, _PRINCIPAL_X, _PRINCIPAL_Y, _K1, _K2, _LOG_SCALE, _LOG_DEPTH = range(6, 13)
_LEEWAY = np.array([0.4, 0.005, 0.005, 0.2, 0.08, 0.2, 0.5])
_LEEWAY_WITH_PROFILE = np.array([0.01, 0.001, 0.001, 0.003, 1e-4, 0.2, 0.5])


@dataclass(frozen=True, eq=False)
class Landmark:
    corners_px: Floats  # (4, 2) clockwise from the symbol's top left
    size_mm: float  # as sent to the printer
    centre_mm: Floats  # (3,)
    slack_mm: tuple[float, float]  # how far from there it may lie along x and y, as a sigma; may be infinite
    printed_offset_mm: tuple[float, float] = (0.0, 0.0)  # added to the centre, and shrinks with the print


@dataclass(frozen=True)
class Known:
    """What is known of the camera and the print before looking."""

    height_mm: float | None = None
    lens: Lens | None = None
    print_scale: float | None = None
    hand_held: bool = False


@dataclass(frozen=True, eq=False)
class CameraFit:
    camera: Camera
    apparent_scale: float  # of the tags, against their size as sent to the printer
    depth_ratio: float  # of the table, against its stated depth; 1 unless that was left free
    offsets_mm: Floats  # (n, 2) of each landmark from its place; 0 along an axis that is not known
    alternatives: tuple[Camera, ...]  # a nudge away along each principal direction of doubt

    def error_mm(self, points_mm: ArrayLike) -> Floats:
        """(..., 3) points -> (...) two sigmas of the error that the calibration adds to a position there."""
        points = np.asarray(points_mm, float)
        pixels = self.camera.pixels_from_table(points)
        shifts = np.array([other.table_from_pixels(pixels, points[..., 2]) - points for other in self.alternatives])
        error: Floats = 2 * np.sqrt(np.sum(shifts**2, axis=(0, -1)) / 2) / _NUDGE_SIGMAS
        return error

    def size_sigma(self, points_mm: ArrayLike) -> Floats:
        """(..., 3) points -> (...) one sigma that the calibration adds to a level tag's size there, as a share."""
        points = np.asarray(points_mm, float)
        own = np.linalg.det(self.camera.pixels_per_mm(points))
        shares = np.array([np.linalg.det(other.pixels_per_mm(points)) / own - 1 for other in self.alternatives]) / 2
        sigma: Floats = np.sqrt(np.sum(shares**2, axis=0)) / _NUDGE_SIGMAS
        return sigma

    def moved_to(self, camera: Camera) -> "CameraFit":
        """The same lens, and the same doubts, in a nearby pose."""
        turn = self.camera.camera_from_table.T @ camera.camera_from_table
        shift_mm = camera.centre_mm - self.camera.centre_mm
        alternatives = tuple(
            Camera(other.lens, other.camera_from_table @ turn, other.centre_mm + shift_mm)
            for other in self.alternatives
        )
        return replace(self, camera=camera, alternatives=alternatives)


def usual_lens(size_px: tuple[int, int]) -> Lens:
    focal_px = _USUAL_FOCAL * max(size_px)
    return Lens(size_px, (focal_px, focal_px), ((size_px[0] - 1) / 2, (size_px[1] - 1) / 2))


def rough_cameras(lens: Lens, points_mm: Floats, pixels: Floats) -> list[Camera]:
    """The poses, best first, that show four or more (n, 3) points of one level plane at these pixels."""
    normalised = np.ascontiguousarray(lens.normalised_from_pixels(pixels))
    _, turns, shifts, _ = cv2.solvePnPGeneric(points_mm, normalised, np.eye(3), None, flags=cv2.SOLVEPNP_IPPE)
    rotations = [np.asarray(cv2.Rodrigues(turn)[0], float) for turn in turns]
    cameras = [Camera(lens, turn, -turn.T @ shift.ravel()) for turn, shift in zip(rotations, shifts, strict=True)]
    return [camera for camera in cameras if np.isfinite(camera.centre_mm).all()]


def reposed(camera: Camera, points_mm: Floats, pixels: Floats) -> Camera:
    """The nearby pose, through the very same lens, that best shows (n, 3) points at these pixels."""
    normalised = np.ascontiguousarray(camera.lens.normalised_from_pixels(pixels))
    start = cv2.Rodrigues(camera.camera_from_table)[0], -camera.camera_from_table @ camera.centre_mm[:, None]
    turn, shift = cv2.solvePnPRefineLM(points_mm, normalised, np.eye(3), np.zeros(4), *start, _REPOSING_ENDS)
    rotation = np.asarray(cv2.Rodrigues(turn)[0], float)
    return Camera(camera.lens, rotation, -rotation.T @ shift.ravel())


class _Problem:
    def __init__(
        self, landmarks: Sequence[Landmark], start: Camera, known: Known, free_depth: bool, free_scale: bool
    ) -> None:
        self.start, self.known = start, known
        self.lens = known.lens or usual_lens(start.lens.size_px)
        self.corners_px = np.array([landmark.corners_px for landmark in landmarks])
        # Most columns of the Jacobian leave the lens alone, and undoing its distortion is the slow part.
        self._normalised_corners = lru_cache(8)(lambda lens: lens.normalised_from_pixels(self.corners_px))
        self.sizes_mm = np.array([landmark.size_mm for landmark in landmarks])
        self.centres_mm = np.array([landmark.centre_mm for landmark in landmarks])
        self.printed_offsets_mm = np.array([landmark.printed_offset_mm for landmark in landmarks])
        sizes_px = np.linalg.norm(self.corners_px - np.roll(self.corners_px, 1, axis=1), axis=-1).mean(axis=1)
        self.shape_sigmas = np.hypot(_CORNER_NOISE_PX / sizes_px, _PAPER_WARP)
        self.slack_mm = np.array([landmark.slack_mm for landmark in landmarks])
        self.leeway = (_LEEWAY_WITH_PROFILE if known.lens else _LEEWAY).copy()
        if isinstance(known.lens, ExifLens):
            self.leeway = np.array([0.04, *_LEEWAY[1:]])
        elif known.hand_held:
            self.leeway[0] = _PHONE_FOCAL_LEEWAY
        if not free_depth:
            self.leeway[-1] = 1e-6
        if not free_scale:
            self.leeway[-2] = 1e-6

    def first_guess(self) -> Floats:
        guess, lens = np.zeros(13), self.start.lens
        guess[_LOG_FOCAL] = np.log(lens.focal_px[0] / self.lens.focal_px[0])
        guess[_K1] = lens.radial[0] - self.lens.radial[0]
        return guess

    def camera(self, unknowns: Floats) -> Camera:
        zoom, width = np.exp(unknowns[_LOG_FOCAL]), max(self.lens.size_px)
        (focal_x, focal_y), (centre_x, centre_y) = self.lens.focal_px, self.lens.principal_px
        k1, k2, k3 = self.lens.radial
        lens = replace(
            self.lens,
            focal_px=(float(focal_x * zoom), float(focal_y * zoom)),
            principal_px=(
                float(centre_x + unknowns[_PRINCIPAL_X] * width),
                float(centre_y + unknowns[_PRINCIPAL_Y] * width),
            ),
            radial=(float(k1 + unknowns[_K1]), float(k2 + unknowns[_K2]), k3),
        )
        rotation = np.asarray(cv2.Rodrigues(unknowns[:3])[0], float) @ self.start.camera_from_table
        return Camera(lens, rotation, self.start.centre_mm + unknowns[3:6] * self.start.centre_mm[2])

    def misfits(self, camera: Camera, unknowns: Floats) -> tuple[Floats, Floats]:
        """(n, 2) offsets in millimetres, and (n, 3) errors of size, stretch and shear as shares of the size."""
        rays = camera.rays_from_normalised(self._normalised_corners(camera.lens))
        corners = meet_level(camera.centre_mm, rays, self.centres_mm[:, 2:])[..., :2]
        scale = np.exp(unknowns[_LOG_SCALE])
        places = self.centres_mm[:, :2] * (1, np.exp(unknowns[_LOG_DEPTH]))
        places += self.printed_offsets_mm * (self.known.print_scale or scale)
        top_left, top_right, bottom_right, bottom_left = corners.transpose(1, 0, 2) / (self.sizes_mm[:, None] * scale)
        right = (top_right - top_left + bottom_right - bottom_left) / 2
        up_turned = ((top_left - bottom_left + top_right - bottom_right) / 2)[:, ::-1] * (1, -1)
        size = np.linalg.norm(right + up_turned, axis=1) / 2
        return corners.mean(axis=1) - places, np.column_stack([size - 1, (right - up_turned) / 2])

    def residuals(self, unknowns: Floats) -> Floats:
        camera = self.camera(unknowns)
        offsets_mm, shapes = self.misfits(camera, unknowns)
        # A curled tab, or one at another height than thought, must not bend the camera.
        shapes = shapes / self.shape_sigmas[:, None]
        shapes /= (1 + (shapes / 3) ** 2) ** 0.25
        height = (camera.centre_mm[2] / self.known.height_mm - 1) / _HEIGHT_DOUBT if self.known.height_mm else 0.0
        pose = unknowns[:6] / 10  # keeps the problem well posed when no place is known
        priors = [*pose, *(unknowns[6:] / self.leeway), height / (1 + (height / 3) ** 2) ** 0.25]
        return np.concatenate([(offsets_mm / self.slack_mm).ravel(), shapes.ravel(), priors])


def fit_camera(
    landmarks: Sequence[Landmark], start: Camera, known: Known, *, free_depth: bool = False, free_scale: bool = True
) -> CameraFit:
    """Refines `start`. With `free_depth` the table may be any shape, and the fit says which."""
    problem = _Problem(landmarks, start, known, free_depth, free_scale)
    solution = least_squares(
        problem.residuals, problem.first_guess(), method="lm", x_scale="jac", ftol=1e-4, max_nfev=800
    )
    unknowns, camera = solution.x, problem.camera(solution.x)
    offsets_mm = problem.misfits(camera, unknowns)[0] * np.isfinite(problem.slack_mm)

    _, stiffness, directions = np.linalg.svd(np.asarray(solution.jac), full_matrices=False)
    roughness = max(1.0, float(np.sqrt(2 * solution.cost / max(5 * len(landmarks) - 6, 1))))
    steps = directions * (_NUDGE_SIGMAS * roughness / stiffness)[:, None]
    alternatives = tuple(problem.camera(unknowns + step) for step in steps)
    scale, depth_ratio = np.exp(unknowns[[_LOG_SCALE, _LOG_DEPTH]])
    return CameraFit(camera, float(scale), float(depth_ratio), offsets_mm, alternatives)
