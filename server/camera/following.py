"""Follows one battle through frames and photos. It has no thread and no clock of its own."""

from dataclasses import dataclass, replace

from calibration.camera import Lens
from calibration.table import TableCalibration
from rules.game import Game
from rules.pieces import Piece, Pose
from server.battle import Author, Battle, State
from server.camera.briefing import brief_of
from server.camera.placing import Located, locate_all, place, unfound_hills_warning
from server.camera.questions import Asked, questions
from server.camera.recording import Recorder
from server.camera.view import Seen, TableView
from server.fixings import tag_fixing
from vision.anchoring import Anchor, register_photo
from vision.pictures import Picture, grey_of
from vision.quality import exposure_warning
from vision.sightings import Sighting
from vision.tracking import Track, Tracker

_IN_THE_AIR_S = 1.5  # a tag that looks too large for any ground may be in a hand, so it has to wait
_WORST_PHOTO_ERROR_MM = 8.0


@dataclass(frozen=True)
class PhotoResult:
    moved: tuple[str, ...]
    seen: int
    warnings: tuple[str, ...]
    calibration: TableCalibration


class Follower:
    """Use it from one thread at a time. With `video_time`, the times given are logged as seconds into a video."""

    def __init__(self, battle: Battle, video_time: bool = False) -> None:
        self._battle = battle
        self._video_time = video_time
        self._recorder = Recorder(battle)
        self._tracker: Tracker | None = None
        self._blind = True
        self._now_s = 0.0
        self._briefed_on: tuple[Game, Lens | None] | None = None
        self._placed_for: object = None  # what of the game the tags were last placed by
        self._located: dict[Sighting, tuple[str | None, Located | None]] = {}
        self._seen: dict[str, Seen] = {}
        self._unknown: dict[int, Pose] = {}
        self._doubled: frozenset[int] = frozenset()
        self._vanished_s: dict[str, float] = {}
        self._photo: TableCalibration | None = None
        self._declined: set[str] = set()

    @property
    def tracker(self) -> Tracker | None:
        """None while no stream is being followed."""
        return None if self._blind else self._tracker

    def frame(self, image: Picture, t_s: float, lens: Lens | None = None) -> None:
        """The next frame of a fixed camera."""
        self._now_s, self._blind = t_s, False
        tracker = self._briefed_tracker(self._battle.state, lens)
        tracker.update(grey_of(image), t_s)
        if tracker.registration and not tracker.refusal:
            self._follow(tracker, tracker.registration.calibration)
        else:
            self._lose_sight()

    def go_blind(self, new_camera: bool = False) -> None:
        """No frames are coming. Everything is unseen from the last one on, and nobody has vanished."""
        self._blind = True
        self._lose_sight()
        if new_camera:
            self._tracker = None

    def photo(self, image: Picture, t_s: float, hand_held: bool = True, lens: Lens | None = None) -> PhotoResult:
        """A picture of all or part of the table, from anywhere. Its moves are logged at once."""
        state = self._battle.state
        registration, sightings = register_photo(grey_of(image), brief_of(state.game, lens, hand_held), self._anchors())
        placement = place(state.game, registration.calibration, sightings, state.playing)
        sharp = {n: at for n, at in placement.located.items() if at.doubt or at.pose.error_mm <= _WORST_PHOTO_ERROR_MM}
        warnings = [*registration.calibration.warnings, *exposure_warning(sightings)]
        if vague := placement.located.keys() - sharp.keys():
            warnings += [
                f"{name} is too far from any mark or unmoved tag, and was left alone." for name in sorted(vague)
            ]
        warnings += [f"Tag {tag} is in two places, and was left alone." for tag in sorted(placement.doubled)]
        moved = self._recorder.record(sharp, None)
        self._now_s, self._photo = max(self._now_s, t_s), registration.calibration
        for name, found in sharp.items():
            self._seen[name] = Seen(t_s, in_view=False, by_photo=True, doubt=found.doubt)
        if self._blind:
            self._unknown = {tag: found.pose for tag, found in placement.unknown.items()}
            self._doubled = placement.doubled
        return PhotoResult(tuple(moved), len(sharp), tuple(warnings), registration.calibration)

    def answer(self, question_id: str, yes: bool, author: Author) -> None:
        for asked in self._asked(self._battle.state):
            if asked.question.id == question_id:
                if yes:
                    self._battle.record(asked.if_yes, author=author)
                self._declined.add(question_id)

    def view(self) -> TableView:
        state, tracker = self._battle.state, self.tracker
        calibration, refusal, marks = self._photo, None, self._photo.marks if self._photo else ()
        if tracker:
            refusal, marks = tracker.refusal, tracker.marks_seen
            calibration = tracker.registration.calibration if tracker.registration and not refusal else None
        live_marks = tracker.registration.marks if tracker and tracker.registration else ()
        heights = unfound_hills_warning(state.game) if calibration else ()
        present = [track.latest for track in tracker.settled if track.present] if tracker and calibration else []
        return TableView(
            calibration=calibration,
            marks_seen=marks,
            marks_mm={mark.number: (float(mark.centre_mm[0]), float(mark.centre_mm[1])) for mark in live_marks},
            refusal=refusal,
            warnings=(*(calibration.warnings if calibration else ()), *exposure_warning(present), *heights),
            seen=self._seen_of(state),
            unknown={tag: pose for tag, pose in self._unknown.items() if state.game.tagged(tag) is None},
            doubled=tuple(item.name for item in state.game.items if item.tag in self._doubled),
            questions=tuple(asked.question for asked in self._asked(state)),
            height_warnings=heights,
        )

    def _seen_of(self, state: State) -> dict[str, Seen]:
        """What a person placed has no error, and does not rest on the camera."""
        by_camera = (
            piece for piece in state.game.in_play if piece.placed.error_mm and piece.name not in state.put_back
        )
        return {piece.name: self._seen.get(piece.name, Seen(None, in_view=False)) for piece in by_camera}

    def _asked(self, state: State) -> list[Asked]:
        vanished_s = {name: self._vanished_s[name] for name in self._seen_of(state) if name in self._vanished_s}
        current = list(questions(state, vanished_s, self._recorder.strayed, self._now_s))
        self._declined &= {asked.question.id for asked in current}
        return [asked for asked in current if asked.question.id not in self._declined]

    def _lose_sight(self) -> None:
        self._vanished_s, self._unknown = {}, {} if self._tracker else self._unknown
        for name, seen in self._seen.items():
            if seen.in_view:
                self._seen[name] = replace(seen, at_s=self._now_s, in_view=False)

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
        game, anchors = self._battle.state.game, {}
        for item in game.items:
            if item.tag is not None and (pose := self._recorder.resting.get(item.name)) is not None:
                fixing = tag_fixing(item, game, self._photo.print_scale if self._photo else game.print_scale or 1.0)
                anchors[item.tag] = Anchor(
                    fixing.tag_mm(pose), pose.facing_deg, fixing.size_mm, not isinstance(item, Piece)
                )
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
        for tag, places in on_table.items():
            track, name, found = max(places, key=lambda place: place[0].seen_s)
            in_view = tracker.in_view(track)
            if name is None:
                self._unknown |= {tag: found.pose} if in_view else {}
                continue
            if len(places) == 1 and track.present and not (found.doubt and self._now_s - track.since_s < _IN_THE_AIR_S):
                ready[name] = found
            self._note_seen(name, Seen(None if in_view else track.seen_s, in_view, doubt=found.doubt))
        followed = {name for places in on_table.values() for _, name, _ in places}
        for name, seen in self._seen.items():
            if seen.in_view and name not in followed:  # its tag now lies off the table
                self._note_seen(name, Seen(self._now_s, in_view=False))
        self._recorder.record(ready, self._log_time())

    def _note_seen(self, name: str, seen: Seen) -> None:
        before = self._seen.get(name)
        if seen.at_s is None:
            self._vanished_s.pop(name, None)
        elif before and before.by_photo and (before.at_s or 0) > seen.at_s:
            self._vanished_s.pop(name, None)
            return
        else:
            self._vanished_s[name] = seen.at_s
        self._seen[name] = seen

    def _place(self, tracks: list[Track], calibration: TableCalibration) -> None:
        """Locates the sightings that are new, or all of them if what they are located by has changed."""
        state = self._battle.state
        placed_for = _what_places(state.game)
        earlier = self._located
        kept = earlier if placed_for == self._placed_for else {}
        new = [track.sighting for track in tracks if track.sighting not in kept]
        self._placed_for = placed_for
        self._located = {track.sighting: kept.get(track.sighting, (None, None)) for track in tracks}
        if new:
            items = {item.tag: item.name for item in state.game.items}
            for found in locate_all(state.game, calibration, new, state.playing):
                self._located[found.sighting] = items.get(found.sighting.number), found
            unmoved = (self._located[sighting] for sighting in new if sighting in earlier)
            self._recorder.correct({name: found for name, found in unmoved if name and found}, self._log_time())

    def _log_time(self) -> float | None:
        return self._now_s if self._video_time else None


def _what_places(game: Game) -> object:
    ground = [item for item in game.terrain if item.form in ("ground", "shell")]
    return ground, [(item.name, item.tag, tag_fixing(item, game)) for item in game.items]
