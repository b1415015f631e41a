"""The book's two ways of writing dice: an amount such as `1D-3`, and a span of 2D such as `9+`, `6-` or `8-11`."""

import math
from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Annotated, TypeVar

from pydantic import Field

from rules.rulesets import odds
from rules.rulesets.play import Play

Amount = Annotated[str, Field(pattern=r"^([1-9]|[1-9]D([+-][1-9])?)$")]
Span = Annotated[str, Field(pattern=r"^[0-9]{1,2}(\+|-[0-9]{0,2})?$")]
ALWAYS = "2+"

_Result = TypeVar("_Result", bound=str)


def holds(span: str, roll: float) -> bool:
    if span.endswith("+"):
        return roll >= int(span[:-1])
    if span.endswith("-"):
        return roll <= int(span[:-1])
    low, _, high = span.partition("-")
    return int(low) <= roll <= int(high or low)


def spoken(span: str) -> str:
    return f"{span[:-1]} or less" if span.endswith("-") else span


@lru_cache(maxsize=256)
def chance(span: str, modifier: float = 0) -> Fraction:
    return sum((share for roll, share in odds.totals(2).items() if holds(span, roll + modifier)), Fraction(0))


def look_up(table: Mapping[str, _Result], roll: float) -> _Result | None:
    return next((result for span, result in table.items() if holds(span, roll)), None)


def results(table: Mapping[str, _Result], modifier: float = 0) -> dict[_Result, Fraction]:
    """The chance of each entry of a 2D table."""
    chances: dict[_Result, Fraction] = defaultdict(Fraction)
    for span, result in table.items():
        chances[result] += chance(span, modifier)
    return dict(chances)


def passes(play: Play, label: str, span: str, modifier: float = 0) -> bool:
    """Rolls 2D against a span, unless the dice could make no difference."""
    likelihood = chance(span, modifier)
    if likelihood in (0, 1):
        return bool(likelihood)
    added = f" with {modifier:+g}" if modifier else ""
    return holds(span, play.roll(f"{label}: {spoken(span)}{added}") + modifier)


def reaches(play: Play, label: str, needs: float) -> bool:
    """Rolls against a target number."""
    return passes(play, label, f"{min(max(math.ceil(needs), 0), 99)}+")


def amount(play: Play, label: str, dice: str) -> int:
    """Whatever is taken off, it never comes to less than 1."""
    count, rolled, bonus = dice.partition("D")
    return max(1, play.roll(f"{label}: {dice}", int(count)) + int(bonus or 0)) if rolled else int(count)


def headline(verb: str, needs: float) -> str:
    """Such as `Hits on 8 or more`."""
    if needs > 12:
        return f"Needs {needs:g}, which two dice cannot reach"
    return f"{verb} on {needs:g} or more" if needs > 2 else f"{verb} without a roll"
