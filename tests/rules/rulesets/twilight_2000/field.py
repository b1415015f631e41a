"""Tables set out in game metres, at the usual 1 cm to the metre."""

from rules.pieces import Base, Piece, Pose
from rules.rulesets import Moved, Request
from rules.rulesets.effects import applied
from rules.terrain import Terrain, rectangle
from tests.rules.rulesets.tables import Table

METRE = 10


class Field(Table):
    def __init__(self, *things, **details):
        super().__init__("twilight-2000", *things, **details)

    def at(self, x, y=0, action="template", **options):
        request = Request(action=action, actor="A", point_mm=(x * METRE, y * METRE), options=options)
        return self.ruleset.rule(self.situation, request)

    def after(self, verdict, *answers, **details):
        game = applied(self.game, done(verdict, *answers).effects)
        return Field(*game.items, conditions=game.conditions, **details)

    def state(self, name):
        return self.game.piece(name).state


def done(verdict, *answers):
    resolution = verdict.resolve(answers)
    assert resolution.question is None, resolution.question
    return resolution


def told(verdict, *answers):
    return " ".join(verdict.resolve(answers).lines)


def why(verdict):
    return " ".join(reason.text for reason in verdict.reasons)


def firer(weapon="m16", **state):
    return Piece("A", side="Red", weapons=(weapon,), state=state, pose=Pose(0, 0))


def foe(x, y=0, name="B", facing=180, side="Blue", **state):
    return Piece(name, side=side, state=state, pose=Pose(x * METRE, y * METRE, facing_deg=facing))


def hull(card, x, facing=180, name="B", **state):
    pose = Pose(x * METRE, 0, facing_deg=facing)
    return Piece(name, side=name, vehicle=card, base=Base.rectangle(70, 35), state=state, pose=pose)


def ground(kind, x, depth=1, **details):
    return Terrain(kind.title(), kind, rectangle(depth * METRE, 20 * METRE), pose=Pose(x * METRE, 0), **details)


def went(name, metres, turn=1):
    return Moved(turn, name, ((0, 0), (metres * METRE, 0)))
