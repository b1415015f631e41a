"""The errors that this package raises on purpose."""


class CalibrationError(Exception):
    """A camera, lens or projector could not be calibrated. The message gives the cause and the cure."""


class MissingMarksError(CalibrationError):
    """Not all four corner marks are in the picture, though nothing in it is wrong."""
