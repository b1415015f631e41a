"""The state of the table, asked for or streamed, and the ruleset that pages build their controls from."""

import threading
import time
from collections.abc import Callable, Iterator

from flask import Blueprint, Response
from werkzeug.exceptions import ServiceUnavailable

from server import guard
from server.access import Role
from server.api.asking import host, known, role
from server.host import Host
from server.listening import MAX_STREAMS
from server.views.live import LiveStates
from server.views.table import Json

BEAT_S = 5.0
STREAMS_KEPT_FOR_THE_REFEREE = 4
_LEAST_GAP_S = 0.05  # a burst of changes goes out as one

blueprint = Blueprint("state", __name__)


class Streams:
    """Counts the open streams, since each holds one of the server's threads."""

    def __init__(self, table: Host) -> None:
        self.open = 0
        self._lock = threading.Lock()

    def enter(self, viewer: Role) -> None:
        for_phones = MAX_STREAMS - STREAMS_KEPT_FOR_THE_REFEREE
        with self._lock:
            if self.open >= (MAX_STREAMS if viewer.kind in ("referee", "projector") else for_phones):
                raise ServiceUnavailable(
                    f"{for_phones} pages are following this game already. Close one, and try again.", retry_after=5
                )
            self.open += 1

    def leave(self) -> None:
        with self._lock:
            self.open -= 1


@blueprint.get("/state")
def state() -> Response:
    return Response(host().service(LiveStates).text(role()), mimetype="application/json")


@blueprint.get("/ruleset")
def ruleset() -> Json:
    return known().ruleset.declaration()


@blueprint.get("/stream")
def stream() -> Response:
    table, viewer, held = host(), role(), guard.held_keys()
    streams = table.service(Streams)
    streams.enter(viewer)
    messages = _messages(table, viewer, lambda: table.keys.role_for(held, viewer) is not None)
    response = Response(messages, mimetype="text/event-stream")
    response.call_on_close(streams.leave)
    return response


def _messages(table: Host, viewer: Role, still_welcome: Callable[[], bool]) -> Iterator[bytes]:
    """Beats keep their own time, so that not even their rhythm tells of a hidden move."""
    states = table.service(LiveStates)
    sent, beat_due_s = b"", 0.0
    yield b"retry: 1000\n\n"
    while not table.closing.is_set():
        revision = table.battle.revision
        text = states.text(viewer)
        if not still_welcome():
            yield b"event: revoked\ndata: {}\n\n"
            return
        if text != sent:
            sent = text
            yield b"event: state\ndata: " + text + b"\n\n"
        if time.monotonic() >= beat_due_s:
            beat_due_s = time.monotonic() + BEAT_S
            yield b'event: beat\ndata: {"now_s":%.3f}\n\n' % time.time()
        if not table.closing.wait(_LEAST_GAP_S):
            table.battle.wait_for_change(revision, max(0.0, beat_due_s - time.monotonic()))
