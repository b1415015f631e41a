"""Whether a weapon can fire: jams, damage, rounds and reach."""

from rules import geometry
from rules.geometry import Distance
from rules.pieces import Piece
from rules.rulesets.behind_enemy_lines.rows import SMALL_ARMS
from rules.rulesets.behind_enemy_lines.soldier import require_able
from rules.rulesets.behind_enemy_lines.tables import Ruling, arm_of
from rules.rulesets.effects import SetState
from rules.rulesets.play import Play
from rules.rulesets.ruleset import weapons_of

_COUNTS = ("spent", "spent_second", "spent_third")
_TRIES_TO_CLEAR = 3


def is_jammed(case: Ruling, piece: Piece, weapon: str) -> bool:
    this_one = case.state(piece, "jammed_weapon").text in ("", weapon)
    return this_one and case.book.weapons[weapon].kind in SMALL_ARMS and bool(case.state(piece, "jammed"))


def jam(play: Play, case: Ruling) -> None:
    firer = case.actor
    # There is room to name one weapon, so a second jam stops them all.
    named = "" if case.state(firer, "jammed") else case.weapon
    effects = SetState(firer.name, "jammed", _TRIES_TO_CLEAR), SetState(firer.name, "jammed_weapon", named)
    play.say(f"The {arm_of(case).name} of {firer.name} jams.", *effects)


def count_of(case: Ruling) -> str | None:
    """The switch that keeps this weapon's spent rounds, where they are counted."""
    if not (arm_of(case).rounds and case.condition("ammunition")):
        return None
    return dict(zip(weapons_of(case.book, case.actor), _COUNTS, strict=False)).get(case.weapon)


def spend(play: Play, case: Ruling, rounds: int) -> None:
    if count := count_of(case):
        firer, full = play.now(case.game).piece(case.actor.name), arm_of(case).rounds
        spent = min(case.state(firer, count).whole + rounds, full)
        play.say(f"{firer.name} has {full - spent} left.", SetState(firer.name, count, spent))


def require_ready(case: Ruling, rounds: int = 1) -> None:
    firer, arm = case.actor, arm_of(case)
    require_able(case)
    if is_jammed(case, firer, case.weapon):
        case.forbid("jammed", f"{firer.name} must clear a jam first.")
    if arm.kind == "flamethrower" and case.state(firer, "broken"):
        case.forbid("broken", "The flamethrower has broken down.")
    lost = {"turret": "gun_out", "coaxial": "coaxial_out"}.get(arm.mount or "")
    if lost and case.state(firer, lost):
        case.forbid("knocked-out", f"The {arm.name} is knocked out.")
    left = arm.rounds - (case.state(firer, count).whole if (count := count_of(case)) else 0)
    if arm.rounds and rounds > left:
        case.forbid("ammunition", f"That takes {rounds} rounds, and the {arm.name} has {max(left, 0)} loaded.")
    if arm.rate:
        case.explain(arm.rate)


def require_in_range(case: Ruling) -> Distance:
    arm, length = arm_of(case), geometry.distance(case.actor, case.point_mm)
    require_ready(case)
    if case.measure(length) is None:
        case.forbid("range", f"Out of range: the {arm.name} reaches {max(arm.bands.values()):g} yd.")
    if arm.minimum and case.under(length, arm.minimum, "the least range"):
        case.forbid("too-close", f"The {arm.name} cannot fire at less than {arm.minimum:g} yd.")
    return length
