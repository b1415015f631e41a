"""The battle so far: its log, the table at any moment of it, its photos, and files to take away."""

import io
import tempfile
from pathlib import Path

from flask import Blueprint, Response, request, send_file
from werkzeug.exceptions import NotFound

from rules.files import suggestion
from server.api.asking import host, known, require_referee, role, whole_number
from server.battle import Entry, events
from server.battle.printing import event_json
from server.battle.wording import describe
from server.errors import ServerError
from server.report import MEDIA_TYPES, Reader, report_bytes
from server.views.knowledge import Knowledge
from server.views.table import Json, table_json

MOST_ENTRIES_A_PAGE = 2000

blueprint = Blueprint("log", __name__)


@blueprint.get("/log")
def log() -> Json:
    knowledge = known()
    limit = whole_number("limit", 100, 1, MOST_ENTRIES_A_PAGE)
    first = whole_number("from", max(0, knowledge.log_length - limit), 0, 10**10)
    entries = [
        event_json(told) | {"text": _text(knowledge, told), "undone": recorded.action in knowledge.whole.undone}
        for told, recorded in knowledge.entries(first, limit)
    ]
    return {"length": knowledge.log_length, "entries": entries}


@blueprint.get("/log/<int:number>/table")
def table(number: int) -> Json:
    knowledge = known()
    return table_json(knowledge.state_at(knowledge.true_number(number)))


@blueprint.get("/log/<int:number>/photo")
def photo(number: int) -> Response:
    for told, recorded in known().entries(number, 1):
        if isinstance(told.event, events.Photographed):
            return Response(host().battle.photo(recorded.number), mimetype="image/jpeg")
    raise NotFound


@blueprint.get("/report.<ending>")
def report(ending: str) -> Response:
    """For the asker's own eyes. The referee may ask for a side's, to hand out."""
    reader = Reader(role().side, knows_all=role().is_referee)
    if (side := request.args.get("side")) is not None:
        require_referee()
        if side and side not in (sides := known().game.sides):
            raise ServerError(f'This game has no side "{side[:80]}". {suggestion(side, sides)}')
        reader = Reader(side or None)
    written = report_bytes(host().battle, ending, reader)
    return _download(written, MEDIA_TYPES[ending], f"battle-report.{ending}")


@blueprint.get("/battle")
def battle() -> Response:
    """The whole file, with whatever its own disk would not take."""
    require_referee()
    try:
        with tempfile.TemporaryDirectory() as folder:
            host().battle.save_copy(copy := Path(folder) / "copy.battle")
            return _download(copy.read_bytes(), "application/vnd.sqlite3", host().battle.path.name)
    except OSError as failure:
        raise ServerError(f"The battle cannot be copied: {failure.strerror}. Free some space.") from None


def _text(knowledge: Knowledge, told: Entry) -> str:
    event, action = told.event, []
    if isinstance(event, events.Undone | events.Redone):
        action = [entry for entry, _ in knowledge.entries(event.first, event.last - event.first + 1)]
    return describe(told, knowledge.state, action)


def _download(data: bytes, media_type: str, name: str) -> Response:
    return send_file(io.BytesIO(data), media_type, as_attachment=True, download_name=name)
