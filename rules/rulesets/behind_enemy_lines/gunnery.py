"""Aimed shots with flamethrowers, rockets and guns, at a piece or at a point."""

from dataclasses import dataclass

import shapely

from rules import geometry
from rules.geometry import Distance, Place
from rules.ground import footprint
from rules.pieces import Piece
from rules.rulesets import odds, shapes
from rules.rulesets.behind_enemy_lines import armour, blasts, buildings, concealment, dice, smoke, view
from rules.rulesets.behind_enemy_lines.area import Area
from rules.rulesets.behind_enemy_lines.movement import pace_of
from rules.rulesets.behind_enemy_lines.rows import GUNS
from rules.rulesets.behind_enemy_lines.soldier import require_ready, spend
from rules.rulesets.behind_enemy_lines.tables import Ruling, arm_of
from rules.rulesets.behind_enemy_lines.wounds import wound_by_dice
from rules.rulesets.effects import SetState
from rules.rulesets.play import Play
from rules.rulesets.verdict import Verdict
from rules.terrain import Terrain

_SKILL_FOR_CAPTURED = 2


@dataclass(frozen=True)
class Aim:
    """A point on a vehicle is that vehicle. Whoever is indoors, it is the building that is fired at."""

    place: Place
    man: Piece | None
    vehicle: Piece | None
    building: Terrain | None

    @staticmethod
    def of(case: Ruling) -> "Aim":
        piece = case.target if case.request.target and not case.request.point_mm else None
        if piece is None:
            point = shapely.Point(case.point_mm)
            others = (other for other in case.scene.vehicles if other.name != case.request.actor)
            piece = next((other for other in others if geometry.base_outline(other).covers(point)), None)
        place = piece or case.point_mm
        if piece and piece.is_vehicle:
            return Aim(piece, None, piece, None)
        room, own = view.room_of(case, place), view.room_of(case, case.actor)
        return Aim(place, piece, None, room[0] if room and not (own and own[0] == room[0]) else None)

    def gap_to(self, firer: Piece) -> Distance:
        """From the edge of the firer's base to the wall or hull."""
        if self.building is None:
            return geometry.distance(firer, self.place, edges=True)
        return Distance(geometry.base_outline(firer).distance(footprint(self.building)), firer.placed.error_mm)


def fire(case: Ruling) -> Verdict:
    firer, arm, aim = case.actor, arm_of(case), Aim.of(case)
    length = geometry.distance(firer, aim.place)
    require_ready(case)
    view.require_bearing(case, aim.place)
    base = _base_number(case, aim, length)
    _require_sight(case, aim, length)
    _modifiers(case, aim, length)
    needs = base + case.total
    lays_smoke = case.request.template == "smoke"
    strike = armour.strike(case, aim.vehicle, length) if aim.vehicle and not lays_smoke else None
    if lays_smoke:
        area = Area.of(case, (), shapes.zones_drawn(smoke.first_smoke(case, case.point_mm)))
    elif arm.blast:
        area = blasts.burst(case, aim.place, direct=aim.vehicle or (None if aim.building else aim.man))
    else:
        area = Area.of(case, (), ())
    behind = blasts.back_blast(case, aim.place)

    def resolve(play: Play) -> None:
        if arm.kind == "flamethrower" and dice.passes(play, "The flamethrower breaks down", "12"):
            play.say("The flamethrower breaks down.", SetState(firer.name, "broken", True))
            return
        spend(play, case, 1)
        if behind.perils:
            behind.resolve(play)
        if not dice.reaches(play, f"{firer.name} hits", needs):
            play.say(f"{firer.name} misses.")
        elif arm.dud and dice.passes(play, "It is a dud", arm.dud):
            play.say("It is a dud.")
        elif lays_smoke:
            smoke.lay_smoke(play, case, case.point_mm)
        else:
            play.say(f"{firer.name} hits.")
            _land(play, case, aim, strike, area)

    case.explain("A miss does nothing.", ours=True)
    return case.conclude(
        Verdict(
            dice.headline("Hits", needs),
            needs,
            odds.at_least(needs),
            shots=1,
            odds=strike.odds if strike else (),
            shapes=(*area.shapes, *behind.shapes),
            hits=(*area.hits, *behind.hits),
            parts=strike.plates if strike else (),
            procedure=resolve,
            harmless=strike is not None and not any(entry.chance for entry in strike.odds),
        )
    )


