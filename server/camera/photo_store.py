"""Keeps the last whole photo, and whom the photos have found and missed, so that a restart forgets neither."""

import logging
import os
import zlib
from dataclasses import dataclass, field

from pydantic import BaseModel, ValidationError

from server.battle import Battle
from server.camera.photos import Photographed, Spot
from server.sidecar import Sidecar

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PhotoFile:
    """As it was sent, since its EXIF tags bear on its calibration."""

    data: bytes
    taken_s: float


@dataclass(frozen=True)
class Kept:
    told: Photographed = field(default_factory=Photographed)
    photo: PhotoFile | None = None  # the last of the whole table, if somebody sent it
    still_s: float | None = None  # when the last still was taken that the camera's file or folder gave


class _Notes(BaseModel):
    began_s: float  # with `number`, it tells this battle from another, or an older copy, put in its place
    number: int
    action: int | None
    seen_s: dict[int, float]
    missed: dict[int, tuple[float, Spot]]
    still_s: float | None
    taken_s: float
    crc32: int | None  # of the photo's file, which is written apart from these notes


class PhotoStore:
    """A photo shows hidden pieces and the room, so it is kept with the links and not in the file that people share.

    Whatever cannot be written or read back is done without, and rulings then say that their pieces are unseen.
    """

    def __init__(self, battle: Battle, sidecar: Sidecar) -> None:
        self._battle = battle
        self._sidecar = sidecar
        self._path = battle.path.with_name(battle.path.name + ".photo")
        self._written: PhotoFile | None = None

    def load(self) -> Kept:
        try:
            notes, state = _Notes.model_validate(self._sidecar.get("photos")), self._battle.state
        except ValidationError:
            return Kept()
        if notes.began_s != self._battle.began.timestamp() or notes.number > state.number:
            return Kept()
        try:
            data = self._path.read_bytes()
        except OSError:
            data = b""
        self._written = PhotoFile(data, notes.taken_s) if zlib.crc32(data) == notes.crc32 else None
        return Kept(Photographed(notes.action, None, notes.seen_s, notes.missed), self._written, notes.still_s)

    def save(self, kept: Kept) -> None:
        told, photo = kept.told, kept.photo
        if photo is not self._written:
            self._write(photo)
        notes = _Notes(
            began_s=self._battle.began.timestamp(),
            number=self._battle.state.number,
            action=told.action,
            seen_s=dict(told.seen_s),
            missed=dict(told.missed),
            still_s=kept.still_s,
            taken_s=photo.taken_s if photo else 0.0,
            crc32=zlib.crc32(photo.data) if photo else None,
        )
        self._sidecar.set(photos=notes.model_dump(mode="json"))

    def _write(self, photo: PhotoFile | None) -> None:
        try:
            self._path.unlink(missing_ok=True)
            if photo:
                with open(self._path, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                    file.write(photo.data)
            self._written = photo
        except OSError as failure:
            _log.warning("The last photo cannot be kept in %s: %s", self._path, failure.strerror)
