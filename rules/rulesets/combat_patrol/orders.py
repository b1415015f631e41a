"""The lesser actions: reacting, checking morale, recovering, reloading and rallying."""

from fractions import Fraction

from rules.geometry import glimpses
from rules.rulesets.combat_patrol.fire import RANDOMIZER_FACES
from rules.rulesets.combat_patrol.ground import view
from rules.rulesets.combat_patrol.shifts import FRONT_HALF_ARC_DEG, in_front
from rules.rulesets.combat_patrol.tables import Patrol
from rules.rulesets.combat_patrol.units import check_able, head_of, injure, unit_name
from rules.rulesets.effects import SetState
from rules.rulesets.play import Play
from rules.rulesets.tracks import trails
from rules.rulesets.verdict import Verdict

_ONE_MAN = {"a man is stunned": None, "a man is wounded": "wound", "a man is incapacitated": "incapacitate"}
_MORALE_RESULTS = ("no effect", "the unit is pinned", "men move or shoot", *_ONE_MAN)


def react(case: Patrol) -> Verdict:
    man = case.actor
    if man.casualty or case.state(man, "stunned"):
        case.forbid("stunned", f"{man.name} is {'out of the fight' if man.casualty else 'stunned'}, and cannot react.")
    _watch(case)
    reaction = case.state(man, "reaction").whole
    needs = min(reaction, RANDOMIZER_FACES) - 1
    case.assume("The odds take each face of the randomizer to be equally likely.")

    def resolve(play: Play) -> None:
        face = play.roll(f"Randomizer for {man.name}: below {reaction} reacts", 1, RANDOMIZER_FACES)
        stun = SetState(man.name, "stunned", True)
        if face <= needs:
            play.say(f"{man.name} reacts, and is stunned afterwards.", stun, SetState(man.name, "reacting", True))
        elif face == RANDOMIZER_FACES:
            play.say(f"{man.name} does not react, and is stunned all the same.", stun)
        else:
            play.say(f"{man.name} does not react.")

    headline = f"Reacts on {needs} or less" if needs else "Too slow to react"
    return case.conclude(Verdict(headline, needs, Fraction(needs, RANDOMIZER_FACES), procedure=resolve))


def _watch(case: Patrol) -> None:
    """The mover must be in view in the front arc: where he is now, or somewhere along the move he just made."""
    man, mover = case.actor, case.target
    now = view(case, man, mover)
    if now.verdict != "blocked" and in_front(case, mover):
        case.sight, case.exposure = now.verdict, now.exposure
        return
    for way in trails(case.situation, mover)[-1:]:
        for glimpse in glimpses(case.scene, way.mover, way.path, [man], 2 * FRONT_HALF_ARC_DEG):
            if not view(case, man, way.mover_at(glimpse.start_mm)).shut_in_by:
                case.explain(
                    f"{mover.name} was in view from {case.shown(glimpse.start_mm)} into his move. Put him there."
                )
                return
    case.sight, case.exposure, case.blocked_by = now.verdict, now.exposure, now.blocked_by
    if now.verdict == "blocked":
        case.forbid("sight", f"No line of sight: {now.blocked_by} is in the way.")
    else:
        case.forbid("arc", f"{mover.name} is outside {man.name}'s front arc.")


def morale(case: Patrol) -> Verdict:
    unit, holders = unit_name(case.actor), case.muster(case.actor)
    markers = sum(case.state(man, "morale_markers").whole for man in holders)
    if not markers:
        case.forbid("no-markers", f"{unit} has no morale markers.")
    case.explain("Nobody gains a marker during these draws.")

    def resolve(play: Play) -> None:
        for number in range(1, markers + 1):
            _morale_result(case, play, play.ask(f"Morale card {number} of {markers}", _MORALE_RESULTS))
        cleared = [SetState(man.name, "morale_markers", 0) for man in holders if case.state(man, "morale_markers")]
        play.say(f"{unit} has cleared its markers.", *cleared)

    return case.conclude(Verdict(f"Draw {markers} morale card{'' if markers == 1 else 's'}", procedure=resolve))


def _morale_result(case: Patrol, play: Play, result: str) -> None:
    standing = [man.name for man in play.now(case.game).unit_of(case.actor)]
    if result == "the unit is pinned":
        pin = SetState(head_of(case, case.actor).name, "pinned", True)
        play.say(f"{unit_name(case.actor)} is pinned, and acts only on black cards.", pin)
    elif result == "men move or shoot":
        play.say("Those whom the card made move or shoot lose their action.")
    elif result in _ONE_MAN and standing:
        man = case.game.piece(play.ask("Which man", standing))
        if severity := _ONE_MAN[result]:
            injure(case, play, man, severity)
        else:
            play.say(f"{man.name} is stunned.", SetState(man.name, "stunned", True))
    else:
        play.say("No effect.")


def recover(case: Patrol) -> Verdict:
    name = case.actor.name
    if not case.state(case.actor, "stunned"):
        case.forbid("not-stunned", f"{name} is not stunned.")
    effects = SetState(name, "stunned", False), SetState(name, "reacting", False)
    return case.conclude(Verdict("Recovers", procedure=lambda play: play.say(f"{name} recovers.", *effects)))


def reload(case: Patrol) -> Verdict:
    name = case.actor.name
    check_able(case)
    loaded = SetState(name, "empty", False)
    return case.conclude(Verdict("Reloads", procedure=lambda play: play.say(f"{name} reloads.", loaded)))


def rally(case: Patrol) -> Verdict:
    check_able(case)
    case.explain("The quick start names this action without defining it, so it changes nothing here.", ours=True)
    return case.conclude(Verdict(f"{case.actor.name} rallies"))
