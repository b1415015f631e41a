"""The worked examples of Twilight: 2000, each played through the ruleset with the book's own dice."""

from dataclasses import replace
from fractions import Fraction

import pytest
import shapely

from tests.rules.rulesets.twilight_2000.field import METRE, Field, done, firer, foe, ground, hull, told, went, why


def centre_m(shape):
    centre = shapely.Polygon(shape.outline_mm).centroid
    return pytest.approx((centre.x / METRE, centre.y / METRE), abs=0.05)


def test_coolness_from_months_in_combat():
    field = Field(firer())
    assert field.after(field.ask("coolness", options={"months": 24}), 6).state("A")["coolness"] == 2


@pytest.mark.parametrize(("metres", "band", "needs"), [(50, "close", 46), (100, "medium", 23), (200, "long", 7)])
def test_base_hit_numbers(metres, band, needs):
    verdict = Field(firer(crm=77), foe(metres)).ask()
    assert (verdict.band, verdict.needs, verdict.chance) == (band, needs, Fraction(needs, 100))


def test_unarmed_damage_and_a_punch_on_armour():
    field = Field(firer(str=12, sta=7, bc=75, capacity=20), foe(2, armour="flak jacket", capacity=20))
    assert "7 + 1D6" in why(field.ask("unarmed"))
    # The example's jacket is 4 where the chart's is 8, so it is the sum that is checked.
    field.ruleset = type(field.ruleset)("x", field.ruleset.book.model_copy(update={"armour": {"flak jacket": 4}}))
    end = field.after(field.ask("unarmed"), 1, 4, 1)
    assert (end.state("B")["hits"], end.state("A")["hits"]) == (4, 2)


@pytest.mark.parametrize(
    ("asset", "difficulty", "needs"),
    [("crm", "difficult", 20), ("crm", "average", 40), ("crm", "easy", 80), ("str", "difficult", 32)],
)
def test_tasks(asset, difficulty, needs):
    assert Field(firer(crm=40, str=13)).ask("task", options={"asset": asset, "difficulty": difficulty}).needs == needs


def test_margins_and_outstanding_success():
    def tried(skill, roll):
        return told(Field(firer(crm=skill)).ask("task", options={"asset": "crm"}), roll)

    assert (tried(29, 2), tried(46, 31)) == ("Outstanding success, by 27.", "Success, by 15.")
    assert (tried(68, 6), tried(68, 7)) == ("Outstanding success, by 62.", "Success, by 61.")


def test_hesitations_and_a_crawl():
    field = Field(firer(coolness=5, posture="prone", pace="crawl"))
    assert field.after(field.ask("panic"), 5).state("A")["hesitations"] == 3
    assert Field(firer(coolness=0)).ask("panic").chance == 0
    allowed = field.ruleset.movement(field.situation, "A")
    assert "hesitates in 3 rounds of each 6" in why(allowed)
    assert [36 * METRE / (rounds * allowed.allowance_mm) for rounds in (6 - 3, 6)] == [6, 3]


def test_knocked_down_by_hits_that_armour_stops():
    field = Field(firer("makarov"), foe(10, sta=8, armour="kevlar vest"))
    end = field.after(field.ask(options={"shots": 1}), 1, 4, 5, 10)
    assert end.state("B")["posture"] == "prone" and "hits" not in end.state("B")


def test_shots_are_limited_by_what_is_loaded():
    field = Field(firer("ak-74", spent=5), foe(10))
    assert field.ask().shots == 3
    assert field.after(field.ask(), 99, 99, 99).ask().shots == 2


@pytest.mark.parametrize(("weapon", "needs"), [("m16", 21), ("uzi", 42)])
def test_firing_at_a_trot(weapon, needs):
    assert Field(firer(weapon, crm=70), foe(20), moves=[went("A", 12)]).ask().needs == needs


