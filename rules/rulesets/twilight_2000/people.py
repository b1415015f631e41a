"""Skills, attributes and tasks, and whether a figure is fit to act."""

import math
from fractions import Fraction

from rules.pieces import Piece, StateValue
from rules.rulesets.effects import SetState
from rules.rulesets.play import Play
from rules.rulesets.twilight_2000.tables import Sheet

ATTRIBUTES = ("str", "agl", "con", "sta")
DIFFICULTIES = {"easy": 2.0, "average": 1.0, "difficult": 0.5}

_CATASTROPHE_FROM = 90


def skill(case: Sheet, piece: Piece, key: str, *, fresh: bool = False) -> int:
    """Less 5 for each level of fatigue, unless `fresh`."""
    given = (setting.whole for name in (key, "skill") if (setting := case.state(piece, name)).is_set)
    usual = case.book.grades[case.state(piece, "experience").text].skill
    level = next(given, case.book.recon[case.state(piece, "group").text] if key == "rcn" else usual)
    return level if fresh else max(level - 5 * case.state(piece, "fatigue").whole, 0)


def attribute(case: Sheet, piece: Piece, key: str, *, fresh: bool = False) -> int:
    level = case.state(piece, key).whole or case.book.grades[case.state(piece, "experience").text].attribute
    return level if fresh or key == "sta" else max(level - case.state(piece, "fatigue").whole, 0)


def coolness(case: Sheet, piece: Piece) -> int:
    given = case.state(piece, "coolness")
    return given.whole if given.is_set else case.book.grades[case.state(piece, "experience").text].coolness


def hesitations(case: Sheet, piece: Piece) -> int:
    return math.ceil(coolness(case, piece) / 2)


def task(case: Sheet, piece: Piece, asset: str, difficulty: str = "average") -> int:
    """The percentage chance."""
    level = 5 * attribute(case, piece, asset) if asset in ATTRIBUTES else skill(case, piece, asset)
    return math.floor(level * DIFFICULTIES[difficulty])


def shifted(difficulty: str, steps: int) -> str:
    """So many steps harder, as far as the scale goes."""
    names = list(DIFFICULTIES)
    return names[min(max(names.index(difficulty) + steps, 0), len(names) - 1)]


def percent(needs: float) -> Fraction:
    return Fraction(min(max(math.floor(needs), 0), 100), 100)


def passes(play: Play, label: str, needs: float) -> bool:
    """A percentile roll, which is skipped where it could change nothing."""
    return needs >= 100 or (needs >= 1 and play.roll(f"{label}: {math.floor(needs)} or less", 1, 100) <= needs)


def attempt(play: Play, label: str, needs: int) -> tuple[str, int]:
    """A roll whose degree matters, and its margin: outstanding success, success, failure or catastrophic failure."""
    roll = play.roll(f"{label}: {needs} or less", 1, 100)
    if roll <= needs:
        return "outstanding success" if roll <= needs // 10 else "success", needs - roll
    worse = roll >= _CATASTROPHE_FROM and not passes(play, "Again, to avoid a catastrophe", needs)
    return "catastrophic failure" if worse else "failure", needs - roll


def check_able(case: Sheet) -> None:
    piece = case.actor
    if piece.casualty or case.state(piece, "unconscious"):
        case.forbid("out", f"{piece.name} is out of action.")
    elif case.state(piece, "hesitating"):
        case.forbid("hesitating", f"{piece.name} is hesitating this round.")


def aiming(piece: Piece, in_round: int = 0, mark: str = "") -> list[SetState]:
    """Takes aim in that round, or without one gives it up."""
    changes: dict[str, StateValue] = {"aimed": bool(in_round), "aimed_at": mark, "aimed_round": in_round}
    return [SetState(piece.name, key, value) for key, value in changes.items()]


def check_panic(case: Sheet, play: Play, piece: Piece, reaction: str = "panics", bonus: int = 0) -> bool:
    needs = coolness(case, piece) - bonus
    if needs < 1 or play.roll(f"Panic for {piece.name}: {needs} or less panics", 1, 10) > needs:
        play.say(f"{piece.name} does not panic.")
        return False
    owed = hesitations(case, piece)
    play.say(f"{piece.name} {reaction}. Rounds of hesitation: {owed}.", SetState(piece.name, "hesitations", owed))
    return True


def knock_down(case: Sheet, play: Play, piece: Piece) -> None:
    now = play.now(case.game).piece(piece.name)
    if not now.casualty and not case.state(now, "unconscious"):
        play.say(f"{piece.name} is knocked down.", SetState(piece.name, "posture", "prone"))
        if not is_beast(case, piece):
            check_panic(case, play, piece)


def unhorsed(rider: Piece) -> list[SetState]:
    changes: dict[str, StateValue] = {"riding": False, "animal": "none", "mount_hits": 0, "posture": "prone"}
    return [SetState(rider.name, key, value) for key, value in changes.items()]


def is_beast(case: Sheet, piece: Piece) -> bool:
    """An animal by itself, with no rider."""
    return case.state(piece, "animal").text != "none" and not case.state(piece, "riding")
