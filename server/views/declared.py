"""This turn's declarations, and which of them still wait for their dice."""

import json
from dataclasses import dataclass

from server.battle import Entry, events
from server.views.knowledge import Knowledge
from server.views.rulings import Asked
from server.views.table import Json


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
        request = self.event.verdict["request"]
        # A point that was stored without a floor was on the ground.
        return Asked.model_validate_json(json.dumps({"floor": 0 if request.get("point_mm") else None, **request}))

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


def interruptions_json(known: Knowledge) -> list[Json]:
    """Moves that have come under fire this turn and stand as they were made. Each one's owner may end it there."""
    shots = {one.entry.number: one for one in declarations(known) if one.settled and one.asked.along_mm is not None}
    waiting: dict[str, Json] = {}
    for entry in known.this_turn() if shots else ():
        if entry.action in known.whole.undone or not known.told(entry):
            continue
        if isinstance(entry.event, events.Placed) and entry.event.refined:
            continue  # The camera measured it again, and it has not moved.
        if isinstance(entry.event, events.Moved | events.PathCorrected | events.Placed):
            waiting.pop(entry.event.name, None)
        elif (shot := shots.get(entry.number)) and (name := shot.event.target) and known.state.moves.get(name):
            waiting[name] = {"number": known.own_number(entry.number), "name": name, "along_mm": shot.asked.along_mm}
    return list(waiting.values())


def _declaration(entry: Entry, event: events.Declared, settled: Entry | None, standing: list[Entry]) -> Declaration:
    result = [other.event for other in standing if other.action == settled.action] if settled else []
    outcome = next((part for part in result if isinstance(part, events.Outcome)), None)
    return Declaration(entry, event, outcome, tuple(part for part in result if isinstance(part, events.Rolled)))
