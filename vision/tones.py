"""The colours that a tag's paper can be printed in, so that it does not glare white on the mat. Ink is always black."""

from collections.abc import Mapping

from vision.errors import VisionError

# Red, green and blue, as in CSS. A darker tone hides better on its mat, and leaves the reader less contrast:
# none should be darker than 165 in grey.
TONES: Mapping[str, tuple[int, int, int]] = {
    "white": (255, 255, 255),
    "sand": (208, 186, 138),
    "grass": (160, 186, 118),
    "grey": (178, 178, 176),
    "snow": (220, 228, 238),
}


def tone_colour(name: str) -> tuple[int, int, int]:
    if name.lower() not in TONES:
        raise VisionError(f"There is no tone called {name!r}. Choose from {', '.join(TONES)}.")
    return TONES[name.lower()]
