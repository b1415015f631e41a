"""The rules of Twilight: 2000 that its worked examples leave out."""

from dataclasses import replace
from fractions import Fraction
from itertools import product
from random import Random

import pytest

from rules.errors import RulesError
from rules.geometry import route
from rules.rulesets.effects import applied
from tests.rules.rulesets.tables import bars, modifiers
from tests.rules.rulesets.twilight_2000.field import METRE, Field, done, firer, foe, ground, hull, told, went, why


@pytest.mark.parametrize(
    ("weapon", "state", "metres", "needs"),
    [
        ("m16", {}, 201, None),
        ("m16", {"aimed": True}, 400, None),
        ("m16", {"aimed": True, "mount": "rested"}, 400, 4),
        ("m16", {"aimed": True, "mount": "rested"}, 401, None),
        ("m40", {"aimed": True}, 600, 8),
        ("m60", {}, 90, 24),
        ("m60", {}, 400, None),
        ("m60", {"mount": "tripod"}, 960, 4),
        ("m60", {"mount": "tripod", "aimed": True}, 960, 8),
        ("m249", {"mount": "bipod"}, 75, 24),
        ("pump", {}, 81, None),
        ("rpg-16", {"aimed": True}, 601, None),
        ("m16", {"fatigue": 2}, 60, 8),
        ("m16", {"skill": 0}, 10, None),
        ("m16", {"riding": True, "pace": "walk"}, 10, 12),
        ("m60", {"pace": "walk"}, 10, None),
        ("tow-ii", {"aimed": True}, 3500, 80),
        ("tow-ii", {}, 100, None),
    ],
)
def test_hit_numbers(weapon, state, metres, needs):
    verdict = Field(firer(weapon, **state), foe(metres)).ask()
    assert (verdict.needs if verdict.possible else None) == needs


def test_a_large_gun_at_extreme_range():
    field = Field(hull("m1", 0, 0, "A", aimed=True), hull("t-72", 3000))
    assert field.ask().needs == (4 + 40) // 2
    assert field.ask(options={"round": "apfsds"}).band == "extreme"


def test_the_chance_is_clamped_and_aiming_helps_one_shot():
    verdict = Field(firer(skill=90, aimed=True), foe(10)).ask()
    assert (verdict.needs, verdict.chance) == (108, Fraction(90, 100))
    assert verdict.odds[1].chance == Fraction(54, 100)
    assert Field(firer(skill=5), foe(150)).ask().chance == Fraction(1, 100)


@pytest.mark.parametrize(
    ("metres", "burdened", "needs"), [(8, False, 24), (9, False, 12), (5, True, 12), (16, False, None)]
)
def test_pace_comes_from_the_move(metres, burdened, needs):
    verdict = Field(firer(burdened=burdened), foe(20), moves=[went("A", metres)]).ask()
    assert (verdict.needs if verdict.possible else None) == needs


@pytest.mark.parametrize(("depth", "needs"), [(10, 12), (10.5, None)])
def test_woods_obscure_and_then_block(depth, needs):
    verdict = Field(firer(), foe(40), ground("woods", 20, depth)).ask()
    assert (verdict.needs if verdict.possible else None) == needs


def test_two_thin_woods_add_up():
    second = replace(ground("woods", 30, 6), name="Copse")
    assert Field(firer(), foe(40), ground("woods", 15, 6), second).ask().blocked_by == "Copse"


def test_a_wall_is_armour_for_what_it_hides_and_the_odds_are_exact():
    verdict = Field(firer(), foe(40), ground("wall", 38)).ask()
    assert (verdict.needs, verdict.cover) == (24, "Wall (armour 15) before abdomen, right leg, left leg")
    through = Fraction(sum(8 + sum(dice) > 15 for dice in product(range(1, 7), repeat=4)), 6**4)
    assert verdict.odds[1].chance == Fraction(24, 100) * (4 + 6 * through) / 10
    assert "Wall stops 15 hits" in told(verdict, 1, 9, 7)


