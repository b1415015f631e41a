"""A ruleset that a player writes as one TOML file. docs/own-ruleset.md teaches it."""

from collections.abc import Mapping
from types import MappingProxyType

from rules import geometry
from rules.game import Game
from rules.geometry import MoveCosts, Veil
from rules.rulesets.own import fire
from rules.rulesets.own.tables import Sheet, Tables
from rules.rulesets.ruleset import Allowance, Cohesion, Ruleset
from rules.rulesets.unit_fire import unit_fire
from rules.rulesets.verdict import Reason


class Own(Ruleset[Tables]):
    tables = Tables
    procedures = MappingProxyType({"shot": fire.shot, "template": fire.template, "unit-fire": unit_fire(fire.shot)})

    def find_veils(self, game: Game) -> Mapping[str, Veil]:
        return {kind: Veil.depth(depth * self.mm_per_unit) for kind, depth in self.book.measuring.sight_through.items()}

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
