"""Roofs, upper floors and slopes, in every ruleset."""

import json
from dataclasses import replace
from random import Random

import pytest

from rules.errors import RulesError
from rules.game import Game
from rules.geometry import Scene, levels, position
from rules.rulesets import Fired
from rules.rulesets.catalogue import EXAMPLE_PATH
from rules.rulesets.effects import applied
from rules.terrain import Opening
from tests.rules.rulesets.tables import INCH, Table, bars, chances, inches, man, modifiers, scenery, vehicle

BEL, CP, FM, T2K, WAR = "behind-enemy-lines", "combat-patrol", "fire-and-maneuver", "twilight-2000", "war-wwii"
OWN = str(EXAMPLE_PATH)
GRENADES = {
    BEL: "fragmentation-grenade",
    CP: "hand-grenade",
    FM: "hand-grenade",
    T2K: "frag-grenade",
    WAR: "fragmentation-grenade",
    OWN: "grenade",
}
MORTARS = {BEL: "120-mm-mortar", FM: "60-mm-mortar", T2K: "120mm-mortar", WAR: "81-mm-mortar-he"}
EVERY_RULESET = pytest.mark.parametrize("book", GRENADES, ids=[*list(GRENADES)[:-1], "own"])

STOREY_MM = 40
WINDOWS = tuple(Opening("window", (-3 * INCH, 0), floor) for floor in (0, 1))
HOUSE = scenery("building", 17, size=(6, 6), name="House", floors=2, height_mm=2 * STOREY_MM, openings=WINDOWS)


def on_floor(floor, piece):
    return piece.at(*piece.placed.xy, floor * STOREY_MM)


def house(book, weapon, *more, x=10):
    """One man on each level, one above another, just inside the wall that faces the firer."""
    stack = (on_floor(floor, man(name, 14.6)) for floor, name in enumerate(("Down", "Up", "Roof")))
    return Table(book, man("A", x, side="Blue", weapons=[weapon]), *stack, HOUSE, *more)


def at_risk(verdict):
    return {hit.name for hit in verdict.hits if hit.chance != 0} - {"A"}


def dome(x=20, height_mm=50):
    return scenery("hill", x, size=(8, 16), height_mm=height_mm, profile="dome")


@EVERY_RULESET
@pytest.mark.parametrize(
    ("floor", "name", "level"), [(0, "Down", "ground floor"), (1, "Up", "floor 1"), (2, "Roof", "roof")]
)
def test_a_grenade_bursts_on_the_level_that_it_is_thrown_at(book, floor, name, level):
    table = house(book, GRENADES[book])
    for verdict in (table.ask(target=name), table.ask("template", at=(14.6, 10), floor=floor)):
        assert at_risk(verdict) == {name}
        assert (verdict.aim.z_mm, verdict.aim.floor, verdict.aim.level) == (floor * STOREY_MM, floor, level)
        assert {(shape.floor, shape.level) for shape in verdict.shapes} == {(floor, level)}


@pytest.mark.parametrize("book", MORTARS)
def test_a_mortar_bomb_lands_on_the_roof(book):
    table = house(book, MORTARS[book], x=-10)
    for verdict in (table.ask(target="Down"), table.ask("template", at=(14.6, 10))):
        assert verdict.aim.level == "roof"
        assert at_risk(verdict) == {"Roof"}


def test_a_grenade_for_a_point_upstairs_needs_a_window_in_view():
    def thrown(from_x, floor):
        return house(FM, "hand-grenade", x=from_x).ask("template", at=(17, 10), floor=floor)

    assert thrown(11, 1).possible and modifiers(thrown(11, 1))["small-target"] == -1
    assert bars(thrown(23, 1)) == ["window"]
    assert all(thrown(23, floor).possible and "small-target" not in modifiers(thrown(23, floor)) for floor in (0, 2))
    assert "sees no door or window" in thrown(23, 0).assumptions[0] and not thrown(11, 0).assumptions


def test_a_weapon_of_ones_own_may_plunge():
    plunging = {"weapons": {"grenade": {"plunging": True}}}
    table = Table(OWN, man("A", 10, side="Blue", weapons=["grenade"]), man("B", 15), HOUSE, house_rules=plunging)
    assert at_risk(table.ask("template", at=(15, 10))) == set()
    assert at_risk(table.ask("template", at=(15, 10), floor=0)) == {"B"}


