"""A game on a simulated table. Its pictures go through the same calibration and reader as a real camera's."""

from server.demo.table import DemoTable

__all__ = ["DemoTable"]
