"""Range and band between two untagged figures, from one photo of the marks and two taps."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import Any

import cv2
import numpy as np

from calibration.errors import TableSizeError
from calibration.table import TableCalibration
from calibration.table_size import PRINTER_TOLERANCE
from rules import geometry
from rules.game import Game
from rules.pieces import Base, Piece, Point, Pose
from rules.rulesets import Request, Ruleset, Situation, to_json
from server.camera.layout import layout_of
from server.errors import ServerError
from server.views.table import Json
from vision.pictures import Photo, grey_of
from vision.registering import calibrate

LONGEST_EDGE_PX = 4096

_JUDGING_MM = 1.5  # the middle of a base is under the figure, and has to be guessed
_HIGHEST_USUAL_MM = 100.0  # a tall hill or an upper floor
_HEIGHT_GUESS = 0.15  # a hill's height is judged by eye
_ROUNDING = 0.02  # a size taken from the marks is rounded, and may disagree with them by up to this
_OFF_TABLE_MM = 20.0
_LINE_STEP_MM = 15.0
_MOST_LINE_POINTS = 400


@dataclass(frozen=True)
class Foot:
    """The middle of a base. Pixels count from the picture's top left corner, as on a page."""

    at_px: Point
    doubt_px: float  # how far out the tap may be
    height_mm: float | None  # of the ground that it stands on; None until somebody has said

    @property
    def heights_mm(self) -> tuple[float, float]:
        """The lowest and the highest that it may truly be."""
        if self.height_mm is None:
            return 0.0, _HIGHEST_USUAL_MM
        return self.height_mm * (1 - _HEIGHT_GUESS), self.height_mm * (1 + _HEIGHT_GUESS)


@dataclass(frozen=True)
class SizeQuestion:
    """The marks disagree with the size that was typed. No range is given until that is settled."""

    table_mm: tuple[float, float]  # by the marks
    print_scale: float | None  # that would make the typed size right, if any could


