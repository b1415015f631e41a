"""Who may come in, and as what: the roles, and the unguessable key in each one's link."""

import secrets
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from rules.game import Game
from rules.options import Options
from server.battle import REFEREE, Author
from server.errors import ServerError
from server.sidecar import Sidecar

Kind = Literal["referee", "player", "spectator", "projector", "camera", "join"]
_SIDE = "side:"


class Forbidden(ServerError):
    """The request makes sense, but not from this role."""


@dataclass(frozen=True)
class Role:
    """`join` is a spectator who may still pick a side. `camera` sends frames, and can do nothing else."""

    kind: Kind
    side: str | None = None

    @property
    def id(self) -> str:
        return self.kind if self.side is None else _SIDE + self.side

    @property
    def label(self) -> str:
        return self.id if self.side is None or self.side.lower() in _BY_KIND else self.side

    @property
    def is_referee(self) -> bool:
        return self.kind == "referee"

    @property
    def author(self) -> Author:
        if self.kind not in ("referee", "player"):
            raise Forbidden("This link is only for watching. Ask the referee for your side's link.")
        return REFEREE if self.is_referee else Author("player", self.side)

    def has_powers(self, game: Game) -> bool:
        """Whether it may run the turn and change any side. Only the referee ever sees what is hidden."""
        return self.is_referee or (self.kind == "player" and Options.of(game).no_referee)

    def may_measure(self, game: Game) -> bool:
        return self.is_referee or not Options.of(game).declare_first


HOST = Role("referee")
JOIN = Role("join")
CAMERA_PHONE = Role("camera")
_BY_KIND: dict[str, Role] = {
    role.kind: role for role in (HOST, Role("spectator"), Role("projector"), JOIN, CAMERA_PHONE)
}


def role_with_id(role_id: str) -> Role | None:
    return Role("player", role_id.removeprefix(_SIDE)) if role_id.startswith(_SIDE) else _BY_KIND.get(role_id)


def roles_of(game: Game) -> list[Role]:
    return [*_BY_KIND.values(), *(Role("player", side) for side in game.sides)]


class Keys:
    """One key for each role, made when first asked for and kept across restarts."""

    def __init__(self, sidecar: Sidecar) -> None:
        self._sidecar = sidecar
        self._lock = threading.RLock()

    def of(self, role: Role) -> str:
        with self._lock:
            if role.id not in self._keys:
                self._sidecar.set(keys=self._keys | {role.id: _new_key()})
            return self._keys[role.id]

    def revoke(self, role: Role) -> None:
        """Shuts out everyone who holds the role's key, and makes a new one."""
        with self._lock:
            taken = [other for other in self._sidecar.get("taken", []) if other != role.id]
            self._sidecar.set(keys=self._keys | {role.id: _new_key()}, taken=taken)

    def role_for(self, held: Iterable[str], wanted: Role | None = None) -> Role | None:
        """The role of the first key that is good, or else the one wanted. The referee's key opens every role."""
        for key in held:
            for role_id, good in self._keys.items():
                if secrets.compare_digest(key.encode(errors="replace"), good.encode()):
                    role = role_with_id(role_id)
                    if wanted is None or role in (wanted, HOST):
                        return wanted or role
        return None

    def take(self, role: Role) -> bool:
        """Notes that somebody has joined a side, and tells whether they are the first."""
        with self._lock:
            taken = self._sidecar.get("taken", [])
            if role.id not in taken:
                self._sidecar.set(taken=[*taken, role.id])
            return role.id not in taken

    @property
    def _keys(self) -> dict[str, str]:
        keys: dict[str, str] = self._sidecar.get("keys", {})
        return keys


def _new_key() -> str:
    return secrets.token_urlsafe(16)
