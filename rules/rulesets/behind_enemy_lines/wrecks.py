"""What a hit does to a vehicle, and to those aboard."""

from collections.abc import Mapping
from fractions import Fraction

from rules.pieces import Piece
from rules.rulesets.behind_enemy_lines import dice
from rules.rulesets.behind_enemy_lines.movement import riders_of
from rules.rulesets.behind_enemy_lines.rows import Damage, Risk
from rules.rulesets.behind_enemy_lines.tables import Ruling, card_of
from rules.rulesets.behind_enemy_lines.wounds import setting, stun, wound_by_dice
from rules.rulesets.effects import Casualty
from rules.rulesets.play import Play

_PIERCED = Risk(wounds="1D-3", on="9-", severity=-2)
_SHELLED = Risk(wounds="1D", on="9-")
_CRIPPLED: Mapping[str, tuple[str, tuple[str, ...]]] = {
    "track": ("loses a track", ("immobilised",)),
    "engine": ("is stopped, with its crew unhurt", ("immobilised",)),
    "jam": ("has its turret jammed", ("turret_jammed",)),
    "guns": ("loses its gun and its coaxial machine gun", ("gun_out", "coaxial_out")),
    "main gun": ("loses its main gun", ("gun_out",)),
    "fire": ("catches fire; each man needs 1D turns to get out", ("burning",)),
    "slow fire": ("catches fire; each man needs 1D-2 turns to get out", ("burning",)),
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
    else:
        _destroy(play, case, vehicle, result)


def hurt_riders(play: Play, case: Ruling, vehicle: Piece, risk: Risk) -> None:
    """The figures that stand on its base."""
    for man in riders_of(case, vehicle):
        if dice.passes(play, f"{man.name}, on {vehicle.name}, is wounded", risk.on):
            wound_by_dice(play, case, man, risk.wounds, risk.severity)


def _destroy(play: Play, case: Ruling, vehicle: Piece, result: Damage) -> None:
    card, risk = card_of(case, vehicle), _SHELLED if result == "blown apart" else _PIERCED
    crew = f"its crew of {card.crew}" if card.crew else "its crew"
    escaping = result.removeprefix("escape ")
    who = f"Of {crew}, {escaping} get out; each other" if escaping != result else f"Each of {crew}"
    play.say(f"{vehicle.name} is destroyed. {who} takes {risk.effect}", Casualty(vehicle.name))
    # Men on a tank ride outside it, where the burst deals with them.
    if card.build != "tank":
        hurt_riders(play, case, vehicle, risk)


def fatal(table: Mapping[str, Damage]) -> Fraction:
    survivable = (*_CRIPPLED, "stun")
    return sum((chance for result, chance in dice.results(table).items() if result not in survivable), Fraction(0))
