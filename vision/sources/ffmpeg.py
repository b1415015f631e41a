"""Opens files and streams with the FFmpeg inside OpenCV."""

import os
from collections.abc import Sequence

import cv2

# Set on import, as OpenCV reads it only once. FFmpeg's complaints quote addresses, passwords and all.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
# Over UDP a large frame arrives torn on Wi-Fi, and some cameras offer TCP alone.
os.environ.setdefault("OPENCV_FFMPEG_CAPTURE_OPTIONS", "rtsp_transport;tcp")


def open_with_ffmpeg(address: str, options: Sequence[int] = ()) -> cv2.VideoCapture:
    """The capture may not have opened."""
    silence_opencv()
    return cv2.VideoCapture(address, cv2.CAP_FFMPEG, list(options))


def silence_opencv() -> None:
    """Stops OpenCV's warnings on the console, which would repeat at every retry what we say in plain words."""
    if "OPENCV_LOG_LEVEL" not in os.environ:
        logging = getattr(cv2.utils, "logging", cv2)  # where the function lives depends on the version
        logging.setLogLevel(0)
