"""The camera: its pictures, photos and frames from phones, answers to its questions, and the demo's hand."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import cv2
import numpy as np
from flask import Blueprint, Response, request
from pydantic import Field
from werkzeug.exceptions import Conflict, ServiceUnavailable

from server import guard
from server.access import CAMERA_PHONE, Forbidden
from server.api import asking
from server.api.asking import Body, Name, PointMm, body, host, known, role
from server.camera.photos import PhotoResult
from server.host import Host
from server.views.camera import camera_json, demo_table, photo_json, questions_for
from server.views.table import Json
from vision.pictures import Picture
from vision.sources import PushedSource
from vision.sources.pushed import MAX_FRAME_BYTES

UPLOADS_AT_ONCE = 3

_PICTURE_LIFE_S = 0.5
_WIDTH_STEP_PX = 160
_WIDEST_PX = 4000
_RESULTS_KEPT = 32

blueprint = Blueprint("camera", __name__, url_prefix="/camera")


class _Answer(Body):
    question: Name
    yes: bool


class _DemoOrder(Body):
    playing: bool | None = None
    piece: Name | None = None
    to_mm: PointMm | None = None
    facing_deg: Annotated[float, Field(ge=-3600, le=3600)] | None = None


class _Pictures:
    """Rations the work on pictures: one encoding serves all who ask, and few uploads are in memory at once."""

    def __init__(self, table: Host) -> None:
        self._jpegs: dict[tuple[str, int], tuple[float, object, bytes]] = {}
        self._encoding = threading.Lock()
        self._uploads = threading.Semaphore(UPLOADS_AT_ONCE)

    def jpeg(self, kind: str, make: Callable[[int], Picture | None]) -> Response:
        if not known().may_see_pictures:
            raise Forbidden("The camera's picture is for the referee alone just now. Use the drawn map.")
        width_px = -(-asking.whole_number("width", 1280, 1, _WIDEST_PX) // _WIDTH_STEP_PX) * _WIDTH_STEP_PX
        with self._encoding:
            now_s, state = time.monotonic(), host().battle.state
            self._jpegs = {
                key: kept for key, kept in self._jpegs.items() if now_s - kept[0] < _PICTURE_LIFE_S and kept[1] is state
            }
            if (kind, width_px) not in self._jpegs:
                if (image := make(width_px)) is None:
                    raise Conflict(
                        "There is no such picture yet. Start the camera with the marks in view, or take a photo."
                    )
                data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 82])[1].tobytes()
                self._jpegs[kind, width_px] = time.monotonic(), state, data
            return Response(self._jpegs[kind, width_px][2], mimetype="image/jpeg")

    @contextmanager
    def uploading(self, most_bytes: int = asking.MOST_UPLOAD_BYTES) -> Iterator[bytes]:
        if not self._uploads.acquire(blocking=False):
            raise ServiceUnavailable(
                f"{UPLOADS_AT_ONCE} other pictures are being read. Send yours again in a moment.", retry_after=2
            )
        try:
            yield asking.upload(most_bytes)
        finally:
            self._uploads.release()


class _Photos:
    """Takes each photo once. One that is sent again after a lost answer gets that answer and moves nothing."""

    def __init__(self, table: Host) -> None:
        self._table = table
        self._results: dict[tuple[str | None, str], PhotoResult] = {}
        self._taking = threading.Lock()

    def take(self, data: bytes, sender: str | None, request_id: str | None) -> PhotoResult:
        if request_id is None:
            return self._table.watcher.photo(data, sender)
        with self._taking:
            if (key := (sender, request_id)) not in self._results:
                self._results[key] = self._table.watcher.photo(data, sender)
                self._results = dict(list(self._results.items())[-_RESULTS_KEPT:])
            return self._results[key]


def attach(table: Host) -> None:
    table.state_parts["camera"] = lambda viewer: camera_json(table, viewer)


@blueprint.get("/picture")
def picture() -> Response:
    def shrunk(width_px: int) -> Picture | None:
        if (snapshot := host().watcher.picture()) is None:
            return None
        scale = min(1.0, width_px / snapshot.image.shape[1])
        size_px = [max(1, round(edge * scale)) for edge in snapshot.image.shape[1::-1]]
        return cv2.resize(snapshot.image, size_px, interpolation=cv2.INTER_AREA).astype(np.uint8, copy=False)

    return host().service(_Pictures).jpeg("picture", shrunk)


@blueprint.get("/table")
def table() -> Response:
    def straightened(width_px: int) -> Picture | None:
        game = host().battle.state.game
        return host().watcher.straightened(min(width_px / game.width_mm, _WIDEST_PX / game.depth_mm))

    return host().service(_Pictures).jpeg("table", straightened)


@blueprint.post("/photos")
def photos() -> Json:
    asking.require_player()
    with host().service(_Pictures).uploading() as data:
        result = host().service(_Photos).take(data, role().side, asking.request_id())
    asking.require_saved()
    return photo_json(result, known())


@blueprint.post("/frames")
def frames() -> Json:
    if not host().keys.role_for(guard.held_keys(), CAMERA_PHONE):
        raise Forbidden("This phone is not the camera. Open the camera's link, which the referee has.")
    source = host().watcher.source
    if not isinstance(source, PushedSource):
        raise Conflict('The table is not using a phone as its camera. Choose "phone" on the referee\'s page.')
    with host().service(_Pictures).uploading(MAX_FRAME_BYTES) as data:
        source.push(data, sender=str(request.remote_addr))
    return {}


@blueprint.post("/answers")
def answers() -> Json:
    asking.require_player()
    answer, watcher, result = body(_Answer), host().watcher, None
    if not answer.question.startswith("photo:"):
        asking.require_powers()
    # A question that has gone was answered by somebody, or by this very request if it is a retry.
    if any(question.id == answer.question for question in questions_for(role(), known(), watcher.view)):
        result = watcher.answer(answer.question, answer.yes, role().author)
    asking.require_saved()
    return photo_json(result, known()) if result else {}


@blueprint.post("/demo")
def demo() -> Json:
    order, simulated = body(_DemoOrder), demo_table(host())
    asking.require_player()
    if simulated is None:
        raise Conflict("This is a real table, so move the model itself. `tablesight demo` runs a simulated one.")
    if order.piece is not None:
        piece = known().game.piece(order.piece)
        asking.require_own(piece)
        simulated.drag(piece.name, order.to_mm or piece.placed.xy, order.facing_deg)
    if order.playing is not None:
        simulated.playing = order.playing
    host().battle.touch()
    return {}