@dataclass(frozen=True)
class MarkedPhoto:
    calibration: TableCalibration
    scale_error: float  # the share by which any length may be out
    jpeg: bytes

    @staticmethod
    def of(photo: Photo, table: Game, sized_by_marks: bool = False) -> "MarkedPhoto | SizeQuestion":
        """Refuses a picture that does not show the four corner marks.

        A table that is `sized_by_marks` was never measured, so its size is only as true as the printer.
        """
        photo = photo.no_longer_than(LONGEST_EDGE_PX)
        try:
            calibration = calibrate(grey_of(photo.image), layout_of(table, photo.lens, hand_held=True)).calibration
        except TableSizeError as error:
            return SizeQuestion(error.table_mm, None)
        if (doubt := calibration.size_doubt) and not (sized_by_marks and doubt.share < _ROUNDING):
            return SizeQuestion(doubt.table_mm, doubt.print_scale)
        scale_error = calibration.scale_error + 2 * PRINTER_TOLERANCE if sized_by_marks else 0.0
        jpeg = cv2.imencode(".jpg", photo.image, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
        return MarkedPhoto(calibration, scale_error, jpeg)

    def described(self) -> Json:
        width_mm, depth_mm = self.calibration.table_mm
        corners = [(0.0, 0.0), (width_mm, 0.0), (width_mm, depth_mm), (0.0, depth_mm), (0.0, 0.0)]
        edges = [np.linspace(start, end, 12) for start, end in pairwise(corners)]
        return {
            "size_px": self.calibration.camera.lens.size_px,
            "table_px": self._pixels(np.concatenate(edges)),
            "px_per_mm": round(self._px_per_mm((width_mm / 2, depth_mm / 2, 0.0)).mean(), 4),
            "error_mm": round(self.calibration.error_mm, 2),
            "marks": self.calibration.marks,
            "warnings": self.calibration.warnings,
        }

    def measure(self, feet: tuple[Foot, Foot], ruleset: Ruleset[Any], weapon: str, base_mm: float) -> Json:
        """The book's verdict on two average men who face each other in the open."""
        start, end = map(self._pose, feet)
        end = replace(end, error_mm=end.error_mm + self._error_from_heights_mm(feet, math.dist(start.xy, end.xy)))
        toward_deg = geometry.bearing_deg(start, end)
        base = Base.round(base_mm)
        shooter = Piece(
            "The shooter", side="A", base=base, weapons=(weapon,), pose=replace(start, facing_deg=toward_deg)
        )
        target = Piece("The target", side="B", base=base, pose=replace(end, facing_deg=toward_deg + 180))
        situation = Situation(Game(ruleset.name, *self.calibration.table_mm, pieces=(shooter, target)))
        verdict = ruleset.rule(situation, Request(actor=shooter.name, target=target.name, weapon=weapon))
        rings = ruleset.rings(situation, shooter.name, weapon)
        apart = geometry.distance(shooter, target)
        range_mm = apart.mm if verdict.range_mm is None else verdict.range_mm
        # Where a book measures between the edges of bases, a band reaches that much further from the middle.
        beyond_mm = max(0.0, apart.mm - range_mm)
        told = ("headline", "possible", "chance", "range", "band", "close_calls")
        answer: Json = to_json(
            {
                **{key: getattr(verdict, key) for key in told},
                "range_mm": range_mm,
                "error_mm": apart.error_mm,
                "between_edges": beyond_mm > base_mm / 2,
                "bands": [
                    {"name": name, "limit_mm": limit_mm, "arcs_px": self._arcs(start, limit_mm + beyond_mm)}
                    for name, limit_mm in rings.bands_mm.items()
                ],
            }
        )
        return answer

    def _error_from_heights_mm(self, feet: tuple[Foot, Foot], apart_mm: float) -> float:
        """In the range. A man who stands higher than is thought is nearer to the camera than he seems."""
        camera = self.calibration.camera
        places_mm = (
            camera.table_from_pixels(np.subtract([foot.at_px] * 2, 0.5), foot.heights_mm)[:, :2] for foot in feet
        )
        return max(abs(math.dist(*ends) - apart_mm) for ends in product(*places_mm))

    def _pose(self, foot: Foot) -> Pose:
        camera, height_mm = self.calibration.camera, foot.height_mm or 0.0
        if height_mm >= camera.centre_mm[2]:
            raise ServerError("That figure would stand higher than the camera. Check the height of its hill.")
        pixel = np.subtract(foot.at_px, 0.5)
        looks_down = camera.rays_from_pixels(pixel)[2] < 0
        point = camera.table_from_pixels(pixel, height_mm) if looks_down else np.full(3, np.inf)
        if not self._on_table(point[:2], _OFF_TABLE_MM):
            raise ServerError("That point is off the table. Tap the middle of a figure's base.")
        tap_mm = foot.doubt_px / self._px_per_mm(point).min()
        error_mm = math.hypot(float(self.calibration.fit.error_mm(point)), tap_mm, _JUDGING_MM)
        return Pose(float(point[0]), float(point[1]), height_mm, error_mm=error_mm, scale_error=self.scale_error)

    def _arcs(self, centre: Pose, radius_mm: float) -> list[list[list[float]]]:
        """The parts of a ring that lie on the table."""
        count = int(np.clip(math.tau * radius_mm / _LINE_STEP_MM, 48, _MOST_LINE_POINTS))
        angles = np.linspace(0, math.tau, count)
        ring = centre.xy + radius_mm * np.column_stack([np.cos(angles), np.sin(angles)])
        inside = np.flatnonzero(self._on_table(ring, 0.0))
        runs = np.split(inside, np.flatnonzero(np.diff(inside) > 1) + 1)
        return [self._pixels(ring[run]) for run in runs if len(run) > 1]

    def _on_table(self, points_mm: Any, margin_mm: float) -> Any:
        return ((points_mm >= -margin_mm) & (points_mm <= np.add(self.calibration.table_mm, margin_mm))).all(axis=-1)

    def _pixels(self, points_mm: Any) -> list[list[float]]:
        on_ground = np.column_stack([points_mm, np.zeros(len(points_mm))])
        pixels: list[list[float]] = (self.calibration.camera.pixels_from_table(on_ground) + 0.5).round(1).tolist()
        return pixels

    def _px_per_mm(self, point_mm: Any) -> Any:
        """Along the directions in which the picture is finest and coarsest."""
        return np.linalg.svd(self.calibration.camera.pixels_per_mm(point_mm), compute_uv=False)
