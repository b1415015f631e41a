"""A ruleset that is one TOML file, and the examples on the pages that teach rulesets."""

import shlex
from fractions import Fraction
from pathlib import Path

import pytest

from rules.errors import RulesError
from rules.rulesets import load_ruleset
from rules.rulesets.catalogue import EXAMPLE_PATH
from tests.manual import blocks
from tests.rules.rulesets.fire_and_maneuver.cast import fallen, firer
from tests.rules.rulesets.tables import INCH, Table, bars, chances, man, moved, scenery, vehicle

EXAMPLE = EXAMPLE_PATH.read_text(encoding="utf-8")


def table(*things, **details):
    return Table(EXAMPLE_PATH, *things, **details)


def edited(tmp_path, old, new):
    assert old in EXAMPLE
    (path := tmp_path / "mine.toml").write_text(EXAMPLE.replace(old, new), encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("things", "details", "names"),
    [
        ([firer("rifle"), man("B", 22.9)], {}, []),
        ([firer("rifle"), man("B", 23)], {}, ["Long range"]),
        ([firer("rifle"), man("B", 20), scenery("wall", 19)], {}, ["In cover"]),
        ([firer("rifle"), man("B", 20), scenery("wall", 19, height_mm=24)], {}, ["In cover", "Mostly hidden"]),
        ([firer("rifle", aimed=True, quality="crack"), man("B", 20)], {}, ["Aimed", "Crack shot"]),
        ([firer("rifle", aimed=True), man("B", 20)], {"moves": [moved("A", 1), moved("B", 6)]}, ["Shooter moved"]),
        ([firer("rifle"), man("B", 20)], {"moves": [moved("B", 6.1)]}, ["Target ran"]),
        ([firer("rifle"), vehicle("B", "armoured-car", 20)], {}, ["Vehicle from behind"]),
        ([firer("rifle"), vehicle("B", "armoured-car", 20, facing=90)], {}, []),
        ([firer("rifle"), man("B", 20)], {"conditions": {"night": True}}, ["Night"]),
        ([firer("rifle"), man("B", 15)], {"conditions": {"night": True}}, []),
    ],
)
def test_modifiers_follow_their_facts(things, details, names):
    assert [modifier.name for modifier in table(*things, **details).ask().modifiers] == names


def test_odds_and_rolls():
    shot = table(firer("marksman-rifle", aimed=True, quality="crack"), man("B", 20)).ask()
    assert (shot.needs, shot.chance) == (1, Fraction(5, 6))
    assert (fallen(shot.resolve([1])), fallen(shot.resolve([2]))) == ([], ["B"])


def test_a_positive_modifier_helps_when_rolling_low_too(tmp_path):
    path = edited(tmp_path, 'succeeds = "at least"', 'succeeds = "at most"')
    assert Table(path, firer("rifle", aimed=True), man("B", 20)).ask().needs == 5


def test_what_forbids_a_shot():
    assert bars(table(firer("rifle"), man("B", 36)).ask()) == ["range"]
    assert bars(table(firer("machine-gun", facing=46), man("B", 20)).ask()) == ["arc"]
    assert bars(table(firer("rifle"), man("B", 20), scenery("smoke", 15)).ask()) == ["sight"]


def test_templates():
    men = man("B", 16.5), man("C", 18.5), man("D", 16, 12.5), scenery("brush", 16, 12.5, size=(1, 1))
    burst = table(firer("grenade"), *men).ask("template", at=(16, 10))
    assert chances(burst) == {"B": Fraction(4, 6), "C": Fraction(2, 6), "D": Fraction(1, 6)}
    assert fallen(burst.resolve([5, 3, 4, 6])) == ["B", "D"]
    assert fallen(burst.resolve([1, 12, 6, 3, 4])) == ["C"]
    # The example measures between edges, so C is 7.5 in away, and within the flame's 8.
    assert fallen(table(firer("flamer"), *men, man("E", 19.1)).ask().resolve()) == ["B", "C"]


def test_movement_and_cohesion():
    squad = table(firer("rifle", unit="1"), man("A2", 13.1, side="Blue", unit="1"))
    assert squad.ruleset.movement(squad.situation, "A").allowance_mm == pytest.approx(12 * INCH)
    assert len(squad.ruleset.cohesion(squad.situation, "A").groups) == 2


