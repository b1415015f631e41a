"""Calibrates a camera from the marks, and refuses or warns when they do not look as they should."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from calibration.camera import Camera, Floats
from calibration.errors import CalibrationError, MissingMarksError
from calibration.marks import CORNER_MARKS, EDGE_MARKS, MARK_SIZE_MM, mark_centre_mm
from calibration.pose import CameraFit, Known, Landmark, fit_camera, rough_cameras, usual_lens

_PLACING_MM = 0.4  # how well a card is pushed into a corner, as a sigma
_STRAY_MARK_MM = 4.0
_WORST_RESIDUAL_MM = 12.0
_SCALE_WARNING = 0.015
_SCALE_REFUSAL = 2.2  # more than any printer's "fit to page", and less than inches taken for centimetres
_HEIGHT_SHARES = 0.15, 15.0  # of the table's longer edge, between which a camera is believed to hang
_SHAPE_WARNING, _SHAPE_REFUSAL = 0.015, 0.05
_BEYOND_ANY_LENS = 0.15  # of stretch in the marks
_STEEPEST_TILT_DEG = 45.0
_RAISED_MM, _RAISED_ERROR_MM = 50.0, 3.0

_ORDER = "Marks 1, 2, 3 and 4 run anticlockwise seen from above, with the table's width from 1 to 2."


@dataclass(frozen=True)
class Layout:
    """What the game says of the table and the camera."""

    table_mm: tuple[float, float]
    known: Known = field(default_factory=Known)


@dataclass(frozen=True)
class SizeDoubt:
    """The marks' size disagrees with the table's, and nobody has said which is wrong."""

    share: float  # by which every length on the table may be out
    table_mm: tuple[float, float]  # the table's size if the print is right
    print_scale: float | None  # the print's if the table's size is right; None where no print could explain it

    @property
    def caveat(self) -> str:
        return (
            f"Lengths may be {self.share:.1%} out, since the marks' size does not match the table's. "
            "The referee can settle it by correcting the table's size or giving the print scale."
        )


@dataclass(frozen=True, eq=False)
class TableCalibration:
    fit: CameraFit
    table_mm: tuple[float, float]
    print_scale: float
    marks: tuple[int, ...]  # those that the fit rests on
    warnings: tuple[str, ...] = ()
    size_doubt: SizeDoubt | None = None

    @property
    def scale_error(self) -> float:
        """The share by which any length may be out, on top of the errors at its two ends."""
        return self.size_doubt.share if self.size_doubt else 0.0

    @property
    def caveats(self) -> tuple[str, ...]:
        """What a ruling that rests on this calibration must admit."""
        return (self.size_doubt.caveat,) if self.size_doubt else ()

    @property
    def camera(self) -> Camera:
        return self.fit.camera

    @property
    def residual_mm(self) -> float:
        """How far the landmarks lie from their places, as a root mean square."""
        return float(np.sqrt(np.mean(np.sum(self.fit.offsets_mm**2, axis=1))))

    @property
    def error_mm(self) -> float:
        """Two sigmas of the error to expect on the table's surface, where it is worst."""
        return self.error_at_height_mm(0.0)

    def error_at_height_mm(self, z_mm: float) -> float:
        x_mm, y_mm = np.meshgrid(*(np.linspace(0.05, 0.95, 5) * length for length in self.table_mm))
        return float(self.fit.error_mm(np.stack([x_mm, y_mm, np.full_like(x_mm, z_mm)], axis=-1)).max())


def mark_landmark(number: int, corners_px: Floats, table_mm: tuple[float, float]) -> Landmark:
    on_edge = mark_centre_mm(number, table_mm, print_scale=0)
    inset_x, inset_y = mark_centre_mm(number, table_mm) - on_edge
    slack_mm = (_PLACING_MM if abs(inset_x) > 1 else np.inf, _PLACING_MM if abs(inset_y) > 1 else np.inf)
    return Landmark(corners_px, MARK_SIZE_MM, np.append(on_edge, 0.0), slack_mm, (inset_x, inset_y))


