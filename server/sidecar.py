"""What a server remembers beside its battle. It holds secrets, so it is kept out of the file that people share."""

import json
import os
import threading
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from server.errors import ServerError

FORMAT = 1


class _Stored(BaseModel):
    model_config = ConfigDict(strict=True, extra="allow")

    format: Annotated[int, Field(ge=1)]
    keys: dict[str, Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]] = {}  # by the role's id
    taken: list[str] = []  # the sides that somebody has joined
    dice: str = ""  # the seed of the dice that are rolled for players
    camera: str | None = None  # as typed
    game_file: str = ""  # the path that it was last served from
    projector: str = ""  # its layers and pins
    photos: Any = None  # whom they found and missed; it is checked as it is read, and done without if damaged


class Sidecar:
    """A small JSON file that only its owner can read. If the disk refuses it, the values live on in memory."""

    def __init__(self, battle_path: Path) -> None:
        self.path = battle_path.with_name(battle_path.name + ".keys")
        self.trouble: str | None = None
        self._lock = threading.Lock()
        self._values = self._read()

    def get(self, key: str, default: Any = None) -> Any:
        return self._values.get(key, default)

    def set(self, **values: Any) -> None:
        with self._lock:
            self._values = self._values | values
            try:
                self._write()
                self.trouble = None
            except OSError as failure:
                self.trouble = (
                    f"The links cannot be saved in {self.path} ({failure.strerror}), so changes to them will not "
                    "survive a restart. Free some space, or make the folder writable."
                )

    def _read(self) -> dict[str, Any]:
        cure = "Delete that file to get new links. The battle is not affected."
        try:
            values = json.loads(self.path.read_bytes())
        except FileNotFoundError:
            return {"format": FORMAT}
        except (OSError, ValueError, RecursionError):
            raise ServerError(f"The links in {self.path} cannot be read. {cure}") from None
        if isinstance(values, dict) and isinstance(values.get("format"), int) and values["format"] > FORMAT:
            raise ServerError(f"{self.path} is from a newer Tablesight. Update Tablesight.")
        try:
            return _Stored.model_validate(values).model_dump(exclude_unset=True)
        except ValidationError:
            raise ServerError(f"The links in {self.path} are damaged. {cure}") from None

    def _write(self) -> None:
        draft = self.path.with_name(self.path.name + ".new")
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w", encoding="utf-8") as file:
            json.dump(self._values, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.path)
