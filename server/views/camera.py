"""What a role is told of the camera: its health, its questions and what it cannot see."""

from typing import Protocol, runtime_checkable

from rules.pieces import Point
from rules.rulesets import to_json
from server.access import Role
from server.host import Host
from server.views.knowledge import Knowledge
from server.views.table import Json


@runtime_checkable
class _Simulated(Protocol):
    """The demo's table, described here so that a real game never loads the simulator."""

    playing: bool

    def drag(self, name: str, to_mm: Point, facing_deg: float | None = None, /) -> None: ...


def demo_table(table: Host) -> _Simulated | None:
    source = table.watcher.source
    return source if isinstance(source, _Simulated) else None


def may_know(knowledge: Knowledge, name: str, text: str) -> bool:
    return name in knowledge.state.items and not knowledge.betrayed_by(text)


def camera_json(table: Host, viewer: Role) -> Json:
    watcher, knowledge = table.watcher, table.known_to(viewer)
    view, health, simulated = watcher.view, watcher.health, demo_table(table)
    calibration, powers = view.calibration, viewer.has_powers(knowledge.game)
    questions = [question for question in view.questions if may_know(knowledge, question.name, question.text)]
    return {
        "name": watcher.source.name if watcher.source else None,
        "health": health and to_json(health) | {"live": health.live},
        "calibration": calibration
        and {"residual_mm": round(calibration.residual_mm, 2), "error_mm": round(calibration.error_mm, 2)},
        "marks_seen": sorted(view.marks_seen),
        "refusal": _discreet(knowledge, view.refusal),
        "warnings": knowledge.discreet(view.warnings),
        "picture": knowledge.may_see_pictures and watcher.picture() is not None,
        "demo": simulated and {"playing": simulated.playing},
        "unseen": {
            name: {
                "in_view": seen.in_view,
                "since_s": seen.at_s,
                "by_photo": seen.by_photo,
                "doubt": _discreet(knowledge, seen.doubt),
            }
            for name, seen in view.seen.items()
            if name in knowledge.state.items and (seen.doubt or not seen.in_view)
        },
        "questions": to_json(questions) if powers else [],
        "doubled": [name for name in view.doubled if name in knowledge.state.items] if powers else [],
        "unknown": [{"tag": tag, "pose": to_json(pose)} for tag, pose in view.unknown.items() if viewer.is_referee],
    }


def _discreet(knowledge: Knowledge, sentence: str | None) -> str | None:
    return None if sentence is None or knowledge.betrayed_by(sentence) else sentence
