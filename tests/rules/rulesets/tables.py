"""Small tables set out in inches, for any book's tests."""

from rules.game import Game
from rules.pieces import Base, Piece, Pose
from rules.rulesets import Moved, Request, Situation, ruleset_for
from rules.terrain import Terrain, rectangle

INCH = 25.4


def inches(x, y):
    return x * INCH, y * INCH


def man(name, x, y=10, *, side="Red", unit=None, weapons=(), facing=0, error_mm=0, casualty=False, **state):
    pose = Pose(*inches(x, y), facing_deg=facing, error_mm=error_mm)
    return Piece(name, side=side, unit=unit, weapons=tuple(weapons), state=state, casualty=casualty, pose=pose)


def vehicle(name, card, x, y=10, *, side="Red", facing=0, turret=0, **state):
    pose = Pose(*inches(x, y), facing_deg=facing)
    base = Base.rectangle(100, 50)
    return Piece(name, side=side, vehicle=card, base=base, height_mm=42, turret_deg=turret, state=state, pose=pose)


def scenery(kind, x, y=10, *, size=(0.4, 8), name=None, **details):
    """Its size is along x, then along y."""
    return Terrain(name or kind.title(), kind, rectangle(*inches(*size)), pose=Pose(*inches(x, y)), **details)


def moved(name, length, turn=1):
    return Moved(turn, name, ((0, 0), (length * INCH, 0)))


class Table:
    def __init__(self, ruleset, *things, turn=1, phase=None, moves=(), shots=(), turn_start=None, **game):
        pieces = tuple(thing for thing in things if isinstance(thing, Piece))
        terrain = tuple(thing for thing in things if isinstance(thing, Terrain))
        self.game = Game(str(ruleset), *inches(400, 48), pieces=pieces, terrain=terrain, **game).settled()
        self.ruleset = ruleset_for(self.game)
        self.ruleset.check(self.game)
        self.situation = Situation(self.game, turn, phase, tuple(moves), tuple(shots), turn_start)

    def ask(self, action="shot", actor="A", target="B", *, at=None, **request):
        target = None if at or self.ruleset.book.actions[action].target == "none" else target
        point_mm = at and inches(*at)
        asked = Request(action=action, actor=actor, target=target, point_mm=point_mm, **request)
        return self.ruleset.rule(self.situation, asked)


def modifiers(verdict):
    return {modifier.id: modifier.value for modifier in verdict.modifiers}


def chances(verdict):
    return {hit.name: hit.chance for hit in verdict.hits}


def bars(verdict):
    """The ids of the reasons that forbid it."""
    return [reason.id for reason in verdict.reasons if reason.id and not reason.overruled]
