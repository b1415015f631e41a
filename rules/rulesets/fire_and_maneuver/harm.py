"""Who stands to be hit, rolling to hit, and what a hit does to a man."""

from fractions import Fraction

from rules import geometry
from rules.geometry import Place
from rules.pieces import Piece
from rules.rulesets.effects import Casualty, SetState
from rules.rulesets.fire_and_maneuver.aiming import Aim, rounds_left
from rules.rulesets.fire_and_maneuver.tables import Sheet
from rules.rulesets.play import Play
from rules.rulesets.verdict import Hit

FUEL_BURST = 3
_JAM = 12


def roll_to_hit(case: Sheet, play: Play, aim: Aim, at: str) -> list[bool]:
    """Whether each shot hit. A jam or an empty magazine cuts the list short, and a dud is not in it."""
    firer, left = case.actor, rounds_left(case, aim.arm, play)
    if left is not None and left <= 0 and not case.is_overruled("empty"):
        play.say(f"{firer.name} has nothing left to fire.")
        return []
    shots = aim.shots if left is None or left <= 0 else min(aim.shots, left)
    results: list[bool] = []
    for number in range(1, shots + 1):
        which = f", shot {number} of {shots}" if shots > 1 else ""
        roll = play.roll(f"{firer.name} at {at}{which}: {aim.needs:g} or less")
        if roll != _JAM or not case.condition("jams"):
            results.append(roll <= aim.needs)
        elif aim.arm.blast:
            play.say("The round is a dud.")
        else:
            turns = play.roll("Turns to clear the jam", 1)
            play.say(f"{firer.name}'s weapon jams for {turns} turns.", SetState(firer.name, "jammed", turns + 1))
            shots = number
            break
    if left is not None:
        spent = case.state(play.now(case.game).piece(firer.name), "spent").whole + shots
        play.say(f"{firer.name} has {max(left - shots, 0)} left.", SetState(firer.name, "spent", spent))
    return results


def fell(case: Sheet, play: Play, man: Piece, source: Place) -> None:
    """Any hit puts a man out of action, and may set off a flamethrower on his back."""
    if man.figures > 1:
        play.say(f"One of the {man.figures} men of {man.name} is out of action.")
        return
    play.say(f"{man.name} is out of action.", Casualty(man.name))
    if not any(case.book.weapons[weapon].kind == "flamethrower" for weapon in man.weapons):
        return
    needs = 6 if geometry.off_facing(man, source).within(case.book.rulings.flame_front_deg) else 4
    if play.roll(f"{man.name}'s fuel explodes on {needs} or more", 1) >= needs:
        play.say("The fuel explodes.")
        for hit in geometry.hits(case.scene, geometry.templates.circle(man, case.mm(FUEL_BURST))):
            if hit.piece.name != man.name and not hit.piece.is_vehicle:
                play.say(f"{hit.piece.name} dies in the flames.", Casualty(hit.piece.name))


def listing(
    case: Sheet, hit: geometry.Hit, chance: Fraction | None, *, needs: float | None = None, note: str | None = None
) -> Hit:
    """A piece under a template, as a verdict lists it."""
    zone = None if hit.zone == "area" else hit.zone
    return Hit(
        hit.piece.name, hit.piece.tag, zone, hit.covered, chance, case.is_friend(hit.piece), None, needs, (), note
    )
