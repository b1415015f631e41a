from fractions import Fraction

from rules.rulesets.effects import Casualty
from tests.rules.rulesets.tables import Table, man


def table(*things, **details):
    return Table("fire-and-maneuver", *things, **details)


def firer(weapon="bolt-action-rifle", x=10, **details):
    return man("A", x, side="Blue", weapons=[weapon], **details)


def in_36(ways):
    return Fraction(ways, 36)


def fallen(resolution):
    assert resolution.question is None
    return [effect.piece for effect in resolution.effects if isinstance(effect, Casualty)]
