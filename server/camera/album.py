"""Takes photos into a battle, each as one action, and remembers what they showed."""

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, replace

from calibration.table import TableCalibration
from rules.pieces import Point
from server.battle import CAMERA, Battle, events
from server.camera.photos import Photographed, PhotoResult, ReadPhoto, not_found, objection, sharp_enough, spot
from server.camera.placing import locate_again, place
from server.camera.rays import Rays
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

    def __init__(self, battle: Battle, recorder: Recorder, recalled: Photographed | None = None) -> None:
        """`recalled` is what the photos had told before a restart."""
        self._battle = battle
        self._recorder = recorder
        self._history: deque[Photographed] = deque([recalled] if recalled else [], maxlen=_MOST_UNDONE)
        self._foreign: dict[int, tuple[str, ...]] = {}  # by action: whom a photo of another table has moved
        self._undone = battle.state.undone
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
            odd = objection(state, sharp, findings, newly_missing, strangers)
            if asking and odd:
                self.waiting = Waiting(Question(f"photo:{photo.taken_s}", "photo", "", odd.text, sender), photo)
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
        moved = tuple(finding.name for finding in findings if finding.is_a_move)
        if odd and odd.other_table and action is not None:
            self._foreign[action] = moved
        return PhotoResult(
            photo.calibration,
            moved,
            len(sharp),
            photo.warnings,
            tuple(missing),
            vague=tuple(sorted(placement.located.keys() - sharp.keys())),
            placed=tuple(finding.name for finding in findings if finding.meaning == "placed"),
            doubled=tuple(sorted(placement.doubled)),
        )

    def catch_up(self) -> None:
        """Clears "Put back" when a photo of another table is undone or redone, since nobody moved the models."""
        if self._battle.state.undone == self._undone:
            return
        with self._battle.held():
            state = self._battle.state
            reversed_actions, self._undone = state.undone ^ self._undone, state.undone
            moved = {name for action in reversed_actions for name in self._foreign.get(action, ())}
            if names := tuple(name for name in state.put_back if name in moved):
                self._battle.record(events.PutBack(names), author=CAMERA)

    def replace_whole(self, photo: ReadPhoto) -> None:
        """With a new reading of the same picture."""
        old = self.told.whole
        for index, told in enumerate(list(self._history)):
            if told.whole is old:
                self._history[index] = replace(told, whole=photo)

    def measure_again(self, photo: ReadPhoto) -> None:
        """Takes a new reading of the last whole photo, after the table's size or the print's has been corrected.

        Whatever that photo lacks, or a close-up has seen since, is carried to the new scale by its rays.
        """
        with self._battle.held():
            state, told = self._battle.state, self.told
            placement = place(state.game, photo.calibration, photo.sightings, state.playing)
            seen = {
                name: Observed(found.pose, found.rays)
                for name, found in placement.located.items()
                if name in state.sighted and told.seen_s.get(found.sighting.number) == photo.taken_s
            }
            carried = {
                name: rays
                for name, sighted in state.sighted.items()
                if told.whole and name not in seen
                if (rays := _rescaled(sighted.rays, told.whole.calibration, photo.calibration)) != sighted.rays
            }
            found = locate_again(placement.applied_to(state.game), carried, terrain_locked=False)
            seen |= {name: Observed(at.pose, carried[name]) for name, at in found.items()}
            corrections = [Finding(name, "remeasured", one) for name, one in seen.items() if name not in state.put_back]
            self._recorder.record(corrections, None)
        self.replace_whole(photo)


def _rescaled(rays: Rays, old: TableCalibration, new: TableCalibration) -> Rays:
    """As the new calibration of one picture would give them, unless their marks show that they are at its scale."""
    settled = replace(rays, print_scale=round(new.print_scale, 5), scale_error=round(new.scale_error, 4))
    old_scale, new_scale = old.fit.apparent_scale, new.fit.apparent_scale
    if old.table_mm == new.table_mm or abs(rays.apparent_scale - new_scale) < abs(rays.apparent_scale - old_scale):
        return settled
    across, along = (now / before for now, before in zip(new.table_mm, old.table_mm, strict=True))

    def scaled(point_mm: Point) -> Point:
        return round(point_mm[0] * across, 4), round(point_mm[1] * along, 4)

    return replace(
        settled,
        origin_mm=(*scaled(rays.origin_mm[:2]), round(rays.origin_mm[2] * new_scale / old_scale, 3)),
        centre_mm=scaled(rays.centre_mm),
        right_mm=scaled(rays.right_mm),
        forward_mm=scaled(rays.forward_mm),
        apparent_scale=round(rays.apparent_scale * new_scale / old_scale, 5),
    )
