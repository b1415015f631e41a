"""Changing the table, and taking changes back."""

from itertools import groupby
from typing import Annotated

from flask import Blueprint
from pydantic import Field

from server.access import Role
from server.api.asking import Body, body, host, known, record, request_id, role, saved
from server.battle import Author, Entry, Receipt, events
from server.battle.wording import describe
from server.changes import AnyChange
from server.errors import ServerError
from server.host import Host
from server.views.knowledge import Knowledge
from server.views.table import Json

_LOOK_BACK = 30

blueprint = Blueprint("changes", __name__)


class _Undoing(Body):
    number: Annotated[int, Field(ge=0, le=10**12)] | None = None


def attach(table: Host) -> None:
    table.state_parts |= {
        "undo": lambda viewer: _label(table.known_to(viewer), _undoable(table, viewer)),
        "redo": lambda viewer: _label(table.known_to(viewer), _redoable(table, viewer)),
        "next_turn": lambda viewer: _next_turn(table.known_to(viewer)),
    }


@blueprint.post("/changes")
def change() -> Json:
    wanted = body(AnyChange).root
    with host().changing:
        return _acknowledged(record(*wanted.happenings(known()), visible_to=wanted.audience()))


@blueprint.post("/undo")
def undo() -> Json:
    number, table = body(_Undoing).number, host()
    author = _undoer(table, role())
    with table.changing:
        action = _undoable(table, role(), None if number is None else known().true_number(number))
        # With nothing to undo the battle is still asked, since this may be a retry of an undo that worked.
        receipt = table.battle.undo(author, request=request_id(), number=action[0].number if action else -1)
        return _acknowledged(saved(receipt))


@blueprint.post("/redo")
def redo() -> Json:
    table = host()
    author = _undoer(table, role())
    with table.changing:
        if table.battle.redoable(author) and not _redoable(table, role()):
            raise ServerError("There is nothing for you to redo.")
        return _acknowledged(saved(table.battle.redo(author, request=request_id())))


def _acknowledged(receipt: Receipt) -> Json:
    return {"number": known().own_number(receipt.entries[0].number)}


def _undoer(table: Host, viewer: Role) -> Author:
    return Author("referee", viewer.side) if viewer.has_powers(table.battle.state.game) else viewer.author


def _undoable(table: Host, viewer: Role, true_number: int | None = None) -> tuple[Entry, ...] | None:
    """With the referee's powers a player may undo anything that they know of, and nothing else."""
    if viewer.kind not in ("referee", "player"):
        return None
    author, knowledge = _undoer(table, viewer), table.known_to(viewer)
    if true_number is not None or viewer.is_referee or author.role == "player":
        return table.battle.undoable(author, true_number)
    latest = [entry for _, entry in knowledge.entries(max(0, knowledge.log_length - _LOOK_BACK), _LOOK_BACK)]
    numbers = (number for number, _ in groupby(entry.action for entry in reversed(latest)))
    return next(filter(None, (table.battle.undoable(author, number) for number in numbers)), None)


def _redoable(table: Host, viewer: Role) -> tuple[Entry, ...] | None:
    if viewer.kind not in ("referee", "player"):
        return None
    action = table.battle.redoable(_undoer(table, viewer))
    return action if action and any(map(table.known_to(viewer).told, action)) else None


def _label(knowledge: Knowledge, action: tuple[Entry, ...] | None) -> str | None:
    told = [entry for entry in map(knowledge.told, action or ()) if entry]
    telling = [entry for entry in told if not isinstance(entry.event, events.Rolled | events.PlayStarted)] or told
    return describe(telling[0], knowledge.state) if telling else None


def _next_turn(knowledge: Knowledge) -> Json:
    """What follows in the book's sequence of play, ready to be sent as a change."""
    state, book = knowledge.state, knowledge.ruleset.book
    sides = knowledge.whole.game.sides if book.sides_alternate else ()
    steps = [(side, phase) for side in sides or [None] for phase in [one.name for one in book.sequence] or [None]]
    now = (state.side if sides else None, state.phase)
    following = steps.index(now) + 1 if now in steps else len(steps)
    turns_on, step = divmod(following, len(steps)) if state.playing else (0, 0)
    side, phase = steps[step]
    return {"kind": "turn", "turn": state.turn + turns_on, "phase": phase, "side": side}
