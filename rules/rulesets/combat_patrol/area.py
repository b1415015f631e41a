"""The target area, and the count that picks each victim from it."""

from dataclasses import dataclass

import numpy as np

from rules.errors import RulesError
from rules.geometry import bearing_deg, cohesion, distance, features, group_centre, off_facing, position
from rules.ground import covered, footprint
from rules.pieces import Piece, StateValue
from rules.rulesets.combat_patrol.tables import Patrol
from rules.rulesets.combat_patrol.units import men
from rules.rulesets.effects import Effect, SetCondition, SetState
from rules.rulesets.play import Play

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

    others = men(case, tuple(piece for piece in case.game.pieces if piece.name != target.name and counts(piece)))
    ground = _ground(case, target)
    area = [target, *_on_ground(case, others, ground)]
    if ground:
        spot, name = case.spot(target), ground[0]
        has_floors = spot.level.building == name and case.game.terrain_item(name).floors > 1
        case.explain(f"The target area is everyone {spot.whereabouts if has_floors else f'in {name}'}.", ours=True)
        return tuple(area)
    gap = case.book.rulings.area_gap
    chains = cohesion(area, case.mm(gap), leader=target.name)
    if target.name in chains.doubtful:
        case.close_call(f"A gap between the targets is too near {gap:g} in to call. Check who is in the area.")
    case.explain(f"The target area is {target.name} and all linked to him by gaps of {gap:g} in or less.", ours=True)
    return tuple(piece for piece in area if piece.name in chains.chains[0])


def _on_ground(case: Patrol, pieces: tuple[Piece, ...], ground: _Ground | None) -> list[Piece]:
    """Those whose ground it is. None is the open."""
    kinds = case.book.rulings.area_kinds
    items = [item for item in case.scene.terrain if (item.name == ground[0] if ground else item.kind in kinds)]
    points_mm = np.array([piece.placed.xy for piece in pieces]).reshape(-1, 2)
    # One test of all the men at once leaves few to be looked at singly.
    on_any = np.zeros(len(pieces), dtype=bool)
    for item in items:
        on_any |= covered(item, points_mm)
    pairs = zip(pieces, on_any.tolist(), strict=True)
    return [piece for piece, is_on in pairs if (_ground(case, piece) if is_on else None) == ground]


def _ground(case: Patrol, piece: Piece) -> _Ground | None:
    """The smallest terrain item that he is in, so a house counts before the hill it stands on. A roof is open."""
    where = position(case.scene, piece)
    items = [*(item for item in where.inside if item.kind != "hill"), *features.hills_climbed(case.scene, piece)]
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
