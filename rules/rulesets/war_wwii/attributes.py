"""The three attributes, and the one check that every rule is built on."""

from fractions import Fraction

from rules.pieces import Piece
from rules.rulesets import odds
from rules.rulesets.play import Play
from rules.rulesets.war_wwii.tables import Ruling

FACES = range(1, 7)
DIFFICULTIES = {"easier": -1, "normal": 0, "harder": 1}


def attribute(case: Ruling, piece: Piece, name: str) -> int:
    """As it stands: Ability less damage, and Skill halved at an unfamiliar task."""
    value = case.state(piece, name).whole
    if name == "ability":
        return value - case.state(piece, "damage").whole
    return value // 2 if name == "skill" and case.state(piece, "unfamiliar") else value


def result(needs: int, face: int) -> int:
    """Above 0 succeeds, and the higher the better."""
    return needs - face + 1


def check(play: Play, label: str, needs: int) -> int:
    return result(needs, play.roll(f"{label}: {needs} or less", 1))


def chance(needs: int) -> Fraction:
    return odds.at_most(needs, 1)


def beats(mine: int, his: int) -> Fraction:
    """The chance of the higher result, where both make a check."""
    return Fraction(sum(result(mine, a) > result(his, b) for a in FACES for b in FACES), 36)


def headline(verb: str, needs: int) -> str:
    return f"{verb} on {min(needs, 6)} or less" if needs > 0 else "It cannot succeed"


def speed_class(case: Ruling, piece: Piece) -> int:
    return case.book.vehicles[piece.vehicle].speed_class if piece.vehicle else 1


def is_able(case: Ruling, piece: Piece) -> bool:
    return not piece.casualty and attribute(case, piece, "ability") > 0


def require_able(case: Ruling) -> None:
    if not is_able(case, case.actor):
        case.forbid("unable", f"{case.actor.name} is out of action.")
