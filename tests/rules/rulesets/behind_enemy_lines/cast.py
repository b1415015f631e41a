"""Tables set out in yards, at 4 to the inch."""

from dataclasses import replace
from fractions import Fraction

from rules.rulesets import Moved
from rules.rulesets.effects import applied
from tests.rules.rulesets import tables

YARD = tables.INCH / 4
HOME = 10, 24  # where the firer stands, in inches


def spot(yards, aside=0):
    """In inches: so many yards ahead of the firer, and so many to his left."""
    return HOME[0] + yards / 4, HOME[1] + aside / 4


def table(*things, **details):
    return tables.Table("behind-enemy-lines", *things, **details)


def firer(*weapons, **details):
    return tables.man("A", *HOME, side="Blue", weapons=weapons or ["m1-garand"], **details)


def foe(yards, aside=0, name="B", **details):
    return tables.man(name, *spot(yards, aside), **details)


def tank(card, yards, name="B", **details):
    return tables.vehicle(name, card, *spot(yards), **details)


def ground(kind, yards, aside=0, **details):
    return tables.scenery(kind, *spot(yards, aside), **details)


def wall_before(yards):
    """Right against the base of a man at that range."""
    return ground("wall", yards - 3)


def walked(name, yards, start=0):
    x, y = tables.inches(*spot(start))
    return Moved(1, name, ((x - yards * YARD, y), (x, y)))


def upstairs(piece, z_mm):
    return replace(piece, pose=replace(piece.pose, z_mm=z_mm))


def in_36(ways):
    return Fraction(ways, 36)


def after(setting, verdict, *rolls):
    """The game once these rolls, which must be all of them, are made."""
    resolution = verdict.resolve(rolls)
    assert resolution.question is None, resolution.question
    return applied(setting.game, resolution.effects)


def told(verdict, *rolls):
    return " ".join(verdict.resolve(rolls).lines)


def reasons(verdict):
    return " ".join(reason.text for reason in verdict.reasons)


def odds_of(verdict):
    return {entry.label: entry.chance for entry in verdict.odds}
