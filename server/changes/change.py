"""What every kind of change has in common."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Annotated

from pydantic import Field

from rules.files import suggestion
from rules.pieces import Piece
from rules.terrain import Terrain
from server.api.asking import Body, Name
from server.battle.events import Event
from server.errors import ServerError
from server.views.knowledge import Knowledge

Names = Annotated[tuple[Name, ...], Field(min_length=1, max_length=1000)]
Values = Annotated[dict[Name, bool | int | float | Name | None], Field(max_length=100)]
Degrees = Annotated[float, Field(ge=-3600, le=3600)]


class Change(Body):
    @abstractmethod
    def happenings(self, known: Knowledge) -> Sequence[Event]:
        """The events to record, or a refusal."""

    def audience(self) -> tuple[str, ...] | None:
        """The sides that may see it in the log: None for all who may know what it touches."""
        return None


def item_called(items: Mapping[str, Piece | Terrain], name: str) -> Piece | Terrain:
    if name not in items:
        raise ServerError(f'This game has nothing called "{name}". {suggestion(name, items)}')
    return items[name]


def check_keys(values: Mapping[str, object], switches: Mapping[str, object]) -> None:
    """A key that is being cleared never reaches the ruleset's own check."""
    for key in values:
        if key not in switches:
            raise ServerError(f'There is no switch "{key}" here. {suggestion(key, switches)}')
