"""What a server remembers beside its battle. It holds secrets, so it is kept out of the file that people share."""

import json
import os
import threading
from pathlib import Path
from typing import Any

from server.errors import ServerError

FORMAT = 1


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
        if not isinstance(values, dict) or not isinstance(values.get("format"), int):
            raise ServerError(f"The links in {self.path} are damaged. {cure}")
        if values["format"] > FORMAT:
            raise ServerError(f"{self.path} is from a newer Tablesight. Update Tablesight.")
        keys = values.get("keys", {})
        if not isinstance(values.get("camera"), str | None):
            raise ServerError(f"The camera named in {self.path} is damaged. {cure}")
        if not isinstance(keys, dict) or not all(isinstance(key, str) and key for key in keys.values()):
            raise ServerError(f"The links in {self.path} are damaged. {cure}")
        return values

    def _write(self) -> None:
        draft = self.path.with_name(self.path.name + ".new")
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w", encoding="utf-8") as file:
            json.dump(self._values, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.path)
