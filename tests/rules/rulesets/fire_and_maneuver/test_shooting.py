from dataclasses import replace

import pytest

from rules.rulesets import Fired
from rules.rulesets.effects import Reveal, SetState
from tests.rules.rulesets.fire_and_maneuver.cast import fallen, firer, in_36, table
from tests.rules.rulesets.tables import bars, man, modifiers, moved, scenery, vehicle


@pytest.mark.parametrize(
    ("apart", "band", "needs", "ways"),
    [
        (2.96, "point blank", 9, 30),
        (3, "short", 8, 26),
        (25, "short", 8, 26),
        (25.01, "medium", 7, 21),
        (150, "long", 4, 6),
    ],
)
def test_bands_are_inclusive_but_point_blank_is_not(apart, band, needs, ways):
    shot = table(firer(), man("B", 10 + apart)).ask()
    assert (shot.band, shot.needs, shot.chance, shot.range.value) == (band, needs, in_36(ways), apart)


def test_beyond_long_range_there_is_no_shot():
    shot = table(firer(), man("B", 161)).ask()
    assert (shot.band, shot.chance, bars(shot)) == (None, 0, ["range"])


def test_a_range_within_the_cameras_error_of_a_limit_is_a_close_call():
    assert "short" in table(firer(error_mm=1), man("B", 35.02)).ask().close_calls[0]
    assert not table(firer(error_mm=1), man("B", 35.2)).ask().close_calls


@pytest.mark.parametrize(
    ("cover", "value"),
    [
        (scenery("wall", 29, height_mm=8), -1),
        (scenery("wall", 29, height_mm=16), -2),
        (scenery("wall", 29, height_mm=23), -3),
        (scenery("wall", 29, height_mm=28), -5),
        (scenery("fence", 29), -1),
        (scenery("woods", 31, size=(4, 4)), -2),
        (scenery("foxhole", 30, size=(1.5, 1.5)), -3),
    ],
)
def test_exactly_one_exposure_row_applies(cover, value):
    assert modifiers(table(firer(), man("B", 30), cover).ask()) == {"range": 1, "exposure": value}


def test_a_prone_man_vanishes_behind_a_wall_except_from_a_hill():
    wall, prone = scenery("wall", 26, height_mm=14), man("B", 30, posture="prone")
    assert table(firer(), prone, wall).ask().blocked_by == "Wall"
    assert table(firer(), prone, wall, scenery("hill", 9, size=(3, 3), height_mm=90)).ask().possible


def test_a_crawling_man_is_prone_to_the_eye_and_to_flame():
    assert table(firer(), man("B", 30, pace="crawl"), scenery("wall", 29)).ask().blocked_by == "Wall"
    assert table(firer("flamethrower"), man("B", 17, pace="crawling")).ask("template", at=(22, 10)).hits[0].chance == 0


@pytest.mark.parametrize(("hill_x", "target_x"), [(32, 30), (8.6, 14.4)])
def test_the_hill_that_either_man_stands_on_is_not_in_the_way(hill_x, target_x):
    shot = table(firer(), man("B", target_x), scenery("hill", hill_x, size=(6, 6))).ask()
    assert (shot.sight, modifiers(shot)) == ("partial", {"range": 1, "exposure": 1})


def test_two_trees_and_a_wall_in_the_way_count_once():
    trees = [scenery("woods", x, size=(1, 1), name=f"Tree {x}") for x in (16, 20)]
    things = firer(), man("B", 30), *trees, scenery("wall", 20.8, height_mm=14)
    assert modifiers(table(*things).ask())["intervening"] == -2
    each = table(*things, house_rules={"rulings": {"intervening_most": 9}})
    assert modifiers(each.ask())["intervening"] == -6


def test_deep_woods_block_sight_but_their_edge_does_not_hinder_a_man_in_it():
    assert bars(table(firer(), man("B", 30), scenery("woods", 20, size=(6, 6))).ask()) == ["sight"]
    assert table(firer(), man("B", 30), scenery("woods", 8, size=(6, 6))).ask().needs == 8


@pytest.mark.parametrize(("x", "possible"), [(30, True), (60, False)])
def test_a_rifle_shoots_through_brick_at_short_range_only(x, possible):
    walled = table(firer(), man("B", x), scenery("wall", x - 1, height_mm=60, material="brick"))
    assert not walled.ask().possible
    shot = walled.ask(options={"known": True})
    assert (shot.possible, modifiers(shot)["exposure"]) == (possible, -5)


@pytest.mark.parametrize(("length", "own", "target"), [(0.1, 0, 0), (3, 0, -1), (5, -1, -1), (5.1, -3, -2)])
def test_pace_comes_from_the_distance_moved(length, own, target):
    found = modifiers(table(firer(), man("B", 30), moves=[moved("A", length), moved("B", length)]).ask())
    assert (found.get("own-pace", 0), found.get("target-pace", 0)) == (own, target)


@pytest.mark.parametrize(("pace", "needs"), [("stalking", 8), ("Walking", 7), ("running", 5)])
def test_a_pace_may_be_spelt_as_in_the_table_of_modifiers(pace, needs):
    assert table(firer(pace=pace), man("B", 30)).ask().needs == needs


def test_a_declared_pace_wins_until_it_is_handed_back():
    assert table(firer(pace="Stalk"), man("B", 30), moves=[moved("A", 9)]).ask().needs == 8
    assert table(firer(pace="auto"), man("B", 30), moves=[moved("A", 9)]).ask().needs == 5


