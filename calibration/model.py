"""A camera as a vector of unknowns, written so that many vectors are worked out at once."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from calibration.camera import Camera, Floats, Lens, undistorted
from calibration.shutter import PAN_TERMS, SHUTTER_TERMS, Shutter, shutter_basis_px

# The pose is a turn, the pixel at which the pivot shows, and the scale there. A change of lens then leaves the picture
# much as it was, which keeps the trade between focal length and height along a straight line.
TURN, PIVOT_PX, LOG_MM_PER_PX = slice(0, 3), slice(3, 5), 5
POSE = slice(0, 6)
LOG_FOCAL, LOG_ASPECT, PRINCIPAL, RADIAL = 6, 7, slice(8, 10), slice(10, 13)
LOG_PRINT_SCALE, PRINT_STRETCH, LOG_DEPTH = 13, 14, 15
SHUTTER = slice(16, 16 + SHUTTER_TERMS)
UNKNOWNS = SHUTTER.stop

Axis = Literal[0, 1]

_LEAST_DIP = 0.02  # of a ray below the horizon; a wild guess at the camera must still give finite places


@dataclass(frozen=True, eq=False)
class CameraModel:
    """The unknowns are departures from this lens and rotation. Lengths in the picture are shares of its longer side."""

    lens: Lens
    camera_from_table: Floats
    pivot_mm: Floats  # (3,) a point amid what the camera sees
    shutter_axis: Axis | None = None

    def posed_as(self, camera: Camera) -> Floats:
        """(unknowns,) that show the pivot as a camera of this model's rotation does."""
        in_camera = camera.camera_from_table @ (self.pivot_mm - camera.centre_mm)
        pivot_px = camera.pixels_from_table(self.pivot_mm)
        unknowns = np.zeros(UNKNOWNS)
        unknowns[PIVOT_PX] = (pivot_px - self.lens.principal_px) / max(self.lens.size_px)
        unknowns[LOG_MM_PER_PX] = np.log(abs(in_camera[2]) / np.sqrt(np.prod(camera.lens.focal_px)))
        return unknowns

    def straight_down(self, camera: Camera, unknowns: Floats) -> tuple["CameraModel", Floats]:
        """A model and its unknowns that show the pivot as the camera does, by oblong pixels in place of a tilt."""
        px_per_mm = camera.pixels_per_mm(self.pivot_mm)
        along_x, along_y = np.linalg.norm(px_per_mm, axis=1)
        cos, sin = px_per_mm[0] / along_x
        unknowns = unknowns.copy()
        unknowns[LOG_ASPECT], unknowns[LOG_MM_PER_PX] = np.log(along_x / along_y), -np.log(along_x * along_y) / 2
        return replace(self, camera_from_table=np.array([(cos, sin, 0), (sin, -cos, 0), (0, 0, -1)])), unknowns

    def camera(self, unknowns: Floats) -> Camera:
        focal_px, principal_px, radial = (part[0].tolist() for part in self._lenses(unknowns[None]))
        rotation, centre_mm = (part[0] for part in self._poses(unknowns[None]))
        shutter = None
        if self.shutter_axis is not None:
            terms = unknowns[SHUTTER] if unknowns[SHUTTER][PAN_TERMS:].any() else unknowns[SHUTTER][:PAN_TERMS]
            shutter = Shutter(self.lens.size_px, self.shutter_axis, tuple(terms.tolist()))
        lens = Lens(self.lens.size_px, tuple(focal_px), tuple(principal_px), tuple(radial), self.lens.fisheye, shutter)
        return Camera(lens, rotation, centre_mm)

    def table_from_pixels(self, unknowns: Floats, pixels: Floats, z_mm: Floats) -> tuple[Floats, Floats]:
        """Where each of (m, unknowns) cameras sees (n, 2) pixels at (n,) heights: (m, n, 2). And its (m,) heights."""
        focal_px, principal_px, radial = self._lenses(unknowns)
        rotations, centres_mm = self._poses(unknowns)
        if self.shutter_axis is not None:
            basis_px = shutter_basis_px(pixels, self.lens.size_px, self.shutter_axis).reshape(-1, SHUTTER_TERMS)
            pixels = pixels - (unknowns[:, SHUTTER] @ basis_px.T).reshape(len(unknowns), -1, 2)
        distorted = (pixels - principal_px[:, None]) / focal_px[:, None]
        rays = undistorted(distorted, radial.T[..., None, None], self.lens.fisheye) @ rotations[:, :2]
        rays += rotations[:, 2:]
        reach = (z_mm - centres_mm[:, 2:]) / np.minimum(rays[..., 2], -_LEAST_DIP)
        return centres_mm[:, None, :2] + rays[..., :2] * reach[..., None], centres_mm[:, 2]

    def _focals_px(self, unknowns: Floats) -> Floats:
        return np.exp(unknowns[:, LOG_FOCAL, None] + unknowns[:, LOG_ASPECT, None] * (0.5, -0.5)) * self.lens.focal_px

    def _lenses(self, unknowns: Floats) -> tuple[Floats, Floats, Floats]:
        """(m, 2) focal lengths, (m, 2) principal points and (m, 3) radial terms."""
        focal_px = self._focals_px(unknowns)
        principal_px = unknowns[:, PRINCIPAL] * max(self.lens.size_px) + self.lens.principal_px
        radial = unknowns[:, RADIAL]
        if not self.lens.fisheye:  # makers keep the bend small in the picture's corner, however wide the lens
            corner_r2 = np.sum((np.divide(self.lens.size_px, 2) / focal_px) ** 2, axis=1, keepdims=True)
            radial = radial / corner_r2 ** (1, 2, 3)
        return focal_px, principal_px, radial + self.lens.radial

    def _poses(self, unknowns: Floats) -> tuple[Floats, Floats]:
        """(m, 3, 3) rotations and (m, 3) centres."""
        rotations = _rotations(unknowns[:, TURN]) @ self.camera_from_table
        focal_px = self._focals_px(unknowns)
        toward_pivot = np.ones((len(unknowns), 1, 3))
        toward_pivot[:, 0, :2] = (unknowns[:, PIVOT_PX] - unknowns[:, PRINCIPAL]) * max(self.lens.size_px) / focal_px
        depth_mm = np.exp(unknowns[:, LOG_MM_PER_PX]) * np.sqrt(focal_px[:, 0] * focal_px[:, 1])
        return rotations, self.pivot_mm - (toward_pivot @ rotations)[:, 0] * depth_mm[:, None]


_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).transpose(0, 2, 1).reshape(3, 9)


def _rotations(turns: Floats) -> Floats:
    """(m, 3) -> (m, 3, 3), by Cayley's formula. A small turn is a rotation vector in radians."""
    cross = (turns @ _CROSS).reshape(-1, 3, 3)
    rotations: Floats = np.eye(3) + (cross + cross @ cross / 2) / (1 + np.sum(turns**2, axis=1) / 4)[:, None, None]
    return rotations