def test_the_likeliest_level_is_the_nearest_enemys_or_the_firers_own():
    men = man("Down", 19), on_floor(1, man("Up", 15, 8)), on_floor(2, man("Friend", 15, 12, side="Blue"))
    table = Table(FM, man("A", 10, side="Blue", weapons=["hand-grenade"]), *men, HOUSE)
    assert [table.ask("template", at=at).aim.floor for at in ((19, 11), (15, 8.5), (15, 12), (12, 10))] == [0, 1, 1, 0]
    assert table.ask("template", "Friend", at=(19, 10), weapon="hand-grenade").aim.level == "roof"


@pytest.mark.parametrize(("at", "floor", "words"), [((15, 10), 3, "its roof is 2"), ((12, 10), "roof", "no building")])
def test_a_floor_that_is_not_there_is_refused(at, floor, words):
    with pytest.raises(RulesError, match=words):
        house(FM, "hand-grenade").ask("template", at=at, floor=floor)


def test_a_floor_without_a_point_is_refused():
    with pytest.raises(RulesError, match="goes with a point"):
        house(FM, "hand-grenade").ask(target="Roof", floor=0)


def test_where_a_miss_comes_down():
    shed = scenery("building", 21, size=(2, 2), name="Shed", height_mm=25)
    scene = Scene(Game("none", 1000, 1000, terrain=(HOUSE, shed)))

    def lands(start, floor, end, **how):
        spot = levels.landing(scene, levels.spot_on_floor(scene, inches(start, 10), floor), inches(end, 10), **how)
        return round(spot.x_mm / INCH, 1), spot.z_mm

    assert lands(15, 2, 19) == (19, 80)
    assert lands(15, 1, 19) == (19, 40)
    assert lands(15, 2, 12) == (12, 0)
    assert lands(19, 2, 21) == (21, 25)
    assert lands(12, 0, 16) == (13.9, 0)
    assert lands(12, 0, 16, plunging=True) == (16, 80)


@pytest.mark.parametrize(
    ("book", "dice"), [(FM, [11, 4, 4]), (OWN, [1, 6, 6]), (BEL, [12, 1, 12]), (CP, ["miss", "6 o'clock", 3])]
)
def test_a_scatter_that_leaves_the_roof_falls_to_the_ground(book, dice):
    verdict = house(book, GRENADES[book], x=11.5).ask(target="Roof")
    fallen = verdict.resolve(dice, Random(1))
    assert "on the ground" in " ".join(fallen.lines)
    assert {(shape.floor, shape.level) for shape in fallen.shapes} == {(0, None)}


@EVERY_RULESET
def test_a_burst_at_the_foot_of_a_tower_does_not_reach_its_top(book):
    tower = scenery("building", 15, size=(2, 2), height_mm=400, openings=())
    top = man("Top", 14.1).at(*inches(14.1, 10), 400)
    table = Table(book, man("A", 10, side="Blue", weapons=[GRENADES[book]]), top, tower)
    verdict = table.ask("template", at=(13.8, 10))
    assert "Top" not in chances(verdict)
    assert any("Top is on another level" in reason.text for reason in verdict.reasons)


@pytest.mark.parametrize(("book", "weapon"), [(FM, "flamethrower"), (OWN, "flamer"), (BEL, "flamethrower")])
@pytest.mark.parametrize("name", ["Down", "Up", "Roof"])
def test_a_flame_burns_one_level(book, weapon, name):
    assert at_risk(house(book, weapon).ask(target=name)) == {name}


def test_a_jet_to_a_roof_passes_over_the_men_at_the_foot_of_the_wall():
    table = house(FM, "flamethrower", man("Near", 11), man("At the wall", 13.4))
    assert at_risk(table.ask(target="Roof")) == {"Near", "Roof"}


def test_a_kill_zone_lies_on_one_floor():
    assert set(chances(house(FM, "submachine-gun").ask("template", at=(14.6, 10), floor=1))) == {"Up"}


@pytest.mark.parametrize(
    ("book", "action"),
    [
        (BEL, "melee"),
        (BEL, "first-aid"),
        (CP, "melee"),
        (FM, "melee"),
        (T2K, "unarmed"),
        (WAR, "melee"),
        (WAR, "first-aid"),
    ],
)
def test_hand_to_hand_takes_one_level(book, action):
    low_ceilings = replace(HOUSE, height_mm=50)
    men = man("A", 16, side="Blue"), man("B", 16.2).at(*inches(16.2, 10), 25)
    assert "floor" in bars(Table(book, *men, low_ceilings).ask(action))
    on_a_slope = man("A", 16.2, side="Blue"), man("B", 17.2)
    assert not {"floor", "range", "contact", "reach"} & set(bars(Table(book, *on_a_slope, dome()).ask(action)))


