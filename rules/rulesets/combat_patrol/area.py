"""The target area, and the count that picks each victim from it."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from rules.errors import RulesError
from rules.geometry import bearing_deg, cohesion, distance, features, group_centre, off_facing, position
from rules.ground import covered, footprint
from rules.pieces import Piece, StateValue
from rules.rulesets.combat_patrol.tables import Patrol
from rules.rulesets.combat_patrol.units import men
from rules.rulesets.effects import Effect, SetCondition, SetState
from rules.rulesets.play import Play

_DOUBT_FACTOR = 1.25  # room for errors in facing, and for a table whose size is in doubt
_Ground = tuple[str, int]
"""The name of a terrain item, and a floor of it."""


@dataclass(frozen=True)
class Volley:
    """All the fire of one unit's activation. Its hits are counted on from one another, and its fallen stay put."""

    number: int

    @staticmethod
    def of(case: Patrol) -> "Volley":
        """The one under way, if a comrade fired in it and this man has not. Otherwise a new one."""
        last = case.condition("volley").whole
        fired = {man.name for man in case.muster(case.actor) if case.state(man, "volley").value == last}
        fired -= {piece.name for piece in case.game.pieces if piece.casualty}
        goes_on = bool(case.condition("volley_open") and fired) and case.actor.name not in fired
        return Volley(last) if goes_on else Volley.fresh(case)

    @staticmethod
    def fresh(case: Patrol) -> "Volley":
        return Volley(case.condition("volley").whole % int(case.book.conditions["volley"].maximum) + 1)

    def includes(self, case: Patrol, piece: Piece) -> bool:
        return case.state(piece, "volley").value == self.number

    def join(self, case: Patrol, play: Play, line: str) -> None:
        shooter = case.actor
        effects: list[Effect] = [SetState(shooter.name, "volley", self.number)]
        if play.now(case.game).conditions.get("volley") != self.number:
            opened: dict[str, StateValue] = {"volley": self.number, "volley_open": True, "last_victim": ""}
            effects += [SetCondition(key, value) for key, value in opened.items()]
        if case.state(shooter, "reacting"):
            effects.append(SetState(shooter.name, "reacting", False))
        play.say(line, *effects)


def target_area(case: Patrol, volley: Volley) -> tuple[Piece, ...]:
    """The chosen man and those who share his ground, in the game's order."""
    target = case.target
    if names := case.option("area").names:
        chosen = {case.game.piece(name).name for name in (*names, target.name)}
        if case.actor.name in chosen:
            raise RulesError(f"{case.actor.name} cannot be in his own target area. Take him out of it.")
        return tuple(piece for piece in case.game.pieces if piece.name in chosen)

    def counts(piece: Piece) -> bool:
        present = piece.pose is not None and (not piece.casualty or volley.includes(case, piece))
        hostile = piece.side != case.actor.side or piece.side == target.side
        return present and hostile and piece.name != case.actor.name

    others = [piece for piece in case.game.pieces if piece.name != target.name and counts(piece)]
    ground, gap = _ground(case, target), case.book.rulings.area_gap
    if ground:
        on_it = covered(
            case.game.terrain_item(ground[0]), np.array([piece.placed.xy for piece in others]).reshape(-1, 2)
        )
        near = list(compress(others, on_it))
    else:
        near = _perhaps_linked(target, others, case.mm(gap))
    area = [target, *(piece for piece in men(case, tuple(near)) if _ground(case, piece) == ground)]
    if ground:
        spot, name = case.spot(target), ground[0]
        has_floors = spot.level.building == name and case.game.terrain_item(name).floors > 1
        case.explain(f"The target area is everyone {spot.whereabouts if has_floors else f'in {name}'}.", ours=True)
        return tuple(area)
    chains = cohesion(area, case.mm(gap), leader=target.name)
    if target.name in chains.doubtful:
        case.close_call(f"A gap between the targets is too near {gap:g} in to call. Check who is in the area.")
    case.explain(f"The target area is {target.name} and all linked to him by gaps of {gap:g} in or less.", ours=True)
    return tuple(piece for piece in area if piece.name in chains.chains[0])


def _perhaps_linked(target: Piece, others: list[Piece], gap_mm: float) -> list[Piece]:
    """In the game's order, the few whom a chain of such gaps might join to the target, so that few are measured."""
    everyone = [target, *others]
    rows = np.array(
        [(*piece.placed.xy, piece.base.length_mm, piece.base.width_mm, piece.placed.error_mm) for piece in everyone]
    )
    points_mm, spreads_mm = rows[:, :2], np.hypot(rows[:, 2], rows[:, 3]) / 2 + rows[:, 4]
    linked, waiting = np.arange(len(everyone)) == 0, [0]
    while waiting:
        last = waiting.pop()
        apart_mm = np.hypot(*(points_mm - points_mm[last]).T) - spreads_mm - spreads_mm[last]
        found = np.flatnonzero(~linked & (apart_mm <= _DOUBT_FACTOR * gap_mm))
        linked[found] = True
        waiting += found.tolist()
    return list(compress(others, linked[1:]))


def _ground(case: Patrol, piece: Piece) -> _Ground | None:
    """The smallest terrain item that he is in, so a house counts before the hill it stands on. A roof is open."""
    where = position(case.scene, piece)
    items = [
        *(item for item in where.inside if item.kind != "hill"),
        *features.hills_climbed(case.scene, piece.placed.xy),
    ]
    items = [item for item in items if item.kind in case.book.rulings.area_kinds]
    if where.on_roof or not items:
        return None
    return min(items, key=lambda item: footprint(item).area).name, where.floor


def from_the_left(shooter: Piece, area: tuple[Piece, ...]) -> tuple[Piece, ...]:
    """As the shooter sees them when he faces the area. Of two in line, the nearer comes first."""
    ahead_deg = bearing_deg(shooter, group_centre(area))

    def place(man: Piece) -> tuple[float, float, str]:
        return -round(off_facing(shooter, man, ahead_deg).deg, 6), distance(shooter, man).mm, man.name

    return tuple(sorted(area, key=place))


def counted(numbered: tuple[Piece, ...], previous: str | None, steps: int) -> Piece:
    """So many men on from the previous victim, or from the left where he is not in this area."""
    names = [man.name for man in numbered]
    start = names.index(previous) if previous in names else -1
    return numbered[(start + steps) % len(numbered)]
