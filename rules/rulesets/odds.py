"""Exact odds for sums of like dice, which is all that most rulings need and far quicker than a dice library."""

from collections import Counter
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache
from types import MappingProxyType


@lru_cache(maxsize=64)
def totals(count: int, sides: int = 6) -> Mapping[int, Fraction]:
    """The chance of each total of `count` dice."""
    ways = Counter({0: 1})
    for _ in range(count):
        longer: Counter[int] = Counter()
        for total, number in ways.items():
            for face in range(1, sides + 1):
                longer[total + face] += number
        ways = longer
    return MappingProxyType({total: Fraction(number, sides**count) for total, number in sorted(ways.items())})


@lru_cache(maxsize=256)
def at_most(needs: float, count: int = 2, sides: int = 6) -> Fraction:
    return sum((chance for total, chance in totals(count, sides).items() if total <= needs), Fraction(0))


@lru_cache(maxsize=256)
def at_least(needs: float, count: int = 2, sides: int = 6) -> Fraction:
    return sum((chance for total, chance in totals(count, sides).items() if total >= needs), Fraction(0))


def at_least_once(chance: Fraction, tries: int) -> Fraction:
    return 1 - (1 - chance) ** tries
