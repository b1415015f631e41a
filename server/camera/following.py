"""Follows one battle through frames and photos. It has no thread and no clock of its own."""

import math
from dataclasses import replace

from calibration.camera import Lens
from calibration.marks import CORNER_MARKS
from calibration.table import TableCalibration
from rules.game import Game
from rules.pieces import Piece, Pose
from rules.terrain import Terrain
from server.battle import Author, Battle, State
from server.battle.settling import placed_by
from server.camera.album import Album
from server.camera.briefing import brief_of
from server.camera.layout import layout_of
from server.camera.photos import Photographed, PhotoResult, ReadPhoto, spot
from server.camera.placing import Located, locate_all, unfound_hills_warning
from server.camera.questions import Asked, questions
from server.camera.recording import Recorder
from server.camera.view import Seen, TableView
from server.fixings import Fixing, tag_fixing
from vision.anchoring import Anchor, register_photo
from vision.pictures import Picture, grey_of
from vision.quality import exposure_warning
from vision.sightings import Sighting
from vision.tracking import Track, Tracker

# A tag that looks too large for any ground may be in a hand, so it has to wait: longer while an arm is in view.
_IN_THE_AIR_S, _IN_A_HAND_S = 0.5, 1.5
_STEEPEST_LEVEL = 0.05  # a slope; a tag on a steeper one does not look square from above


