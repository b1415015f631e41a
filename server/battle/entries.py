"""An event as the log holds it, with its number, time, author and audience; and its stored text."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config

from server.battle.events import Event
from server.errors import ServerError

MOST_ENTRY_BYTES = 8_000_000


@dataclass(frozen=True)
class Author:
    role: Literal["camera", "referee", "player"]
    side: Annotated[str, Field(max_length=80)] | None = None

    def __str__(self) -> str:
        return f"{self.side} {self.role}" if self.side else self.role


CAMERA = Author("camera")
REFEREE = Author("referee")


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Entry:
    number: int
    action: int
    """The number of the first entry recorded together with this one. An action is undone as a whole."""
    time: datetime
    t: float
    """Seconds into the video, or since the battle began."""
    author: Author
    event: Annotated[Event, Field(discriminator="kind")]
    visible_to: tuple[str, ...] | None = None
    """The sides that could see it when it happened; None for everyone. The referee sees all."""
    hidden: dict[str, str | None] = field(default_factory=dict)
    """The hidden things that it gives away, each with its side. Others see it without those, or not at all."""


_ENTRY = TypeAdapter(Entry)


def entry_table(entry: Entry) -> dict[str, Any]:
    table: dict[str, Any] = _ENTRY.dump_python(entry, warnings=False)
    return table | {"time": entry.time.isoformat(timespec="milliseconds")}


def encode(entry: Entry) -> str:
    try:
        text = json.dumps(entry_table(entry), allow_nan=False, separators=(",", ":"))
    except (ValueError, TypeError, RecursionError) as failure:
        raise ServerError(f"That cannot be recorded: {failure}. Give ordinary numbers and text.") from None
    if len(text) > MOST_ENTRY_BYTES:
        raise ServerError(f"That is too much to record at once: the limit is {MOST_ENTRY_BYTES / 1e6:g} MB.")
    return text


def decode(text: str) -> Entry:
    try:
        return _ENTRY.validate_json(text)
    except ValidationError as failure:
        first = failure.errors()[0]
        place = " ".join(str(part) for part in first["loc"] if part != "event") or "text"
        raise ServerError(f"The {place} cannot be recorded. {first['msg']}.") from None