def _land(play: Play, case: Ruling, aim: Aim, strike: armour.Strike | None, area: Area) -> None:
    if strike:
        strike.resolve(play)
    if area.perils:
        area.resolve(play)
    if aim.man and arm_of(case).kind == "flak":
        wound_by_dice(play, case, aim.man, "1D")
    if aim.building:
        buildings.bombard(play, case, aim.building)


def _base_number(case: Ruling, aim: Aim, length: Distance) -> int:
    arm, tables = arm_of(case), case.book.gunnery
    band = case.measure(length)
    if band is None:
        case.forbid("range", f"Out of range: the {arm.name} reaches {max(arm.bands.values()):g} yd.")
    if arm.minimum and case.under(aim.gap_to(case.actor) if aim.building else length, arm.minimum, "the least range"):
        if arm.kind == "flamethrower" and (aim.building or case.option("opening").text in ("window", "slit")):
            case.explain("Straight into a window or slit, it cannot miss.")
            return 2
        case.forbid("too-close", f"The {arm.name} cannot fire at less than {arm.minimum:g} yd.")
    if arm.needs:
        index, numbers, what = list(arm.bands).index(band) if band else len(arm.bands), arm.needs, "At this range"
    else:
        target = "vehicle" if aim.vehicle else "building" if aim.building else "troops"
        steps = (step for step, limit in enumerate(tables.limits) if case.within(length, limit, "a step of the table"))
        index, numbers = next(steps, len(tables.limits)), tables.needs[target]
        what = f"Against {'troops' if target == 'troops' else f'a {target}'} at this range"
    if band and index >= len(numbers):
        case.forbid("random-only", "That is too far for aimed fire. Lay random fire instead.")
    number = numbers[min(index, len(numbers) - 1)]
    case.explain(f"{what} it starts from {number}.")
    return number


def _require_sight(case: Ruling, aim: Aim, length: Distance) -> None:
    line = view.look(case, case.actor, aim.place)
    if aim.building is None or line.blocked_by != aim.building.name:
        view.require_line(case, line)
    piece = aim.vehicle or aim.man
    concealment.require_in_sighting_range(case, length, concealment.veiling(case, line, piece).poor if piece else ())


def _modifiers(case: Ruling, aim: Aim, length: Distance) -> None:
    firer, arm, tables = case.actor, arm_of(case), case.book.gunnery
    if arm.kind in GUNS and firer.is_vehicle:
        pace, source = pace_of(case, firer)
        case.modify("moving", "Firing on the move", 0 if pace == "still" else tables.moving, source)
    if arm.kind == "flak" and firer.is_vehicle and case.within(length, 5, "the least range"):
        case.forbid("too-close", "Flak on a vehicle cannot hit within 5 yd.")
    if arm.kind == "launcher":
        skill = case.state(firer, "skill").whole
        case.modify("skill", "Skill", -skill, "state")
        if case.option("small_target"):
            case.modify("small-target", "A small target", tables.small_target, "state")
        if aim.building:
            case.modify("building", "At a building", arm.at_building, "geometry")
        if case.state(firer, "captured_weapon"):
            case.modify("captured", "The enemy's weapon", tables.captured, "state")
            if skill < _SKILL_FOR_CAPTURED:
                case.forbid("unskilled", f"It takes skill {_SKILL_FOR_CAPTURED} to fire the enemy's weapon.")
    if aim.building and arm.penetration and arm.kind in ("launcher", "anti-tank-gun"):
        case.explain(f"It passes through {2 * arm.penetration} in of stone or {3 * arm.penetration} in of wood.")