def test_height_counts_toward_a_command_radius():
    tower = scenery("building", 15, size=(2, 2), height_mm=120)
    leader = man("Leader", 15, side="Blue", unit="1st", leader=True)
    others = man("A", 10, side="Blue", unit="1st", weapons=["bolt-action-rifle"]), man("B", 12, 20), tower
    assert "leader" not in modifiers(Table(CP, leader, *others).ask())
    assert "leader" in modifiers(Table(CP, leader.at(*leader.placed.xy, 120), *others).ask())


def test_a_target_area_is_one_floor():
    assert [hit.name for hit in house(CP, "bolt-action-rifle").ask(target="Up").hits] == ["Up"]


def test_a_crowded_target_area_tells_who_is_seen_and_who_has_cover():
    men = man("B", 20), man("Behind the wall", 20, 11.5), man("Behind the house", 20, 8.5)
    terrain = scenery("wall", 19.2, 11.5, size=(0.4, 1)), scenery("building", 16, 8.6, size=(1, 1.5))
    verdict = Table(CP, man("A", 10, side="Blue", weapons=["bolt-action-rifle"]), *men, *terrain).ask()
    told = {hit.name: (hit.cover, "unseen" in hit.note) for hit in verdict.hits}
    assert told == {"B": (None, False), "Behind the wall": ("high obstacle", False), "Behind the house": (None, True)}


def test_a_man_on_a_roof_has_no_cover_from_being_in_the_building():
    neighbour = scenery("building", 10, size=(2, 2), name="Next door", height_mm=2 * STOREY_MM)
    men = on_floor(2, man("A", 10, side="Blue", weapons=["rifle"])), on_floor(2, man("B", 17))
    assert Table(OWN, *men, HOUSE, neighbour).ask().cover is None
    men = replace(men[0], weapons=("k98",)), men[1]
    assert Table(FM, *men, HOUSE, neighbour).ask().cover == "in the open"


def test_fire_is_repeated_only_at_the_same_floor():
    def repeats(floor):
        table = house(FM, "submachine-gun")
        earlier = Fired(1, "template", "A", "submachine-gun", None, inches(14.6, 10), floor)
        table.situation = replace(table.situation, turn=2, shots=(earlier,))
        verdict = table.ask("template", at=(14.6, 10), floor=2)
        assert [fired.floor for fired in verdict.fired] == [2]
        return "repeat" in modifiers(verdict)

    assert repeats(2) and not repeats(0)


@EVERY_RULESET
def test_a_burst_lies_on_a_slope_and_catches_those_up_and_down_it(book):
    table = Table(book, man("A", 13, side="Blue", weapons=[GRENADES[book]]), man("B", 17.2), man("C", 16.8), dome())
    verdict = table.ask("template", at=(17, 10))
    assert verdict.aim.z_mm == pytest.approx(table.game.ground_height(inches(17, 10))) and verdict.aim.z_mm > 15
    assert at_risk(verdict) == {"B", "C"}


@EVERY_RULESET
def test_a_crest_shields_from_a_burst(book):
    ridge = scenery("hill", 15.5, size=(0.8, 10), height_mm=45, profile="dome")
    men = man("A", 11, side="Blue", weapons=[GRENADES[book]]), man("B", 16)
    exposed, shielded = (
        next(hit for hit in Table(book, *men, *more).ask("template", at=(15, 10)).hits if hit.name == "B")
        for more in ([], [ridge])
    )
    assert exposed.chance != 0
    assert shielded.chance == 0 or (shielded.cover, shielded.modifiers) != (exposed.cover, exposed.modifiers)


def test_the_foot_of_a_dome_is_no_vantage_point():
    def bonus(x):
        table = Table(T2K, man("A", x, side="Blue", optics="binoculars"), man("B", 5), dome())
        return modifiers(table.ask("spot")).get("optics"), round(table.game.piece("A").placed.z_mm)

    assert (bonus(16.12), bonus(20)) == ((None, 2), (10, 50))


def test_the_foot_of_a_dome_is_open_ground_to_a_target_area():
    men = man("Foot", 16.1), man("Beside", 15), man("Summit", 20), man("Slope", 19, 15)
    table = Table(CP, man("A", 5, side="Blue", weapons=["bolt-action-rifle"]), *men, dome())
    assert set(chances(table.ask(target="Foot"))) == {"Foot", "Beside"}
    assert set(chances(table.ask(target="Summit"))) == {"Summit", "Slope"}


