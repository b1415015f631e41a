"""The outline of a replay. It asks nothing of the ruleset, so a battle can be watched when it cannot be played on."""

import threading

from flask import Blueprint

from server.api.asking import host, known, role
from server.battle import Entry, events
from server.host import Host
from server.views.knowledge import Knowledge
from server.views.table import Json

blueprint = Blueprint("replay", __name__)


class _Landmarks:
    """The entries that begin a turn or hold a photo. Each entry of the log is read once."""

    def __init__(self, table: Host) -> None:
        self._battle = table.battle
        self._found: list[Entry] = []
        self._read_up_to = -1
        self._lock = threading.Lock()

    def up_to(self, number: int) -> list[Entry]:
        with self._lock:
            for entry in self._battle.entries(self._read_up_to, number):
                if isinstance(entry.event, events.PlayStarted | events.TurnSet | events.Photographed):
                    self._found.append(entry)
                self._read_up_to = entry.number
            return [entry for entry in self._found if entry.number <= number]


@blueprint.get("/replay")
def outline() -> Json:
    knowledge, viewer = known(), role()
    projector = host().state_parts.get("projector")
    projector_state = projector and projector(viewer)
    return {
        "title": knowledge.game.title,
        "you": {"role": viewer.kind, "side": viewer.side},
        "sides": knowledge.whole.game.sides,
        "length": knowledge.log_length,
        "turns": _turns(knowledge, host().service(_Landmarks).up_to(knowledge.whole.number)),
        "may_project": isinstance(projector_state, dict) and bool(projector_state.get("may_send")),
    }


def _turns(knowledge: Knowledge, landmarks: list[Entry]) -> list[Json]:
    """Stretches of the asker's log, end to end. Turn 0 is the set-up."""
    turns: list[Json] = [{"turn": 0, "first": 0, "photos": []}]
    for entry in landmarks:
        if entry.action in knowledge.whole.undone or not knowledge.told(entry):
            continue
        if isinstance(entry.event, events.Photographed):
            turns[-1]["photos"].append(knowledge.own_number(entry.number))
            continue
        turn = entry.event.turn if isinstance(entry.event, events.TurnSet) else 1
        if turn != turns[-1]["turn"]:
            turns.append({"turn": turn, "first": knowledge.own_number(entry.action), "photos": []})
    ends = [*(turn["first"] for turn in turns[1:]), knowledge.log_length]
    return [turn | {"last": end - 1} for turn, end in zip(turns, ends, strict=True) if end > turn["first"]]