def test_one_doubling_and_three_halvings():
    things = hull("m2", 0, 0, "A", lcg=59, aimed=True), hull("bmp-b", 100), ground("brush", 95, 3)
    verdict = Field(*things, moves=[went("B", 30)]).ask(options={"location": "glacis"})
    assert sorted(modifier.value for modifier in verdict.modifiers) == [0.5, 0.5, 0.5, 2, 15]
    assert verdict.needs == 12


@pytest.mark.parametrize(
    ("weapon", "load", "close", "damage"),
    [
        ("fal", None, 60, ["16 + 4D6", "12 + 3D6", "8 + 2D6", "4 + 1D6"]),
        ("25mm", "api", 250, ["4D6 x 5", "3D6 x 5", "2D6 x 5", "1D6 x 5"]),
        ("25mm", "he", 250, ["4D6 x 5"] * 4),
    ],
)
def test_damage_by_band(weapon, load, close, damage):
    for times, dice in zip((1, 2, 4, 8), damage, strict=True):
        verdict = Field(firer(weapon), foe(close * times)).ask(options={"round": load} if load else {})
        assert f"for {dice};" in why(verdict)


@pytest.mark.parametrize(("weapon", "dice", "through"), [("m16", 4, 4), ("makarov", 24, 0), ("g11", 4, 8)])
def test_armour_of_eight(weapon, dice, through):
    field = Field(firer(weapon), foe(10, armour="flak jacket", capacity=40, coolness=0))
    assert field.after(field.ask(options={"shots": 1}), 1, 4, dice).state("B").get("hits", 0) == through


def test_an_armour_factor_of_four_absorbs_32():
    field = Field(firer("pump"), foe(10, armour="flak jacket", capacity=40, coolness=0))
    assert field.after(field.ask(options={"shots": 1}), 1, 4, 24).state("B")["hits"] == 16 + 24 - 32


def test_a_tree_absorbs_15():
    field = Field(firer(), foe(10, behind="tree trunk", capacity=40))
    assert field.after(field.ask(options={"shots": 1}), 1, 4, 12).state("B")["hits"] == 8 + 12 - 15


def test_four_corrections_of_a_mortar():
    verdict = Field(firer("81mm")).at(500, corrections=4)
    assert verdict.needs == 20 + 40
    assert centre_m(done(verdict, 99, 7, 1).shapes[0]) == (530, 0)


def test_a_grenade_launcher_is_walked_onto_its_target():
    field = Field(firer("mk-19", **{"if": 60}), foe(900, 200, "O", side="Red", fo=78))
    call = {"indirect": True, "observer": ("O",), "shots": 1}
    first = field.at(1000, **call)
    assert first.needs == 30
    assert centre_m(done(first, 45, 5, 2).shapes[0]) == (1025, 0)

    field = field.after(first, 45, 5, 2)
    uncorrected = field.at(1000, **call)
    assert uncorrected.needs is None
    assert centre_m(done(uncorrected, 3).shapes[0]) == (1025, 0)

    corrected = field.at(1000, corrected=True, **call)
    assert corrected.needs == 40
    assert centre_m(done(corrected, 60, 5, 3).shapes[0]) == (1014.14, -14.14)
    assert field.after(corrected, 60, 5, 3).at(1000, corrected=True, **call).needs == 50


@pytest.mark.parametrize(("weight", "effective"), [(1, 20), (2, 10), (4, 5)])
def test_throwing_range(weight, effective):
    for metres, band in ((effective, "effective"), (effective + 0.1, "long")):
        assert Field(firer("thrown-object", str=10), foe(metres)).ask(options={"weight": weight}).band == band


def test_a_grenade_strays_at_most_half_the_throw():
    verdict = Field(firer("concussion-grenade", str=6)).at(20)
    assert centre_m(done(verdict, 99, 10, 1).shapes[0]) == (30, 0)