def rough_camera(marks_px: Mapping[int, Floats], size_px: tuple[int, int], layout: Layout) -> Camera:
    """A first camera from the four corner marks. Refuses if they are not all there, in order."""
    missing = [number for number in CORNER_MARKS if number not in marks_px]
    if len(missing) == len(CORNER_MARKS):
        raise MissingMarksError(
            "None of the corner marks 1 to 4 is in the picture. Print them with `tablesight tags`, lay one in each "
            "corner of the table, and get the whole table in view, sharp and without glare."
        )
    if missing:
        raise MissingMarksError(
            f"Corner {_marks_named(missing)} cannot be seen. All four must be in the picture: "
            "check that none is covered, in glare or outside it."
        )
    centres_px = np.array([marks_px[number].mean(axis=0) for number in CORNER_MARKS])
    _check_order(centres_px)
    depth_ratio = _rough_depth_ratio(marks_px, layout.table_mm)
    if abs(np.log(depth_ratio)) > _BEYOND_ANY_LENS:
        # No camera fits such a table, so the true shape for the refusal is measured from a likelier one.
        likelier = replace(layout, table_mm=(layout.table_mm[0], layout.table_mm[1] * depth_ratio))
        corners = [mark_landmark(number, marks_px[number], likelier.table_mm) for number in CORNER_MARKS]
        fit = fit_camera(corners, _posed(centres_px, size_px, likelier), layout.known, free_depth=True)
        _check_shape(depth_ratio * fit.depth_ratio, layout.table_mm)
    return _posed(centres_px, size_px, layout)


def _posed(centres_px: Floats, size_px: tuple[int, int], layout: Layout) -> Camera:
    centres_mm = np.array([(*mark_centre_mm(number, layout.table_mm), 0.0) for number in CORNER_MARKS])
    cameras = rough_cameras(layout.known.lens or usual_lens(size_px), centres_mm, centres_px)
    if not cameras or cameras[0].centre_mm[2] <= 0:
        raise CalibrationError(f"The corner marks do not form a rectangle. {_ORDER}")
    return cameras[0]


def calibrate_table(marks_px: Mapping[int, Floats], start: Camera, layout: Layout) -> TableCalibration:
    """From each mark's (4, 2) corners, clockwise from the symbol's top left, and a rough camera."""
    landmarks = {number: mark_landmark(number, marks_px[number], layout.table_mm) for number in sorted(marks_px)}
    corners = [landmarks[number] for number in CORNER_MARKS]
    any_shape = fit_camera(corners, start, layout.known, free_depth=True)
    warnings = _check_shape(any_shape.depth_ratio, layout.table_mm)
    fit = fit_camera(corners, any_shape.camera, layout.known)

    strays = [number for number in EDGE_MARKS if number in landmarks and _is_astray(landmarks[number], fit, layout)]
    if strays:
        warnings.append(
            f"Left out as misplaced: edge {_marks_named(strays)}. Lay 5 between marks 1 and 2, 6 between "
            "2 and 3, 7 between 3 and 4 and 8 between 4 and 1, each flush with the edge."
        )
    used = tuple(number for number in landmarks if number not in strays)
    if len(used) > len(corners):
        fit = fit_camera([landmarks[number] for number in used], fit.camera, layout.known)
    calibration = TableCalibration(fit, layout.table_mm, layout.known.print_scale or fit.apparent_scale, used)
    warnings += _check_fit(calibration, layout.known)
    scale, doubt = fit.apparent_scale / (layout.known.print_scale or 1.0), None
    if abs(scale - 1) > _SCALE_WARNING:
        width_mm, depth_mm = layout.table_mm
        doubt = SizeDoubt(abs(1 / scale - 1), (width_mm / scale, depth_mm / scale), fit.apparent_scale)
    return replace(calibration, warnings=tuple(warnings), size_doubt=doubt)


def _marks_named(numbers: list[int]) -> str:
    *others, last = map(str, numbers)
    return f"marks {', '.join(others)} and {last}" if others else f"mark {last}"


def _check_order(centres_px: Floats) -> None:
    sides = np.roll(centres_px, -1, axis=0) - centres_px
    before = np.roll(sides, 1, axis=0)
    clockwise = before[:, 0] * sides[:, 1] - before[:, 1] * sides[:, 0] >= 0  # y runs down a picture
    if clockwise.all():
        raise CalibrationError(f"The corner marks run clockwise: swap marks 2 and 4, or 1 and 3. {_ORDER}")
    if clockwise.sum() == 2:
        one, other = (np.flatnonzero(~clockwise) + 1).tolist(), (np.flatnonzero(clockwise) + 1).tolist()
        raise CalibrationError(
            f"Two corner marks are swapped: {_marks_named(other)}, or else {_marks_named(one)}. {_ORDER}"
        )
    if clockwise.any():
        raise CalibrationError(f"The corner marks do not form a rectangle: one is not in its corner. {_ORDER}")


def _rough_depth_ratio(marks_px: Mapping[int, Floats], table_mm: tuple[float, float]) -> float:
    """Laid on a table of the wrong shape, the square marks come out oblong by just as much."""
    corners_px = np.array([marks_px[number] for number in CORNER_MARKS])
    centres_mm = np.array([mark_centre_mm(number, table_mm) for number in CORNER_MARKS])
    table_from_pixels = cv2.getPerspectiveTransform(corners_px.mean(axis=1).astype("f4"), centres_mm.astype("f4"))
    corners_mm = cv2.perspectiveTransform(corners_px, table_from_pixels)
    width, depth = np.std(corners_mm, axis=1).mean(axis=0)
    return float(width / depth)


