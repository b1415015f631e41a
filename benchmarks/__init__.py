"""Speed, memory and long runs. Each module is a script: `uv run python -m benchmarks.NAME`."""

import tablesight.cli  # noqa: F401 - sets the process up as the command does, before NumPy is loaded
