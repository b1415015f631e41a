"""Harm that needs no attacker: minefields, gas, and what goes on burning."""

from rules.rulesets.effects import SetState
from rules.rulesets.play import Play
from rules.rulesets.verdict import Verdict
from rules.rulesets.war_wwii.attacks import sprung
from rules.rulesets.war_wwii.damage import Blow, take
from rules.rulesets.war_wwii.tables import Ruling
from rules.terrain import Terrain


def mines(case: Ruling) -> Verdict:
    piece, fields = case.actor, _entered(case, "minefield")
    meant = (field for field in fields if (case.state(field, "mines").text == "anti-tank") == piece.is_vehicle)
    field = next(meant, fields[0] if fields else None)
    if field is None:
        case.forbid("no-mines", f"{piece.name} has not been in a minefield this round.")
    kind = case.state(field, "mines").text if field else "anti-personnel"
    if kind == "anti-tank" and not piece.is_vehicle:
        case.forbid("too-light", "A man does not normally set off an anti-tank mine.")
    return sprung(case, case.book.weapons[f"{kind}-mine"], piece, _skill(case, field))


def gas(case: Ruling) -> Verdict:
    cloud = next((item for item in _entered(case, "smoke") if case.state(item, "gas").text != "none"), None)
    arm = case.book.weapons["gas"]
    if cloud is None:
        case.forbid("no-gas", f"{case.actor.name} has not been in gas this round.")
    else:
        arm = arm.model_copy(update={"size": case.state(cloud, "gas").text})
    return sprung(case, arm, case.actor, _skill(case, cloud))


def lingering(case: Ruling) -> Verdict:
    piece = case.actor
    rounds, points = case.state(piece, "lingering").whole, case.state(piece, "lingering_damage").whole
    if not rounds:
        case.forbid("clear", f"{piece.name} is neither burning nor choking.")

    def resolve(play: Play) -> None:
        left = max(rounds - 1, 0)
        play.say(f"{left} more rounds of it are left.", SetState(piece.name, "lingering", left))
        take(play, case, Blow(piece, case.book.weapons["gas"], "normal", ""), points)

    return case.conclude(Verdict(f"{points} damage again, less Luck", procedure=resolve))


def _entered(case: Ruling, kind: str) -> list[Terrain]:
    """The areas that the piece is in, or has crossed this round."""
    return [item for item in case.crossed(case.actor) if item.kind == kind]


def _skill(case: Ruling, item: Terrain | None) -> int:
    return (case.state(item, "skill").whole if item else 0) or case.book.rulings.trap_skill
