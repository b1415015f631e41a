"""The options, which belong to the game file."""

from rules.options import Options

__all__ = ["Options"]
