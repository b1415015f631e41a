"""The projector: what it shows, its calibration, and the pictures that its page fetches."""

from typing import Annotated, Literal

from flask import Blueprint, Response
from pydantic import Field, StrictBool, StrictInt

from rules.units import parse_length_mm
from server.access import Forbidden
from server.api import asking
from server.api.asking import Body, PointMm, body, host, known, role
from server.host import Host
from server.projector.drawing import draw
from server.projector.projection import PROJECTOR, Projection
from server.projector.showings import Layers, Outcome, Replay, Sent
from server.views.table import Json

WIDEST_WINDOW_PX = 5120

blueprint = Blueprint("projector", __name__, url_prefix="/projector")

_Edge = Annotated[StrictInt, Field(ge=1, le=WIDEST_WINDOW_PX)]
_Word = Annotated[str, Field(min_length=1, max_length=64)]


class _Pinning(Body):
    id: StrictInt


class _Clearing(Body):
    id: StrictInt | None = None
    all: StrictBool = False


class _Screen(Body):
    screen: _Word
    window_px: tuple[_Edge, _Edge] | None = None
    shown: _Word | None = None
    claim: StrictBool = False
    leaving: StrictBool = False


class _Calibrating(Body):
    step: Literal["automatic", "by_hand", "finish", "cancel"]


class _Cross(Body):
    mark: Annotated[StrictInt, Field(ge=1, le=4)]
    to_px: PointMm


class _Position(Body):
    position: tuple[_Word, _Word, _Word] | None


def attach(table: Host) -> None:
    table.state_parts["projector"] = table.service(Projection).state_json


@blueprint.post("/show")
def show() -> Json:
    showing, knowledge = body(Sent).root, known()
    _require_sender()
    for piece in map(knowledge.game.piece, showing.names):
        if piece.hidden:
            raise Forbidden(f"{piece.name} is hidden, and all can see the projector. Reveal it first.")
    if isinstance(showing, Outcome | Replay):
        showing = showing.model_copy(update={"number": knowledge.true_number(showing.number)})
    label = draw(host().known_to(PROJECTOR), host().battle, showing).label
    item = _projection().programme.add(role(), showing, label)
    return _changed({"id": item.id, "label": label})


@blueprint.post("/pin")
def pin() -> Json:
    _require_sender()
    _projection().programme.pin(role(), body(_Pinning).id)
    return _changed()


@blueprint.post("/clear")
def clear() -> Json:
    asking.require_player()
    clearing, programme = body(_Clearing), _projection().programme
    if clearing.all:
        programme.remove_all(role())
    elif clearing.id is None:
        programme.remove_passing(role())
    else:
        programme.remove(role(), clearing.id)
    return _changed()


@blueprint.post("/layers")
def layers() -> Json:
    asking.require_referee()
    _projection().programme.switch(body(Layers).model_dump(exclude_unset=True))
    return _changed()


@blueprint.post("/calibration")
def calibration() -> Json:
    asking.require_referee()
    rig = _projection().rig
    steps = {
        "automatic": rig.calibrate,
        "by_hand": rig.begin_by_hand,
        "finish": rig.finish_by_hand,
        "cancel": rig.cancel,
    }
    steps[body(_Calibrating).step]()
    return _changed()


@blueprint.post("/cross")
def cross() -> Json:
    _require_projector()
    moved = body(_Cross)
    _projection().rig.move_cross(moved.mark, moved.to_px)
    return _changed()


@blueprint.post("/position")
def position() -> Json:
    asking.require_referee()
    typed = body(_Position).position
    _projection().rig.place(typed and [parse_length_mm(length, signed=True) for length in typed])
    return _changed()


@blueprint.post("/screen")
def screen() -> Json:
    _require_projector()
    report, screens = body(_Screen), _projection().outlet.screens
    if report.leaving:
        screens.leave(report.screen)
    else:
        screens.report(report.screen, report.window_px, report.shown, report.claim)
    return {}


@blueprint.get("/picture")
def picture() -> Response:
    _require_projector()
    if (slide := _projection().outlet.screens.slide) is None:
        return Response(status=204)
    return Response(slide.png, mimetype="image/png", headers={"X-Edition": slide.edition})


@blueprint.get("/drawing")
def drawing() -> Json:
    _require_projector()
    return _projection().overview[1]


def _projection() -> Projection:
    return host().service(Projection)


def _require_sender() -> None:
    asking.require_player()
    asking.require_measuring()
    if not _projection().may_send(role()):
        raise Forbidden("Only the referee can use the projector in this game. Ask them to let players use it.")


def _require_projector() -> None:
    if role() != PROJECTOR and not role().is_referee:
        raise Forbidden("That is for the projector's page. Ask the referee for its link.")


def _changed(answer: Json | None = None) -> Json:
    host().battle.touch()
    return answer or {}
