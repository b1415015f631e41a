"""The pages that show the projector's picture or the overview, and the picture that they are to show."""

import hashlib
import threading
import time
from dataclasses import dataclass

import cv2

from server.errors import ServerError
from server.projector.painting import Pixels

MOST_SCREENS = 16
GONE_S = 12.0


@dataclass(frozen=True)
class Screen:
    window_px: tuple[int, int] | None  # None for an overview
    shown: str | None
    heard_s: float


@dataclass(frozen=True)
class Slide:
    edition: str
    """A digest of the pixels, so that it tells of no change that the picture does not show."""
    png: bytes


class Screens:
    """One page is the projector: the first, until it goes or another claims the part."""

    def __init__(self) -> None:
        self.slide: Slide | None = None
        self._screens: dict[str, Screen] = {}
        self._leader: str | None = None
        self._changed = threading.Condition()

    def report(self, name: str, window_px: tuple[int, int] | None, shown: str | None, claim: bool) -> None:
        with self._changed:
            self._forget_silent()
            if name not in self._screens and len(self._screens) >= MOST_SCREENS:
                raise ServerError(f"{MOST_SCREENS} projector pages are open already. Close one.")
            self._screens[name] = Screen(window_px, shown, time.monotonic())
            if window_px and claim:
                self._leader = name
            self._changed.notify_all()

    def leave(self, name: str) -> None:
        with self._changed:
            self._screens.pop(name, None)

    @property
    def leader(self) -> tuple[str, tuple[int, int]] | None:
        """The projector's page, and its window."""
        with self._changed:
            self._forget_silent()
            windows = {name: screen.window_px for name, screen in self._screens.items() if screen.window_px}
            if self._leader not in windows:
                self._leader = next(iter(windows), None)
            return None if self._leader is None else (self._leader, windows[self._leader])

    @property
    def has_overview(self) -> bool:
        with self._changed:
            self._forget_silent()
            return any(screen.window_px is None for screen in self._screens.values())

    def put(self, picture: Pixels | None) -> None:
        """RGB or grey. None is black."""
        if picture is None:
            self.slide = None
            return
        bgr = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR) if picture.ndim == 3 else picture
        png = cv2.imencode(".png", bgr)[1].tobytes()
        self.slide = Slide(hashlib.sha256(png).hexdigest()[:16], png)

    def await_shown(self, timeout_s: float) -> bool:
        """Whether the projector's page says in time that it shows the slide."""

        def is_shown() -> bool:
            screen = self._screens.get(self._leader or "")
            return screen is not None and screen.shown == (self.slide and self.slide.edition)

        with self._changed:
            return self._changed.wait_for(is_shown, timeout_s)

    def _forget_silent(self) -> None:
        now_s = time.monotonic()
        self._screens = {name: screen for name, screen in self._screens.items() if now_s - screen.heard_s < GONE_S}
