"""Tags (made, printed, found and read), frame sources, tracking and the simulated table."""
