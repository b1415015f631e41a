"""Behind Enemy Lines. docs/rulesets/behind-enemy-lines.md lists what is computed, and our rulings."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import ClassVar

from rules.game import Game
from rules.geometry import FireZone, Veil
from rules.rulesets.behind_enemy_lines import (
    barrages,
    blasts,
    charges,
    chores,
    command,
    concealment,
    flak,
    grenades,
    gunnery,
    lights,
    melee,
    mines,
    movement,
    random_fire,
    sighting,
    small_arms,
    smoke,
    view,
    wounds,
)
from rules.rulesets.behind_enemy_lines.rows import SMALL_ARMS
from rules.rulesets.behind_enemy_lines.tables import Ruling, Tables, arm_of
from rules.rulesets.effects import Effect, applied
from rules.rulesets.ruleset import Allowance, Cohesion, Rings, Ruleset
from rules.rulesets.unit_fire import unit_fire
from rules.rulesets.verdict import Verdict

_Procedures = Mapping[str, Callable[[Ruling], Verdict]]

_BY_KIND: _Procedures = {
    **dict.fromkeys(SMALL_ARMS, small_arms.shot),
    "grenade": grenades.throw,
    "rifle-grenade": grenades.throw,
    "mortar": barrages.single_bomb,
    "charge": charges.lay_charge,
}
_BY_TEMPLATE: _Procedures = {
    "beaten-zone": random_fire.by_one,
    "lane": small_arms.lane,
    "back-blast": blasts.back_blast_alone,
    "barrage": barrages.barrage,
    "flak": flak.at_random,
    "flare": lights.flare,
    "searchlight": lights.searchlight,
}


def shot(case: Ruling) -> Verdict:
    arm = arm_of(case)
    if arm.kind == "light":
        return _BY_TEMPLATE.get(arm.template or "", lights.flare)(case)
    return _BY_KIND.get(arm.kind, gunnery.fire)(case)


def template(case: Ruling) -> Verdict:
    """A blast, flame or smoke template is the weapon's ordinary shot, aimed at a point."""
    name = case.request.template or ""
    if name == "smoke" and arm_of(case).kind == "mortar":
        return barrages.smoke_bomb(case)
    return _BY_TEMPLATE.get(name, shot)(case)


class BehindEnemyLines(Ruleset[Tables]):
    tables = Tables
    procedures: ClassVar[_Procedures] = {
        "shot": shot,
        "spot": sighting.spot,
        "template": template,
        "unit-fire": unit_fire(shot),
        "random-fire": random_fire.by_unit,
        "barrage": barrages.barrage,
        "burst": blasts.burst_at_a_point,
        "throw-back": grenades.throw_back,
        "spot-building": sighting.spot_building,
        "melee": melee.melee,
        "morale": command.morale,
        "rally": command.rally,
        "signal": command.signal,
        "mines": mines.cross,
        "check": chores.check,
        "first-aid": chores.first_aid,
        "clear-jam": chores.clear_jam,
        "reload": chores.reload,
        "burning": chores.burning,
        "bogging": chores.bogging,
        "force-hedgerow": chores.force_hedgerow,
        "breach": charges.breach,
        "demolish": charges.demolish,
        "wind": smoke.wind,
    }

    def find_zone(self, case: Ruling, rings: Rings) -> FireZone:
        zone = view.through_windows(case, super().find_zone(case, rings), rings)
        return zone.seen_only_in(concealment.field_of_view(case))

    def find_veils(self, game: Game) -> Mapping[str, Veil]:
        return view.veils(game)

    def find_rings(self, case: Ruling) -> Rings:
        rings, arm = super().find_rings(case), arm_of(case)
        if arm.kind in ("grenade", "rifle-grenade"):
            return replace(rings, bands_mm={band: case.mm(limit) for band, limit in grenades.bands(case).items()})
        return replace(rings, facing_deg=case.actor.placed.facing_deg) if arm.mount == "hull" else rings

    def find_allowance(self, case: Ruling) -> Allowance:
        return movement.allowance(case)

    def find_cohesion(self, case: Ruling) -> Cohesion:
        return command.cohesion(case)

    def find_upkeep(self, case: Ruling) -> tuple[Effect, ...]:
        drifted = tuple(smoke.drift(case))
        # From the men as the smoke leaves them, so that choking and bleeding add up.
        men = applied(case.game, drifted).in_play
        return (*drifted, *(effect for man in men for effect in wounds.recover_and_bleed(case, man)))


RULESET = BehindEnemyLines
