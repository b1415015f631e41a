from dataclasses import replace
from math import cos, radians, sin

import pytest
import shapely

from rules.errors import RulesError
from rules.rulesets import load_ruleset
from rules.terrain import Opening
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
    wall_before,
)
from tests.rules.rulesets.tables import INCH, bars, chances, modifiers


@pytest.mark.parametrize(
    ("yards", "band", "needs", "ways"),
    [(50, "close", 8, 15), (50.1, "medium", 10, 6), (350, "long", 12, 1), (650, "extreme", 14, 0)],
)
def test_bands_of_a_garand(yards, band, needs, ways):
    verdict = table(firer(), foe(yards)).ask()
    assert (verdict.band, verdict.needs, verdict.chance, verdict.modifiers) == (band, needs, in_36(ways), ())
    assert (verdict.range.value, verdict.range.unit) == (yards, "yd")


def test_beyond_extreme_range_there_is_no_shot():
    verdict = table(firer(), foe(651)).ask()
    assert (verdict.band, bars(verdict), verdict.chance) == (None, ["range"], 0)


@pytest.mark.parametrize(("scale", "inches"), [(None, 25), ("1 in = 10 yd", 10), ("1 in = 8 yd", 12.5)])
def test_a_hundred_yards_at_each_scale(scale, inches):
    assert 100 * load_ruleset("behind-enemy-lines", scale).mm_per_unit == pytest.approx(inches * INCH)


@pytest.mark.parametrize(("handling", "added"), [(8, -1), (10, -2), (4, 2), (3, 3), (2, 4)])
def test_weapons_handling(handling, added):
    assert modifiers(table(firer(handling=handling), foe(30)).ask()) == {"handling": added}


def test_skill_aim_and_scope():
    verdict = table(firer(skill=2, aimed=True, scoped=True), foe(30)).ask()
    assert (modifiers(verdict), verdict.needs) == ({"skill": -2, "aimed": -1, "scope": -2}, 3)


@pytest.mark.parametrize(("yards", "added"), [(4, 3), (10, 3), (11, 5), (40, 5)])
def test_pace_comes_from_the_distance_moved(yards, added):
    assert modifiers(table(firer(), foe(30), moves=[walked("A", yards)]).ask()) == {"pace": added}


def test_a_nudge_is_not_a_move():
    assert modifiers(table(firer(), foe(30), moves=[walked("A", 1)]).ask()) == {}


def test_eight_yards_of_rubble_is_a_trot():
    rubble = ground("rough", -5, size=(3, 3))
    assert modifiers(table(firer(), foe(30), rubble, moves=[walked("A", 8)]).ask()) == {"pace": 5}


@pytest.mark.parametrize(("yards", "hard", "soft", "evading"), [(20, 6, 2, 4), (80, 8, 3, 2), (81, 12, 5, 1)])
def test_cover_changes_with_distance(yards, hard, soft, evading):
    assert modifiers(table(firer(), foe(yards), wall_before(yards)).ask()) == {"cover": hard}
    assert modifiers(table(firer(), foe(yards, posture="prone")).ask()) == {"cover": soft}
    assert modifiers(table(firer(), foe(yards, pace="evade")).ask()) == {"evading": evading}


def test_only_the_larger_of_cover_and_evasion_counts_on_foot_but_both_in_a_truck():
    assert modifiers(table(firer(), foe(20, pace="evade"), wall_before(20)).ask()) == {"cover": 6}
    truck = table(firer(), tank("truck", 40), moves=[walked("B", 10, 40)]).ask()
    assert modifiers(truck) == {"cover": 8, "evading": 2}


def test_cover_is_judged_for_each_firer():
    behind = foe(60, name="C", side="Blue", weapons=["m1-garand"])
    setting = table(firer(), foe(30), wall_before(30), behind)
    assert (setting.ask().cover, setting.ask(actor="C").cover) == ("hard", "none")


def test_a_man_who_ducks_or_lies_behind_a_wall_cannot_be_hit():
    assert bars(table(firer(), foe(30, ducking=True), wall_before(30)).ask()) == ["enclosed"]
    lying = table(firer(), foe(30, posture="prone"), wall_before(30))
    assert (lying.ask().sight, lying.ask().blocked_by, lying.ask().chance) == ("blocked", "Wall", 0)
    assert lying.ask(options={"unseen": "timber or a floor"}).needs == 11


