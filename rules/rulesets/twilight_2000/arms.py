"""The weapon in hand: its round, its mount, its ranges and what is left in it."""

from rules.errors import RulesError
from rules.rulesets.effects import Effect, SetState
from rules.rulesets.play import Play
from rules.rulesets.ruleset import weapons_of
from rules.rulesets.twilight_2000.moving import pace
from rules.rulesets.twilight_2000.people import aiming, attribute, check_able
from rules.rulesets.twilight_2000.tables import ROUNDS_PER_TURN, Arm, Round, Sheet, WeaponClass, card_of
from rules.rulesets.verdict import Source, Verdict

THROWN = ("hand-grenade", "thrown")
FIRM_MOUNTS = ("tripod", "vehicle")

_COUNTS = ("spent", "spent_second", "spent_third", "spent_fourth")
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
    if not chosen and not load.explodes and case.request.action == "template":
        load = next((other for other in arm.rounds.values() if other.explodes), load)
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
    if class_of(case).mount == "tripod" and mount_of(case) not in FIRM_MOUNTS:
        case.forbid("mount", f"The {arm.name} fires only from a tripod or a vehicle.")
    if arm.set_up_turns and not firer.is_vehicle:
        case.explain(f"After a move it takes {arm.set_up_turns * ROUNDS_PER_TURN} rounds to set up.")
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
        left = magazine - (case.state(case.actor, count).whole if (count := _count_of(case)) else 0)
        if left <= 0:
            case.forbid("empty", f"The {arm.name} is empty.")
        most = min(most, max(left, 1))
    return min(case.option("shots").whole or most, most)


def spend(case: Sheet, play: Play, shots: int) -> None:
    firer, arm = case.actor, arm_of(case)
    effects: list[Effect] = [*aiming(firer)] if case.state(firer, "aimed") else []
    line = f"{firer.name} uses the {arm.name}"
    if count := _count_of(case):
        spent = min(case.state(play.now(case.game).piece(firer.name), count).whole + shots, _magazine(case, arm))
        effects.append(SetState(firer.name, count, spent))
        line += f", leaving {_magazine(case, arm) - spent} loaded"
    play.say(f"{line}.", *effects)


def reload(case: Sheet) -> Verdict:
    piece, arm, count = case.actor, arm_of(case), _count_of(case)
    check_able(case)
    if count is None or not case.state(piece, count):
        return case.conclude(Verdict("Already loaded"))
    spent, rounds = case.state(piece, count).whole, case.state(piece, "loading").whole + 1

    def resolve(play: Play) -> None:
        if rounds < arm.reload_rounds:
            play.say(f"Loading: round {rounds} of {arm.reload_rounds}.", SetState(piece.name, "loading", rounds))
            return
        left = max(spent - (arm.shots_per_reload or spent), 0)
        effects = SetState(piece.name, count, left), SetState(piece.name, "loading", 0)
        play.say(f"The {arm.name} has {_magazine(case, arm) - left} loaded.", *effects)

    return case.conclude(Verdict(f"Loads the {arm.name}", procedure=resolve))


def _magazine(case: Sheet, arm: Arm) -> int:
    return arm.large_magazine if arm.large_magazine and case.state(case.actor, "large_magazine") else arm.magazine


def _count_of(case: Sheet) -> str | None:
    """The switch that keeps this weapon's spent shots. None if he does not carry it, or loading is part of firing."""
    counts = dict(zip(weapons_of(case.book, case.actor), _COUNTS, strict=False))
    return counts.get(case.weapon) if arm_of(case).magazine else None
