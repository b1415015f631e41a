"""This turn's declarations, and which of them still wait for their dice."""

import json
from dataclasses import dataclass

from server.battle import Entry, events
from server.views.knowledge import Knowledge
from server.views.rulings import Asked


@dataclass(frozen=True)
class Declaration:
    entry: Entry
    event: events.Declared
    settled: bool

    @property
    def asked(self) -> Asked:
        return Asked.model_validate_json(json.dumps(self.event.verdict["request"]))

    @property
    def secret(self) -> bool:
        return bool(self.event.verdict["secret"])


def declarations(known: Knowledge) -> list[Declaration]:
    """Those that stand, oldest first and unfiltered."""

    def find() -> list[Declaration]:
        standing = [entry for entry in known.this_turn() if entry.action not in known.whole.undone]
        settled = {
            getattr(entry.event, "declared", None) for entry in standing if isinstance(entry.event, events.Outcome)
        }
        return [
            Declaration(entry, entry.event, entry.number in settled)
            for entry in standing
            if isinstance(entry.event, events.Declared) and "request" in entry.event.verdict
        ]

    return known.remembered("declarations", find)