@pytest.mark.parametrize(
    ("facing", "posture", "face", "result"),
    [(180, "prone", 5, "passes over"), (0, "prone", 4, "passes over"), (90, "standing", 2, "in the left arm")],
)
def test_hit_location_by_side(facing, posture, face, result):
    verdict = Field(firer(), foe(20, facing=facing, posture=posture)).ask()
    assert result in told(verdict, *(1, face, 4)[: 2 if result == "passes over" else 3])


@pytest.mark.parametrize(("face", "dice", "fate"), [(1, 4, "unconscious for"), (1, 13, "is dead"), (4, 22, "slight")])
def test_a_character_is_wounded_by_location(face, dice, fate):
    verdict = Field(firer(), foe(20, character=True, coolness=0)).ask(options={"shots": 1})
    assert fate in told(verdict, 1, face, dice, *([3] if fate == "unconscious for" else []))


def test_rings_are_measured_to_centres():
    men = [foe(15, y, name) for name, y in zip("BCDE", (2.5, 10, 20, 20.1), strict=True)]
    hits = Field(firer("hand-grenade"), *men).at(15).hits
    assert [(hit.name, hit.zone, float(hit.chance), hit.note, hit.friend) for hit in hits] == [
        ("B", "inner", 0.6, "knocked down", False),
        ("C", "inner", 0.6, None, False),
        ("A", "outer", 0.2, None, True),
        ("D", "outer", 0.2, None, False),
    ]


def test_a_low_roll_brings_several_fragments():
    field = Field(firer("m203"), foe(50, 8, capacity=40, sta=20))
    assert field.after(field.at(50), 1, 30, 2, 4, 5, 5, 6).state("B")["hits"] == 11
    assert field.after(field.at(50), 1, 31, 4, 5).state("B")["hits"] == 5


def test_smoke_forms_thickens_and_clears():
    field = Field(firer("chemical-grenade"), foe(40))
    game = applied(field.game, done(field.at(15), 1).effects)
    seen = {}
    for turn in (6, 7, 13, 36, 37, 43):
        game = applied(game, field.ruleset.upkeep(replace(field.situation, game=game, turn=turn)))
        verdict = Field(*game.items).ask(weapon="m16")
        seen[turn] = verdict.needs if verdict.possible else None
    assert seen == {6: 24, 7: 12, 13: None, 36: None, 37: 12, 43: 24}
    assert Field(firer(optics="thermal sight"), foe(40), ground("smoke", 20, 5)).ask().needs == 24


def test_gas_hurts_but_does_not_hide():
    cloud = ground("smoke", 0, 5, state={"filler": "nerve"})
    field = Field(firer(protection="mask", capacity=30), foe(40), cloud)
    assert field.ask().needs == 24
    assert field.after(field.ask("gas"), 7).state("A")["hits"] == 7


def test_night_and_a_flare():
    night = {"light": "night", "moon": 1}
    assert bars(Field(firer(), foe(101), conditions=night).ask()) == ["visibility"]
    assert Field(firer(), foe(101), conditions=night, moves=[went("B", 5)]).ask().possible
    assert Field(firer(optics="starlight scope"), foe(200), conditions=night).ask().possible
    field = Field(firer("m203"), foe(150), conditions=night)
    flare = field.at(90, round="illum")
    assert field.after(flare, 1, turn=13).ask(weapon="m16").possible
    assert not field.after(flare, 1, turn=14).ask(weapon="m16").possible


def test_spotting():
    assert Field(firer(), foe(300)).ask("spot").chance == 1
    assert Field(firer(rcn=40), foe(301, camouflaged=True)).ask("spot").needs == 20
    assert Field(firer(rcn=40), hull("t-72", 400), moves=[went("B", 20)]).ask("spot").needs == (40 - 1 + 5) * 2


