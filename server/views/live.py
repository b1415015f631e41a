"""The whole state that a role's page shows, written once for each change however many phones ask."""

import hashlib
import json
import threading
from collections import defaultdict
from dataclasses import asdict

from rules.options import Options
from server.access import Role
from server.host import Host
from server.views.knowledge import Knowledge
from server.views.table import Json, table_json
from server.views.warnings import warnings_json


class LiveStates:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._texts: dict[Role, tuple[int, bytes]] = {}
        self._locks: defaultdict[Role, threading.Lock] = defaultdict(threading.Lock)

    def text(self, role: Role) -> bytes:
        """It holds no clock and no counter, so it changes only when something that this role may know does."""
        with self._locks[role]:
            revision = self._host.battle.revision
            if role not in self._texts or self._texts[role][0] != revision:
                self._texts[role] = revision, json.dumps(self._state(role), separators=(",", ":")).encode()
            return self._texts[role][1]

    def _state(self, role: Role) -> Json:
        known = self._host.known_to(role)
        powers = role.has_powers(known.game)
        return {
            "you": {
                "id": role.id,
                "role": role.kind,
                "side": role.side,
                "powers": powers,
                "may_measure": role.may_measure(known.game),
            },
            "battle": self._host.battle_id,
            "sides": known.whole.game.sides,
            "options": asdict(Options.of(known.game)),
            "ruleset": _ruleset_edition(known),
            "log_length": known.log_length,
            "trouble": self._trouble(role),
            **known.remembered("table", lambda: table_json(known.state)),
            "warnings": known.remembered("warnings", lambda: warnings_json(known)),
            **{name: part(role) for name, part in self._host.state_parts.items()},
        }

    def _trouble(self, role: Role) -> str | None:
        trouble = self._host.battle.trouble
        if role.is_referee:
            return trouble.message if trouble else self._host.sidecar.trouble
        return "The battle is not being saved. Tell the referee." if trouble else None


def _ruleset_edition(known: Knowledge) -> str:
    game = known.game
    described = json.dumps([game.ruleset, game.ruleset_text, game.scale, game.house_rules], default=str)
    return hashlib.sha256(described.encode()).hexdigest()[:12]
