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
    outcome: events.Outcome | None
    rolls: tuple[events.Rolled, ...]

    @property
    def settled(self) -> bool:
        return self.outcome is not None

    @property
    def landed(self) -> tuple[events.Json, ...]:
        """The shapes of where it really fell, after any scatter."""
        return self.outcome.shapes if self.outcome else ()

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
        outcomes = {entry.event.declared: entry for entry in standing if isinstance(entry.event, events.Outcome)}
        return [
            _declaration(entry, entry.event, outcomes.get(entry.number), standing)
            for entry in standing
            if isinstance(entry.event, events.Declared) and "request" in entry.event.verdict
        ]

    return known.remembered(("declarations", known.whole.number), find)


def _declaration(entry: Entry, event: events.Declared, settled: Entry | None, standing: list[Entry]) -> Declaration:
    result = [other.event for other in standing if other.action == settled.action] if settled else []
    outcome = next((part for part in result if isinstance(part, events.Outcome)), None)
    return Declaration(entry, event, outcome, tuple(part for part in result if isinstance(part, events.Rolled)))