def test_an_off_table_gun_strays_double_beyond_half_its_range():
    verdict = Field(firer(fo=30)).at(100, action="call-fire", battery_range=2300)
    assert verdict.needs == 15
    assert "falls 60 m short" in told(verdict, 99, 3, 6)
    assert bars(Field(firer()).at(100, action="call-fire", battery_range=4501)) == ["range"]


@pytest.mark.parametrize(
    ("facing", "side"),
    [(180, "front"), (157.5, "front"), (157, "left front oblique"), (270, "right side"), (0, "rear")],
)
def test_aspect(facing, side):
    assert f"from the {side} for" in why(Field(firer("rpg-16"), hull("t-72", 50, facing)).ask())


def test_the_chance_of_penetrating_a_tank_from_the_front():
    verdict = Field(firer("rpg-16"), hull("t-72", 50)).ask()

    def through(armour):
        return Fraction(sum(25 * sum(dice) >= armour for dice in product(range(1, 7), repeat=4)), 6**4)

    assert verdict.odds[0].chance == Fraction(24, 100) * (2 * through(220) + 4 * through(350) + 3 * through(300)) / 10


def test_mines_are_rolled_for_each_five_metres_begun():
    field = Field(firer(), ground("minefield", 10, 11), moves=[went("A", 20)])
    verdict = field.ask("mines")
    assert (verdict.shots, verdict.odds[0].chance) == (3, 1 - Fraction(9, 10) ** 3)
    assert field.after(verdict, 11, 10, "left leg", 10, 10).game.piece("A").casualty
    tank_mines = ground("minefield", 10, 11, state={"mines": "anti-tank"})
    assert bars(Field(firer(), tank_mines, moves=[went("A", 20)]).ask("mines")) == ["no-mines"]


def test_melee():
    assert Field(firer("knife"), foe(2.5)).ask("melee").needs == 50
    assert Field(firer("axe", mc=15), foe(3)).ask("melee").needs == 10
    assert bars(Field(firer("knife"), foe(3)).ask("melee")) == ["reach"]
    assert Field(firer("knife"), foe(2, facing=0)).ask("melee", options={"surprise": True}).chance == 1


def test_panic_is_served_in_the_rounds_after():
    field = Field(firer(hesitations=2), foe(10))
    game, able = field.game, []
    for _ in range(3):
        game = applied(game, field.ruleset.upkeep(replace(field.situation, game=game)))
        able.append(Field(*game.items).ask().possible)
    assert able == [False, False, True]


@pytest.mark.parametrize(("kind", "cost"), [("woods", 40), ("road", 10), ("rough", 20)])
def test_what_the_ground_costs_a_vehicle(kind, cost):
    field = Field(hull("lav-25", 0, 0, "A"), ground(kind, 10, 40))
    allowed = field.ruleset.movement(field.situation, "A")
    way = route(field.ruleset.scene(field.game), field.game.piece("A"), [(20 * METRE, 0)], allowed.costs)
    assert (allowed.paces_mm["safe"], way.cost_mm) == (30 * METRE, pytest.approx(cost * METRE))


@pytest.mark.parametrize(("metres", "needs"), [(30, None), (60, 40), (90, 20)])
def test_driving_fast(metres, needs):
    assert Field(hull("lav-25", 0, 0, "A"), moves=[went("A", metres)]).ask("speed").needs == needs


def test_house_rules_and_overruling():
    assert Field(firer(), foe(60), house_rules={"weapons": {"m16": {"range": 60}}}).ask().band == "close"
    field = Field(firer(), foe(20), conditions={"mist": True})
    assert modifiers(field.ask()) == {"obscured": 0.5}
    assert field.ask(overrides={"obscured": 1}).needs == 24


def test_a_round_that_the_weapon_lacks_is_refused():
    with pytest.raises(RulesError, match="Choose from: he, hedp, chem, illum"):
        Field(firer("m203")).at(50, round="wp")
    with pytest.raises(RulesError, match="cannot carry nerve"):
        Field(firer("chemical-grenade")).at(10, filler="nerve")


