"""Changes to the table that an outcome proposes. Players accept them, and the battle log records them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from rules.game import Game
from rules.pieces import StateValue
from rules.terrain import Terrain


@dataclass(frozen=True)
class Casualty:
    piece: str
    kind: Literal["casualty"] = "casualty"


@dataclass(frozen=True)
class SetState:
    piece: str
    key: str
    value: StateValue
    kind: Literal["state"] = "state"


@dataclass(frozen=True)
class Reveal:
    """A hidden piece is spotted."""

    piece: str
    kind: Literal["reveal"] = "reveal"


@dataclass(frozen=True)
class SetCondition:
    key: str
    value: StateValue
    kind: Literal["condition"] = "condition"


@dataclass(frozen=True)
class PutTerrain:
    """Lays smoke, mines or a crater, in place of any item of that name."""

    terrain: Terrain
    kind: Literal["put-terrain"] = "put-terrain"


@dataclass(frozen=True)
class RemoveTerrain:
    name: str
    kind: Literal["remove-terrain"] = "remove-terrain"


Effect = Casualty | SetState | Reveal | SetCondition | PutTerrain | RemoveTerrain


def applied(game: Game, effects: Iterable[Effect]) -> Game:
    """The game as it would be after the effects."""
    for effect in effects:
        match effect:
            case Casualty(name):
                game = game.with_piece(replace(game.piece(name), casualty=True))
            case SetState(name, key, value):
                game = game.with_piece(game.piece(name).with_state(**{key: value}))
            case Reveal(name):
                game = game.with_piece(replace(game.piece(name), hidden=False))
            case SetCondition(key, value):
                game = replace(game, conditions={**game.conditions, key: value})
            case PutTerrain(terrain):
                game = game.with_terrain(terrain).settled()
            case RemoveTerrain(name):
                game = game.without(name).settled()
    return game


def unused_name(game: Game, stem: str) -> str:
    """`Smoke 1`, `Smoke 2` and so on, for new terrain."""
    taken = {item.name for item in game.items}
    return next(name for number in range(1, len(taken) + 2) if (name := f"{stem} {number}") not in taken)
