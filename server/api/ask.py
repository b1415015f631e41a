"""Questions about the table. They change nothing and are not logged."""

import math
import threading
import time
from collections.abc import Callable, Hashable
from itertools import pairwise
from typing import Annotated

from flask import Blueprint
from pydantic import Field
from werkzeug.exceptions import ServiceUnavailable

from rules import geometry
from rules.rulesets import to_json
from rules.units import show_length
from server.api.asking import Body, Name, PathMm, PointMm, body, host, known, require_measuring, role
from server.battle.wording import display_unit
from server.changes.pieces import as_its_side_knows
from server.host import Host
from server.views import moves, rulings
from server.views.knowledge import Knowledge
from server.views.table import Json

_LONGEST_WAIT_S = 5.0
_Floor = Annotated[int, Field(ge=0, le=10_000)]

blueprint = Blueprint("ask", __name__, url_prefix="/ask")


class _AboutPiece(Body):
    piece: Name
    weapon: Name | None = None


class _AboutPoint(Body):
    piece: Name
    point_mm: PointMm | None = None
    floor: _Floor | None = None


class _AboutPath(Body):
    piece: Name
    path_mm: PathMm | None = None
    to_mm: PointMm | None = None
    floor: _Floor | None = None
    last: bool = False


class _Ruler(Body):
    points: Annotated[tuple[PointMm | Name, ...], Field(min_length=2, max_length=200)]


class _SlowLane:
    """Long answers are worked out one at a time, so that a crowd of them cannot hold up a simple ruling."""

    def __init__(self, table: Host) -> None:
        self._turn = threading.Lock()

    def answer(self, knowledge: Knowledge, question: Hashable, work_out: Callable[[], Json]) -> Json:
        def in_turn() -> Json:
            if not self._turn.acquire(timeout=_LONGEST_WAIT_S):
                raise ServiceUnavailable("The laptop is busy with other questions. Ask again.", retry_after=1)
            try:
                return knowledge.remembered(question, work_out)  # A team-mate may have been just ahead of us.
            finally:
                self._turn.release()

        return knowledge.remembered(question, in_turn)


@blueprint.post("/ruling")
def ruling() -> Json:
    require_measuring()
    asked, knowledge = body(rulings.Asked), known()
    verdict = knowledge.remembered(
        asked.model_dump_json(), lambda: rulings.verdict_json(knowledge, *rulings.rule(knowledge, asked))
    )
    return verdict | {"caveats": caveats(rulings.rests_on(verdict))}


@blueprint.post("/piece")
def piece() -> Json:
    asked, knowledge = body(_AboutPiece), known()
    found = knowledge.game.piece(asked.piece)
    answer = rulings.choices_json(knowledge, found, asked.weapon)
    answer.update(rings=None, enemies=[], movement=None)
    if found.in_play:
        answer["movement"] = moves.movement_json(knowledge, found)
        if (weapon := answer["weapon"]) and role().may_measure(knowledge.game):
            answer |= _slowly(
                knowledge, ("targets", found.name, weapon), lambda: rulings.targets_json(knowledge, found, weapon)
            )
    return answer | {"caveats": caveats([found.name])}


@blueprint.post("/zone")
def zone() -> Json:
    require_measuring()
    asked, knowledge = body(_AboutPiece), known()
    found = knowledge.game.piece(asked.piece)
    weapon = rulings.choices_json(knowledge, found, asked.weapon)["weapon"]
    return _slowly(knowledge, ("zone", found.name, weapon), lambda: rulings.zone_json(knowledge, found, weapon))


@blueprint.post("/reach")
def reach() -> Json:
    require_measuring()
    knowledge = known()
    found = knowledge.game.piece(body(_AboutPiece).piece)
    return _slowly(knowledge, ("reach", found.name), lambda: {"reach": moves.reach_json(knowledge, found)})


@blueprint.post("/threats")
def threats() -> Json:
    require_measuring()
    asked, knowledge = body(_AboutPoint), known()
    found = knowledge.game.piece(asked.piece)
    return _slowly(knowledge, asked, lambda: rulings.threats_json(knowledge, found, asked.point_mm, asked.floor))


@blueprint.post("/path")
def path() -> Json:
    asked, knowledge = body(_AboutPath), known()
    if not asked.last or asked.path_mm:  # A move that is already made can be looked at.
        require_measuring()
    found = knowledge.game.piece(asked.piece)
    planner = as_its_side_knows(knowledge, found)
    return _slowly(
        knowledge,
        asked,
        lambda: moves.path_json(knowledge, planner, found, asked.path_mm, asked.to_mm, asked.floor, last=asked.last),
    )


@blueprint.post("/ruler")
def ruler() -> Json:
    require_measuring()
    points, knowledge = body(_Ruler).points, known()
    places = [knowledge.game.piece(point) if isinstance(point, str) else point for point in points]
    legs = [geometry.distance(start, end, edges=True) for start, end in pairwise(places)]
    length_mm, ruleset = sum(leg.mm for leg in legs), knowledge.ruleset
    return {
        "length_mm": round(length_mm, 2),
        "error_mm": round(math.hypot(*(leg.error_mm for leg in legs)), 2),
        "legs_mm": to_json([leg.mm for leg in legs]),
        "on_table": show_length(length_mm, display_unit(knowledge.game)),
        "range": {"value": round(length_mm / ruleset.mm_per_unit, 1), "unit": ruleset.book.unit},
        "caveats": caveats([place.name for place in places if not isinstance(place, tuple)]),
    }


def caveats(names: list[str]) -> list[str]:
    """What the camera cannot vouch for, of the pieces that an answer rests on."""
    watcher, knowledge = host().watcher, known()
    misplaced = [f"{name} has not been put back in its place." for name in names if name in knowledge.state.put_back]
    return knowledge.discreet([*watcher.view.caveats(names, time.time()), *misplaced])


def _slowly(knowledge: Knowledge, question: Hashable, work_out: Callable[[], Json]) -> Json:
    return host().service(_SlowLane).answer(knowledge, question, work_out)