def test_smoke_adds_nothing_to_cover_against_fragments():
    things = firer("81mm"), foe(40), ground("wall", 38, height_mm=8)
    clear, smoky = (Field(*things, *smoke).at(25).hits[0].cover for smoke in ((), (ground("smoke", 30, 4),)))
    assert smoky == clear != "Wall (armour 15) before everything"


@pytest.mark.parametrize(
    ("riding_skill", "metres", "needs"),
    [(0, 10, None), (0, 20, 100), (0, 21, 25), (1, 20, None), (40, 28, None), (40, 29, 40), (10, 40, 25)],
)
def test_a_riders_safe_speed_grows_with_his_skill(riding_skill, metres, needs):
    field = Field(firer(riding=True, eq=riding_skill), moves=[went("A", metres)])
    assert field.ask("speed").needs == needs


def test_a_horse_is_ridden_at_40_m_at_most_and_a_fall_does_a_die_less_3():
    field = Field(firer(riding=True, eq=40), moves=[went("A", 35)])
    assert field.ruleset.movement(field.situation, "A").allowance_mm == pytest.approx(40 * METRE)
    assert field.after(field.ask("speed"), 40).state("A")["riding"]
    fallen = field.after(field.ask("speed"), 41, 4, 5, 10).state("A")
    assert (fallen["riding"], fallen["hits"]) == (False, 2)


def test_a_grapple_adds_up_to_a_pin_and_an_escape_takes_it_away():
    field, grapple = Field(firer(), foe(2)), {"options": {"blow": "grapple"}}
    assert field.ask("unarmed", **grapple).needs == 50
    assert told(field.ask("unarmed", **grapple), 51) == "He gets no grip."
    # (10 + 10) x 40 / 200 and a die, against a strength of 10.
    held = field.after(field.ask("unarmed", **grapple), 50, 1)
    assert held.state("B")["held"] == 5
    assert "pinned, at 10" in told(held.ask("unarmed", **grapple), 50, 1)
    assert "B is free" in told(held.ask("unarmed", "B", "A", options={"blow": "escape"}), 50, 1)
    assert bars(Field(firer(), foe(3)).ask("unarmed", **grapple)) == ["reach"]


@pytest.mark.parametrize(
    ("work", "skills", "hidden_well", "light", "needs"),
    [
        ("detect", (10, 30), False, "day", 60),
        ("detect", (30, 10), True, "day", 30),
        ("detect", (30, 10), True, "night", 15),
        ("mark", (30, 40), False, "day", 60),
        ("mark", (10, 40), False, "day", 40),
        ("lift", (30, 40), False, "day", 30),
        ("lift", (10, 40), False, "day", 20),
    ],
)
def test_mine_work_takes_the_better_of_engineering_and_recon(work, skills, hidden_well, light, needs):
    mines = ground("minefield", 3, state={"camouflaged": hidden_well})
    field = Field(firer(cbe=skills[0], rcn=skills[1]), mines, conditions={"light": light})
    assert field.ask("mine-work", options={"work": work}).needs == needs


def test_each_mine_of_a_strip_takes_a_roll_and_a_failure_sets_it_off():
    verdict = Field(firer(cbe=30, rcn=10), ground("minefield", 3)).ask("mine-work", options={"work": "lift"})
    assert "strip is done" in done(verdict, 2, 30, 30).lines[0]
    failed = verdict.resolve((2, 30, 31), Random(1))
    assert any(effect.piece == "A" for effect in failed.effects if effect.kind in ("state", "casualty"))
    assert bars(Field(firer(), ground("minefield", 9)).ask("mine-work", options={"work": "lift"})) == ["no-mines"]


def test_a_claymores_wire_is_tripped_three_times_in_five():
    verdict = Field(firer()).ask("tripwire")
    assert verdict.chance == Fraction(3, 5)
    assert "is tripped" in told(verdict, 60) and "steps over" in told(verdict, 61)
