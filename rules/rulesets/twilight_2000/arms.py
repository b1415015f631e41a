"""The weapon in hand: its round, its mount, its ranges and what is left in it."""

from rules.errors import RulesError
from rules.rulesets.effects import Effect, SetState
from rules.rulesets.play import Play
from rules.rulesets.ruleset import weapons_of
from rules.rulesets.twilight_2000.moving import card_of, pace
from rules.rulesets.twilight_2000.people import attribute, check_able
from rules.rulesets.twilight_2000.tables import Arm, Round, Sheet, WeaponClass
from rules.rulesets.verdict import Source, Verdict

THROWN = ("hand-grenade", "thrown")

_IN_THE_SADDLE = {"still": "walk", "walk": "trot"}


def arm_of(case: Sheet) -> Arm:
    return case.book.weapons[case.weapon]


def class_of(case: Sheet) -> WeaponClass:
    return case.book.classes[arm_of(case).kind]


def load_of(case: Sheet) -> Round:
    arm, chosen = arm_of(case), case.option("round").text
    if chosen and chosen not in arm.rounds:
        cure = f"Choose from: {', '.join(arm.rounds)}." if arm.rounds else "Leave the round unset."
        raise RulesError(f'{arm.name} has no "{chosen}" round. {cure}')
    load = arm.rounds[chosen] if chosen else arm.usual
    if load.doubtful:
        case.explain("The book's figures for this round look misprinted. Consider a house rule.", ours=True)
    return load


def mount_of(case: Sheet) -> str:
    return case.state(case.actor, "mount").text or ("vehicle" if case.actor.is_vehicle else class_of(case).mount)


def bands_of(case: Sheet, load: Round) -> dict[str, float]:
    """For this round, from this mount. Empty where it has no direct fire."""
    arm = arm_of(case)
    if arm.kind in THROWN:
        strength = attribute(case, case.actor, "str")
        effective = max(2 * strength, 1) / max(case.option("weight").number, 1)
        return {"effective": effective, "long": 2 * effective}
    if not load.range or not arm.usual.range:
        return {}
    steadied = {"bipod": ("bipod",), "tripod": ("tripod", "bipod"), "vehicle": ("tripod", "bipod")}.get(
        mount_of(case), ()
    )
    ranges = {str(mount): metres for mount, metres in arm.mounted_range.items()}
    close = next((ranges[mount] for mount in steadied if mount in ranges), load.range)
    return {band: limit * close / arm.usual.range for band, limit in arm.bands.items()}


def check_ready(case: Sheet) -> None:
    """Whether he can fire at all, and what his own movement costs him."""
    firer, arm = case.actor, arm_of(case)
    check_able(case)
    if firer.is_vehicle:
        is_main = card_of(case, firer).weapons[:1] == (case.weapon,)
        part = "launcher" if arm.kind == "missile" else "main_weapon" if is_main else None
        part = part or ("machine_gun" if arm.kind == "machine-gun" else None)
        if part and case.state(firer, part):
            case.forbid("damaged", f"The {arm.name} is damaged.")
        return
    gait = pace(case, firer)
    counts_as = _IN_THE_SADDLE.get(gait, "run") if case.state(firer, "riding") else gait
    if counts_as == "still":
        return
    if factor := {"walk": class_of(case).walk, "trot": class_of(case).trot}.get(counts_as):
        source: Source = "state" if case.state(firer, "pace").is_set else "geometry"
        name = "Firing from the saddle" if case.state(firer, "riding") else f"Firer at a {gait}"
        case.modify("firer-moving", name, factor, source, times=True)
    else:
        how = "from the saddle at this pace" if case.state(firer, "riding") else f"at a {gait}"
        case.forbid("pace", f"The {arm.name} cannot be used {how}.")


def shots_of(case: Sheet, load: Round) -> int:
    """The most he may fire this round, or fewer if he says so."""
    arm = arm_of(case)
    most = (load.rate or arm.rate) * arm.shots_per_step
    if magazine := _magazine(case, arm):
        left = magazine - (case.state(case.actor, "spent").whole if _is_counted(case) else 0)
        if left <= 0:
            case.forbid("empty", f"The {arm.name} is empty.")
        most = min(most, max(left, 1))
    return min(case.option("shots").whole or most, most)


def spend(case: Sheet, play: Play, shots: int) -> None:
    firer, arm = case.actor, arm_of(case)
    effects: list[Effect] = [SetState(firer.name, "aimed", False)] if case.state(firer, "aimed") else []
    line = f"{firer.name} uses the {arm.name}"
    if _is_counted(case):
        spent = min(case.state(play.now(case.game).piece(firer.name), "spent").whole + shots, _magazine(case, arm))
        effects.append(SetState(firer.name, "spent", spent))
        line += f", leaving {_magazine(case, arm) - spent} loaded"
    play.say(f"{line}.", *effects)


def reload(case: Sheet) -> Verdict:
    piece, weapons = case.actor, weapons_of(case.book, case.actor)
    check_able(case)
    spent, rounds = case.state(piece, "spent").whole, case.state(piece, "loading").whole + 1
    if not weapons or not spent:
        return case.conclude(Verdict("Already loaded"))
    arm = case.book.weapons[weapons[0]]

    def resolve(play: Play) -> None:
        if rounds < arm.reload_rounds:
            play.say(f"Loading: round {rounds} of {arm.reload_rounds}.", SetState(piece.name, "loading", rounds))
            return
        left = max(spent - (arm.shots_per_reload or spent), 0)
        effects = SetState(piece.name, "spent", left), SetState(piece.name, "loading", 0)
        play.say(f"The {arm.name} has {_magazine(case, arm) - left} loaded.", *effects)

    return case.conclude(Verdict(f"Loads the {arm.name}", procedure=resolve))


def _magazine(case: Sheet, arm: Arm) -> int:
    return arm.large_magazine if arm.large_magazine and case.state(case.actor, "large_magazine") else arm.magazine


def _is_counted(case: Sheet) -> bool:
    return arm_of(case).magazine > 0 and weapons_of(case.book, case.actor)[:1] == (case.weapon,)
