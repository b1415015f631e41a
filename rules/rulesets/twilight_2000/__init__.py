"""Twilight: 2000. docs/rulesets/twilight-2000.md says what is worked out here, and lists our rulings."""

from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType

from rules.game import Game
from rules.geometry import FireZone, Veil, distance
from rules.rulesets.effects import Effect
from rules.rulesets.ruleset import Allowance, Rings, Ruleset
from rules.rulesets.twilight_2000 import (
    arms,
    charges,
    close,
    direct,
    gases,
    indirect,
    minefields,
    moving,
    nerve,
    seeing,
    spotting,
)
from rules.rulesets.twilight_2000.tables import Sheet, Tables
from rules.rulesets.unit_fire import unit_fire
from rules.rulesets.verdict import Verdict


def _attack(case: Sheet) -> Verdict:
    """Direct fire where that is possible and wanted; otherwise indirect, for a weapon that has it."""
    arm = arms.arm_of(case)
    if case.request.action == "shot" and arm.kind not in case.book.actions["shot"].weapon_kinds:
        case.forbid("weapon", f"The {arm.name} is not for shooting with.")
        return case.conclude(Verdict(f"{case.actor.name} holds fire"))
    if arm.kind in ("claymore", "mine", "charge"):
        return charges.detonate(case)
    load = arms.load_of(case)
    if arm.indirect_range and arms.class_of(case).indirect:
        reach_mm = case.mm(max(arms.bands_of(case, load).values(), default=0))
        in_reach = reach_mm > 0 and distance(case.actor, case.point_mm).within(reach_mm)
        # A shot at a piece stays direct, so that it is told as blocked or out of range.
        stays_direct = (
            reach_mm > 0 if case.request.action == "shot" else in_reach and indirect.sees_point(case, case.actor)
        )
        if case.option("indirect") or not stays_direct:
            return indirect.fire(case, load)
    return direct.fire(case, load)


class Twilight2000(Ruleset[Tables]):
    tables = Tables
    procedures = MappingProxyType(
        {
            "shot": _attack,
            "unit-fire": unit_fire(_attack),
            "template": _attack,
            "call-fire": indirect.call_fire,
            "spot": spotting.spot,
            "encounter": spotting.encounter,
            "aim": direct.aim,
            "reload": arms.reload,
            "melee": close.melee,
            "unarmed": close.unarmed,
            "panic": nerve.panic,
            "charged": nerve.charged,
            "stay-conscious": nerve.stay_conscious,
            "gas": gases.gas,
            "mines": minefields.mines,
            "mine-work": minefields.mine_work,
            "tripwire": charges.tripwire,
            "speed": moving.speed,
            "task": nerve.task,
            "coolness": nerve.coolness,
        }
    )

    def find_veils(self, game: Game) -> Mapping[str, Veil]:
        return seeing.veils(self.book, game, self.mm_per_unit)

    def find_rings(self, case: Sheet) -> Rings:
        arm = arms.arm_of(case)
        bands = arms.bands_of(case, arm.usual) or ({"indirect": arm.indirect_range} if arm.indirect_range else {})
        return replace(super().find_rings(case), bands_mm={band: case.mm(limit) for band, limit in bands.items()})

    def find_zone(self, case: Sheet, rings: Rings) -> FireZone:
        zone = super().find_zone(seeing.through_optics(case, case.actor), rings)
        return zone.seen_only_in(seeing.field_of_view(case))

    def find_allowance(self, case: Sheet) -> Allowance:
        return moving.allowance(case)

    def find_upkeep(self, case: Sheet) -> tuple[Effect, ...]:
        return (*nerve.recoveries(case), *gases.ageing_clouds(case))


RULESET = Twilight2000
