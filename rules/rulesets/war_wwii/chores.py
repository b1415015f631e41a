"""The small rolls between attacks: plain checks, first aid and ammunition."""

from rules import geometry
from rules.rulesets import odds
from rules.rulesets.effects import SetState
from rules.rulesets.play import Play
from rules.rulesets.verdict import Verdict
from rules.rulesets.war_wwii import attributes
from rules.rulesets.war_wwii.attributes import DIFFICULTIES, attribute, require_able
from rules.rulesets.war_wwii.tables import Arm, Ruling


def check(case: Ruling) -> Verdict:
    name, difficulty = case.option("attribute").text, case.option("difficulty").text or "normal"
    added = case.modify("difficulty", difficulty.capitalize(), DIFFICULTIES[difficulty], "state")
    needs = attribute(case, case.actor, name) - round(added)

    def resolve(play: Play) -> None:
        result = attributes.check(play, f"{name.capitalize()} of {case.actor.name}", needs)
        play.say(f"The result is {result}: {'a success' if result > 0 else 'a failure'}.")

    return case.conclude(
        Verdict(attributes.headline("Succeeds", needs), needs, attributes.chance(needs), procedure=resolve)
    )


def first_aid(case: Ruling) -> Verdict:
    medic, patient, reach = case.actor, case.target, case.book.rulings.melee_reach
    require_able(case)
    gap, damage = geometry.distance(medic, patient, edges=True), case.state(patient, "damage").whole
    case.measure(gap)
    case.require_one_level(medic, patient)
    if not case.within(gap, reach, "arm's length"):
        case.forbid("range", f"Their bases must be within {reach:g} m of each other.", ours=True)
    if patient.is_vehicle or not damage:
        case.forbid("unhurt", f"{patient.name} has no wound to treat.")
    needs = attribute(case, medic, "skill")

    def resolve(play: Play) -> None:
        if attributes.check(play, f"Skill of {medic.name}", needs) > 0:
            effects = SetState(patient.name, "damage", max(damage - 1, 0)), SetState(patient.name, "bleeding", False)
            play.say(f"{patient.name} recovers 1 point, and any bleeding stops.", *effects)
        else:
            play.say("It does not help.")

    return case.conclude(
        Verdict(attributes.headline("Helps", needs), needs, attributes.chance(needs), procedure=resolve)
    )


def ammunition(case: Ruling) -> Verdict:
    man, arm = case.actor, case.book.weapons[case.weapon]
    marks, divisor = case.state(man, "marks").whole, _marks_a_point(arm)
    needs = marks // divisor - (not case.book.rulings.empty_on_equal)
    case.explain(f"{marks} marks, divided by {divisor} for a load of {arm.rounds}.", ours=True)

    def resolve(play: Play) -> None:
        if needs > 0 and play.roll(f"It is empty on {needs} or less", 1) <= needs:
            play.say(f"{man.name} must reload.", SetState(man.name, "empty", True))
        else:
            play.say(f"{man.name} still has ammunition.")

    headline = f"Empty on {min(needs, 6)} or less" if needs > 0 else "It cannot be empty yet"
    return case.conclude(Verdict(headline, needs, odds.at_most(needs, 1), procedure=resolve))


def reload(case: Ruling) -> Verdict:
    name = case.actor.name
    require_able(case)
    effects = SetState(name, "empty", False), SetState(name, "marks", 0)
    return case.conclude(
        Verdict("Reloading takes a round", procedure=lambda play: play.say(f"{name} reloads.", *effects))
    )


def _marks_a_point(arm: Arm) -> int:
    if arm.kind != "autogun":
        return 1 if arm.rounds <= 10 else 2
    return next((divisor for least, divisor in ((200, 5), (100, 3), (50, 2)) if arm.rounds >= least), 1)
