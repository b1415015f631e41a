"""Cases that can be worked out on paper."""

import math
from dataclasses import replace

import pytest
from pydantic import TypeAdapter
from pytest import approx
from shapely import Point

from rules import geometry
from rules.errors import RulesError
from rules.game import Game
from rules.geometry import Cloud, MoveCosts, Veil, sight, templates
from rules.terrain import Opening
from tests.rules.geometry.tables import item, man, scene, tank

WEST, EAST = man(100, 400), man(500, 400)


def test_a_wall_hides_legs_from_the_flat_all_of_a_prone_man_and_less_from_a_hill():
    wall = item("wall", 480, 400, (10, 150))
    line = sight(scene(wall), WEST, EAST)
    assert line.exposure == approx(1 - (27 - 9 * 400 / 385) / 30, abs=0.001)
    assert (line.parts["head"], line.parts["legs"]) == (1, 0)
    assert [c.name for c in geometry.just_behind(scene(wall), line, EAST)] == ["wall"]
    assert sight(scene(wall), WEST, EAST.with_state(posture="prone")).blocked_by == "wall"
    high = item("wall", 300, 400, (10, 150), height_mm=35)
    assert sight(scene(high), WEST, EAST).blocked_at[0] == approx(295, abs=0.02)
    assert sight(scene(high, item("hill", 100, 400, (60, 60))), WEST, EAST).verdict == "clear"


@pytest.mark.parametrize(("y", "verdict"), [(400, "blocked"), (405, "partial"), (415, "clear")])
def test_a_wall_in_line_with_the_sight_line(y, verdict):
    assert sight(scene(item("wall", 300, y, (150, 10), height_mm=50)), WEST, EAST).verdict == verdict


def test_no_line_slips_between_two_walls_meeting_at_a_corner():
    walls = [item("wall", 300 + d, 400 + 10 * d, (10, 100), name=f"wall {d}", height_mm=50) for d in (-5, 5)]
    assert sight(scene(*walls), WEST, EAST).verdict == "blocked"


@pytest.mark.parametrize(
    "outline",
    [((-9, 0.005), (-9, 50), (9, 50), (9, -50), (-9, -50), (-9, -0.005)), ((-9, -50), (9, 50), (-9, 50), (9, -50))],
    ids=["left open", "crossing itself"],
)
def test_a_badly_drawn_outline_still_blocks(outline):
    assert sight(scene(item("wall", 300, 400, outline=outline, height_mm=50)), WEST, EAST).verdict == "blocked"


def test_a_concave_wood_is_entered_twice():
    horseshoe = ((-60, -50), (60, -50), (60, 50), (30, 50), (30, -20), (-40, -20), (-40, 50), (-60, 50))
    line = sight(scene(item("woods", 300, 400, outline=horseshoe)), WEST, EAST)
    assert [crossing.depth_mm for crossing in line.crossings] == approx([20, 30])
    assert line.depth_mm("woods") == approx(50)


@pytest.mark.parametrize(("depth", "verdict"), [(25.4, "clear"), (25.5, "blocked")])
def test_a_veil_is_inclusive(depth, verdict):
    table = scene(item("woods", 550 - depth, 400, (100, 100)), veils={"woods": Veil(into_mm=25.4)})
    assert sight(table, WEST, EAST).verdict == verdict


def test_a_wall_on_the_tables_edge_blocks_sight_and_the_way_round():
    table = scene(item("wall", 300, 50, (10, 100), height_mm=50))
    assert sight(table, man(200, 0), man(400, 0)).verdict == "blocked"
    assert not geometry.fire_zone(table, man(200, 0)).visible.covers(Point(400, 0.1))
    way = geometry.cheapest_route(table, man(200, 0), (400, 0), MoveCosts(crossing_mm={"wall": math.inf}))
    assert way.cost_mm == approx(2 * math.hypot(95, 100) + 10, abs=0.3)


@pytest.mark.parametrize("facing", [-10, 350, 710])
def test_a_cone_across_zero_degrees(facing):
    men = [man(*geometry.step(WEST, turn, 300), name=str(turn)) for turn in (-30, -20, -10, 0, 10)]
    caught = geometry.hits(scene(WEST, *men), templates.wedge(WEST, facing, 20, 400))
    assert {hit.piece.name: hit.covered for hit in caught} == {"-20": "part", "-10": "whole", "0": "part"}


@pytest.mark.parametrize(
    ("turn", "half", "face"), [(0, 40, "front"), (90, 20, "side"), (180, 40, "rear"), (270, 20, "side")]
)
def test_the_same_edge_distance_from_each_side_of_a_hull(turn, half, face):
    hull = tank(400, 400, 37)
    other = man(*geometry.step(hull, 37 + turn, half + 304.8 + 12.5))
    gap = geometry.distance(hull, other, edges=True)
    assert gap.mm == approx(304.8) and gap.within(12 * 25.4)
    assert geometry.aspect(hull, other).face == face


