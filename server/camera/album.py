"""Takes photos into a battle, each as one action, and remembers what they showed."""

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, replace

from server.battle import Battle
from server.camera.photos import Photographed, PhotoResult, ReadPhoto, not_found, objection, sharp_enough, spot
from server.camera.placing import place
from server.camera.recording import Finding, Recorder
from server.camera.shifts import Observed
from server.camera.view import Question

_MOST_UNDONE = 4  # photos whose pictures are kept, to go back to when later ones are undone


@dataclass(frozen=True)
class Waiting:
    question: Question
    photo: ReadPhoto


class Album:
    """Use it from one thread at a time."""

    def __init__(self, battle: Battle, recorder: Recorder) -> None:
        self._battle = battle
        self._recorder = recorder
        self._history: deque[Photographed] = deque(maxlen=_MOST_UNDONE)
        self.waiting: Waiting | None = None
        """The latest photo, if it has been questioned and nobody has answered."""

    @property
    def told(self) -> Photographed:
        """Without the latest photos, if they stand undone."""
        undone = self._battle.state.undone
        return next((told for told in reversed(self._history) if told.action not in undone), Photographed())

    @property
    def kept_s(self) -> set[float]:
        photos = [*(told.whole for told in self._history), self.waiting and self.waiting.photo]
        return {photo.taken_s for photo in photos if photo}

    def take(self, photo: ReadPhoto, watched: Collection[str], sender: str | None, *, asking: bool) -> PhotoResult:
        """`watched` are left to the live camera that has them in view. `sender` is a side that may answer for it."""
        self.waiting = None
        with self._battle.held():
            state, before = self._battle.state, self.told
            placement = place(state.game, photo.calibration, photo.sightings, state.playing)
            sharp = sharp_enough(photo, placement.located)
            findings = self._recorder.findings(sharp, "close-up" if photo.is_close_up else "photo")
            missing = not_found(state, photo.calibration.camera, placement)
            newly_missing = [name for name in missing if state.items[name].tag not in before.missed]
            strangers = len(placement.unknown.keys() - before.unknown.keys())
            if asking and (text := objection(state, sharp, findings, newly_missing, strangers)):
                self.waiting = Waiting(Question(f"photo:{photo.taken_s}", "photo", "", text, sender), photo)
                return PhotoResult(photo.calibration, question=self.waiting.question)
            findings = [finding for finding in findings if finding.name not in watched]
            missing = [name for name in missing if name not in watched]
            action = self._recorder.record(findings, None)
            state = self._battle.state

        seen = {found.sighting.number for found in sharp.values()}
        kept = before if photo.is_close_up else Photographed()
        pieces = [state.game.piece(name) for name in missing]
        self._history.append(
            Photographed(
                action,
                before.whole if photo.is_close_up else photo,
                {**before.seen_s, **dict.fromkeys(seen, photo.taken_s)},
                {tag: missed for tag, missed in before.missed.items() if tag not in seen}
                | {piece.tag: (photo.taken_s, spot(state, piece)) for piece in pieces if piece.tag},
                {**kept.unknown, **{tag: found.pose for tag, found in placement.unknown.items()}},
                kept.doubled - seen | placement.doubled,
            )
        )
        vague = sorted(placement.located.keys() - sharp.keys())
        warnings = (
            *photo.warnings,
            *(f"Tag {tag} is in two places, and was left alone." for tag in sorted(placement.doubled)),
        )
        moved = tuple(finding.name for finding in findings if finding.is_a_move)
        return PhotoResult(photo.calibration, moved, len(sharp), warnings, tuple(missing), tuple(vague))

    def measure_again(self, photo: ReadPhoto) -> None:
        """Takes a new reading of the last whole photo, after the table's size or the print's has been corrected."""
        with self._battle.held():
            state, told = self._battle.state, self.told
            placement = place(state.game, photo.calibration, photo.sightings, state.playing)
            corrections = [
                Finding(name, "remeasured", Observed(found.pose, found.rays))
                for name, found in placement.located.items()
                if name in state.sighted
                and told.seen_s.get(found.sighting.number) == photo.taken_s
                and name not in state.put_back
            ]
            self._recorder.record(corrections, None)
        self._history.append(replace(told, whole=photo))
