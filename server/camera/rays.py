"""A sighting as plain numbers: all that is needed to place its tag again, with no picture and no calibration."""

from dataclasses import dataclass

from rules.pieces import Point, Point3

ERROR_HEIGHTS_MM = (0.0, 60.0, 150.0, 600.0)


@dataclass(frozen=True)
class Rays:
    """The rays through a tag, given by their origin and by the parallelogram in which they meet the table's plane.

    Battles store these, so the names and meanings of the fields never change.
    """

    origin_mm: Point3
    centre_mm: Point
    right_mm: Point  # the whole top edge of the symbol, from left to right
    forward_mm: Point  # the whole side edge, from bottom to top
    covariance_mm2: tuple[float, ...]  # of those six numbers in that order: the lower triangle, row by row
    apparent_scale: float  # of the marks in that picture, against their size as sent to the printer
    print_scale: float
    size_sigma: float  # how far the calibration may be out in the size of a tag here, as a share of it
    scale_error: float  # as in a Pose
    calibration_errors_mm: tuple[float, ...]  # what the calibration adds along these rays, at ERROR_HEIGHTS_MM
