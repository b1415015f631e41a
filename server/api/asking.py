"""What every route needs: the table, who is asking, what they sent, and a way to record it."""

from collections.abc import Collection
from typing import Annotated, TypeVar

from flask import current_app, g, request
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import from_json

from rules.pieces import LONGEST_MM, Piece
from rules.terrain import Terrain
from server.access import Forbidden, Role
from server.battle import Receipt
from server.battle.events import Event
from server.errors import ServerError
from server.host import Host
from server.views.knowledge import Knowledge

MOST_JSON_BYTES = 1_000_000
MOST_UPLOAD_BYTES = 50_000_000

Name = Annotated[str, Field(max_length=200)]
Coordinate = Annotated[float, Field(ge=-LONGEST_MM / 100, le=LONGEST_MM / 100)]
PointMm = tuple[Coordinate, Coordinate]
PathMm = Annotated[tuple[PointMm, ...], Field(min_length=2, max_length=200)]

_Body = TypeVar("_Body", bound=BaseModel)


class Body(BaseModel):
    """The base of what a route is sent. Unknown keys are refused, so that a misspelt one never passes in silence."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class NotSaved(ServerError):
    """A change has taken effect, but is not on disk yet."""


def host() -> Host:
    table: Host = current_app.extensions["tablesight"]
    return table


def role() -> Role:
    asking: Role = g.role
    return asking


def known() -> Knowledge:
    """The battle as the asker may know it. Look names up here, so that a hidden piece is as unknown as any other."""
    return host().known_to(role())


def body(model: type[_Body]) -> _Body:
    sent = request.get_data() or b"{}"
    try:
        g.sent = str(from_json(sent))
    except ValueError:
        raise ServerError("The request's body is not JSON, or is nested too deeply. Send a JSON object.") from None
    try:
        return model.model_validate_json(sent)
    except ValidationError as failure:
        fault = failure.errors()[0]
        place = ".".join(str(part)[:60] for part in fault["loc"]) or "body"
        raise ServerError(f'The request\'s "{place}" is refused. {fault["msg"][:400]}.') from None


def upload(most_bytes: int = MOST_UPLOAD_BYTES) -> bytes:
    """The request's body as a file, which may be far larger than JSON may."""
    request.max_content_length = most_bytes
    return request.get_data(cache=False)


def whole_number(name: str, default: int, least: int, most: int) -> int:
    """A number from the query string."""
    text = request.args.get(name, str(default))
    if not (text.isascii() and text.isdigit() and len(text) < 12 and least <= int(text) <= most):
        raise ServerError(f'"{name}" must be a whole number from {least} to {most}.')
    return int(text)


def require_referee() -> None:
    """For whatever shows hidden things or keys."""
    if not role().is_referee:
        raise Forbidden("Only the referee can do that. Ask them.")


def require_powers() -> None:
    """For the referee, and for every player of a game that has none."""
    if not role().has_powers(host().battle.state.game):
        raise Forbidden("Only the referee can do that. Ask them.")


def require_player() -> None:
    """For players and the referee, but not for those who only watch."""
    _ = role().author


def require_own(*items: Piece | Terrain) -> None:
    side = role().author.side
    if not role().has_powers(host().battle.state.game):
        for item in items:
            if item.side != side:
                raise Forbidden(f"{item.name} is not on your side. Ask its player, or the referee.")


def require_measuring() -> None:
    if not role().may_measure(host().battle.state.game):
        raise Forbidden("This game allows no measuring before declaring. Declare the action to learn its range.")


def request_id() -> str | None:
    return request.headers.get("Idempotency-Key")


def record(*happened: Event, visible_to: Collection[str] | None = None) -> Receipt:
    """Records one undoable action by the asker, once for each Idempotency-Key, and returns when it is on disk."""
    return saved(host().battle.record(*happened, author=role().author, request=request_id(), visible_to=visible_to))


def saved(receipt: Receipt) -> Receipt:
    if not receipt.saved:
        require_saved()
    return receipt


def require_saved() -> None:
    """Refuses to acknowledge while anything waits for the disk."""
    if trouble := host().battle.trouble:
        cause = trouble.message if role().is_referee else "Tell the referee."
        raise NotSaved(f"That has taken effect, but it is not saved yet. {cause}")
