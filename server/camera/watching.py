"""The thread that watches the table, and what the server's other threads may ask of it."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self

from calibration.camera import Camera, Lens
from calibration.errors import CalibrationError
from calibration.table import Layout
from rules.errors import RulesError
from server.battle import CAMERA, Author, Battle
from server.camera.briefing import brief_of
from server.camera.following import Follower
from server.camera.layout import layout_of
from server.camera.lenses import saved_lens
from server.camera.photo_store import Kept, PhotoFile, PhotoStore
from server.camera.photos import PhotoResult, ReadPhoto
from server.camera.recording import table_photo
from server.camera.view import TableView
from server.errors import ServerError
from vision.drawing import straightened
from vision.errors import VisionError
from vision.pictures import Picture, decode_photo, grey_of
from vision.quality import CameraReport, assess
from vision.sources import CameraFeed, Frame, Health, Source

_POLL_S = 0.1
_FRAME_GAP_S = 0.08  # more frames than this allows settle nothing sooner, and would starve the phones
_SILENT_S = 3.0
_PHOTO_WAIT_S = 10.0  # for arms to leave the picture

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Snapshot:
    image: Picture
    taken_s: float
    camera: Camera | None
    lens: Lens | None = None  # the saved profile that it was read with
    hand_held: bool = False
    file: PhotoFile | None = None  # of a photo that somebody sent


class Watcher:
    """From frames to events in the battle, while inside its `with`. Any thread may call it."""

    def __init__(self, battle: Battle, source: Source | None = None, store: PhotoStore | None = None) -> None:
        self._battle = battle
        self._store = store
        self._kept = store.load() if store else Kept()
        self._unread = None if source else self._kept.photo  # from before a restart; a camera may give a newer one
        self._still_s = self._kept.still_s
        self._follower = Follower(battle, recalled=self._kept.told)
        self._following = threading.RLock()
        self._feed = CameraFeed(source) if source else None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="tracker", daemon=True)
        self._pauses = 0
        self._snapshot: Snapshot | None = None
        self._lenses: dict[tuple[str, tuple[int, int]], Lens | None] = {}
        self._followed_at_s = 0.0  # on the monotonic clock
        self._refusal: str | None = None  # of the last frame or still, where the tracker has not said it
        self._still: Frame | None = None  # the camera's last still, to read again if the game is changed
        self._still_brief: object = None
        self._photos: dict[float, Snapshot] = {}  # by the time taken: those that are, or may become, the table's
        self._shown: ReadPhoto | None = None
        self._measured: tuple[ReadPhoto | None, Layout] | None = None  # the photo last tried, and under what
        self._photographed_turn = battle.state.turn if battle.state.playing else 0
        self._photo_due_s: float | None = None
        self.view: TableView = self._follower.view()
        self._told_health = self.health

    def __enter__(self) -> Self:
        if self._feed:
            self._feed.start()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        if self._feed:
            self._feed.stop()
        self._thread.join()

    @property
    def source(self) -> Source | None:
        return self._feed.source if self._feed else None

    @property
    def health(self) -> Health | None:
        feed = self._feed
        return feed.health() if feed else None

    def use(self, source: Source | None) -> None:
        """Switches to another camera, or to none."""
        with self._following:
            old, self._feed = self._feed, CameraFeed(source) if source else None
            self._follower.go_blind(new_camera=True)
            self._snapshot = self._refusal = self._still = None
            if old:
                old.stop()
            if self._feed and self._thread.is_alive():
                self._feed.start()
            self._publish()

    def picture(self) -> Snapshot | None:
        """The last frame that was looked at, or the last photo of the whole table."""
        return self._snapshot

    def straightened(self, px_per_mm: float) -> Picture | None:
        snapshot, game = self._snapshot, self._battle.state.game
        if snapshot is None or snapshot.camera is None:
            return None
        return straightened(snapshot.image, snapshot.camera, (game.width_mm, game.depth_mm), px_per_mm)

    def photo(self, data: bytes, sender: str | None = None) -> PhotoResult:
        """Takes in a photo's file from the referee or a side. Raises CalibrationError where it shows too little."""
        with self._following:
            result = self._take_photo(_snapshot_of(PhotoFile(data, time.time())), sender)
            if result.question is None:
                self._still = None  # which is older, and would move things back if it were read again
            self._publish()
            return result

    def answer(self, question_id: str, yes: bool, author: Author) -> PhotoResult | None:
        with self._following:
            result = self._follower.answer(question_id, yes, author)
            self._publish()
            return result

    def frame_after(self, t_s: float, timeout_s: float) -> Frame | None:
        """The first frame to be taken after a time.time()."""
        deadline_s = time.monotonic() + timeout_s
        while self._feed and time.monotonic() < deadline_s and not self._stopping.is_set():
            frame = self._feed.newest()
            if frame and frame.taken_s > t_s:
                return frame
            time.sleep(0.01)
        return None

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Follows nothing meanwhile, as when the projector covers the table with patterns."""
        with self._following:
            self._pauses += 1
        try:
            yield
        finally:
            with self._following:
                self._pauses -= 1

    def check(self) -> CameraReport:
        """Whether this camera will do, from its last picture. Raises CalibrationError where the marks are not in it."""
        if (snapshot := self._snapshot) is None:
            raise CalibrationError("There is no picture yet. Choose a camera, or send a photo of the whole table.")
        game = self._battle.state.game
        return assess(grey_of(snapshot.image), brief_of(game, snapshot.lens, snapshot.hand_held), game.tag_size_mm)

    def _watch(self) -> None:
        while not self._stopping.is_set():
            feed = self._feed
            frame = feed.next_frame(_POLL_S) if feed else None
            began_s = time.monotonic()
            with self._following:
                if feed is self._feed:
                    self._step(frame)
            self._stopping.wait(max(_FRAME_GAP_S - (time.monotonic() - began_s), 0.002) if frame or not feed else 0)

    def _step(self, frame: Frame | None) -> None:
        try:
            self._follower.catch_up()
            self._measure_again()
            self._look(frame)
            self._photograph_turn()
        except (CalibrationError, RulesError, ServerError, VisionError) as refusal:
            self._refusal = str(refusal)
            self._follower.go_blind()
        except Exception:  # one frame's surprise must neither end the tracking nor pass for a live picture
            _log.exception("A frame could not be followed")
            self._refusal = "The last picture could not be read. Starting again from the marks."
            self._follower.go_blind(new_camera=True)
            self._stopping.wait(1.0)
        self._publish()

    def _look(self, frame: Frame | None) -> None:
        health, game = self.health, self._battle.state.game
        if frame is None and self._still and not self._battle.state.playing and brief_of(game) != self._still_brief:
            frame = self._still
        if frame and self._pauses and self._snapshot:
            self._snapshot = replace(self._snapshot, image=frame.image, taken_s=frame.taken_s)
        if frame is None or self._pauses:
            silent = time.monotonic() - self._followed_at_s > _SILENT_S
            if self._follower.tracker and (silent or not (health and health.live)):
                self._follower.go_blind()
            return
        self._refusal, lens = None, self._lens_for(frame)
        if frame.still:
            self._look_at_still(frame, Snapshot(frame.image, frame.taken_s, None, lens or frame.lens))
            return
        self._follower.frame(frame.image, frame.taken_s, lens)
        tracker, self._followed_at_s = self._follower.tracker, time.monotonic()
        registration = tracker.registration if tracker and not tracker.refusal else None
        camera = registration.calibration.camera if registration else None
        self._snapshot = Snapshot(frame.image, frame.taken_s, camera, lens)

    def _look_at_still(self, frame: Frame, still: Snapshot) -> None:
        state = self._battle.state
        if state.playing and still.taken_s == self._still_s and self._follower.whole_photo is None:
            # A restart offers it again, and taking it again would move back whatever has been photographed since.
            photo = _snapshot_of(self._kept.photo) if self._kept.photo else still
            self._follower.recall(photo.image, photo.taken_s, photo.hand_held, photo.lens)
            self._photos[photo.taken_s] = photo
            return
        if self._snapshot is None or self._snapshot.camera is None:
            self._snapshot = still  # to show, should it be refused
        self._still, self._still_brief = frame, brief_of(state.game)
        if self._take_photo(still, None).question is None:
            self._still_s = still.taken_s

    def _take_photo(self, photo: Snapshot, sender: str | None) -> PhotoResult:
        result = self._follower.photo(photo.image, photo.taken_s, photo.hand_held, photo.lens, sender)
        self._photos[photo.taken_s] = photo
        if not self._follower.tracker:
            self._refusal = None
        self._show_photo()
        return result

    def _show_photo(self) -> None:
        """Keeps the picture in step with the last whole photo, through answers, undo and redo."""
        wanted_s, whole = self._follower.photos_kept_s, self._follower.whole_photo
        self._photos = {taken_s: photo for taken_s, photo in self._photos.items() if taken_s in wanted_s}
        if whole is not self._shown and not self._follower.tracker:
            self._snapshot = replace(self._photos[whole.taken_s], camera=whole.calibration.camera) if whole else None
        self._shown = whole

    def _measure_again(self) -> None:
        """A live camera calibrates itself afresh when the table's size or the print's is corrected. So must a photo."""
        whole, layout = self._follower.whole_photo, layout_of(self._battle.state.game)
        before, self._measured = self._measured, (whole, layout)
        if before == self._measured or self._follower.tracker:
            return
        if whole:
            photo = self._photos[whole.taken_s]
        elif self._unread:
            photo = _snapshot_of(self._unread)
        else:
            return
        if before and before[1] != layout:
            self._refusal = None
        if whole is None or whole.layout != layout:
            read = self._follower.measure_again if whole or before else self._follower.recall
            read(photo.image, photo.taken_s, photo.hand_held, photo.lens)
            self._photos[photo.taken_s] = photo

    def _store_photos(self) -> None:
        told = self._follower.photographed
        if told.whole:
            self._unread = None
        if self._store and (told, self._still_s) != (self._kept.told, self._kept.still_s):
            photo = self._photos[told.whole.taken_s].file if told.whole else self._unread
            self._kept = Kept(told, photo, self._still_s)
            self._store.save(self._kept)

    def _lens_for(self, frame: Frame) -> Lens | None:
        key = self.source.name if self.source else "", frame.size_px
        if key not in self._lenses:
            self._lenses[key] = saved_lens(key[0], frame.image)
        return self._lenses[key]

    def _photograph_turn(self) -> None:
        """Once a turn, from a picture taken in that turn, and if possible with no arm in it."""
        state, snapshot, tracker = self._battle.state, self._snapshot, self._follower.tracker
        if not state.playing or state.turn == self._photographed_turn or self._pauses:
            return
        self._photo_due_s = self._photo_due_s or time.time()
        if snapshot is None or snapshot.camera is None or snapshot.taken_s < self._photo_due_s:
            return
        if tracker and tracker.arm_in_view and snapshot.taken_s - self._photo_due_s < _PHOTO_WAIT_S:
            return
        self._photographed_turn, self._photo_due_s = state.turn, None
        photo = table_photo(snapshot.image, snapshot.camera, state.game, f"Turn {state.turn}")
        self._battle.record(photo, author=CAMERA)

    def _publish(self) -> None:
        self._show_photo()
        self._store_photos()
        view, health = self._follower.view(), self.health
        if self._refusal:
            view = replace(view, refusal=self._refusal)
        if view != self.view or health != self._told_health:
            self.view, self._told_health = view, health
            self._battle.touch()


def _snapshot_of(file: PhotoFile) -> Snapshot:
    photo = decode_photo(file.data, "The photo")
    return Snapshot(photo.image, file.taken_s, None, photo.lens, hand_held=True, file=file)
