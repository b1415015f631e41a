"""Heights, levels, slopes and rays over hills and roofs."""

import math
import random
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from rules.surface import Level, Surface
from tests.rules.geometry.tables import dome, item, random_table

HOUSE = item("building", 400, 400, (150, 100), floors=2, height_mm=120, eaves_mm=80)


def mixed_surface(seed):
    terrain, _ = random_table(seed, ["hill"] * 4 + ["building", "ruin", "wall", "woods"])
    terrain[:3] = [replace(hill, profile="dome") for hill in terrain[:3]]
    terrain[4] = replace(terrain[4], eaves_mm=60, floors=2)
    return Surface(terrain)


def test_a_round_dome_rises_as_the_sine_of_the_distance_from_its_foot():
    surface, inward_mm = Surface([dome(400, 400, 150, 50)]), np.array([-20, 0, 30, 75, 120, 150])
    heights_mm = surface.ground_mm(np.column_stack([250 + inward_mm, np.full(6, 400)]))
    assert heights_mm == approx(50 * np.sin(np.maximum(inward_mm, 0) / 150 * np.pi / 2), abs=0.15)
    assert surface.slope((325, 400)) == approx((50 * math.pi / 300 * math.cos(math.pi / 4), 0), abs=0.005)


@pytest.mark.parametrize(
    "outline",
    [
        ((0, 0), (300, 0), (300, 200), (0, 200)),
        ((0, 0), (300, 0), (300, 100), (100, 100), (100, 300), (0, 300)),
        ((0, 0), (200, 200), (200, 0), (0, 200)),
        ((0, 0), (2000, 0), (2000, 8), (0, 8)),
        tuple(
            (150 + (140 + n % 2) * math.cos(n * math.tau / 600), 150 + 140 * math.sin(n * math.tau / 600))
            for n in range(600)
        ),
    ],
    ids=["oblong", "bent", "crossing itself", "a sliver", "traced with a shaky hand"],
)
def test_any_dome_has_its_foot_at_its_outline_and_its_summit_at_its_height(outline):
    surface = Surface([item("hill", 0, 0, outline=outline, profile="dome", height_mm=40)])
    heights_mm = surface.ground_mm(np.stack(np.meshgrid(*[np.arange(-20, 320, 2.0)] * 2), axis=-1))
    assert heights_mm.max() == approx(40, abs=0.3) and heights_mm.min() == 0
    assert heights_mm[:9].max() == heights_mm[:, :9].max() == 0
    assert surface.ground_mm(outline).max() < 2


def test_domes_stack_and_a_flat_top_on_a_dome_is_level():
    lower, upper = dome(400, 400, 200, 40, name="lower"), dome(450, 400, 80, 20, name="upper")
    alone, both = Surface([lower]), Surface([upper, lower])
    assert both.ground_mm((450, 400)) == approx(alone.ground_mm((450, 400)) + 20, abs=0.1)
    assert both.ground_mm((529, 400)) == approx(alone.ground_mm((529, 400)), abs=0.6)
    mesa = Surface([lower, item("hill", 450, 400, (60, 60), height_mm=20)])
    assert mesa.ground_mm([(425, 400), (475, 400)]) == approx(alone.ground_mm((450, 400)) + 20)
    assert mesa.slope((478, 400)) == (0, 0)


def test_a_house_has_floors_and_a_roof_that_slopes_from_its_ridge():
    surface = Surface([HOUSE])
    assert [level.z_mm for level in surface.levels((400, 425))] == [0, 40, 100]
    roof = surface.level_near((400, 425), 90)
    assert roof == Level(100, "building", 2, roof=True)
    assert (*surface.slope((400, 425), roof), *surface.slope((400, 375), roof)) == approx((0, -0.8, 0, 0.8))
    assert [surface.level_under((400, 400), z).floor for z in (-5, 25, 35, 80, 500)] == [0, 0, 1, 2, 2]
    assert [hit.level.floor for hit in surface.crossings((400, 425, 200), (400, 425, -1))] == [2, 1, 0]


@pytest.mark.parametrize("seed", range(3))
def test_one_point_and_many_get_the_same_heights(seed):
    surface, dice = mixed_surface(seed), random.Random(seed)
    points = [(dice.uniform(0, 800), dice.uniform(0, 800)) for _ in range(300)]
    assert [float(surface.ground_mm(point)) for point in points] == approx(surface.ground_mm(points))
    assert 0 < surface.top_mm(points).max() <= surface.highest_mm


@pytest.mark.parametrize("seed", range(3))
def test_rays_land_where_a_slow_walk_down_them_does(seed):
    surface, origin = mixed_surface(seed), np.array([-100, 300, 600])
    aims = np.column_stack([np.random.default_rng(seed).uniform(100, 700, (60, 2)), np.zeros(60)])
    walks = origin + np.linspace(0.6, 1, 2001)[:, None, None] * (aims - origin)
    landed = (surface.top_mm(walks[..., :2]) >= walks[..., 2] - 1e-9).argmax(axis=0)
    hits = surface.first_hits(origin, aims - origin)
    # A quick march may step over the very corner of a wall.
    assert (np.linalg.norm(hits - walks[landed, np.arange(60)], axis=1) > 0.5).sum() <= 1
    assert (hits[:, 2] > 1).sum() > 10
    for aim in aims[:15]:
        found = surface.crossings(tuple(origin), (*aim[:2], -0.01))
        assert all(hit.level in surface.levels(hit.xy) for hit in found)
        assert [hit.level.z_mm for hit in found] == sorted((hit.level.z_mm for hit in found), reverse=True)


def test_open_ground_is_met_at_the_table_and_a_rising_ray_meets_nothing():
    surface = Surface([HOUSE])
    (hit,) = surface.crossings((0, 0, 30), (40, 0, -10))
    assert (hit.xy, hit.level) == ((30, 0), Level(0))
    down, up = surface.first_hits((0, 0, 100), [(1, 0, -1), (1, 0, 1)])
    assert down == approx((100, 0, 0)) and np.isnan(up).all()
    assert [len(surface.items_near((400, 460), reach_mm)) for reach_mm in (9, 10)] == [0, 1]
