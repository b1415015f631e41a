"""Changing the table, and taking changes back."""

from collections.abc import Callable
from typing import Annotated

from flask import Blueprint
from pydantic import Field

from server.access import Role
from server.api.asking import Body, body, host, known, record, request_id, role, saved
from server.battle import Author, Receipt, events
from server.battle.undoing import Action
from server.battle.wording import describe_action
from server.changes import AnyChange
from server.errors import ServerError
from server.host import Host
from server.views.knowledge import Knowledge
from server.views.table import Json
from server.views.turns import next_turn_json

_LOOK_BACK = 30

blueprint = Blueprint("changes", __name__)


class _Undoing(Body):
    number: Annotated[int, Field(ge=0, le=10**12)] | None = None


def attach(table: Host) -> None:
    table.state_parts |= {
        "undo": lambda viewer: _label(table.known_to(viewer), _undoable(table, viewer)),
        "redo": lambda viewer: _label(table.known_to(viewer), _redoable(table, viewer)),
        "next_turn": lambda viewer: next_turn_json(table.known_to(viewer)),
    }


@blueprint.post("/changes")
def change() -> Json:
    wanted = body(AnyChange).root
    return _once(role().author, lambda: record(*wanted.happenings(known()), visible_to=wanted.audience()))


@blueprint.post("/undo")
def undo() -> Json:
    number, table = body(_Undoing).number, host()
    author = _undoer(table, role())

    def take_back() -> Receipt:
        action = _undoable(table, role(), None if number is None else known().true_number(number))
        if action is None:
            raise ServerError("There is nothing for you to undo. Ask the referee, or put it right by hand.")
        return table.battle.undo(author, request=request_id(), number=action[0].number)

    return _once(author, take_back)


@blueprint.post("/redo")
def redo() -> Json:
    table = host()
    author = _undoer(table, role())

    def do_again() -> Receipt:
        if _redoable(table, role()) is None:
            raise ServerError("There is nothing for you to redo. Make the change again.")
        return table.battle.redo(author, request=request_id())

    return _once(author, do_again)


def _once(author: Author, carry_out: Callable[[], Receipt]) -> Json:
    """A retry is answered before it is checked, since the first try may have changed what it speaks of."""
    with host().changing:
        receipt = saved(host().battle.receipt(author, request_id()) or carry_out())
    return {"number": known().own_number(receipt.entries[0].number)}


def _undoer(table: Host, viewer: Role) -> Author:
    return Author("referee", viewer.side) if viewer.has_powers(table.battle.state.game) else viewer.author


def _undoable(table: Host, viewer: Role, true_number: int | None = None) -> Action | None:
    if viewer.kind not in ("referee", "player"):
        return None
    author, knowledge = _undoer(table, viewer), table.known_to(viewer)
    numbers = [true_number]
    if true_number is None and author.role == "referee" and not viewer.is_referee:
        latest = knowledge.entries(max(0, knowledge.log_length - _LOOK_BACK), _LOOK_BACK)
        numbers = [*reversed(dict.fromkeys(recorded.action for _, recorded in latest))]
    actions = (table.battle.undoable(author, number) for number in numbers)
    return next((action for action in actions if action and _may_reverse(knowledge, action)), None)


def _redoable(table: Host, viewer: Role) -> Action | None:
    if viewer.kind not in ("referee", "player"):
        return None
    action = table.battle.redoable(_undoer(table, viewer))
    return action if action and _may_reverse(table.known_to(viewer), action) else None


def _may_reverse(knowledge: Knowledge, action: Action) -> bool:
    """Even with the referee's powers, a player cannot unhide another side's piece this way, or change the options."""
    told = [entry.event for entry in map(knowledge.told, action) if entry]
    return knowledge.sees_all or (
        bool(told)
        and not any(isinstance(event, events.SettingsChanged) for event in told)
        and not any(knowledge.secrets.intersection(events.subjects(event)) for event in told)
    )


def _label(knowledge: Knowledge, action: Action | None) -> str | None:
    return describe_action([entry for entry in map(knowledge.told, action or ()) if entry], knowledge.state)
