"""What the projector has been asked to show. Pins and switches survive a restart."""

import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count

from pydantic import TypeAdapter, ValidationError

from server.access import Forbidden, Role
from server.errors import ServerError
from server.projector.showings import Layers, Replay, Showing
from server.sidecar import Sidecar

MOST_PINS = 12


@dataclass(frozen=True)
class Item:
    id: int
    sender: Role
    showing: Showing
    label: str


_SAVED = TypeAdapter(tuple[Layers, tuple[Item, ...]])


class Programme:
    """Each sender has one passing item, which their next replaces, and any number that are pinned."""

    def __init__(self, sidecar: Sidecar) -> None:
        self._sidecar = sidecar
        self._lock = threading.Lock()
        self.layers = Layers()
        self.items: tuple[Item, ...] = ()
        with suppress(ValidationError):  # Nothing is saved yet. A lost pin is one tap to put back.
            self.layers, self.items = _SAVED.validate_json(str(sidecar.get("projector", "")))
        self._ids = count(max((item.id for item in self.items), default=0) + 1)

    def add(self, sender: Role, showing: Showing, label: str) -> Item:
        with self._lock:
            for item in self.items:
                if (item.sender, item.showing) == (sender, showing):
                    return item
            added = Item(next(self._ids), sender, showing, label)
            self._keep([*(item for item in self.items if item.sender != sender or item.showing.pin), added])
            return added

    def pin(self, asker: Role, item_id: int) -> None:
        with self._lock:
            self._require_own(asker, item_id)
            self._keep([_pinned(item) if item.id == item_id else item for item in self.items])

    def remove(self, asker: Role, item_id: int) -> None:
        with self._lock:
            self._require_own(asker, item_id)
            self._keep([item for item in self.items if item.id != item_id])

    def remove_passing(self, sender: Role) -> None:
        with self._lock:
            self._keep([item for item in self.items if item.sender != sender or item.showing.pin])

    def remove_all(self, asker: Role) -> None:
        """The referee's word clears everybody's."""
        with self._lock:
            self._keep([item for item in self.items if not is_for(item, asker)])

    def switch(self, changes: dict[str, bool]) -> None:
        with self._lock:
            self.layers = self.layers.model_copy(update=changes)
            self._save()

    def _require_own(self, asker: Role, item_id: int) -> None:
        if any(item.id == item_id and not is_for(item, asker) for item in self.items):
            raise Forbidden("Somebody else sent that to the projector. Ask them, or the referee.")

    def _keep(self, items: list[Item]) -> None:
        pinned = [item for item in items if item.showing.pin]
        if len(pinned) > MOST_PINS:
            raise ServerError(f"{MOST_PINS} things are pinned on the projector already. Take one away first.")
        if any(isinstance(item.showing, Replay) for item in pinned):
            raise ServerError("A replay hides everything else, so it cannot be pinned. Send it without the pin.")
        self.items = tuple(items)
        self._save()

    def _save(self) -> None:
        pinned = tuple(item for item in self.items if item.showing.pin)
        text = _SAVED.dump_json((self.layers.model_copy(update={"check": False}), pinned)).decode()
        if text != self._sidecar.get("projector"):
            self._sidecar.set(projector=text)


def is_for(item: Item, viewer: Role) -> bool:
    return viewer.is_referee or item.sender == viewer


def _pinned(item: Item) -> Item:
    return replace(item, showing=item.showing.model_copy(update={"pin": True}))
