"""A ruleset that a player writes as one TOML file. docs/own-ruleset.md teaches it."""

from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType

from rules import geometry
from rules.game import Game
from rules.geometry import FireZone, MoveCosts, Veil, templates
from rules.ground import as_region
from rules.rulesets.own import fire
from rules.rulesets.own.tables import Sheet, Tables
from rules.rulesets.ruleset import Allowance, Cohesion, Rings, Ruleset
from rules.rulesets.unit_fire import unit_fire
from rules.rulesets.verdict import Reason


class Own(Ruleset[Tables]):
    tables = Tables
    procedures = MappingProxyType({"shot": fire.shot, "template": fire.template, "unit-fire": unit_fire(fire.shot)})

    def find_veils(self, game: Game) -> Mapping[str, Veil]:
        return {kind: Veil.depth(depth * self.mm_per_unit) for kind, depth in self.book.measuring.sight_through.items()}

    def find_rings(self, case: Sheet) -> Rings:
        """Between edges, rings start at the base. A circle cannot follow a long one, so it keeps to its narrow way."""
        rings, base = super().find_rings(case), case.actor.base
        if self.book.measuring.between != "edges":
            return rings
        edge_mm = min(base.length_mm, base.width_mm) / 2
        bands_mm = {band: limit_mm + edge_mm for band, limit_mm in rings.bands_mm.items()}
        return replace(rings, bands_mm=bands_mm, minimum_mm=rings.minimum_mm and rings.minimum_mm + edge_mm)

    def find_zone(self, case: Sheet, rings: Rings) -> FireZone:
        base, bands = case.actor.base, case.book.weapons[case.weapon].bands
        if self.book.measuring.between != "edges" or base.shape == "round" or not bands:
            return super().find_zone(case, rings)
        beyond_mm = max(rings.bands_mm.values()) + base.length_mm + base.width_mm
        zone = super().find_zone(case, replace(rings, bands_mm={"all": beyond_mm}))
        reaches = {band: templates.around(case.actor, case.mm(limit)).region for band, limit in bands.items()}
        cut, rest = {}, zone.visible
        for band, reach in reaches.items():
            cut[band], rest = as_region(rest & reach), as_region(rest - reach)
        out_of_range = as_region(templates.circle(case.actor, 2 * beyond_mm).region - list(reaches.values())[-1])
        return replace(zone, bands=cut).without(out_of_range)

    def find_allowance(self, case: Sheet) -> Allowance:
        movement = self.book.movement
        paces_mm = {pace: case.mm(length) for pace, length in sorted(movement.paces.items(), key=lambda pace: pace[1])}
        costs = MoveCosts(movement.cost, {kind: case.mm(price) for kind, price in movement.crossing.items()})
        return Allowance(max(paces_mm.values(), default=None), paces_mm, costs=costs)

    def find_cohesion(self, case: Sheet) -> Cohesion:
        if (gap := self.book.movement.cohesion) is None:
            return super().find_cohesion(case)
        edges = self.book.measuring.between == "edges"
        found = geometry.cohesion(case.game.unit_of(case.actor), case.mm(gap), edges=edges)
        reasons = [Reason(f"Each model must be within {gap:g} {self.book.unit} of another of its unit.")]
        if found.close_call:
            reasons.append(Reason("A gap is too near that limit to call."))
        return Cohesion(found.chains, tuple(reasons))


RULESET = Own
