"""Fire and Maneuver. docs/rulesets/fire-and-maneuver.md says what is worked out here, and lists our rulings."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from types import MappingProxyType

from rules.game import Game
from rules.geometry import Veil
from rules.pieces import Piece
from rules.rulesets.effects import Effect, SetState
from rules.rulesets.fire_and_maneuver import (
    armour,
    blasts,
    bullets,
    flame,
    grenades,
    hazards,
    melee,
    morale,
    movement,
    rows,
    smoke,
    spotting,
)
from rules.rulesets.fire_and_maneuver.aiming import POINT_BLANK
from rules.rulesets.fire_and_maneuver.tables import Sheet, Tables
from rules.rulesets.play import Play
from rules.rulesets.ruleset import Allowance, Cohesion, Rings, Ruleset
from rules.rulesets.unit_fire import unit_fire
from rules.rulesets.verdict import Reason, Verdict

_TEMPLATES = {
    "kill-zone": bullets.kill_zone,
    "suppression": bullets.suppression,
    "covering": bullets.covering,
    "shotgun": bullets.shotgun,
    "blast": blasts.blast,
    "smoke": smoke.lay,
    "flame": flame.flame,
}


def _shot(case: Sheet) -> Verdict:
    arm = case.book.weapons[case.weapon]
    bursts_nearby = arm.kind in ("grenade", "rifle-grenade", "mortar", "flamethrower")
    if case.target.is_vehicle and not bursts_nearby:
        return armour.at_vehicle(case)
    if arm.kind == "charge":
        case.forbid("vehicle", "A charge is for use against vehicles.")
    return _TEMPLATES[arm.template](case) if arm.template and arm.explosive else bullets.single_fire(case)


def _template(case: Sheet) -> Verdict:
    return _TEMPLATES[str(case.request.template)](case)


def _reload(case: Sheet) -> Verdict:
    def resolve(play: Play) -> None:
        play.say(f"{case.actor.name} spends the turn reloading.", SetState(case.actor.name, "spent", 0))

    case.explain("Reloading takes one turn.", ours=True)
    return case.conclude(Verdict("Reloads with no roll", procedure=resolve))


def _recoveries(case: Sheet) -> Iterator[Effect]:
    for piece in case.game.in_play:
        for key in ("stunned", "jammed"):
            if turns := case.state(piece, key).whole:
                yield SetState(piece.name, key, turns - 1)
        # Suppression that a player set by hand has no turn, and is the player's to lift.
        last_turn = case.state(piece, "suppressed_turn").whole
        if last_turn and case.situation.turn > last_turn + case.book.rulings.quiet_turns:
            yield SetState(piece.name, "suppressed", False)
            yield SetState(piece.name, "suppressed_turn", 0)


class FireAndManeuver(Ruleset[Tables]):
    tables = Tables
    procedures = MappingProxyType(
        {
            "shot": _shot,
            "spot": spotting.spot,
            "template": _template,
            "unit-fire": unit_fire(_shot),
            "burst": grenades.burst,
            "melee": melee.melee,
            "morale": morale.morale,
            "activation": morale.activation,
            "mines": hazards.mines,
            "place-charge": armour.place_charge,
            "rough-going": hazards.rough_going,
            "bogging": hazards.bogging,
            "reload": _reload,
            "first-move": melee.first_move,
        }
    )

    def posed(self, piece: Piece) -> Piece:
        return piece.with_state(posture="prone") if rows.is_crawling(self.book, piece) else piece

    def find_veils(self, game: Game) -> Mapping[str, Veil]:
        return {"woods": Veil.depth(self.book.rulings.woods_sight * self.mm_per_unit)}

    def find_rings(self, case: Sheet) -> Rings:
        rings, arm = super().find_rings(case), self.book.weapons[case.weapon]
        bands_mm = dict(rings.bands_mm)
        if not arm.is_lobbed and arm.kind != "flamethrower" and arm.bands["short"] > POINT_BLANK:
            bands_mm = {"point blank": case.mm(POINT_BLANK), **bands_mm}
        return replace(rings, bands_mm=bands_mm, facing_deg=case.actor.placed.facing_deg + arm.arc_offset_deg)

    def find_allowance(self, case: Sheet) -> Allowance:
        return movement.allowance(case)

    def find_cohesion(self, case: Sheet) -> Cohesion:
        found, gap = morale.chains(case, case.actor), self.book.rulings.cohesion
        reasons = [Reason(f"Men chained by gaps of at most {gap:g} in test morale together; others test apart.")]
        if found.close_call:
            reasons.append(Reason("A gap is too near that limit to call."))
        return Cohesion(found.chains, tuple(reasons))

    def find_upkeep(self, case: Sheet) -> tuple[Effect, ...]:
        return (*_recoveries(case), *smoke.spread(case))


RULESET = FireAndManeuver
