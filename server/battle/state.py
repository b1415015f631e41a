"""The table at one moment of a battle, as an immutable value."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from rules.game import Game
from rules.pieces import Piece, Point, Pose
from rules.rulesets import situation
from rules.terrain import Terrain
from server.battle.events import Fire
from server.camera.rays import Rays

IN_PLACE_MM = 5.0
IN_PLACE_DEG = 15.0


@dataclass(frozen=True, slots=True)
class Move:
    turn: int
    path_mm: tuple[Point, ...]
    distance_mm: float
    cost_mm: float | None
    secret: bool = False
    """Made while hidden, so that other sides do not learn it when the piece is revealed."""
    ends: tuple[Pose, Pose] | None = None
    """How the piece stood before and after, which tells its floor."""


@dataclass(frozen=True, slots=True)
class Shot:
    turn: int
    fire: Fire
    secret: bool = False


@dataclass(frozen=True, slots=True)
class Sighted:
    """What a pose rests on, where a camera gave it."""

    rays: Rays
    since: int
    """The number of the event that brought it to this spot. A refinement keeps it."""


@dataclass(frozen=True)
class State:
    """The fold of events 0 to `number`. What the camera merely cannot see just now is no part of it."""

    game: Game
    number: int = 0
    playing: bool = False
    turn: int = 1
    phase: str | None = None
    side: str | None = None
    """Whose turn or phase it is."""
    moves: Mapping[str, tuple[Move, ...]] = field(default_factory=dict)
    """Each piece's latest moves, oldest first: those of this turn and the last, and perhaps older ones."""
    shots: Mapping[str, tuple[Shot, ...]] = field(default_factory=dict)
    """Each piece's latest fire, oldest first."""
    put_back: Mapping[str, Pose | None] = field(default_factory=dict)
    """What must be put back to its pose in `game`, each with where the model was last known to be."""
    undone: frozenset[int] = frozenset()
    """The actions that stand undone: compare `Entry.action`."""
    hidden_in_set_up: Mapping[str, int] = field(default_factory=dict)
    """For each side ("" for none), the number of the last event that hid something of theirs before play."""
    sighted: Mapping[str, Sighted] = field(default_factory=dict)
    """The pieces and terrain that stand where a camera saw them."""

    @cached_property
    def items(self) -> Mapping[str, Piece | Terrain]:
        """Pieces and terrain by name."""
        return {item.name: item for item in self.game.items}

    @cached_property
    def situation(self) -> situation.Situation:
        """What a ruleset needs to be told."""
        moves = [
            situation.Moved(move.turn, name, move.path_mm, move.ends, move.distance_mm)
            for name, made in self.moves.items()
            for move in made
        ]
        shots = [
            situation.Fired(shot.turn, fire.action, fire.actor, fire.weapon, fire.target, fire.point_mm, fire.floor)
            for fired in self.shots.values()
            for shot in fired
            for fire in [shot.fire]
        ]
        moves.sort(key=lambda move: move.turn)
        shots.sort(key=lambda shot: shot.turn)
        return situation.Situation(self.game, self.turn, self.phase, tuple(moves), tuple(shots))

    def moves_this_turn(self, name: str) -> tuple[Move, ...]:
        return tuple(move for move in self.moves.get(name, ()) if move.turn == self.turn)

    def distance_mm(self, name: str) -> float:
        """How far a piece has gone this turn."""
        return sum(move.distance_mm for move in self.moves_this_turn(name))

    def cost_mm(self, name: str) -> float:
        """How much of its allowance a piece has spent this turn. A move without a cost counts its length."""
        return sum(move.distance_mm if move.cost_mm is None else move.cost_mm for move in self.moves_this_turn(name))

    def is_back(self, name: str, seen: Pose) -> bool:
        """Whether something that waits to be put back is now seen in its place."""
        return name in self.put_back and in_place(seen, self.items[name].placed)


def in_place(pose: Pose, target: Pose) -> bool:
    """As near as a hand can be asked to put a model."""
    return math.dist(pose.xy, target.xy) <= IN_PLACE_MM and turn_deg(pose, target) <= IN_PLACE_DEG


def turn_deg(before: Pose, after: Pose) -> float:
    """From one facing to the other, by the shorter way."""
    return abs((after.facing_deg - before.facing_deg + 180) % 360 - 180)
