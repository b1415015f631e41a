"""A USB webcam, coaxed into its largest picture and a fixed focus.

Drivers report success for settings that they ignore, so only the frames that arrive are believed.
"""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from vision.errors import VisionError
from vision.pictures import Picture
from vision.sources.ffmpeg import silence_opencv
from vision.sources.source import DRAIN_S, Frame, Source

BACKENDS = {"dshow": cv2.CAP_DSHOW, "msmf": cv2.CAP_MSMF}
FOCUS_S = 1.5  # for autofocus to find the table before it is locked
SLOWEST_FPS = 3.0

_MJPG = cv2.VideoWriter.fourcc(*"MJPG")
_UHD_PX = (3840, 2160)
_SIZES_PX = [(8192, 8192), _UHD_PX, (1920, 1080)]  # most drivers answer the first with their largest
_DEFAULT_WIDTH_PX = 640  # what a driver falls back to when it dislikes a request
_TIMED_FRAMES = 3
_READ_TRIES = 3
_MOST_CAMERAS = 8
_LINUX_DEVICES = Path("/sys/class/video4linux")


@dataclass(frozen=True)
class Mode:
    """What a camera really delivers."""

    size_px: tuple[int, int]
    fps: float

    @property
    def merit(self) -> tuple[bool, int, float]:
        return self.fps >= SLOWEST_FPS, self.size_px[0] * self.size_px[1], self.fps


class Webcam(Source):
    patience_s = 3.0
    may_repeat = False
    mode: Mode  # once opened

    def __init__(self, index: int, backend: int | None = None) -> None:
        self.index = index
        self._backend = _usual_backend() if backend is None else backend
        self._model = _model_name(index)
        self.name = self._model or f"USB camera {index}"
        self._capture: cv2.VideoCapture | None = None
        self._focus: float | None = None
        silence_opencv()
        os.environ.setdefault("OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS", "0")  # or opening can take half a minute
        if sys.platform == "darwin" and threading.current_thread() is threading.main_thread():
            # macOS asks the user's permission only from the main thread, and the attempt that asks fails.
            cv2.VideoCapture(index, self._backend).release()

    def open(self) -> None:
        self._follow_renumbering()
        self._capture = capture = cv2.VideoCapture(self.index, self._backend)
        if not capture.isOpened():
            raise VisionError(
                f"{self.name} cannot be opened. Plug it in, close other programs that use it, and allow camera "
                "access if asked. `tablesight cameras` lists what is attached."
            )
        self.mode = self._best_mode(capture)
        advice = []
        if not self._lock_focus(capture):
            advice.append("Its focus could not be locked. If it has autofocus, turn that off in the maker's app.")
        if self.mode.fps < SLOWEST_FPS:
            other_driver = f", or --camera dshow:{self.index} or msmf:{self.index}" if sys.platform == "win32" else ""
            advice.append(f"It gives only {self.mode.fps:.1f} frames a second. Try a USB 3 port{other_driver}.")
        self.advice = tuple(advice)

    def read(self) -> Frame:
        assert self._capture is not None
        _drain(self._capture, DRAIN_S)
        image = _read(self._capture)
        if image is None:
            raise self._unplugged()
        return Frame(image, time.time())

    def close(self) -> None:
        if self._capture is not None:
            self._capture.release()
            self._capture = None

    def _follow_renumbering(self) -> None:
        """Linux gives a camera a new number if it is plugged in again while the old one is still held."""
        if self._model and _model_name(self.index) != self._model:
            self.index = next((i for i in _linux_indices() if _model_name(i) == self._model), self.index)
            if _model_name(self.index) != self._model:
                raise self._unplugged()

    def _best_mode(self, capture: cv2.VideoCapture) -> Mode:
        tried: list[tuple[Mode, tuple[int, int], bool]] = []
        # macOS scales its picture to whatever size is asked for, so the request has to be a sane one.
        for size_px in _SIZES_PX[1:] if sys.platform == "darwin" else _SIZES_PX:
            # Some drivers heed the format only before the size, others only after it.
            for format_first in (True, False):
                if mode := _try_mode(capture, size_px, format_first):
                    tried.append((mode, size_px, format_first))
                    compressed = capture.get(cv2.CAP_PROP_FOURCC) == _MJPG
                    if _is_good(mode) and (compressed or mode.size_px[0] >= _UHD_PX[0]):
                        return mode
            if any(_is_good(mode) for mode, *_ in tried):
                break
        if tried:
            _, size_px, format_first = max(tried, key=lambda trial: trial[0].merit)
            if mode := _try_mode(capture, size_px, format_first):
                return mode
        raise VisionError(f"{self.name} gives no picture. Close other programs that use it, or plug it in again.")

    def _lock_focus(self, capture: cv2.VideoCapture) -> bool:
        """Focusing changes the focal length, so after a reopening the focus goes back to where it was."""
        if self._focus is None and capture.set(cv2.CAP_PROP_AUTOFOCUS, 1):
            _drain(capture, FOCUS_S)
        if not capture.set(cv2.CAP_PROP_AUTOFOCUS, 0):
            return False
        if self._focus is None:
            self._focus = capture.get(cv2.CAP_PROP_FOCUS)
        elif self._focus >= 0:
            capture.set(cv2.CAP_PROP_FOCUS, self._focus)
        return True

    def _unplugged(self) -> VisionError:
        return VisionError(f"{self.name} has stopped sending pictures. Check its cable; reopening it.")


