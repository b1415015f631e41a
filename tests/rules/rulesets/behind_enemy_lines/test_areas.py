from fractions import Fraction

import pytest
import shapely

from tests.rules.rulesets.behind_enemy_lines.cast import (
    YARD,
    after,
    firer,
    foe,
    ground,
    in_36,
    odds_of,
    spot,
    table,
    tank,
    told,
    upstairs,
    walked,
    wall_before,
)
from tests.rules.rulesets.tables import bars, chances, inches


def zones(verdict):
    return {hit.name: hit.zone for hit in verdict.hits}


def beaten(*things, weapon="m1-garand", state=None, **options):
    return table(firer(weapon, **state or {}), *things).ask("template", at=spot(60), options=options)


@pytest.mark.parametrize(
    ("weapon", "state", "level"),
    [
        ("m1-garand", {}, "Moderate"),
        ("thompson-smg", {}, "Heavy"),
        ("m1-garand", {"training": "second rate"}, "Moderate"),
    ],
)
def test_twelve_men_emptying_a_clip_in_three_turns(weapon, state, level):
    assert beaten(weapon=weapon, state=state, men=12).headline.startswith(level)


def test_second_rate_troops_fire_as_the_next_smaller_group():
    poor = beaten(state={"training": "second rate"}, men=12, turns_per_clip=2)
    assert (poor.headline.split()[0], beaten(men=12, turns_per_clip=2).headline.split()[0]) == ("Moderate", "Heavy")


def test_fire_is_one_level_less_outside_45_degrees_and_stops_at_90():
    verdict = beaten(foe(50, 20), foe(50, 22, "C"), foe(50, 51, "D"), men=12, turns_per_clip=1)
    assert (zones(verdict), chances(verdict)) == ({"B": "inner", "C": "outer"}, {"B": in_36(10), "C": in_36(3)})
    assert verdict.hits[1].note.startswith("Moderate")


def test_three_men_firing_fast_at_a_flash_give_heavy_fire():
    assert beaten(men=3, turns_per_clip=1, concentrated=True).headline.startswith("Heavy")


def test_a_pillbox_that_loses_a_level_gives_light_fire_in_45_degrees_only():
    box = ground("bunker", -2, size=(2.2, 2.5))
    verdict = beaten(box, foe(60), foe(50, 30, "C"), weapon="mg34", state={"suppression": 1})
    assert verdict.headline.startswith("Light") and zones(verdict) == {"B": "inner"}


def test_a_machine_gun_adds_a_roll_and_a_building_cuts_the_cone():
    house = ground("building", 70, size=(2, 2), openings=())
    verdict = beaten(foe(40, 12), foe(60, -15, "C"), foe(90, 0, "D"), house, weapon="mg34")
    assert chances(verdict) == {"B": 1 - in_36(33) * in_36(10), "C": 1 - in_36(33) * in_36(21), "D": 0}
    drawn = shapely.union_all([shapely.Polygon(shape.outline_mm, shape.holes_mm) for shape in verdict.shapes])
    assert [drawn.covers(shapely.Point(inches(*spot(yards)))) for yards in (50, 90)] == [True, False]


def test_a_units_cones_start_from_each_man():
    flank = foe(0, 80, "C", side="Blue", unit="Pair", weapons=["m1-garand"])
    verdict = table(firer(unit="Pair"), flank, foe(10, 70)).ask("random-fire", at=spot(60))
    assert zones(verdict) == {"B": "inner"} and [shot.actor for shot in verdict.fired] == ["A", "C"]


def test_a_fragmentation_grenade_has_two_rings_and_spares_no_friend():
    verdict = table(firer("fragmentation-grenade"), foe(35), foe(36, 0, "C"), foe(56, 0, "D")).ask(
        "template", at=spot(25)
    )
    assert zones(verdict) == {"B": "inner", "C": "outer", "A": "outer"}
    assert chances(verdict) == {"B": 1, "C": in_36(33), "A": in_36(33)}
    assert [hit.friend for hit in verdict.hits] == [False, False, True]
    assert (verdict.chance, odds_of(verdict)["Dud"]) == (in_36(14), in_36(1))


