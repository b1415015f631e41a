"""A video file: frame by frame for `track`, or in real time as if it were a camera."""

import time
from collections.abc import Generator
from pathlib import Path

import cv2
import numpy as np

from vision.errors import VisionError
from vision.pictures import Picture
from vision.sources.ffmpeg import open_with_ffmpeg
from vision.sources.source import POLL_S, Frame, Source

_USUAL_FPS = 25.0  # for a file that states no rate
_LATE_S = 0.2
_LONGEST_SKIP_S = 0.5


def video_frames(path: Path | str) -> Generator[Frame, None, None]:
    """Every frame, upright, with its time in seconds from the start of the video."""
    video = _Video(Path(path))
    try:
        while video.advance():
            yield Frame(video.image(), video.position_s)
    finally:
        video.close()


class VideoSource(Source):
    """Plays a video once at its own speed, skipping frames where the machine cannot keep up."""

    def __init__(self, path: Path) -> None:
        self.name = path.name
        self._path = path
        self.open()  # so that a bad file is refused at once
        self.close()

    def open(self) -> None:
        self._video = _Video(self._path)
        self._began = time.monotonic()
        self._holding = False

    def read(self) -> Frame | None:
        skip_until = time.monotonic() + _LONGEST_SKIP_S
        while not self._holding:
            if not self._video.advance():
                raise EOFError
            self._holding = self._early_s() > -_LATE_S or time.monotonic() > skip_until
        early_s = self._early_s()
        time.sleep(min(max(early_s, 0), POLL_S))
        if early_s > POLL_S:
            return None
        self._holding = False
        return Frame(self._video.image(), time.time())

    def close(self) -> None:
        self._video.close()

    def _early_s(self) -> float:
        return self._began + self._video.position_s - time.monotonic()


class _Video:
    """An open file, known to hold at least one frame."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise VisionError(f"There is no video at {path}. Check the name and the folder.")
        self._name = path.name
        self._capture = open_with_ffmpeg(str(path.resolve()))
        # FFmpeg will also play a text file, as a film of a terminal.
        is_text = int(self._capture.get(cv2.CAP_PROP_FOURCC)) == cv2.VideoWriter.fourcc(*"ansi")
        if is_text or not self._capture.grab():
            self.close()
            raise VisionError(
                f"{path.name} is not a picture or video that can be read, or it is cut short. "
                "Use JPEG, PNG, WebP or HEIC for a picture, and MP4 (H.264) for a video."
            )
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        fps = self._capture.get(cv2.CAP_PROP_FPS)
        self._step_s = 1 / (fps if 0 < fps < 1000 else _USUAL_FPS)
        self._first_s = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        self._started = False
        self.position_s = 0.0

    def advance(self) -> bool:
        if not self._started:
            self._started = True
            return True
        if not self._capture.grab():
            return False
        # Phones film at a varying rate, so the file's own times come first; some files have none.
        stated_s = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 - self._first_s
        self.position_s = stated_s if stated_s > self.position_s else self.position_s + self._step_s
        return True

    def image(self) -> Picture:
        done, image = self._capture.retrieve()
        if not done:
            raise VisionError(f"{self._name} is damaged at {self.position_s:.1f} s. Copy it again.")
        return np.asarray(image, np.uint8)

    def close(self) -> None:
        self._capture.release()


def video_length_s(path: Path | str) -> float | None:
    """As the file claims it, which is good enough for a progress bar."""
    capture = open_with_ffmpeg(str(Path(path).resolve()))
    frames, fps = capture.get(cv2.CAP_PROP_FRAME_COUNT), capture.get(cv2.CAP_PROP_FPS)
    capture.release()
    return frames / fps if frames > 0 and fps > 0 else None