def attached_webcams() -> Iterator[Webcam]:
    """Every camera that the system lists or that opens, itself not opened."""
    if sys.platform == "linux":
        yield from (Webcam(index) for index in _linux_indices())
        return
    for index in range(_MOST_CAMERAS):
        webcam = Webcam(index)
        capture = cv2.VideoCapture(index, _usual_backend())
        exists = capture.isOpened()
        capture.release()
        if exists:
            yield webcam


def _is_good(mode: Mode) -> bool:
    return mode.fps >= SLOWEST_FPS and mode.size_px[0] > _DEFAULT_WIDTH_PX


def _try_mode(capture: cv2.VideoCapture, size_px: tuple[int, int], format_first: bool) -> Mode | None:
    # DirectShow ignores a request for the format that it believes it has, so another goes before it.
    formats = [(cv2.CAP_PROP_FOURCC, code) for code in (cv2.VideoWriter.fourcc(*"mjpg"), _MJPG)]
    size = [(cv2.CAP_PROP_FRAME_WIDTH, size_px[0]), (cv2.CAP_PROP_FRAME_HEIGHT, size_px[1])]
    for setting, value in formats + size if format_first else size + formats:
        capture.set(setting, value)
    image = _read(capture)
    if image is None:
        return None
    began = time.monotonic()
    grabbed = sum(capture.grab() for _ in range(_TIMED_FRAMES))
    return Mode((image.shape[1], image.shape[0]), grabbed / max(time.monotonic() - began, 1e-3))


def _read(capture: cv2.VideoCapture) -> Picture | None:
    for _ in range(_READ_TRIES):  # a healthy camera may fail a read, or send a torn JPEG
        with contextlib.suppress(cv2.error):
            done, image = capture.read()
            if done:
                return np.asarray(image, np.uint8)
    return None


def _drain(capture: cv2.VideoCapture, duration_s: float) -> None:
    until = time.monotonic() + duration_s
    while time.monotonic() < until and capture.grab():
        pass


def _usual_backend() -> int:
    return {"linux": cv2.CAP_V4L2, "darwin": cv2.CAP_AVFOUNDATION, "win32": cv2.CAP_MSMF}.get(sys.platform, cv2.CAP_ANY)


def _linux_indices() -> list[int]:
    """Each camera has several device nodes; the one whose own index is 0 gives the pictures."""
    nodes = (node for node in _LINUX_DEVICES.glob("video[0-9]*") if _text(node / "index") == "0")
    return sorted(int(node.name.removeprefix("video")) for node in nodes)


def _model_name(index: int) -> str:
    """Empty where the system does not say."""
    return _text(_LINUX_DEVICES / f"video{index}" / "name")


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return ""
