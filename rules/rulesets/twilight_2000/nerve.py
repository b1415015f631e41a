"""Rolls that a figure makes by itself: tasks, coolness, panic and staying conscious."""

from collections.abc import Iterator
from fractions import Fraction

from rules.geometry import distance, off_facing
from rules.rulesets.effects import Effect, SetState
from rules.rulesets.play import Play
from rules.rulesets.twilight_2000 import people, wounds
from rules.rulesets.twilight_2000.moving import pace
from rules.rulesets.twilight_2000.tables import Sheet, card_of
from rules.rulesets.verdict import Odds, Verdict

_CHARGE_M = 100


def task(case: Sheet) -> Verdict:
    asset = case.option("asset").text
    needs = people.task(case, case.actor, asset, case.option("difficulty").text)

    def resolve(play: Play) -> None:
        outcome, margin = people.attempt(play, case.book.state[asset].label, needs)
        play.say(f"{outcome.capitalize()}, by {abs(margin)}.")

    odds = (Odds("Outstanding success", people.percent(needs // 10)),)
    return case.conclude(
        Verdict(f"Succeeds on {needs} or less", needs, people.percent(needs), odds=odds, procedure=resolve)
    )


def coolness(case: Sheet) -> Verdict:
    name, ceiling = case.actor.name, 10 - case.option("months").whole // 10

    def resolve(play: Play) -> None:
        level = max(ceiling - play.roll("Coolness", 1), 0)
        play.say(f"{name} has coolness {level}.", SetState(name, "coolness", level))

    return case.conclude(Verdict(f"Coolness is {ceiling} less 1D6; lower is better", procedure=resolve))


def panic(case: Sheet, reaction: str = "panics") -> Verdict:
    bonus = int(case.total)
    needs = min(max(people.coolness(case, case.actor) - bonus, 0), 10)

    def resolve(play: Play) -> None:
        people.check_panic(case, play, case.actor, reaction, bonus)

    headline = f"Panics on {needs} or less" if needs else "Too cool to panic"
    return case.conclude(Verdict(headline, needs, Fraction(needs, 10), procedure=resolve))


def charged(case: Sheet) -> Verdict:
    charger, gait = case.target, pace(case, case.target)
    if charger.is_vehicle:
        frightens = gait != "still" and card_of(case, charger).power != "pedals"
    else:
        frightens = gait == "run" and bool(
            case.state(charger, "riding") or case.state(charger, "animal").text == "horse"
        )
    if not frightens or not off_facing(charger, case.actor).within(45):
        case.forbid("no-charge", f"{charger.name} is not a vehicle or a running horse bearing down on him.")
    if case.measure(distance(case.actor, charger), {"charge": _CHARGE_M}) is None:
        case.forbid("range", f"A charge only frightens within {_CHARGE_M} m.")
    case.modify("ready", "Ready to stop it", 2 if case.option("ready") else 0, "state", ours=True)
    return panic(case, "runs")


def stay_conscious(case: Sheet) -> Verdict:
    needs = people.task(case, case.actor, "con")

    def resolve(play: Play) -> None:
        wounds.stay_conscious(case, play, case.actor, needs)

    return case.conclude(
        Verdict(f"Stays conscious on {needs} or less", needs, people.percent(needs), procedure=resolve)
    )


def recoveries(case: Sheet) -> Iterator[Effect]:
    """As a round begins, an old aim lapses, owed hesitations are served and the unconscious come nearer to waking."""
    for piece in case.game.in_play:
        if 0 < case.state(piece, "aimed_round").whole < case.situation.turn - 1:
            yield from people.aiming(piece)
        if case.state(piece, "battered"):
            yield SetState(piece.name, "battered", 0)
        owed = case.state(piece, "hesitations").whole
        if bool(owed) != bool(case.state(piece, "hesitating")):
            yield SetState(piece.name, "hesitating", bool(owed))
        for key in ("hesitations", "unconscious"):
            if left := case.state(piece, key).whole:
                yield SetState(piece.name, key, left - 1)