def test_a_grenade_thrown_uphill_uses_the_long_column():
    setting = table(firer("stick-grenade"), foe(20), ground("hill", 20, size=(2, 2), height_mm=40))
    assert (setting.ask().band, setting.ask().chance) == ("medium", in_36(5))


def test_strength_limits_a_throw():
    assert table(firer("stick-grenade", strength=8), foe(40)).ask().band == "long"
    assert bars(table(firer("stick-grenade"), foe(36)).ask()) == ["range"]


@pytest.mark.parametrize(("rifle", "limits"), [("m1-garand", [25, 75, 175]), ("kar-98k-carbine", [30, 100, 200])])
def test_a_rifle_grenade_has_half_the_rifles_bands(rifle, limits):
    setting = table(firer(rifle, "rifle-grenade"))
    rings = setting.ruleset.rings(setting.situation, "A", "rifle-grenade")
    assert [limit / YARD for limit in rings.bands_mm.values()] == pytest.approx(limits)


@pytest.mark.parametrize(("face", "lands"), [(1, (18, 0)), (3, (25, 7)), (4, (25, -7)), (6, (32, 0))])
def test_scatter(face, lands):
    setting = table(firer("smoke-grenade"))
    smoke = after(setting, setting.ask("template", at=spot(25)), 12, face, 7, 7).terrain[0]
    assert smoke.pose.xy == pytest.approx(inches(*spot(*lands)))


def test_a_wall_stops_a_scattering_grenade():
    setting = table(firer("smoke-grenade"), ground("wall", 30))
    smoke = after(setting, setting.ask("template", at=spot(25)), 12, 6, 12, 7).terrain_item("Smoke 1")
    assert 28 < smoke.pose.x_mm / YARD - 40 < 29.3


def test_a_wall_stops_a_grenade_unless_he_is_looking_over_it():
    men = foe(33, 3), foe(33, -3, "C", posture="prone")
    verdict = table(firer("fragmentation-grenade"), *men, wall_before(33)).ask("template", at=spot(12))
    assert (chances(verdict)["B"], chances(verdict)["C"]) == (in_36(33) * in_36(15), 0)


def test_a_grenade_through_a_window_fills_its_floor_and_no_other():
    house = ground("building", 30, size=(6, 6), floors=2)
    setting = table(firer("fragmentation-grenade"), house, foe(38, 8), upstairs(foe(24, 0, "C"), 42.5))
    verdict = setting.ask("template", at=spot(22), floor=0)
    assert (verdict.needs, chances(verdict)["B"], chances(verdict)["C"]) == (4, 1, 0)
    verdict = setting.ask("template", at=spot(22), floor=1)
    assert (chances(verdict)["B"], chances(verdict)["C"]) == (0, 1)


def test_two_sticks_of_dynamite():
    men = foe(33.5), foe(30, 3.6, "C"), foe(25, 0, "D"), foe(30, -5.1, "E")
    verdict = table(*men).ask("burst", actor=None, at=spot(30), weapon="dynamite", options={"units": 2})
    assert zones(verdict) == {"B": "inner", "C": "outer", "D": "outer"}


def test_a_flame_shot_is_a_circle_and_needs_five_yards():
    setting = table(firer("flamethrower"), foe(14), foe(7, 0, "C"), foe(4, 1, "D"))
    assert (setting.ask().needs, zones(setting.ask()), bars(setting.ask(target="D"))) == (
        7,
        {"B": "inner"},
        ["too-close"],
    )


def test_back_blast_catches_a_friend_behind():
    verdict = table(firer("bazooka"), tank("panther", 60), foe(-8, 0, "C", side="Blue")).ask()
    assert (chances(verdict), verdict.hits[0].friend) == ({"C": in_36(15)}, True)


