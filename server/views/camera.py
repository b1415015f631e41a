"""What a role is told of the camera: its health, its questions and what it cannot see."""

from typing import Protocol, runtime_checkable

from rules.pieces import Point
from rules.rulesets import to_json
from server.access import Role
from server.battle.wording import listed, named_or_counted
from server.camera.photos import PhotoResult
from server.camera.view import Question, TableView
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


def questions_for(viewer: Role, knowledge: Knowledge, view: TableView) -> list[Question]:
    """Those that a role may answer: all that give away no secret with powers, and else those about its own photo."""
    powers = viewer.has_powers(knowledge.game)
    return [
        question
        for question in view.questions
        if (powers or (viewer.kind == "player" and question.side is not None and question.side == viewer.side))
        and (question.kind == "photo" or question.name in knowledge.state.items)
        and not knowledge.betrayed_by(question.text)
    ]


def photo_json(result: PhotoResult, knowledge: Knowledge) -> Json:
    moved, placed, missing, vague = (
        [name for name in names if name in knowledge.state.items]
        for names in (result.moved, result.placed, result.missing, result.vague)
    )
    doubled = [item for item in knowledge.game.items if item.tag in result.doubled]
    news = [
        f"Not found where last seen, and in doubt: {listed(missing)}." if missing else "",
        f"Too far from any mark or unmoved tag, and left alone: {named_or_counted(vague)}." if vague else "",
        *(f"The tag of {item.name} is in two places, and was left alone." for item in doubled),
        result.question.text if result.question else "",
    ]
    advice = knowledge.discreet(result.warnings)
    return {
        "moved": moved,
        "placed": placed,
        "missing": missing,
        "warnings": [*filter(None, news), *advice],
        "advice": advice,
        "question": to_json(result.question),
    }


def camera_json(table: Host, viewer: Role) -> Json:
    watcher, knowledge = table.watcher, table.known_to(viewer)
    view, health, simulated = watcher.view, watcher.health, demo_table(table)
    calibration, powers = view.calibration, viewer.has_powers(knowledge.game)
    return {
        "name": watcher.source.name if watcher.source else None,
        "health": health and to_json(health) | {"live": health.live},
        "calibration": calibration
        and {"residual_mm": round(calibration.residual_mm, 2), "error_mm": round(calibration.error_mm, 2)},
        "size_doubt": calibration and to_json(calibration.size_doubt),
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
                "missing": seen.missing,
            }
            for name, seen in view.seen.items()
            if name in knowledge.state.items and (seen.doubt or not seen.in_view)
        },
        "questions": to_json(questions_for(viewer, knowledge, view)),
        "doubled": [name for name in view.doubled if name in knowledge.state.items] if powers else [],
        "unknown": [{"tag": tag, "pose": to_json(pose)} for tag, pose in view.unknown.items() if viewer.is_referee],
    }


def _discreet(knowledge: Knowledge, sentence: str | None) -> str | None:
    return None if sentence is None or knowledge.betrayed_by(sentence) else sentence
