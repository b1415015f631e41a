"""The one kind of error that this package raises on purpose."""


class VisionError(Exception):
    """A picture, a camera or a sheet of tags cannot be used. The message gives the cause and the cure."""
