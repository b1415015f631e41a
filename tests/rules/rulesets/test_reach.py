"""A template reaches just as far as the range says, however the ruleset measures."""

import math
from random import Random

import pytest
import shapely

from rules.game import Game
from rules.geometry import base_outline
from rules.pieces import Base, Piece, Pose
from rules.rulesets import Request, Situation, ruleset_for
from rules.terrain import Terrain, rectangle
from tests.rules.rulesets.tables import INCH, Table, man

BASES = [Base.round(25), Base.round(60), Base.rectangle(120, 60), Base.oval(105, 45)]
RULES = """
title = "Flames"
scale = "1 in = 2 yd"
unit = "in"
measuring = {{ between = "{between}", slant = {slant} }}
dice = {{ roll = "1d6", succeeds = "at least", needs = 4 }}
weapons.flamer = {{ name = "Flamer", bands = {{ near = 4, far = 8 }}, template = "flame" }}
templates.flame = {{ label = "Flame", shape = "{shape}", length = 8, width = 1 }}
"""


def duel(dice, text, rise_mm=0):
    """About 8 in apart on any bases, with the target perhaps at the lip of a platform."""
    turn, apart_mm = dice.uniform(0, math.tau), dice.uniform(170, 290)
    at = 500 + apart_mm * math.cos(turn), 500 + apart_mm * math.sin(turn)
    pieces = (
        Piece("A", weapons=("flamer",), base=dice.choice(BASES), pose=Pose(500, 500, 0, dice.uniform(0, 360))),
        Piece("B", base=dice.choice(BASES), pose=Pose(*at, rise_mm, dice.uniform(0, 360))),
    )
    platform = Terrain("Platform", "hill", rectangle(4, 4), height_mm=rise_mm, pose=Pose(*at))
    return Game("flames.toml", 1000, 1000, pieces=pieces, terrain=(platform,), ruleset_text=text).settled()


@pytest.mark.parametrize("slant", ["false", "true"])
@pytest.mark.parametrize("between", ["edges", "centres"])
@pytest.mark.parametrize("shape", ["cone", "line"])
def test_a_template_ends_where_the_range_does(shape, between, slant):
    dice, found = Random(1), set()
    for _ in range(25):
        game = duel(dice, RULES.format(shape=shape, between=between, slant=slant), dice.choice([0, 90]))
        verdict = ruleset_for(game).rule(Situation(game), Request(actor="A", target="B"))
        laid, target = shapely.Polygon(verdict.shapes[0].outline_mm), game.piece("B")
        measured_to = base_outline(target) if between == "edges" else shapely.Point(target.placed.xy)
        if abs(verdict.range_mm - 8 * INCH) > 1:
            assert laid.intersects(measured_to) == (verdict.band is not None)
            assert verdict.band is None or [hit.name for hit in verdict.hits] == ["B"]
            found.add(verdict.band is None)
    assert found == {True, False}


@pytest.mark.parametrize("base", BASES)
def test_a_fire_zone_between_edges_starts_at_the_base(base):
    firer = Piece("A", weapons=("flamer",), base=base, pose=Pose(500, 500, 0, 30))
    text = RULES.format(shape="cone", between="edges", slant="false")
    game = Game("flames.toml", 1000, 1000, pieces=(firer,), ruleset_text=text)
    zone = ruleset_for(game).fire_zone(Situation(game), "A")
    for region, inches in ((zone.visible, 8), (zone.bands["near"], 4)):
        rim = shapely.points(shapely.get_coordinates(region.convex_hull))
        assert shapely.distance(base_outline(firer), rim) == pytest.approx(inches * INCH, abs=0.5)


def test_back_blast_starts_at_the_edge_of_the_base_that_it_leaves_by():
    firer = man("A", 10, weapons=["bazooka"], facing=90)
    firer = Piece(**vars(firer) | {"base": Base.oval(80, 30)})
    verdict = Table("behind-enemy-lines", firer).ask("template", at=(20, 10), template="back-blast")
    assert max(x for shape in verdict.shapes for x, _ in shape.outline_mm) == pytest.approx(10 * INCH - 15, abs=0.1)
