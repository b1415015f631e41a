"""Fire at vehicles: aspect, location, penetration, damage and the crew's fate."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

from rules import geometry
from rules.geometry import Angle
from rules.geometry.levels import at_grips
from rules.pieces import Piece
from rules.rulesets.effects import Casualty, SetState
from rules.rulesets.fire_and_maneuver import morale, rows
from rules.rulesets.fire_and_maneuver.aiming import BASE, take_aim
from rules.rulesets.fire_and_maneuver.harm import roll_to_hit
from rules.rulesets.fire_and_maneuver.tables import Arm, Card, Sheet
from rules.rulesets.odds import at_most
from rules.rulesets.play import Play
from rules.rulesets.verdict import Odds, Verdict

PENETRATION_BASE = 8
CLOSE_RANGE = 50
HUNDRED_METRES = 54.7
BLAST_PROOF_MM = 50
CHARGE_SPEED = 12
_FACES = {"front": 0, "side": 90, "rear": 180}
_MARKS = ((15, 0), (45, 30), (75 - 1e-6, 60), (105, 90), (135 - 1e-6, 120), (165 - 1e-6, 150), (180, 180))
"""The firer's bearing off the nose, up to each limit, is read as that mark of the angle wheel."""
_ENDS = ("fuel fire", "ammunition explosion", "brew-up")
_BROKEN_BY = {
    "tracks out": ["immobilised"],
    "drive train out": ["immobilised"],
    "turret out": ["turret_out"],
    "gun out": ["gun_out"],
    "turret and gun out": ["turret_out", "gun_out"],
}


@dataclass(frozen=True)
class Strike:
    """A round on one plate."""

    location: str
    verdict: Verdict
    """Its `needs` is None where no roll is made, and then its chance is 0 or 1."""


def at_vehicle(case: Sheet) -> Verdict:
    target = case.target
    aim, layout = take_aim(case, target), case.book.locations[card_of(case, target).layout]
    aspect = geometry.aspect(target, case.actor)
    marks = {location: _mark(case, aspect.turret if _turns(location) else aspect.hull) for location in layout}
    case.explain(f"The shot comes in {marks['track']} degrees off the nose.", ours=True)
    strikes = {
        (location, face): _strike(case, aim.arm, location, face, abs(_FACES[face] - mark))
        for location, mark in marks.items()
        for face in _faces_by_die(location, mark)
    }

    def resolve(play: Play) -> None:
        for hit in roll_to_hit(case, play, aim, target.name):
            if not hit:
                play.say(f"{case.actor.name} misses {target.name}.")
                continue
            location = layout[play.roll("Where it strikes", 1) - 1]
            faces = _faces_by_die(location, marks[location])
            face = faces[play.roll(f"1-2 the {faces[0]}, 3-6 the side", 1) - 1] if len(set(faces)) > 1 else faces[0]
            if _roll_strike(case, play, aim.arm, strikes[location, face]):
                return

    rolls = [strikes[location, face] for location in layout for face in _faces_by_die(location, marks[location])]
    harms = sum((strike.verdict.chance or Fraction(0) for strike in rolls), Fraction(0)) / len(rolls)
    if not harms:
        case.explain(f"The {aim.arm.name} cannot harm {target.name} from here.")
    odds = Odds("A hit does damage", harms), Odds("One shot hits and does damage", aim.chance * harms)
    parts = tuple(strike.verdict for strike in strikes.values()) if harms else ()
    verdict = Verdict(aim.headline, aim.needs, aim.chance, aim.shots, aim.cover, odds, parts=parts, procedure=resolve)
    return case.conclude(replace(verdict, harmless=not harms))


def place_charge(case: Sheet) -> Verdict:
    man, target, arm = case.actor, case.target, case.book.weapons[case.weapon]
    case.measure(geometry.distance(man, target, edges=True), {})
    if target.vehicle is None:
        case.forbid("vehicle", f"{target.name} is not a vehicle.")
        return case.conclude(Verdict("The referee decides"))
    if not at_grips(case.scene, man, target):
        case.forbid("contact", f"{man.name} must be beside {target.name} for a move phase.")
    if not case.under(geometry.Distance(case.situation.moved_mm(target.name)), CHARGE_SPEED, "the speed limit"):
        case.forbid("speed", f"{target.name} is moving {CHARGE_SPEED} in a turn or more.")
    case.explain("The fuse burns for two move phases. Roll then.")
    face = geometry.aspect(target, man).face
    strike = _strike(case, arm, case.option("plate").text, face, 0, square_on=True)
    case.modifiers.extend(strike.verdict.modifiers)

    def resolve(play: Play) -> None:
        _roll_strike(case, play, arm, strike)

    return case.conclude(
        Verdict(strike.verdict.headline, strike.verdict.needs, strike.verdict.chance, procedure=resolve)
    )


def card_of(case: Sheet, vehicle: Piece) -> Card:
    return case.book.vehicles[str(vehicle.vehicle)]


def plate_of(card: Card, location: str, face: str) -> tuple[float, float] | None:
    """Thickness and slope. A plate that the card lacks is read from its neighbour; None is no armour at all."""
    order = ["mantlet", "turret", "upper hull", "lower hull"]
    tried = ["turret", "mantlet", *order[2:]] if location == "turret" else order[order.index(location) :]
    plates = {key.replace("-", " "): by_face[list(_FACES).index(face)] for key, by_face in card.armour.items()}
    return next((plate for name in tried if (plate := plates.get(name))), None)


def _turns(location: str) -> bool:
    return location in ("turret", "mantlet")


def _mark(case: Sheet, angle: Angle) -> int:
    return next(mark for limit_deg, mark in _MARKS if case.in_arc(angle, limit_deg, "a mark of the angle wheel"))


