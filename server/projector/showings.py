"""What can be sent to the projector. Each is a question, answered afresh whenever the table changes."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, RootModel, model_validator

from server.views.rulings import Asked

_Name = Annotated[str, Field(max_length=200)]
_Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
_Number = Annotated[int, Field(ge=0, le=10**10, strict=True)]


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class _Showing(_Strict):
    pin: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        """The pieces that it cannot be drawn without."""
        return ()


class Zone(_Showing):
    """The ground that a piece or a whole unit can fire on, by range band."""

    kind: Literal["zone"] = "zone"
    piece: _Name | None = None
    weapon: _Name | None = None
    side: _Name | None = None
    unit: _Name | None = None

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        if (self.piece is None) == (self.unit is None) or (self.side if self.unit is None else self.weapon):
            raise ValueError('give "piece" and perhaps "weapon", or else "unit" and "side"')
        return self

    @property
    def names(self) -> tuple[str, ...]:
        return () if self.piece is None else (self.piece,)


class Arcs(_Showing):
    """Every limited field of fire and covering arc of a side."""

    kind: Literal["arcs"] = "arcs"
    side: _Name


class Reach(_Showing):
    kind: Literal["reach"] = "reach"
    piece: _Name

    @property
    def names(self) -> tuple[str, ...]:
        return (self.piece,)


class Ruling(_Showing):
    """A sight line, or a template with the pieces that it catches."""

    kind: Literal["ruling"] = "ruling"
    request: Asked

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name in (self.request.actor, self.request.target) if name is not None)


class Ruler(_Showing):
    kind: Literal["ruler"] = "ruler"
    points: Annotated[tuple[tuple[_Coordinate, _Coordinate] | _Name, ...], Field(min_length=2, max_length=200)]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(point for point in self.points if isinstance(point, str))


class Outcome(_Showing):
    """A declared action, and where it really fell."""

    kind: Literal["outcome"] = "outcome"
    number: _Number


class Replay(_Showing):
    """The table after one entry of the log. It takes the place of everything else."""

    kind: Literal["replay"] = "replay"
    number: _Number


Showing = Annotated[Zone | Arcs | Reach | Ruling | Ruler | Outcome | Replay, Field(discriminator="kind")]


class Sent(RootModel[Showing]):
    """Any showing. As sent, a `number` is of the sender's log; as kept, it is the battle's own."""


class Layers(_Strict):
    """What the referee switches on and off."""

    light: bool = True
    """Off blacks the projector out, and forgets nothing."""
    areas: bool = True
    smoke: bool = True
    put_back: bool = True
    action: bool = False
    """Each action as it is declared, and then where it falls."""
    check: bool = False
    """A cross on each corner mark."""
