import math

import pytest

from rules import geometry
from rules.rulesets import Fired, Situation
from rules.rulesets.effects import applied
from tests.rules.rulesets.behind_enemy_lines.cast import YARD, after, firer, foe, ground, spot, table, tank, told
from tests.rules.rulesets.tables import bars, inches, modifiers


def brawl(agility, **club_man):
    knife_man = firer(hand_weapon="knife", strength=8, agility=9, weight=170)
    return table(knife_man, foe(4, hand_weapon="club", strength=9, agility=agility, weight=190, **club_man))


def test_a_knife_against_a_man_defending_with_a_club():
    verdict = brawl(6).ask("melee", options={"defence": "only defends"})
    assert modifiers(verdict) == {"strength": 1, "agility": -3, "weight": 1, "defending": 3, "weapons": 1}
    assert told(verdict, 7) == "10: no effect."


def test_both_attack():
    assert told(brawl(5).ask("melee"), 6).startswith("5: severe.")
    assert told(brawl(5).ask("melee", actor="B", target="A"), 5).startswith("8: unconscious.")


def test_a_surprised_man_has_nothing_in_his_favour():
    assert modifiers(brawl(6).ask("melee", options={"defence": "is surprised"})) == {"agility": -3}


@pytest.mark.parametrize(("agility", "halved"), [(5, 3), (9, 5)])
def test_a_moderate_wound_that_kills_in_eight_minutes(agility, halved):
    setting = table(firer(), foe(60, strength=9, endurance=9, agility=agility))
    game = after(setting, setting.ask(), 12, 8, 2, 6, 4, 6)
    state = game.piece("B").state
    assert (state["stamina"], state["agility"], state["handling"], state["bleeding"]) == (8, halved, 4, "slowly")
    assert "unconscious" not in state
    turn = 1
    while not game.piece("B").casualty and turn < 100:
        turn += 1
        game = applied(game, setting.ruleset.upkeep(Situation(game, turn)))
    assert turn - 1 == 8 * 6


def test_a_severe_wound_puts_him_out_of_the_fight():
    setting = table(firer(), foe(60, weapons=["m1-garand"]))
    game = after(setting, setting.ask(), 12, 5, 2, 2, 12)
    assert bars(table(*game.pieces).ask(actor="B", target="A")) == ["unable"]


def test_first_aid_stops_bleeding():
    setting = table(firer(first_aid=2), foe(4, bleeding="fast"))
    assert setting.ask("first-aid").needs == 10
    assert after(setting, setting.ask("first-aid"), 10).piece("B").state["bleeding"] == "no"


def test_climbing_a_wall_with_40_pounds():
    verdict = table(firer(load=40)).ask("check", options={"check": "wall"})
    assert (modifiers(verdict), verdict.needs) == ({"load": 2}, 5)


def allowance(*things, **details):
    setting = table(*things, **details)
    return setting, setting.ruleset.movement(setting.situation, "A")


@pytest.mark.parametrize(
    ("man", "conditions", "yards"),
    [
        (firer(), {}, 40),
        (firer(pace="walk"), {}, 10),
        (firer(posture="prone"), {}, 10),
        (firer("bazooka"), {}, 20),
        (firer(), {"ground": "sand"}, 30),
        (firer(), {"ground": "deep snow"}, 2.5),
        (firer(), {"weather": "storm"}, 5),
        (firer(stunned=2), {}, 0),
    ],
)
def test_allowances(man, conditions, yards):
    assert allowance(man, conditions=conditions)[1].allowance_mm == pytest.approx(yards * YARD)


def test_mixed_ground_takes_its_share_of_a_walk():
    setting, allowed = allowance(firer(pace="walk"), ground("rough", 6, size=(1, 4)))
    path = [inches(*spot(7))]
    route = geometry.route(setting.ruleset.scene(setting.game), setting.game.piece("A"), path, allowed.costs)
    assert route.cost_mm == pytest.approx(allowed.allowance_mm, abs=0.01)


@pytest.mark.parametrize(
    ("kind", "height_mm", "state", "turns"),
    [
        ("wall", 24, {}, 0.5),
        ("wall", 25, {}, 1),
        ("wall", 60, {}, 1),
        ("wall", 61, {}, math.inf),
        ("hill", 6 * YARD, {}, 0),
        ("hill", 6 * YARD, {"slope": "steep"}, 2),
        ("hill", 6 * YARD, {"slope": "steep and wooded"}, 3),
    ],
)
def test_the_time_to_get_over_a_wall_or_up_a_slope(kind, height_mm, state, turns):
    setting, allowed = allowance(firer(pace="walk"), ground(kind, 5, height_mm=height_mm, state=state))
    path = [inches(*spot(10))]
    route = geometry.route(setting.ruleset.scene(setting.game), setting.game.piece("A"), path, allowed.costs)
    assert route.cost_mm / allowed.allowance_mm == pytest.approx(1 + turns)


def test_thirty_miles_an_hour_is_26400_yards_in_thirty_minutes():
    details = {"conditions": {"full_speed": True}, "house_rules": {"vehicles": {"m4a1-sherman": {"mph": 30}}}}
    _, allowed = allowance(tank("m4a1-sherman", 0, "A"), **details)
    assert allowed.allowance_mm * 30 * 6 == pytest.approx(26400 * YARD)


def squad(*casualties, **state):
    men = [foe(5 * n, name=name, unit="Squad", casualty=name in casualties, **state) for n, name in enumerate("ABCD")]
    return [*men[:3], men[3].with_state(leader=True, leadership=2)]


def test_morale_after_losing_the_leader_and_being_shot_from_behind():
    sniper, shot = foe(-40, name="Sniper", side="Blue"), Fired(1, "shot", "Sniper", "m1-garand", "A")
    setting = table(*squad("D", base_morale=7), sniper, shots=[shot])
    verdict = setting.ask("morale")
    assert (modifiers(verdict), verdict.needs) == ({"losses": -2, "leader-lost": -2, "rear": -2}, 1)
    game = after(setting, verdict)
    assert game.piece("C").state["morale"] == "broken"
    assert modifiers(table(*game.pieces).ask("morale")) == {"leader-lost": -2, "failures": -1}


def test_men_over_50_yards_apart_are_separate_units():
    setting = table(*squad(), foe(66, name="E", unit="Squad"))
    assert setting.ruleset.cohesion(setting.situation, "A").groups == (("A", "B", "C", "D"), ("E",))


@pytest.mark.parametrize(("noise", "heard"), [("combat", False), ("light noise", True)])
def test_a_shout_at_30_yards(noise, heard):
    assert table(firer(), foe(30), conditions={"noise": noise}).ask("signal").possible == heard


def test_choking_and_bleeding_add_up():
    smoke = ground("smoke", 0, size=(3, 3), state={"laid_turn": 1})
    setting = table(firer(bleeding="fast", bleeding_since=1), smoke, turn=4)
    state = applied(setting.game, setting.ruleset.upkeep(setting.situation)).piece("A").state
    assert (state["endurance"], state["stamina"]) == (5, 6)
