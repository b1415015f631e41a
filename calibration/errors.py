"""The one kind of error that this package raises on purpose."""


class CalibrationError(Exception):
    """A camera, lens or projector could not be calibrated. The message gives the cause and the cure."""
