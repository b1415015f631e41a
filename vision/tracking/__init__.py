"""Follows the tags on a table from frame to frame."""

from vision.tracking.tracker import Track, Tracker

__all__ = ["Track", "Tracker"]
