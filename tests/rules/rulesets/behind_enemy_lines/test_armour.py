from fractions import Fraction

import pytest

from tests.rules.rulesets.behind_enemy_lines.cast import (
    after,
    firer,
    foe,
    ground,
    in_36,
    odds_of,
    reasons,
    spot,
    table,
    tank,
    told,
    walked,
)
from tests.rules.rulesets.tables import bars, modifiers


def plates(verdict):
    return {part.headline.split(":")[0]: part.needs for part in verdict.parts}


def test_a_bazooka_on_a_panthers_side():
    verdict = table(firer("bazooka"), tank("panther", 60, facing=90)).ask()
    assert (verdict.needs, plates(verdict)) == (8, {"Hull side (5 in 6)": 4, "Turret side (1 in 6)": 4})
    assert odds_of(verdict)["If hit: pierced"] == Fraction(4, 6)


def test_a_margin_of_one_is_shifted_by_an_oblique_shot():
    verdict = table(firer("bazooka"), tank("tiger-i", 60, facing=150)).ask()
    assert plates(verdict) == {"Hull side (3 in 6)": 3, "Hull front (2 in 6)": 0, "Turret front (1 in 6)": 0}


def test_an_oblique_shot_is_never_sure():
    assert set(plates(table(firer("panzerfaust-60"), tank("pzkw-iii", 50, facing=40)).ask()).values()) == {5}


def test_hull_and_turret_face_their_own_ways():
    verdict = table(firer("bazooka"), tank("panther", 60, facing=180, turret=180)).ask()
    assert plates(verdict) == {"Hull front (4 in 6)": 1, "Turret rear (2 in 6)": 4}


def test_a_hit_that_holds_may_take_a_track_and_one_that_pierces_destroys():
    setting = table(firer("bazooka"), tank("m4a1-sherman", 60, facing=90))
    assert after(setting, setting.ask(), 8, 1, 5, 8).piece("B").state == {"immobilised": True}
    assert after(setting, setting.ask(), 8, 1, 4).piece("B").casualty


@pytest.mark.parametrize(("yards", "needs", "highest"), [(500, 5, 3), (501, 7, 1)])
def test_a_pak_38_weakens_past_500_yards(yards, needs, highest):
    verdict = table(firer("50-mm-pak-38"), tank("king-tiger", yards, facing=90)).ask()
    assert (verdict.needs, plates(verdict)["Hull side (5 in 6)"]) == (needs, highest)


def test_a_tank_gun_by_target_range_and_movement():
    things = tank("m4a1-sherman", 0, "A", side="Blue"), tank("panther", 300), foe(100, 30, "C"), foe(1100, 200, "D")
    still, moving = table(*things), table(*things, moves=[walked("A", 10)])
    assert (still.ask().needs, still.ask(target="C").needs, modifiers(moving.ask())) == (9, 9, {"moving": 2})
    assert "random-only" in bars(still.ask(target="D"))


def test_bullets_do_nothing_to_a_tank():
    assert bars(table(firer(), tank("panther", 30)).ask()) == ["armour"]


@pytest.mark.parametrize(
    ("weapon", "stone", "wood"), [("bazooka", 14, 21), ("panzerfaust-30", 28, 42), ("panzerschreck", 20, 30)]
)
def test_rockets_through_walls(weapon, stone, wood):
    verdict = table(firer(weapon), ground("building", 30, size=(4, 4))).ask("template", at=spot(28))
    assert f"{stone} in of stone or {wood} in of wood" in reasons(verdict)


def shelled(structure):
    house = ground("building", 100, size=(4, 4), state={"structure": structure})
    setting = table(tank("m4a1-sherman", 0, "A"), house)
    return setting, setting.ask("template", at=spot(100))


def test_a_building_with_32_left_cannot_fall_on_anyone():
    _, verdict = shelled(37)
    assert verdict.needs == 5 and "catches fire" in verdict.resolve([5]).question.label


def test_two_75_mm_hits_on_a_timber_house():
    setting, first = shelled(20)
    assert first.resolve([5]).question.label == "A room falls in on 2 or less"
    assert after(setting, first, 5, 3, 2).terrain[0].state["structure"] == 15
    assert shelled(15)[1].resolve([5]).question.label == "A room falls in on 3 or less"


def test_demolition_in_haste():
    options = {"value": 30, "units": 20, "minutes": 20}
    verdict = table(firer("dynamite", demolitions=6)).ask("demolish", options=options)
    assert told(verdict, 7, 8) == "11: the charge fires. 32 against 30: it is destroyed."


@pytest.mark.parametrize(
    ("options", "highest"),
    [({"units": 12}, 3), ({"units": 12, "stand_off": 1}, 1), ({"units": 4, "material": "wood"}, 3)],
)
def test_breaching_a_foot_of_wall(options, highest):
    assert table(firer("tnt")).ask("breach", options=options).needs == highest


def test_a_satchel_charge_under_a_panther_and_on_its_turret():
    setting = table(firer("satchel-charge"), tank("panther", 11))
    assert (setting.ask().needs, setting.ask(options={"placed": "on the turret"}).needs) == (4, 3)


def test_each_extra_molotov_makes_a_fire_likelier():
    verdict = table(firer("molotov-cocktail"), tank("panther", 14)).ask(options={"units": 3})
    assert odds_of(verdict)["If hit: fire"] == in_36(10)


def test_burning_and_bogging_depend_on_the_tank():
    assert table(tank("m4a1-sherman", 0, "A", burning=True)).ask("burning").needs == 8
    assert table(tank("tiger-i", 0, "A")).ask("bogging").needs == 8


@pytest.mark.parametrize(("weapon", "harmless"), [("stick-grenade", True), ("magnetic-grenade", False)])
def test_an_ordinary_grenade_is_harmless_to_a_tank(weapon, harmless):
    assert table(firer(weapon), tank("panther", 14)).ask().harmless == harmless


def test_the_men_in_a_truck_share_its_fate():
    things = tank("truck", 60), foe(60, name="Rider")
    hit, wrecked, caught, wounds, severity = 8, 4, 9, 1, 5
    assert "Rider is killed" in told(table(firer("bazooka"), *things).ask(), hit, wrecked, caught, wounds, severity)
    shelled = table(*things).ask("barrage", actor=None, at=spot(60), weapon="105-mm-artillery")
    assert "takes 1D wounds on 9 or less" in told(shelled, 12)
    assert shelled.resolve([12, 9]).question.label == "Wounds to Rider: 1D"


def test_a_mine_may_wound_a_man_riding_on_a_tank():
    setting = table(tank("panther", 0, "A"), foe(0, name="Rider"), ground("minefield", 0, size=(4, 4)))
    assert [after(setting, setting.ask("mines"), 9, 2, *rolls).piece("Rider").casualty for rolls in ([9], [10, 2])] == [
        False,
        True,
    ]