class Follower:
    """Use it from one thread at a time. With `video_time`, the times given are logged as seconds into a video."""

    def __init__(self, battle: Battle, video_time: bool = False, recalled: Photographed | None = None) -> None:
        self._battle = battle
        self._video_time = video_time
        self._recorder = Recorder(battle)
        self._album = Album(battle, self._recorder, recalled)
        self._tracker: Tracker | None = None
        self._blind = True
        self._now_s = 0.0
        self._briefed_on: tuple[Game, Lens | None] | None = None
        self._placed_for: tuple[Game, object] | None = None  # the last game, and what of it the tags were placed by
        self._located: dict[Sighting, tuple[str | None, Located | None]] = {}
        self._judged: tuple[State | None, dict[str, Located]] = None, {}
        self._live: dict[str, Seen] = {}
        self._unknown: dict[int, Pose] = {}
        self._doubled: frozenset[int] = frozenset()
        self._vanished_s: dict[str, float] = {}
        self._declined: set[str] = set()

    @property
    def tracker(self) -> Tracker | None:
        """None while no stream is being followed."""
        return None if self._blind else self._tracker

    @property
    def photographed(self) -> Photographed:
        return self._album.told

    @property
    def whole_photo(self) -> ReadPhoto | None:
        """The latest photo of the whole table that was used, and has not been undone."""
        return self._album.told.whole

    @property
    def photos_kept_s(self) -> set[float]:
        """When each photo was taken that an answer, an undo or a redo could yet make the `whole_photo`."""
        return self._album.kept_s

    def frame(self, image: Picture, t_s: float, lens: Lens | None = None) -> None:
        """The next frame of a fixed camera."""
        self._now_s, self._blind = t_s, False
        tracker = self._briefed_tracker(self._battle.state, lens)
        tracker.update(grey_of(image), t_s)
        if tracker.registration and not tracker.refusal:
            with self._battle.held():
                self._follow(tracker, tracker.registration.calibration)
        else:
            self._lose_sight()

    def go_blind(self, new_camera: bool = False) -> None:
        """No frames are coming. Everything is unseen from the last one on, and nobody has vanished."""
        self._blind = True
        self._lose_sight()
        if new_camera:
            self._tracker = None

    def photo(
        self, image: Picture, t_s: float, hand_held: bool = True, lens: Lens | None = None, sender: str | None = None
    ) -> PhotoResult:
        """A picture of all or part of the table, from anywhere. Its moves are logged at once, unless it is questioned.

        `sender` is the side of the player who took it, who may then answer for it.
        """
        self._now_s = max(self._now_s, t_s)
        return self._album.take(self._read(image, t_s, hand_held, lens), self._watched(), sender, asking=True)

    def measure_again(self, image: Picture, t_s: float, hand_held: bool, lens: Lens | None) -> None:
        """The last whole photo, after the table's size or the print's has been corrected. Nothing has moved."""
        self._album.measure_again(self._read(image, t_s, hand_held, lens))

    def recall(self, image: Picture, t_s: float, hand_held: bool, lens: Lens | None) -> None:
        """The last whole photo, after a restart. The battle has all that it showed, so nothing is recorded."""
        if not (photo := self._read(image, t_s, hand_held, lens)).is_close_up:
            self._album.replace_whole(photo)

    def catch_up(self) -> None:
        """Takes in what has been undone and redone."""
        self._album.catch_up()

    def answer(self, question_id: str, yes: bool, author: Author) -> PhotoResult | None:
        """Gives what came of a photo, if the answer was to use one."""
        if (waiting := self._album.waiting) and waiting.question.id == question_id:
            self._album.waiting = None
            return self._album.take(waiting.photo, self._watched(), None, asking=False) if yes else None
        for asked in self._asked(self._battle.state):
            if asked.question.id == question_id:
                if yes:
                    self._battle.record(asked.if_yes, author=author)
                self._declined.add(question_id)
        return None

    def view(self) -> TableView:
        state, tracker, told = self._battle.state, self.tracker, self._album.told
        calibration = told.whole.calibration if told.whole else None
        refusal, marks, unknown, doubled = None, calibration.marks if calibration else (), told.unknown, told.doubled
        if tracker:
            refusal, marks, unknown, doubled = tracker.refusal, tracker.marks_seen, self._unknown, self._doubled
            calibration = tracker.registration.calibration if tracker.registration and not refusal else None
        live_marks = tracker.registration.marks if tracker and tracker.registration else ()
        heights = unfound_hills_warning(state.game) if calibration else ()
        present = [track.latest for track in tracker.settled if track.present] if tracker and calibration else []
        waiting = [self._album.waiting.question] if self._album.waiting else []
        return TableView(
            calibration=calibration,
            marks_seen=marks,
            marks_mm={mark.number: (float(mark.centre_mm[0]), float(mark.centre_mm[1])) for mark in live_marks},
            refusal=refusal,
            warnings=(*(calibration.warnings if calibration else ()), *exposure_warning(present), *heights),
            seen=self._seen_of(state),
            unknown={tag: pose for tag, pose in unknown.items() if state.game.tagged(tag) is None},
            doubled=tuple(item.name for item in state.game.items if item.tag in doubled),
            questions=(*waiting, *(asked.question for asked in self._asked(state))),
            height_warnings=heights,
        )

    def _read(self, image: Picture, t_s: float, hand_held: bool, lens: Lens | None) -> ReadPhoto:
        game = self._battle.state.game
        registration, sightings = register_photo(grey_of(image), brief_of(game, lens, hand_held), self._anchors())
        calibration = registration.calibration
        if not set(CORNER_MARKS) <= set(calibration.marks) and (whole := self.whole_photo):
            # It takes its scale from the places that the whole photo gave.
            calibration = replace(calibration, size_doubt=whole.calibration.size_doubt)
        warnings = *calibration.warnings, *exposure_warning(sightings)
        return ReadPhoto(calibration, sightings, t_s, warnings, layout_of(game))

    def _watched(self) -> set[str]:
        return {name for name, seen in self._live.items() if seen.in_view}

    def _seen_of(self, state: State) -> dict[str, Seen]:
        """Of the pieces that rest on the camera, or that a photo has missed. What a person placed has no error."""
        self._recorder.rests.catch_up()
        pieces = [piece for piece in state.game.in_play if piece.name not in state.put_back]
        rays = {piece.name: state.sighted[piece.name].rays for piece in pieces if piece.name in state.sighted}
        doubts = self._recorder.rests.doubts(rays)
        seen = ((piece, self._last_seen(state, piece, doubts.get(piece.name))) for piece in pieces)
        return {piece.name: one for piece, one in seen if piece.placed.error_mm or one.missing}

    def _last_seen(self, state: State, piece: Piece, doubt: str | None) -> Seen:
        live, told, tag = self._live.get(piece.name), self._album.told, piece.tag or 0
        if live and live.in_view:
            return Seen(None, in_view=True, doubt=doubt)
        live_s, photo_s = (live.at_s if live else None), told.seen_s.get(tag)
        missed_s, missed_at = told.missed.get(tag, (0.0, None))
        missing = missed_at == spot(state, piece) and (live_s is None or live_s < missed_s)
        by_photo = photo_s is not None and (live_s is None or photo_s > live_s)
        return Seen(photo_s if by_photo else live_s, False, by_photo, doubt, missing)

    def _asked(self, state: State) -> list[Asked]:
        photo_s, vanished_s = self._album.told.seen_s, {}
        for name, since_s in self._vanished_s.items():
            item = state.items.get(name)
            by_camera = item and item.pose and item.pose.error_mm and name not in state.put_back
            if item and by_camera and photo_s.get(item.tag or 0, since_s) <= since_s:
                vanished_s[name] = since_s
        current = list(questions(state, vanished_s, self._recorder.strayed, self._now_s))
        self._declined &= {asked.question.id for asked in current}
        return [asked for asked in current if asked.question.id not in self._declined]

    def _lose_sight(self) -> None:
        self._vanished_s, self._unknown = {}, {}
        for name, seen in self._live.items():
            if seen.in_view:
                self._live[name] = Seen(self._now_s, in_view=False)

    def _briefed_tracker(self, state: State, lens: Lens | None) -> Tracker:
        if (
            self._tracker is None
            or self._briefed_on is None
            or self._briefed_on[0] is not state.game
            or self._briefed_on[1] != lens
        ):
            brief = brief_of(state.game, lens)
            if self._tracker is None or self._tracker.brief.layout != brief.layout:
                self._tracker, self._located = Tracker(brief, self._anchors), {}
            self._tracker.brief, self._briefed_on = brief, (state.game, lens)
        self._tracker.marks_may_move = not state.playing
        return self._tracker

    def _anchors(self) -> dict[int, Anchor]:
        self._recorder.rests.catch_up()
        state, whole, anchors = self._battle.state, self.whole_photo, {}
        print_scale = whole.calibration.print_scale if whole else state.game.print_scale or 1.0
        for item in state.game.items:
            if item.tag is not None and (pose := self._recorder.tag_rests_at(item)):
                fixing = tag_fixing(item, state.game, print_scale)
                anchors[item.tag] = _anchor(item, pose, fixing, state.game)
        return anchors

    def _follow(self, tracker: Tracker, calibration: TableCalibration) -> None:
        tracks = tracker.settled
        self._place(tracks, calibration)
        on_table: dict[int, list[tuple[Track, str | None, Located]]] = {}
        for track in tracks:
            name, found = self._located[track.sighting]
            if found:
                on_table.setdefault(track.sighting.number, []).append((track, name, found))
        self._doubled = frozenset(tag for tag, places in on_table.items() if sum(t.twin for t, _, _ in places) > 1)

        ready, self._unknown = {}, {}
        waiting_s = _IN_A_HAND_S if tracker.arm_in_view else _IN_THE_AIR_S
        for tag, places in on_table.items():
            track, name, found = max(places, key=lambda place: place[0].seen_s)
            in_view = tracker.in_view(track)
            if name is None:
                self._unknown |= {tag: found.pose} if in_view else {}
                continue
            if len(places) == 1 and track.present and not (found.doubt and self._now_s - track.since_s < waiting_s):
                ready[name] = found
            self._note_seen(name, Seen(None if in_view else track.seen_s, in_view))
        followed = {name for places in on_table.values() for _, name, _ in places}
        for name in self._watched() - followed:  # its tag now lies off the table
            self._note_seen(name, Seen(self._now_s, in_view=False))
        self._record(ready)

    def _record(self, ready: dict[str, Located]) -> None:
        """Each move is an action of its own, and all that was merely found or measured is one more."""
        state, (judged_on, judged) = self._battle.state, self._judged
        self._judged = state, ready
        new = {name: found for name, found in ready.items() if state is not judged_on or judged.get(name) is not found}
        findings = self._recorder.findings(new, "camera")
        moves = [finding for finding in findings if finding.is_a_move]
        for together in ([one for one in findings if not one.is_a_move], *([move] for move in moves)):
            self._recorder.record(together, self._now_s if self._video_time else None)

    def _note_seen(self, name: str, seen: Seen) -> None:
        self._live[name] = seen
        if seen.at_s is None:
            self._vanished_s.pop(name, None)
        else:
            self._vanished_s[name] = seen.at_s

    def _place(self, tracks: list[Track], calibration: TableCalibration) -> None:
        """Locates the sightings that are new, or all of them if what they are located by has changed."""
        state, before = self._battle.state, self._placed_for
        if before is None or before[0] is not state.game:
            self._placed_for = state.game, placed_by(state.game)
            if before is None or before[1] != self._placed_for[1]:
                self._located = {}
        new = [track.sighting for track in tracks if track.sighting not in self._located]
        self._located = {track.sighting: self._located.get(track.sighting, (None, None)) for track in tracks}
        if new:
            names = {item.tag: item.name for item in state.game.items}
            for found in locate_all(state.game, calibration, new, state.playing):
                self._located[found.sighting] = names.get(found.sighting.number), found


def _anchor(item: Piece | Terrain, pose: Pose, fixing: Fixing, game: Game) -> Anchor:
    surface = game.surface
    tag_mm = fixing.tag_mm(pose, surface.slope(pose.xy, surface.level_near(pose.xy, pose.z_mm)))
    slope = surface.slope(tag_mm[:2], surface.level_near(tag_mm[:2], tag_mm[2]))
    level = math.hypot(*slope) <= _STEEPEST_LEVEL
    return Anchor(tag_mm, pose.facing_deg, fixing.size_mm, isinstance(item, Terrain), pose.error_mm, level)
