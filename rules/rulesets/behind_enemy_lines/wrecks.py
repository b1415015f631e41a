"""What a hit does to a vehicle, and to those aboard."""

from collections.abc import Mapping
from fractions import Fraction

from rules.pieces import Piece
from rules.rulesets.behind_enemy_lines import dice
from rules.rulesets.behind_enemy_lines.rows import Damage
from rules.rulesets.behind_enemy_lines.tables import Ruling
from rules.rulesets.behind_enemy_lines.wounds import setting, stun
from rules.rulesets.effects import Casualty
from rules.rulesets.play import Play

_CREW_ROLL = "takes 1D-3 wounds at -2, unless he rolls 10+"
_CRIPPLED: Mapping[str, tuple[str, tuple[str, ...]]] = {
    "track": ("loses a track", ("immobilised",)),
    "engine": ("is stopped, with its crew unhurt", ("immobilised",)),
    "jam": ("has its turret jammed", ("turret_jammed",)),
    "guns": ("loses its gun and its coaxial machine gun", ("gun_out", "coaxial_out")),
    "main gun": ("loses its main gun", ("gun_out",)),
    "fire": ("catches fire; each man needs 1D turns to get out", ("burning",)),
}


def roll_damage(play: Play, case: Ruling, vehicle: Piece, table: Mapping[str, Damage], modifier: int = 0) -> None:
    result = table.get(dice.ALWAYS)
    if table and result is None:
        listed = ", ".join(f"{dice.spoken(span)} {entry}" for span, entry in table.items())
        result = dice.look_up(table, play.roll(f"Damage to {vehicle.name}: {listed}") + modifier)
    damage(play, case, vehicle, result)


def damage(play: Play, case: Ruling, vehicle: Piece, result: Damage | None) -> None:
    name, wreck = vehicle.name, Casualty(vehicle.name)
    if result is None:
        play.say(f"{name} is unharmed.")
    elif result in _CRIPPLED:
        what, flags = _CRIPPLED[result]
        play.say(f"{name} {what}.", *setting(vehicle, **dict.fromkeys(flags, True)))
    elif result == "stun":
        stun(play, case, vehicle)
    elif result == "bail out":
        play.say(f"{name} loses a track, and its crew bails out.", wreck)
    elif result == "lost":
        play.say(f"{name} is destroyed with all its crew.", wreck)
    elif result == "destroyed":
        play.say(f"{name} is destroyed. Each man in it {_CREW_ROLL}.", wreck)
    else:
        play.say(
            f"{name} is destroyed. Of its crew, {result.removeprefix('escape ')} get out; each other {_CREW_ROLL}.",
            wreck,
        )


def fatal(table: Mapping[str, Damage]) -> Fraction:
    survivable = (*_CRIPPLED, "stun")
    return sum((chance for result, chance in dice.results(table).items() if result not in survivable), Fraction(0))
