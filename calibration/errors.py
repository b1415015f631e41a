"""The errors that this package raises on purpose."""


class CalibrationError(Exception):
    """A camera, lens or projector could not be calibrated. The message gives the cause and the cure."""


class MissingMarksError(CalibrationError):
    """Not all four corner marks are in the picture, though nothing in it is wrong."""


class TableSizeError(CalibrationError):
    """The marks bound a table that cannot be the stated one."""

    def __init__(self, message: str, table_mm: tuple[float, float]) -> None:
        super().__init__(message)
        self.table_mm = table_mm  # by the size of the marks
