"""World War II for the WAR rules. docs/rulesets/war-wwii.md lists what is computed, and our rulings."""

from collections.abc import Callable, Mapping
from typing import ClassVar

from rules.game import Game
from rules.geometry import Veil
from rules.rulesets.ruleset import Allowance, Ruleset
from rules.rulesets.unit_fire import unit_fire
from rules.rulesets.verdict import Verdict
from rules.rulesets.war_wwii import attacks, attributes, chores, hazards, order
from rules.rulesets.war_wwii.tables import Ruling, Tables


class WarWorldWarTwo(Ruleset[Tables]):
    tables = Tables
    procedures: ClassVar[Mapping[str, Callable[[Ruling], Verdict]]] = {
        "shot": attacks.shot,
        "spot": order.spot,
        "template": attacks.template,
        "unit-fire": unit_fire(attacks.shot),
        "melee": attacks.melee,
        "initiative": order.initiative,
        "new-leader": order.new_leader,
        "chase": order.chase,
        "check": chores.check,
        "first-aid": chores.first_aid,
        "mines": hazards.mines,
        "gas": hazards.gas,
        "lingering": hazards.lingering,
        "ammunition": chores.ammunition,
        "reload": chores.reload,
    }

    def find_veils(self, game: Game) -> Mapping[str, Veil]:
        """Smoke blocks sight, but a cloud of gas does not."""
        clouds = (item for item in game.terrain if item.kind == "smoke")
        smoke = {item.name: Veil.depth(0) for item in clouds if str(item.state.get("gas", "none")).lower() == "none"}
        return {"woods": Veil.depth(self.book.rulings.woods_depth * self.mm_per_unit), **smoke}

    def find_allowance(self, case: Ruling) -> Allowance:
        piece, moves = case.actor, case.book.rulings.moves
        if not attributes.is_able(case, piece):
            case.explain(f"{piece.name} is out of action.")
            return Allowance(0.0, {}, tuple(case.reasons))
        speed = attributes.speed_class(case, piece)
        if speed > len(moves):
            case.explain("Aircraft move as far as they like.", ours=True)
            return Allowance(None, {}, tuple(case.reasons))
        case.explain(f"The book sets no distances. We advise {moves[speed - 1]:g} m at speed class {speed}.", ours=True)
        return Allowance(case.mm(moves[speed - 1]), {"move": case.mm(moves[speed - 1])}, tuple(case.reasons))


RULESET = WarWorldWarTwo