def test_a_phase_may_be_just_its_name(tmp_path):
    book = load_ruleset(str(edited(tmp_path, '{ name = "Move" }', '"Move"'))).book
    assert [phase.name for phase in book.sequence] == ["Move", "Shoot"]


@pytest.mark.parametrize(
    ("when", "things", "counts"),
    [
        ("", [], True),
        ('when = { through = "water" }', [scenery("water", 15)], True),
        ('when = { through = "water" }', [scenery("water", 15, 20), scenery("road", 15)], False),
        ('when = { through = "fence" }', [scenery("fence", 17)], True),
    ],
)
def test_a_modifier_with_no_facts_and_what_a_line_goes_through(tmp_path, when, things, counts):
    shot = Table(edited(tmp_path, 'when = { band = "long" }', when), firer("rifle"), man("B", 20), *things).ask()
    assert len(shot.modifiers) == counts


def test_an_edited_file_is_read_again(tmp_path):
    assert load_ruleset(str(edited(tmp_path, "Hedgerow", "Old"))).book.title == "Old Skirmish"
    assert load_ruleset(str(edited(tmp_path, "Hedgerow", "Newer"))).book.title == "Newer Skirmish"


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("title =", "format = 2\ntitle =", "newer Tablesight"),
        ("title =", "titel =", 'Did you mean "title"'),
        ('"1 in = 2 yd"', '"big"', "not a scale"),
        ('"1d6"', "\"__import__('os')\"", "write the roll like"),
        ('"1d6"', '"999d999"', "up to 20 dice"),
        ("always_misses = [1]", "always_misses = [7]", "cannot roll 7"),
        ("short = 12, long = 24", "short = 12, long = 2", "weapons.rifle: long range"),
        ("short = 12,", "short = nan,", "finite"),
        ("[weapons.flamer]", "[weapons.Rifle]", "rifle is given twice"),
        ('band = "long"', 'band = "lng"', 'Did you mean "long"'),
        ("in_cover = true", "incover = true", r'modifier\[2\].when.incover is not known. Did you mean "in_cover"'),
        ("aimed = true", "aiming = true", 'names "aiming"'),
        ('quality = "crack"', 'quality = "crak"', 'Did you mean "crack"'),
        ('template = "burst"', 'template = "bust"', 'Did you mean "burst"'),
        ("radius = 3\n", "", "a circle needs a radius"),
        ('when = { band = "long" }', 'when = "long"', r"modifier\[1\].when should be a table, written"),
        ("always_misses = [1]", "always_misses = 1", "dice.always_misses should be a list, written"),
        ("woods = 3", "wood = 3", 'Did you mean "woods"'),
    ],
)
def test_mistakes_are_explained(tmp_path, old, new, complaint):
    with pytest.raises(RulesError, match=complaint):
        load_ruleset(str(edited(tmp_path, old, new)))


def test_the_printed_example_passes_the_check(tablesight, tmp_path):
    (path := tmp_path / "mine.toml").write_text(tablesight("rules", "example").stdout, encoding="utf-8")
    assert "sound ruleset: Hedgerow Skirmish" in tablesight("rules", "check", path).stdout


def test_the_lesson_does_what_it_says(tablesight, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for block in blocks("docs/own-ruleset.md", "toml"):
        with Path(block.split()[1].rstrip(",")).open("a", encoding="utf-8") as file:
            file.write(block)
    sessions = blocks("docs/own-ruleset.md", "console")
    assert sessions
    for session in sessions:
        command, printed = session.split("\n", 1)
        assert tablesight(*shlex.split(command)[2:]).output == printed


def test_the_examples_of_the_interface_run(tablesight, tmp_path):
    (script,), (house_rules,) = blocks("docs/rulesets.md", "python"), blocks("docs/rulesets.md", "toml")
    exec(script, {})
    game = f'ruleset = "fire-and-maneuver"\ntable = {{ width = "4 ft", depth = "4 ft" }}\n{house_rules}'
    (path := tmp_path / "game.toml").write_text(game, encoding="utf-8")
    assert "sound game" in tablesight("rules", "check", path).stdout
