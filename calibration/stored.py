"""Small versioned JSON files, as lens profiles and projector calibrations are kept."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from calibration.camera import Floats
from calibration.errors import CalibrationError

_BEYOND_ANY_MEASURE = 1e12


def write_stored(path: Path, version: int, content: dict[str, Any]) -> None:
    """Replaces the file whole, so that a crash leaves the old one."""
    draft = path.with_suffix(".draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(json.dumps({"format": version, **content}, indent=2, allow_nan=False), encoding="utf-8")
        draft.replace(path)
    except OSError as error:
        raise CalibrationError(f"{path} cannot be written: {error.strerror}. Check the folder and disk.") from error


def read_stored(path: Path, version: int) -> dict[str, Any] | None:
    """None where there is no such file."""
    try:
        content = json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValueError, RecursionError) as error:
        raise damaged(path) from error
    if not isinstance(content, dict) or not isinstance(content.get("format"), int):
        raise damaged(path)
    if content["format"] > version:
        raise CalibrationError(f"{path} was made by a newer Tablesight. Upgrade, or delete it and calibrate again.")
    return content


def stored_numbers(path: Path, content: dict[str, Any], key: str, shape: tuple[int, ...]) -> Floats:
    """The entry as finite numbers of that shape."""
    try:
        numbers = np.array(content[key], float)
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise damaged(path) from error
    if numbers.shape != shape or not (np.abs(numbers) < _BEYOND_ANY_MEASURE).all():
        raise damaged(path)
    return numbers


def damaged(path: Path) -> CalibrationError:
    return CalibrationError(f"{path} is damaged or cannot be read. Delete it and calibrate again.")
