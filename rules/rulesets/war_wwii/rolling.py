"""The one roll of an attack, and the odds that it gives each victim."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

from rules.rulesets.effects import SetState
from rules.rulesets.play import Play
from rules.rulesets.shapes import Shape
from rules.rulesets.verdict import Hit, Odds, Verdict
from rules.rulesets.war_wwii import attributes
from rules.rulesets.war_wwii.attributes import attribute, check
from rules.rulesets.war_wwii.damage import Blow, fates, strike
from rules.rulesets.war_wwii.tables import Ruling


@dataclass(frozen=True)
class Victim:
    sheet: Ruling
    blow: Blow
    zone: str | None = None
    covered: Literal["whole", "part"] = "whole"


def attack(
    case: Ruling, needs: int, victims: Sequence[Victim], shapes: tuple[Shape, ...] = (), crowd_dice: int = 0
) -> Verdict:
    """With `crowd_dice`, only as many victims are hit as those dice and the attacker's Skill allow."""
    counted = bool(case.request.weapon and case.condition("ammunition"))
    counted = counted and case.book.weapons[case.weapon].kind in ("gun", "autogun", "cannon")

    def resolve(play: Play) -> None:
        attacker = play.now(case.game).piece(case.actor.name)
        if counted:
            marks = min(case.state(attacker, "marks").whole + 1, 1000)
            play.say(f"{attacker.name} has {marks} ammunition marks.", SetState(attacker.name, "marks", marks))
        result = check(play, "The attack hits", needs)
        play.say(f"The result is {result}{'' if result > 0 else ': a miss'}.")
        if result <= 0:
            return
        most = len(victims)
        if crowd_dice:
            most = attribute(case, attacker, "skill") + play.roll("More of the crowd hit", crowd_dice)
        for victim in victims[:most]:
            strike(play, victim.sheet, victim.blow, result)

    main = next((victim.blow for victim in victims if victim.blow.victim.name == case.request.target), None)
    main = main or (victims[0].blow if len(victims) == 1 else None)
    if main:
        case.explain(main.why)
    odds = tuple(Odds(fate, chance) for fate, chance in fates(case, main, needs).items()) if main else ()
    hits = tuple(_listed(victim, needs) for victim in victims)
    headline, chance = attributes.headline("Hits", needs), attributes.chance(needs)
    verdict = Verdict(headline, needs, chance, 1, odds=odds, shapes=shapes, hits=hits, procedure=resolve)
    harmless = chance > 0 and any(hit.name == case.request.target and hit.chance == 0 for hit in hits)
    return case.conclude(replace(verdict, harmless=harmless))


def _listed(victim: Victim, needs: int) -> Hit:
    """Its chance is that of taking any damage, after the attack roll and Luck."""
    sheet, piece = victim.sheet, victim.blow.victim
    ends = fates(sheet, victim.blow, needs)
    shares = ", ".join(f"{fate.lower()} {float(chance):.0%}" for fate, chance in ends.items() if chance)
    return Hit(
        piece.name,
        piece.tag,
        victim.zone,
        victim.covered,
        sum(ends.values(), Fraction(0)),
        friend=sheet.is_friend(piece),
        cover="good cover" if victim.blow.cover < 1 else None,
        modifiers=tuple(sheet.modifiers),
        note=f"{victim.blow.why} {shares.capitalize()}." if shares else victim.blow.why,
    )