def _faces_by_die(location: str, mark: int) -> list[str]:
    """The face struck for each roll of a d6. From a corner, a third of the shots meet the front or the rear."""
    if location == "track":
        return ["side"] * 6
    if square_on := [face for face, facing in _FACES.items() if facing == mark]:
        return square_on * 6
    return ["front" if mark < 90 else "rear"] * 2 + ["side"] * 4


def _strike(case: Sheet, arm: Arm, location: str, face: str, angle_deg: int, *, square_on: bool = False) -> Strike:
    own, card = case.part(f"{location}, {face}"), card_of(case, case.target)

    def settled(words: str, *, harms: bool) -> Strike:
        return Strike(location, own.conclude(Verdict(words, chance=Fraction(harms))))

    if location == "track":
        heavy = arm.kind in ("gun", "launcher", "charge") or not card.armour
        return settled("Track or tyre: " + ("disabled" if heavy else "bullets do nothing"), harms=heavy)
    name = f"{location.capitalize()}, {face}"
    if (plate := plate_of(card, location, face)) is None:
        return settled(f"{name}: no armour", harms=True)
    plate_mm, slope_deg = plate
    if arm.kind == "charge" and not arm.armour_mm:
        thin = plate_mm <= BLAST_PROOF_MM
        return settled(f"{name}: {plate_mm:g} mm {'gives way' if thin else 'holds'}", harms=thin)
    length = geometry.distance(case.actor, case.target)
    pierces_mm = _pierces_mm(case, arm, length)
    if pierces_mm <= plate_mm:
        return settled(f"{name}: {pierces_mm:g} mm bounces off {plate_mm:g} mm", harms=False)

    step_deg = case.book.rulings.angle_step_deg
    own.modify("close", "Under 100 yards", int(case.under(length, CLOSE_RANGE, "100 yards")), "geometry")
    own.modify("angle", f"Shot at {angle_deg} degrees", -(angle_deg // step_deg), "geometry", ours=True)
    if not square_on:
        own.modify("slope", f"Plate sloped {slope_deg:g} degrees", -(slope_deg // step_deg), "geometry", ours=True)
    excess = math.floor(4 * (pierces_mm - plate_mm) / plate_mm)
    own.modify("excess", f"{pierces_mm:g} mm against {plate_mm:g} mm", excess, "geometry")
    needs = PENETRATION_BASE + own.total
    return Strike(
        location, own.conclude(Verdict(f"{name}: {rows.on_two_dice(needs, 'goes in')}", needs, at_most(needs)))
    )


def _pierces_mm(case: Sheet, arm: Arm, length: geometry.Distance) -> float:
    if not arm.armour_mm:
        return 0
    if arm.far_armour_mm and not case.within(length, HUNDRED_METRES, "100 metres"):
        return arm.far_armour_mm
    return arm.armour_mm[-1 if case.option("round").text == "special" else 0]


def _roll_strike(case: Sheet, play: Play, arm: Arm, strike: Strike) -> bool:
    """Whether that is the end of the vehicle."""
    target, needs = case.target, strike.verdict.needs
    play.say(f"{target.name} is hit. {strike.verdict.headline}.")
    goes_in = bool(strike.verdict.chance) if needs is None else play.roll(f"Goes in on {needs:g} or less") <= needs
    if not goes_in:
        play.say("It does no damage.")
        threatened = arm.armour_mm or arm.kind == "charge"
        return bool(threatened) and roll_crew(case, play, target, strike.location, wounded=False, burning=False)
    if strike.location == "track":
        play.say(f"{target.name} is immobilised.", SetState(target.name, "immobilised", True))
        return roll_crew(case, play, target, "track", wounded=False, burning=False)
    roll = min(max(play.roll(f"Damage, {arm.damage:+d}") + arm.damage, 2), 12)
    result = next(words for most, words in case.book.damage[strike.location.replace(" ", "-")].items() if roll <= most)
    broken = (SetState(target.name, key, True) for key in _BROKEN_BY.get(result, ()))
    play.say(f"{target.name}: {result}.", *broken)
    return roll_crew(case, play, target, strike.location, wounded=True, burning=result in _ENDS)


def roll_crew(case: Sheet, play: Play, vehicle: Piece, location: str, *, wounded: bool, burning: bool) -> bool:
    """Casualties inside, the crew's morale and bailing out. Whether the vehicle is then out of the game."""
    card, lost = card_of(case, vehicle), case.state(vehicle, "crew_lost").whole
    crew = max(card.crew - lost, 0)
    if wounded:
        needs = BASE + case.book.rows["inner"].hit + case.book.rows["confined"].hit
        hit = sum(play.roll(f"Crewman {man + 1} is hit on {needs} or less") <= needs for man in range(crew))
        play.say(f"{hit} of the {crew} crew are hit.", SetState(vehicle.name, "crew_lost", lost + hit))
        crew -= hit
    if crew and not burning:
        nerve = morale.number_for(case.part("crew"), [vehicle])
        if play.roll(f"The crew stays on {nerve:g} or less") <= nerve:
            play.say("The crew stays at its posts.")
            return False
    escaped = crew
    if numbers := case.book.bail_out.get(location.replace(" ", "-")):
        needs = numbers[card.easy_exit]
        escaped = sum(play.roll(f"Crewman {man + 1} gets out on {needs} or less") <= needs for man in range(crew))
        if card.passengers:
            play.say(f"Any passengers get out on {numbers[2]} or less each.")
    play.say(f"{vehicle.name} is out of action; {escaped} of the crew get away.", Casualty(vehicle.name))
    return True