def test_two_pieces_on_one_spot():
    twin = replace(WEST, name="twin")
    assert sight(scene(WEST, twin), WEST, twin).verdict == "clear"
    assert geometry.in_contact(WEST, twin)


def test_vehicles_and_buildings_block_but_a_window_shows_a_man():
    assert sight(scene(tank(300, 400)), WEST, EAST).blocked_by == "tank"
    assert sight(scene(item("building", 300, 400)), WEST, EAST).blocked_by == "building"
    table = scene(item("building", 555, 400, openings=(Opening("window", (-75, 0)),)))
    assert sight(table, WEST, EAST).verdict == "partial"
    assert sight(table, WEST, man(500, 430)).verdict == "blocked"
    assert geometry.at_gaps(table, EAST, WEST)[0].in_line


def test_the_cameras_error_makes_close_calls():
    table = scene(item("wall", 300, 350 - 3.3, (2, 100), height_mm=50))
    assert not sight(table, WEST, EAST).close_call
    assert sight(table, man(100, 400, error=1), man(500, 400, error=1)).close_call
    assert geometry.distance(WEST, man(500, 400, error=1)).close_to(400.5)


def test_a_two_ring_burst_behind_a_wall():
    rings = templates.nested({"inner": templates.circle((400, 400), 50), "outer": templates.circle((400, 400), 100)})
    table = scene(man(400, 462.5), man(330, 400), EAST, man(400, 287.4), item("wall", 450, 400, (10, 60)))
    found = [(hit.zone, hit.covered, hit.shielded_by) for hit in geometry.hits(table, rings)]
    assert found == [("inner", "whole", None), ("outer", "whole", None), ("outer", "part", "wall")]


def test_flame_clouds_and_scatter():
    jet = templates.flame(WEST, EAST, 12, patch_mm=(50, 100), dead_mm=(100, 250))
    assert [jet.covers(man(x, 400))[0] for x in (150, 280, 400, 500, 600)] == ["jet", "dead", "jet", "patch", None]
    assert Cloud(75, 75, 75, 75, 37.5).template((0, 0), 90, 2).region.bounds == approx((-75, -37.5, 75, 112.5))
    assert geometry.scatter(WEST, EAST, 90, 50) == approx((500, 350))


def test_a_move_is_seen_past_a_wall_interrupted_and_resumed():
    table = scene(item("wall", 300, 400, (2, 100), height_mm=50), item("rough", 500, 550, (50, 100)))
    costs, path = MoveCosts({"rough": 2}), [(500, 700)]
    (glimpse,) = geometry.glimpses(table, EAST, path, [WEST])
    assert (glimpse.start_mm, glimpse.end_mm) == approx((95, 300), abs=1)
    stop = geometry.interrupt(table, EAST, path, 150, costs)
    assert (stop.done.cost_mm, geometry.route(table, stop.mover, stop.ahead, costs).cost_mm) == approx((200, 200))


def test_a_gap_breaks_a_chain():
    assert geometry.cohesion([man(x, 0, name=str(x)) for x in (0, 100, 200, 301)], 75).stragglers == ("301",)


def test_hills_and_floors_stack_and_the_game_survives_json():
    crest, house = item("hill", 100, 400, (200, 200), name="crest"), item("building", 100, 400, floors=2)
    game = scene(house, crest, item("hill", 100, 400), WEST).game.settled()
    assert [level.z_mm for level in game.surfaces((100, 400))] == [100, 142.5, 185]
    assert TypeAdapter(Game).validate_json(TypeAdapter(Game).dump_json(game)) == game


@pytest.mark.parametrize("length", [math.nan, math.inf, -1])
def test_impossible_lengths_are_refused(length):
    with pytest.raises(RulesError, match="Give a length"):
        templates.circle((0, 0), length)
    with pytest.raises(RulesError, match="Give a length"):
        item("wall", 0, 0, height_mm=length)


def test_smoke_hides_a_man_but_does_not_shield_him():
    table = scene(EAST, item("smoke", 460, 400), veils={"smoke": Veil.depth(0)})
    assert sight(table, WEST, EAST).blocked_by == "smoke"
    (hit,) = geometry.hits(table, templates.drawn([(300, 350), (550, 350), (550, 450), (300, 450)]))
    assert (hit.exposure, hit.shielded_by) == (1, None)


def test_a_goal_that_cannot_be_reached_names_what_bars_it():
    way = geometry.cheapest_route(scene(tank(500, 400)), WEST, (500, 400), MoveCosts())
    assert (way.cost_mm, way.barred_by.name) == (math.inf, "tank")