def test_woods_give_soft_cover_and_conceal():
    verdict = table(firer(), foe(40), ground("woods", 40, size=(4, 4))).ask()
    assert modifiers(verdict) == {"cover": 3, "concealment-vegetation": 1}


@pytest.mark.parametrize(("yards", "cover"), [(32, "hard"), (46, "soft")])
def test_a_wide_crater_is_hard_cover_only_at_its_near_lip(yards, cover):
    assert table(firer(), foe(yards), ground("crater", 40, size=(5, 5))).ask().cover == cover


def test_any_modifier_can_be_overruled():
    verdict = table(firer(), foe(20), wall_before(20)).ask(overrides={"cover": 2})
    assert (verdict.needs, verdict.modifiers[0].overruled_from) == (10, 6)


def test_a_range_within_the_cameras_error_of_a_band_is_a_close_call():
    assert table(firer(error_mm=1), foe(50.1)).ask().close_calls


def test_a_magazine_of_32_holds_three_bursts():
    setting = table(firer("mp-40-smg"), foe(15))
    assert modifiers(setting.ask(options={"shots": 3})) == {"automatic": -2, "bursts": -1}
    assert bars(setting.ask(options={"shots": 4})) == ["ammunition"]


def test_a_thompson_sprays_three_men():
    setting = table(firer("thompson-smg"), foe(25), foe(24, 7, "C"), foe(24, -7, "D"))
    verdict = setting.ask(options={"spray": ("C", "D")})
    assert [(part.needs, part.chance) for part in (verdict, *verdict.parts)] == [(6, in_36(26))] * 3
    killed = 2
    story = told(verdict, 7, 6, killed, 5, 10, 2, killed)
    assert "hits B 2 times" in story and "misses C" in story and "hits D once" in story


def test_the_lane_of_an_m1919_runs_to_the_end_of_the_band():
    men = foe(85), foe(120, 0.9, "C"), foe(130, 1.1, "Wide"), foe(249, 0, "D"), foe(251, 0, "Far"), foe(40, 0, "Near")
    verdict = table(firer("m1919-30-mg"), *men).ask()
    along = [x / YARD - 40 for x, _ in verdict.shapes[0].outline_mm]
    assert (verdict.band, min(along), max(along)) == ("medium", pytest.approx(85, abs=0.1), pytest.approx(250, abs=0.1))
    assert (verdict.needs, chances(verdict)) == (8, {"C": in_36(6), "D": in_36(6)})


@pytest.mark.parametrize(("state", "caught"), [({}, 0), ({"strength": 9}, 1), ({"posture": "prone"}, 1)])
def test_a_bar_has_a_lane_only_when_braced(state, caught):
    assert len(table(firer("bar", **state), foe(30), foe(50, name="C")).ask().hits) == caught


@pytest.mark.parametrize(("weapon", "caught"), [("thompson-smg", {"C": in_36(15)}), ("m1-garand", {})])
def test_a_submachine_guns_burst_carries_through_too(weapon, caught):
    assert chances(table(firer(weapon), foe(10), foe(25, name="C"), foe(30, name="D")).ask()) == caught


def test_a_45_wounds_at_minus_two_at_close_range_only():
    assert odds_of(table(firer("m1911-45-pistol"), foe(15)).ask())["Each wound: killed"] == in_36(10)
    assert odds_of(table(firer("m1911-45-pistol"), foe(16)).ask())["Each wound: killed"] == in_36(3)


def test_a_natural_two_jams_and_the_third_try_clears():
    setting = table(firer(skill=6), foe(30))
    assert setting.ask().chance == in_36(35)
    game = after(setting, setting.ask(), 2)
    assert bars(table(*game.pieces).ask()) == ["jammed"]
    for rolls in ([2], [2], []):
        setting = table(*game.pieces)
        game = after(setting, setting.ask("clear-jam"), *rolls)
    assert table(*game.pieces).ask().possible


def test_a_jam_stops_only_that_weapon_until_a_second_jams():
    setting = table(firer("mg42", "luger-p08-pistol"), foe(10))
    jammed = table(*after(setting, setting.ask(), 2).pieces)
    assert [bars(jammed.ask(weapon=weapon)) for weapon in ("mg42", "luger-p08-pistol")] == [["jammed"], []]
    both = table(*after(jammed, jammed.ask(weapon="luger-p08-pistol"), 2).pieces)
    assert [bars(both.ask(weapon=weapon)) for weapon in ("mg42", "luger-p08-pistol")] == [["jammed"]] * 2