def _check_shape(depth_ratio: float, table_mm: tuple[float, float]) -> list[str]:
    width_mm, depth_mm = table_mm
    if abs(np.log(depth_ratio)) < _SHAPE_WARNING:
        return []
    seen = (
        f"The marks bound a table whose depth is {depth_ratio * depth_mm / width_mm:.0%} of its width, but the "
        f"game's is {width_mm:.0f} by {depth_mm:.0f} mm ({depth_mm / width_mm:.0%})."
    )
    if abs(np.log(depth_ratio)) < _SHAPE_REFUSAL:
        return [f"{seen} Measure the table again, and check that the marks lie flat."]
    if abs(np.log(depth_ratio * (depth_mm / width_mm) ** 2)) < abs(np.log(depth_ratio)) / 3:
        raise CalibrationError(
            f"{seen} Width and depth are swapped: exchange them, or move each mark on one corner. {_ORDER}"
        )
    raise CalibrationError(f"{seen} Measure the table and correct its size, and check that each mark is in its corner.")


def _is_astray(mark: Landmark, corners_only: CameraFit, layout: Layout) -> bool:
    seen_mm = corners_only.camera.table_from_pixels(mark.corners_px).mean(axis=0)
    inset_mm = np.multiply(mark.printed_offset_mm, layout.known.print_scale or corners_only.apparent_scale)
    offset_mm = (seen_mm - mark.centre_mm)[:2] - inset_mm
    allowed_mm = _STRAY_MARK_MM + 2 * float(corners_only.error_mm(seen_mm))
    return bool(np.abs(offset_mm[np.isfinite(mark.slack_mm)]).max() > allowed_mm)


def _check_fit(calibration: TableCalibration, known: Known) -> list[str]:
    warnings = []
    if calibration.residual_mm > _WORST_RESIDUAL_MM:
        raise CalibrationError(
            f"The marks miss the corners of a rectangle by {calibration.residual_mm:.0f} mm. Push each into its "
            "corner, flat on the table, and check the table's size."
        )
    if calibration.residual_mm > 3 * _PLACING_MM:
        warnings.append(
            f"The marks lie {calibration.residual_mm:.1f} mm from where they should. Push each flush with the edges."
        )
    scale = calibration.fit.apparent_scale / (known.print_scale or 1.0)
    if not 1 / _SCALE_REFUSAL < scale < _SCALE_REFUSAL:
        width_cm, depth_cm = np.divide(calibration.table_mm, 10 * scale)
        raise CalibrationError(
            f"By the size of its marks this table is about {width_cm:.0f} by {depth_cm:.0f} cm, far from the game's. "
            "Check the unit of its width and depth. If the marks were printed at another size, give print_scale."
        )
    if known.height_mm and not _HEIGHT_SHARES[0] < known.height_mm / max(calibration.table_mm) < _HEIGHT_SHARES[1]:
        warnings.append(
            f"A camera {known.height_mm / 10:.1f} cm up could hardly take this picture, and with a wrong height pieces "
            "on hills are misplaced. Check the camera's height and its unit."
        )
    if abs(scale - 1) > _SCALE_WARNING:
        warnings.append(
            f"The marks look {abs(scale - 1):.0%} too {'small' if scale < 1 else 'large'}. Either they were printed "
            'with "fit to page", which is allowed for, or the table was mismeasured, which makes every range wrong. '
            "Check the ruler on the sheet, and measure the table again."
        )
    if not set(calibration.marks) & set(EDGE_MARKS) and not known.lens:
        warnings.append(
            "Only the corner marks are in use, so the bend of the lens is estimated less well. "
            "Edge marks 5 to 8 would improve the middle of the table."
        )
    raised_error_mm = calibration.error_at_height_mm(_RAISED_MM)
    if not (known.height_mm or known.hand_held) and raised_error_mm > calibration.error_mm + _RAISED_ERROR_MM:
        warnings.append(
            "The camera looks straight down, so its height cannot be told from the marks, and pieces on hills may be "
            f"{raised_error_mm:.0f} mm out. Give the camera's height above the table."
        )
    if calibration.camera.tilt_deg > _STEEPEST_TILT_DEG:
        warnings.append(
            f"The camera is tilted {calibration.camera.tilt_deg:.0f} degrees, so far tags are squashed and figures "
            "hide them. Keep within 35 degrees of straight down."
        )
    return warnings