def test_a_mortar_ranges_in():
    pieces, needs = (firer("m2-60-mm"), foe(300, posture="prone")), []
    for rolls in ([3, 2], [2], [2], [2]):
        setting = table(*pieces)
        verdict = setting.ask("template", at=spot(300))
        needs.append(verdict.resolve(rolls[:-1]).question.label)
        pieces = after(setting, verdict, *rolls).pieces
    assert needs == [f"B is hit: {9 + added}+" for added in (3, 2, 1, 0)]


def test_an_unranged_mortars_odds_allow_for_the_ranging_die():
    verdict = table(firer("m2-60-mm"), foe(300, posture="prone")).ask("template", at=spot(300))
    assert chances(verdict) == {"B": Fraction(6 + 3 + 1, 216)}


def test_an_off_table_barrage_of_six_guns_is_heavy():
    things = foe(50), foe(60, 0, "C"), ground("foxhole", 60, size=(1.5, 1.5)), foe(70, 0, "Clear")
    verdict = table(*things).ask("barrage", actor=None, at=spot(50), weapon="105-mm-artillery", options={"guns": 6})
    assert verdict.headline.startswith("Heavy") and chances(verdict) == {"B": in_36(15), "C": in_36(3)}


@pytest.mark.parametrize(("yards", "needs"), [(1200, 7), (900, 4), (400, 2)])
def test_quadruple_flak(yards, needs):
    verdict = table(firer("flak-20-mm"), foe(yards)).ask("template", at=spot(yards), options={"quads": 1})
    assert verdict.hits[0].needs == needs


def test_a_man_who_runs_through_mines_rolls_twice():
    field = ground("minefield", -15, size=(2, 4))
    assert bars(table(firer(), field).ask("mines")) == ["no-mines"]
    verdict = table(firer(), field, moves=[walked("A", 30)]).ask("mines")
    assert odds_of(verdict)["One explodes"] == 1 - in_36(35) ** 2
    assert "A is killed" in told(verdict, 3, 12, 1, 2)


@pytest.mark.parametrize(("yards", "needs"), [(20, 8), (60, 5), (100, 5)])
def test_a_rifle_grenade_fired_uphill_is_a_column_worse(yards, needs):
    hill = ground("hill", yards, size=(2, 2), height_mm=40)
    assert table(firer("rifle-grenade"), foe(yards), hill).ask().needs == needs


@pytest.mark.parametrize("weapon", ["stick-grenade", "flamethrower"])
def test_a_grenade_or_a_flame_needs_an_opening_to_enter_a_building_or_to_leave_one(weapon):
    blind = {"size": (4, 4), "openings": ()}
    thrower = firer(weapon)
    assert bars(table(thrower, ground("building", 20, **blind)).ask("template", at=spot(18))) == ["no-opening"]
    assert "window" in bars(table(thrower, ground("building", 0, **blind)).ask("template", at=spot(18)))
    assert table(thrower, ground("building", 20, size=(4, 4))).ask("template", at=spot(18)).possible


def test_a_rocket_bursts_just_inside_the_wall_that_it_strikes():
    men = foe(68), foe(54, 3, "C")
    verdict = table(firer("bazooka"), ground("building", 62, size=(5, 5)), *men).ask()
    assert zones(verdict) == {"C": "inner", "B": "outer"}


def test_aimed_flak_is_rolled_for_everyone_in_its_circle():
    verdict = table(firer("flak-20-mm"), foe(600), foe(600, 12.5, "C"), foe(600, -13, "D")).ask()
    assert chances(verdict) == {"B": in_36(15), "C": in_36(15)}
    assert told(verdict, 7, 8, 1, 2) == "B is not hit. C is killed."


def test_a_vehicles_guns_cannot_beat_the_ground_beside_it():
    setting = table(tank("panther", 0, "A"), foe(13, posture="prone"), foe(30, 0, "C", posture="prone"))
    assert set(zones(setting.ask("template", at=spot(60), weapon="hull-mg34"))) == {"C"}
    assert chances(setting.ask("template", at=spot(22), weapon="flak-20-mm"))["B"] == 0


def test_a_mine_does_its_worst_to_the_man_on_it():
    assert chances(table(firer("mine"), foe(30), foe(38, 0, "C")).ask()) == {"B": 1, "C": in_36(10)}