@pytest.mark.parametrize(
    ("book", "rifle"),
    [(BEL, "m1-garand"), (CP, "bolt-action-rifle"), (FM, "k98"), (T2K, "m16"), (WAR, "rifle"), (OWN, "rifle")],
)
def test_a_forward_slope_gives_no_cover_and_a_reverse_slope_does(book, rifle):
    def shot(x, *terrain):
        verdict = Table(book, man("A", 8, side="Blue", weapons=[rifle]), man("B", x), *terrain).ask()
        return verdict.cover, verdict.needs

    for x in (16.1, 17, 18):
        assert shot(x, dome(height_mm=30)) == shot(x)
    assert shot(21.8, dome(height_mm=60)) != shot(21.8)


def test_a_dome_is_in_the_way_of_a_man_on_its_foot_but_not_of_one_up_it():
    def counts(x):
        hedge = scenery("hedge", 29.2, height_mm=22)
        table = Table(FM, man("A", x, side="Blue", weapons=["k98"]), man("B", 30), hedge, dome(height_mm=24))
        return "intervening" in modifiers(table.ask())

    assert [counts(x) for x in (15.5, 16.2, 19)] == [True, True, False]


def test_a_tank_behind_a_crest_is_hull_down():

    firer = man("A", 2, side="Blue", weapons=["rpg-16"])
    table = Table(T2K, firer, vehicle("B", "bmp-b", 27, facing=180), dome(height_mm=26))
    assert "glacis" in table.ask().cover and "turret" not in table.ask().cover


@pytest.mark.parametrize(
    ("book", "rifle"),
    [(BEL, "m1-garand"), (CP, "bolt-action-rifle"), (FM, "k98"), (T2K, "m16"), (WAR, "rifle"), (OWN, "rifle")],
)
@pytest.mark.parametrize("kind", ["woods", "wall"])
def test_terrain_drawn_in_parts_counts_as_if_drawn_whole(book, rifle, kind):
    dice = Random(kind)
    for _ in range(4):
        depth = dice.uniform(0.8, 7) if kind == "woods" else 0.5
        cut, overlap = dice.uniform(0.3, 0.7) * depth, dice.choice([0, 0.2 * depth])
        men = (
            man("A", 10, side="Blue", weapons=[rifle]),
            man("B", 14 + depth + dice.choice([-0.3, 0.6] if kind == "woods" else [0.6])),
        )
        spans = {"Whole": (0, depth), "West": (0, cut + overlap), "East": (cut, depth)}
        whole, *parts = (scenery(kind, 14 + (a + b) / 2, size=(b - a, 8), name=name) for name, (a, b) in spans.items())
        one, two = (Table(book, *men, *terrain).ask() for terrain in ([whole], parts))
        assert (two.possible, two.sight, two.needs, two.odds) == (one.possible, one.sight, one.needs, one.odds)


@pytest.mark.parametrize(
    ("book", "weapon", "asked"),
    [(FM, "hand-grenade", {"template": "smoke"}), (BEL, "smoke-grenade", {}), (T2K, "chemical-grenade", {})],
)
@pytest.mark.parametrize(("floor", "name"), [(0, "Down"), (1, "Up"), (2, "Roof")])
def test_a_cloud_rises_from_its_own_level(book, weapon, asked, floor, name):
    table = house(book, weapon, x=12)
    verdict = table.ask("template", at=(14.3, 10), floor=floor, **asked)
    laid = verdict.resolve([1 if book == T2K else 3], Random(1))
    scene = Scene(applied(table.game, laid.effects))
    assert [man.name for man in scene.game.pieces[1:] if position(scene, man).is_in("smoke")] == [name]


def test_the_template_command_finds_the_roof_and_takes_a_floor(tablesight, tmp_path):
    (game := tmp_path / "game.toml").write_text(
        'ruleset = "fire-and-maneuver"\ntable = { width = "1 m", depth = "1 m" }\n'
        'terrain = [{ name = "House", kind = "building", floors = 2, at = ["50 cm", "50 cm"] }]\n'
        'piece = [{ name = "A", weapons = ["hand-grenade"], at = ["20 cm", "50 cm"] },'
        '{ name = "Roof", at = ["45 cm", "50 cm"], floor = 2 }, { name = "Down", at = ["55 cm", "50 cm"] }]'
    )
    words = "template", game, "--from", "A", "--at", "46 cm", "50 cm"

    def caught(*more):
        return [hit["name"] for hit in json.loads(tablesight(*words, "--json", *more).stdout)["hits"]]

    assert (caught(), caught("--floor", "Ground"), caught("--floor", "1")) == (["Roof"], ["Down"], [])
    assert "Level  roof" in tablesight(*words).stdout
    assert 'There is no floor "attic"' in tablesight(*words, "--floor", "attic").stderr
