"""Everything that one running table is made of. Routes reach it through `server.api.asking.host()`."""

import hashlib
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, Self, TypeVar

from rules.game import Game
from rules.rulesets import ruleset_for
from server.access import CAMERA_PHONE, Keys, Role, roles_of
from server.battle import Battle
from server.camera.photo_store import PhotoStore
from server.camera.watching import Watcher
from server.sidecar import Sidecar
from server.views.knowledge import Knowers, Knowledge
from vision.sources import PushedSource, Source, open_source
from vision.sources.photos import FolderSource

_FIRST_LOOK_S = 15.0

_Service = TypeVar("_Service")


def check_playable(game: Game) -> None:
    """Refuses a game that names what its ruleset does not have."""
    ruleset_for(game).check(game)


class Host:
    """Watches the table from the start of its `with` to the end. The battle is its caller's to close."""

    def __init__(self, battle: Battle, source: Source | None = None) -> None:
        self.battle = battle
        self.sidecar = Sidecar(battle.path)
        self.keys = Keys(self.sidecar)
        self.watcher = Watcher(battle, source, PhotoStore(battle, self.sidecar))
        self.state_parts: dict[str, Callable[[Role], object]] = {}
        """Further keys of the state. Each gives JSON for a role; call `battle.touch()` when that changes."""
        self.changing = threading.RLock()
        """Held from checking a change to recording it, so that two people's changes cannot cross."""
        self.closing = threading.Event()
        self.address_for: Callable[[Role], str] = lambda role: ""
        """The start of a role's link. Whoever listens for the app sets it."""
        self.begin_another: Callable[[Game], Battle] | None = None
        """Puts a new battle, under a new host, in this one's place. Whoever listens for the app sets it."""
        self.on_close = ExitStack()
        self._knowers = Knowers(battle)
        self._services: dict[object, Any] = {}
        self._starting = threading.RLock()
        if not self.sidecar.get("dice"):
            self.sidecar.set(dice=secrets.token_hex(16))

    @property
    def battle_id(self) -> str:
        """Tells this battle from the next, without giving away the name of its file."""
        return hashlib.sha256(self.battle.path.name.encode(errors="replace")).hexdigest()[:12]

    def known_to(self, role: Role) -> Knowledge:
        """The battle as this role may know it now."""
        return self._knowers.of(role)

    def linked_roles(self) -> list[Role]:
        phone_is_camera = isinstance(self.watcher.source, PushedSource)
        return [role for role in roles_of(self.battle.state.game) if role != CAMERA_PHONE or phone_is_camera]

    def link(self, role: Role) -> str:
        return f"{self.address_for(role)}/join/{self.keys.of(role)}"

    def service(self, make: Callable[["Host"], _Service]) -> _Service:
        """The one object of a class for this table, made on first use."""
        with self._starting:
            if make not in self._services:
                self._services[make] = make(self)
            service: _Service = self._services[make]
            return service

    def use_camera(self, typed: str | None) -> None:
        """Switches to a camera named as after --camera, or to none, and remembers it for a restart."""
        self.watcher.use(open_source(typed) if typed else None)
        self.sidecar.set(camera=typed)
        self.battle.touch()

    def wait_for_first_look(self) -> None:
        """Gives a camera a moment, so that the first page to open does not find the table bare."""
        deadline_s = time.monotonic() + _FIRST_LOOK_S
        while self._is_first_look() and time.monotonic() < deadline_s:
            self.battle.wait_for_change(self.battle.revision, 0.1)

    def _is_first_look(self) -> bool:
        view, health = self.watcher.view, self.watcher.health
        if health is None or isinstance(self.watcher.source, PushedSource | FolderSource) or health.state == "lost":
            return False
        return view.calibration is None and view.refusal is None

    def end_streams(self) -> None:
        self.closing.set()
        self.battle.touch()

    def close(self) -> None:
        self.end_streams()
        self.on_close.close()

    def __enter__(self) -> Self:
        self.on_close.enter_context(self.watcher)
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()