@pytest.mark.parametrize(
    ("state", "change"),
    [
        ({"aimed": True}, 2),
        ({"scoped": True}, 2),
        ({"suppressed": True}, -3),
        ({"experience": "green", "training": "basic"}, -2),
        ({"experience": "veteran", "training": "elite"}, 2),
        ({"posture": "prone", "training": "advanced"}, 0),
        ({"covering": True, "facing": 10}, 1),
        ({"covering": True, "facing": 11}, 0),
    ],
)
def test_the_firers_state(state, change):
    assert table(firer(**state), man("B", 30)).ask().needs == 8 + change


def test_night_snap_fire_and_a_prone_target():
    shot = table(firer(), man("B", 30, posture="prone"), conditions={"light": "night"}).ask(options={"snap": True})
    assert shot.needs == 8 - 2 - 2 - 2


def test_repeat_fire_grows_until_someone_moves_or_a_turn_is_skipped():
    def repeat(turns, moves=()):
        shots = [Fired(turn, "shot", "A", "light-mg", "B") for turn in turns]
        found = modifiers(table(firer("light-mg"), man("B", 30), turn=4, shots=shots, moves=moves).ask())
        return found.get("repeat", 0), found.get("follow-up", 0)

    assert repeat([1, 2, 3]) == (3, -2)
    assert repeat([1, 3]) == (1, -2)
    assert repeat([1, 2]) == (0, 0)
    assert repeat([1, 2, 3], [moved("B", 2, turn=3)]) == (1, -2)


def test_aimed_fire_is_one_shot_every_second_turn():
    aiming = firer("semi-auto-rifle", aimed=True), man("B", 30)
    assert table(*aiming).ask().shots == 1
    assert bars(table(*aiming, turn=2, shots=[Fired(1, "shot", "A", "semi-auto-rifle", "B")]).ask()) == ["rate"]


def test_defensive_fire_is_only_at_those_who_moved():
    assert bars(table(firer(), man("B", 30), phase="Defensive fire").ask()) == ["defensive"]
    assert table(firer(), man("B", 30), phase="Defensive fire", moves=[moved("B", 4)]).ask().possible


def test_any_hit_puts_a_man_out():
    shot = table(firer("semi-auto-rifle"), man("B", 30)).ask()
    assert (fallen(shot.resolve([9, 8])), fallen(shot.resolve([9, 12]))) == (["B"], [])


def test_jams_and_ammunition_are_optional():
    options = {"jams": True, "ammunition": True}
    shot = table(firer("garand", spent=3), man("B", 30), conditions=options).ask()
    assert set(shot.resolve([12, 2]).effects) == {SetState("A", "jammed", 3), SetState("A", "spent", 4)}
    assert bars(table(firer("garand", spent=8), man("B", 30), conditions=options).ask()) == ["empty"]
    assert table(firer("garand", spent=8), man("B", 30)).ask().possible


def test_spotting_a_stalking_man_past_a_tree():
    observer = firer(experience="veteran", training="elite")
    spot = table(observer, man("B", 30, pace="stalk"), scenery("woods", 20, size=(1, 1))).ask("spot")
    assert (spot.needs, spot.chance) == (10, in_36(33))


def test_a_sniper_who_fires_is_five_easier_to_spot():
    things = firer(), man("B", 15, weapons=["k98"])
    firing = table(*things, shots=[Fired(1, "shot", "B", "k98", "A")])
    assert firing.ask("spot").needs - table(*things).ask("spot").needs == 5


@pytest.mark.parametrize(
    ("target", "day", "night"),
    [
        (lambda x: [man("B", x)], 36, 10),
        (lambda x: [man("B", x, posture="prone")], 18, 2),
        (lambda x: [man("B", x), scenery("brush", x, size=(0.5, 1))], 6, 1),
        (lambda x: [man("B", x, pace="walk")], 50, 20),
        (lambda x: [man("B", x, pace="crawl")], 24, 10),
        (lambda x: [vehicle("B", "m10", x, pace="walk")], 72, 40),
    ],
)
def test_spotting_limits(target, day, night):
    for light, limit in (("day", day), ("night", night)):
        assert table(firer(), *target(10 + limit), conditions={"light": light}).ask("spot").possible
        assert bars(table(firer(), *target(10.1 + limit), conditions={"light": light}).ask("spot")) == ["limit"]


def test_smoke_brings_the_night_limits_but_not_the_night_modifier():
    smoky = table(firer(), man("B", 30), scenery("smoke", 20, size=(3, 3)))
    assert (bars(smoky.ask("spot")), smoky.ask().needs) == (["limit"], 8)


@pytest.mark.parametrize(("facing", "value"), [(30, 0), (90, -1), (210, -2), (180, -3)])
def test_spotting_is_harder_away_from_the_front(facing, value):
    assert modifiers(table(firer(facing=facing), man("B", 30)).ask("spot")).get("facing", 0) == value


def test_two_turns_of_full_auto_give_a_hidden_gunner_away():
    bursts = [Fired(turn, "shot", "B", "mg42", "A") for turn in (1, 2)]
    spot = table(firer(), replace(man("B", 200), hidden=True), turn=2, shots=bursts).ask("spot")
    assert (spot.chance, spot.first_roll, spot.resolve().effects) == (1, None, (Reveal("B"),))