@pytest.mark.parametrize(
    ("points", "tamped", "knockdown", "burst"),
    [(1, False, 6, 6), (2, False, 12, 12), (4, False, 18, 18), (8, False, 24, 24), (8, True, 12, 24)],
)
def test_demolition_radii(points, tamped, knockdown, burst):
    verdict = Field(firer("demolition-charge")).at(100, charge=points, tamped=tamped)
    assert f"knockdown to {knockdown} m, burst to {burst} m" in why(verdict)


def test_breaching_concrete():
    text = why(Field(firer("demolition-charge")).at(100, charge=60, material="reinforced concrete", thickness=500))
    assert all(figure in text for figure in ("3000 hits", "1500 mm of", "hole 1000 mm", "burst to 36 m"))


def test_a_cloud_is_five_by_twenty():
    (cloud,) = Field(firer("chemical-grenade")).at(15).shapes
    assert shapely.Polygon(cloud.outline_mm).bounds == (150, -25, 350, 25)


@pytest.mark.parametrize(("ahead", "width", "chance"), [(48, 24, Fraction(3, 5)), (96, 48, Fraction(1, 5))])
def test_a_claymore_is_half_as_wide_as_it_is_long(ahead, width, chance):
    hits = Field(firer("claymore"), foe(ahead, width / 2 - 0.1), foe(ahead, -width / 2 - 0.1, "C")).at(10).hits
    assert [(hit.name, hit.chance) for hit in hits] == [("B", chance)]


def shot_at(target, **options):
    """An M2HB at close range does 24 + 4D6, at an armour factor of 1."""
    field = Field(firer("m2hb"), target)
    return field, field.ask(options={"shots": 1, **options})


def test_25_hits_on_the_side_of_a_bmp():
    def fired(facing):
        return Field(firer("fal"), hull("bmp-b", 30, facing, coolness=0)).ask(options={"shots": 1})

    from_the_left = done(fired(90), 1, 5, 9, 99, 99, 99)
    met = [roll.question.label.split(":")[0] for roll in from_the_left.rolls[3:]]
    assert met == ["The driver", "The commander", "The radio"]
    assert from_the_left.lines[-2] == "The engine stops it, unharmed."
    assert "with 10 energy. The engine stops it, unharmed." in " ".join(done(fired(270), 1, 5, 9).lines)


def test_an_engine_takes_twenty_percent():
    verdict = Field(firer("rpg-16"), hull("bmp-b", 50, 270)).ask()
    assert "with 235 energy. The engine takes 20% damage and is at 20%; 135 energy" in told(verdict, 1, 5, 10, 2)


def test_energy_runs_out_in_a_component():
    # 47 hits on turret armour of 20; the missile launcher, with a multiplier of 5, is met first.
    _, verdict = shot_at(hull("bmp-b", 50))
    assert "with 27 energy. The launcher takes 50% damage and is at 50%; 0 energy" in told(verdict, 1, 9, 23, 1, 8)


def test_a_nearly_destroyed_component_lets_the_shot_through():
    _, verdict = shot_at(hull("bmp-b", 50, launcher=90))
    assert "takes 10% damage and is destroyed; 22 energy goes on" in told(verdict, 1, 9, 23, 1, 5)


def test_small_arms_ammunition_is_only_spoiled():
    target = replace(hull("bmp-b", 50, 90), weapons=("m2hb",))
    verdict = Field(firer("rpg-16"), target).ask()
    assert "40% of the ammunition is spoiled" in told(verdict, 1, 6, 10, 99, 1, 4)


def test_a_holed_fuel_tank():
    _, verdict = shot_at(hull("bmp-b", 50, 90, litres=30, tank_litres=120))
    assert "holds 108 litres, with 18 in it" in told(verdict, 1, 8, 10, 1, 1)


def test_an_encounter_in_the_open():
    assert "1500 m" in told(Field(firer()).ask("encounter", None), 5)


@pytest.mark.parametrize(("card", "shots"), [("zsu-30-6", 30), ("m988", 10)])
def test_guns_with_several_barrels(card, shots):
    assert Field(hull(card, 0, 0, "A"), foe(100)).ask().shots == shots
