import pytest

from rules.rulesets import Fired, Situation
from rules.rulesets.effects import applied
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
    walked,
)
from tests.rules.rulesets.tables import bars, inches, modifiers

MOONLESS = {"light": "moonless"}


def test_a_man_upright_in_the_open_needs_no_roll_within_100_yards():
    near, far = (table(firer(), foe(yards)).ask("spot") for yards in (100, 101))
    assert (near.chance, near.first_roll, far.needs) == (1, None, 4)


def test_a_sentry_on_a_moonless_night():
    assert table(firer(), foe(20), conditions=MOONLESS).ask("spot").needs == 6


def test_the_sentry_cannot_see_a_camouflaged_man_in_dense_growth():
    verdict = table(firer(), foe(20, camouflaged=True), ground("brush", 20, size=(3, 3)), conditions=MOONLESS).ask(
        "spot"
    )
    assert (modifiers(verdict), verdict.needs, verdict.chance) == ({"range": 6, "terrain": 7, "camouflage": 5}, 18, 0)


def test_the_man_creeps_up_unnoticed():
    setting = table(firer(alertness=3), foe(15, camouflaged=True), moves=[walked("B", 5, 15)], conditions=MOONLESS)
    assert setting.ask("spot").needs == 5
    assert told(setting.ask("spot"), 4) == "A notices nothing."


@pytest.mark.parametrize(("shots", "added"), [([], 15), ([Fired(1, "shot", "B", "gew-98-rifle")], 12)])
def test_a_camouflaged_sniper_prone_in_light_woods(shots, added):
    sniper, woods = foe(60, posture="prone", camouflaged=True), ground("woods", 60, size=(3, 3))
    verdict = table(firer(), sniper, woods, shots=shots).ask("spot")
    assert ("range" not in modifiers(verdict), verdict.needs) == (True, added)


def test_height_and_binoculars_bring_him_nearer():
    hill = ground("hill", -1, size=(1.2, 2), height_mm=40)
    verdict = table(firer(binoculars=True), foe(250, posture="prone"), hill).ask("spot")
    assert modifiers(verdict) == {"range": 5, "higher": -1, "binoculars": -2, "terrain": 2}


def test_a_moving_tank_is_easy():
    verdict = table(firer(), tank("tiger-i", 350), moves=[walked("B", 10, 350)]).ask("spot")
    assert modifiers(verdict) == {"range": 6, "size": -8, "terrain": -3}


@pytest.mark.parametrize(
    ("conditions", "limit"), [(MOONLESS, 100), ({"weather": "fog"}, 100), ({"weather": "light snow"}, 300)]
)
def test_limits_of_sight(conditions, limit):
    assert table(firer(), foe(limit), conditions=conditions).ask().possible
    assert bars(table(firer(), foe(limit + 1), conditions=conditions).ask()) == ["too-far-to-see"]


def test_a_muzzle_flash_can_be_fired_at_only_by_night():
    assert table(firer(), foe(140), conditions=MOONLESS).ask(options={"flash": True}).needs == 15
    assert bars(table(firer(), foe(140)).ask(options={"flash": True})) == ["no-flash"]


def test_a_building_is_sighted_by_its_size():
    assert table(firer(), ground("building", 250, size=(4, 4), floors=2)).ask("spot-building", at=spot(250)).needs == -7


@pytest.mark.parametrize(("face", "seconds"), [(1, 40), (6, 90)])
def test_a_flare_turns_a_moonless_night_into_a_moonlit_one_while_it_burns(face, seconds):
    setting = table(firer("flare"), foe(150), conditions=MOONLESS)
    flare = setting.ask("template", at=spot(120))
    assert f"{seconds} seconds" in told(flare, face)
    pieces, last = after(setting, flare, face).pieces, seconds // 10
    lit, dark = (
        table(*pieces, turn=turn, shots=flare.fired, conditions=MOONLESS).ask("spot") for turn in (last, last + 1)
    )
    assert (modifiers(lit), dark.possible) == ({"range": 4, "light": 5}, False)


def test_a_searchlight_lights_its_spot_for_the_turn():
    beam = Fired(1, "template", "A", "searchlight", None, inches(*spot(60, 2)))
    verdict = table(firer(), foe(60), shots=[beam], conditions={"light": "moonlit"}).ask("spot")
    assert modifiers(verdict) == {"light": 3}


def test_smoke_grows_downwind_blocks_aimed_fire_and_clears():
    setting = table(firer("m1-garand", "smoke-grenade"), foe(40), conditions={"wind_deg": 90})
    game = after(setting, setting.ask("template", at=spot(10, -15), weapon="smoke-grenade"), 5, 2)
    assert table(*game.items).ask().possible
    game = applied(game, setting.ruleset.upkeep(Situation(game, 2)))
    assert max(x for x, _ in game.terrain[0].outline) == pytest.approx(20 * YARD)
    assert table(*game.items).ask().blocked_by == "Smoke 1"
    assert table(*game.items).ask("template", at=spot(40), options={"turns_per_clip": 1}).hits[0].chance > 0
    assert applied(game, setting.ruleset.upkeep(Situation(game, 12))).terrain
    assert not applied(game, setting.ruleset.upkeep(Situation(game, 13))).terrain


@pytest.mark.parametrize(("yards", "seen"), [(25, True), (55, False)])
def test_from_ten_yards_up_he_sees_over_smoke_that_is_nearer_to_him(yards, seen):
    hill = ground("hill", -1, size=(1.2, 2), height_mm=10 * YARD)
    assert table(firer(), foe(80), hill, ground("smoke", yards, size=(2, 2))).ask("spot").possible == seen


def test_a_storm_makes_visibility_poor():
    assert table(firer(), foe(20), conditions={"weather": "storm"}).ask("spot").needs == 6


@pytest.mark.parametrize(("posture", "counts"), [("standing", False), ("prone", True)])
def test_camouflage_does_nothing_for_a_man_on_the_skyline(posture, counts):
    hill = ground("hill", 151, size=(1, 2), height_mm=40)
    verdict = table(firer(), foe(150, camouflaged=True, posture=posture), hill).ask("spot")
    assert ("camouflage" in modifiers(verdict)) == counts


@pytest.mark.parametrize(("yards", "added"), [(99, None), (100, 5)])
def test_vehicles_and_buildings_are_camouflaged_from_100_yards(yards, added):
    assert modifiers(table(firer(), tank("panther", yards, camouflaged=True)).ask("spot")).get("camouflage") == added
    box = ground("bunker", yards, size=(3, 3), state={"camouflaged": True})
    assert modifiers(table(firer(), box).ask("spot-building", at=spot(yards))).get("camouflage") == added


def test_a_gunner_is_told_what_he_needs_to_sight_his_target():
    verdict = table(firer("57-mm"), foe(350, posture="prone")).ask()
    assert odds_of(verdict)["Sighting the target"] == in_36(6)


def test_a_gun_cannot_be_laid_on_a_point_beyond_sight_in_the_dark():
    setting = table(firer("57-mm"), conditions=MOONLESS)
    assert [bars(setting.ask("template", at=spot(yards))) for yards in (100, 101)] == [[], ["too-far-to-see"]]
    beam = Fired(1, "template", "A", "searchlight", None, inches(*spot(101)))
    assert table(firer("57-mm"), shots=[beam], conditions=MOONLESS).ask("template", at=spot(101)).possible