def test_each_weapon_has_its_own_rounds_and_is_reloaded_by_itself():
    pistol, counting = {"weapon": "luger-p08-pistol"}, {"ammunition": True}
    setting = table(firer("mg42", "luger-p08-pistol", spent=45), foe(10), conditions=counting)
    assert bars(setting.ask()) == ["ammunition"]
    fired = table(*after(setting, setting.ask(**pistol), 3).pieces, conditions=counting)
    assert fired.game.piece("A").state == {"spent": 45, "spent_second": 1}
    assert after(fired, fired.ask("reload", **pistol)).piece("A").state == {"spent": 45, "spent_second": 0}


@pytest.mark.parametrize(("card", "cover"), [("truck", "hard"), ("panther", "none")])
def test_a_truck_covers_those_in_it_but_a_tanks_deck_does_not(card, cover):
    assert table(firer(), tank(card, 40, "Ride"), foe(40)).ask().cover == cover


@pytest.mark.parametrize(("height_mm", "cover"), [(12, "none"), (18, "soft"), (25, "hard")])
def test_a_wall_halfway_counts_by_how_much_it_hides(height_mm, cover):
    assert table(firer(), foe(40), ground("wall", 20, height_mm=height_mm)).ask().cover == cover


def test_two_men_firing_at_one_add_their_wounds():
    second = foe(0, 5, "C", side="Blue", unit="Pair", weapons=["m1-garand"])
    setting = table(firer(unit="Pair"), second, foe(30))
    costs_agility = (12, 12, 1)
    assert after(setting, setting.ask("unit-fire"), *costs_agility, *costs_agility).piece("B").state["agility"] == 5


def at_a_window(back_yards, off_deg, **state):
    """The window is in the wall ahead of the firer, and the target stands 30 yd from it."""
    wall = (12.5 + 3) / YARD + back_yards
    house = replace(ground("building", wall - 16, size=(8, 8)), openings=(Opening("window", (4 * INCH, 0)),))
    target = foe(wall + 30 * cos(radians(off_deg)), 30 * sin(radians(off_deg)), weapons=["m1-garand"])
    return table(firer(**state), target, house)


@pytest.mark.parametrize(
    ("back", "off_deg", "state", "can_fire"),
    [
        (0.5, 44, {}, True),
        (0.5, 46, {}, False),
        (0.5, 80, {"leaning_out": True}, True),
        (3, 22, {}, True),
        (3, 24, {}, False),
        (8, 0, {}, True),
        (8, 20, {}, False),
    ],
)
def test_window_arcs(back, off_deg, state, can_fire):
    setting = at_a_window(back, off_deg, **state)
    assert setting.ask().possible == can_fire
    zone = setting.ruleset.fire_zone(setting.situation, "A")
    assert zone.bands["close"].covers(shapely.Point(setting.game.piece("B").placed.xy)) == can_fire
    assert not can_fire or setting.ask(actor="B", target="A").possible


def test_a_hull_gun_has_45_degrees_and_cannot_reach_a_man_lying_under_it():
    setting = table(tank("panther", 0, "A", side="Blue"), foe(40, 20), foe(12, 0, "C", posture="prone"))
    assert bars(setting.ask(weapon="hull-mg34")) == ["arc"]
    assert setting.ask(weapon="coaxial-mg34").possible
    assert bars(setting.ask(target="C", weapon="coaxial-mg34")) == ["under-the-guns"]


def test_house_rules_change_rulings_and_weapons():
    rules = {"rulings": {"burst_steps": [2, 3]}, "weapons": {"mg42": {"bands": {"close": 20}}}}
    verdict = table(firer("mg42"), foe(30), house_rules=rules).ask(options={"shots": 3})
    assert (verdict.band, modifiers(verdict)["bursts"]) == ("medium", -2)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"blast": "shel"}, "shell"),
        ({"needs": [6]}, "each of its bands"),
        ({"template": "lane"}, "small arm"),
        ({"wrecks_light": "four"}, "wrecks_light"),
    ],
)
def test_a_house_rule_that_would_break_a_weapon_is_refused(change, complaint):
    with pytest.raises(RulesError, match=complaint):
        table(firer(), house_rules={"weapons": {"bazooka": change}})


def test_a_template_for_the_lane_alone():
    verdict = table(firer("mg34"), foe(60)).ask("template", at=spot(30), template="lane")
    assert [hit.name for hit in verdict.hits] == ["B"]
