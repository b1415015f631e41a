"""Combat Patrol. docs/rulesets/combat-patrol.md says what is worked out here, and lists our rulings."""

from collections.abc import Mapping
from types import MappingProxyType

from rules.game import Game
from rules.geometry import FireZone, Veil
from rules.rulesets.combat_patrol import activation, fire, grenades, ground, melee, moving, orders
from rules.rulesets.combat_patrol.tables import Patrol, Tables
from rules.rulesets.effects import Effect
from rules.rulesets.ruleset import Allowance, Cohesion, Rings, Ruleset


class CombatPatrol(Ruleset[Tables]):
    tables = Tables
    procedures = MappingProxyType(
        {
            "shot": fire.shot,
            "unit-fire": fire.unit_fire,
            "template": grenades.throw,
            "burst": grenades.burst,
            "react": orders.react,
            "melee": melee.melee,
            "order-dice": activation.order_dice,
            "activation-card": activation.activation_card,
            "move-card": moving.move_card,
            "morale": orders.morale,
            "recover": orders.recover,
            "reload": orders.reload,
            "rally": orders.rally,
        }
    )

    def find_veils(self, game: Game) -> Mapping[str, Veil]:
        return ground.veils(self.book, self.mm_per_unit)

    def find_zone(self, case: Patrol, rings: Rings) -> FireZone:
        return ground.past_openings(case, super().find_zone(case, rings))

    def find_allowance(self, case: Patrol) -> Allowance:
        return moving.allowance(case)

    def find_cohesion(self, case: Patrol) -> Cohesion:
        return moving.command(case)

    def find_upkeep(self, case: Patrol) -> tuple[Effect, ...]:
        return activation.new_turn(case)


RULESET = CombatPatrol
