"""The one kind of error that this package raises on purpose."""


class ServerError(Exception):
    """The game cannot be run, recorded or changed as asked. The message gives the cause and the cure."""
