"""Every cell of the book's charts, against the specification in ../shared."""

import re

import pytest

from rules.rulesets import load_ruleset
from tests.rules.rulesets.markdown_charts import chart, numbers

BOOK = load_ruleset("twilight-2000").book
RULED_MAGAZINES = {"vz59": "33", "M214": "335"}


@pytest.fixture
def rows(shared):
    return lambda heading: chart(shared / "rules" / "twilight-2000.md", heading)


def ident(name):
    return re.sub(r" \(.*\)", "", name).lower().replace(" ", "-")


def magazine(arm):
    """As the charts write it."""
    if arm.magazine == 1 and arm.reload_rounds > 1:
        return f"({arm.reload_rounds})"
    stars = {0: "", 1: "*", 3: "**"}[arm.shots_per_reload if arm.reload_rounds == 1 else 0]
    return f"{arm.magazine}{stars}{f'/{arm.large_magazine}' if arm.large_magazine else ''}"


def test_small_arms(rows):
    heading = ""
    for first, names, rate, loaded, reach, damage, factor in rows("Class (Walk/Trot)"):
        heading = first or heading
        kind, paces = re.match(r"(.+?) \((.+?)\)", heading).groups()
        kind = ident(kind.replace("SMG", "submachine gun").replace("MG", "machine gun"))
        for name in re.sub(r", (\w+) ammunition", r" \1", names).split(", "):
            arm, row = BOOK.weapons[ident(name)], BOOK.classes[kind]
            assert (arm.kind, [row.walk, row.trot]) == (kind, numbers(paces.replace("no", "0"))), name
            assert (arm.rate, magazine(arm)) == (int(rate), RULED_MAGAZINES.get(name, loaded)), name
            assert [arm.range, *arm.mounted_range.values()] == numbers(reach), name
            assert (arm.damage, arm.armour_factor) == (int(damage), float(factor)), name


def figures(load):
    """As the charts write them, with 0 for a dash."""
    damage = f"{load.damage}{'C' * (load.dice == 'constant')}"
    factor = load.armour_factor if load.damage else 0
    return f"{load.range or 0:g}/{damage}/{factor:g}/{load.knockdown:g}/{load.burst:g}"


def test_heavy_weapons_and_every_round(rows):
    others = {"all": "hand-grenade", "standard": "rifle-grenade"}
    kinds = {"AGS-17": "automatic-launcher", "Mk-19": "automatic-launcher"}
    heading = ""
    for first, names, rate, loaded, indirect, rounds in rows("Class | Weapon"):
        heading = first or heading
        expected = {}
        for entry in rounds.split("; "):
            labels, cells = entry.split()
            expected |= dict.fromkeys(labels.lower().split(","), re.sub("[-T]", "0", cells))
        for name in re.sub(r" \(.*\)", "", names).split(", "):
            key = "120mm-mortar" if (heading, name) == ("Mortar", "120mm") else others.get(name, ident(name))
            arm = BOOK.weapons[key]
            assert (arm.kind, arm.rate, magazine(arm)) == (kinds.get(name, ident(heading)), int(rate), loaded), name
            assert arm.indirect_range == sum(numbers(indirect)), name
            assert {label: figures(load) for label, load in arm.rounds.items() if not load.rate} == expected, name


def test_the_mk_19_takes_loose_m203_rounds_one_at_a_time():
    for label, load in BOOK.weapons["m203"].rounds.items():
        assert BOOK.weapons["mk-19"].rounds[label] == load.model_copy(update={"rate": 1})


def test_sight(rows):
    day, night = BOOK.sight["day"], BOOK.sight["night"]
    ours = day["poor"], day["bad"], night["clear"], night["poor"], night["bad"]
    for times, (_, *cells) in zip((4, 2, 1), rows("Target | Day"), strict=True):
        assert [times * metres for metres in ours] == [numbers(cell)[0] for cell in cells]


def faces(body, row):
    spans = [numbers(cell) for cell in body.heading[1:]]
    return [cell for cell, span in zip(row[1:], spans, strict=True) for _ in range(int(span[-1] - span[0]) + 1)]


def test_hit_locations(rows):
    body = rows("D10 (L3309")
    for row in body:
        assert list(BOOK.locations[row[0].lower()]) == faces(body, row)
    words = {"Susp": "suspension", "Susp*": "track", "G": "glacis", "LH": "lower hull", "HB": "hull back"}
    words |= {"HS": "hull side", "TF": "turret front", "TB": "turret back", "TS": "turret side"}
    for aspect, *cells in rows("D10 | 1"):
        parts = (cell.rpartition(":") for cell in cells)
        assert list(BOOK.locations[aspect.lower()]) == [f"{at.upper()} {words[part]}".strip() for at, _, part in parts]


def test_indirect_fire(rows):
    for names, chance, *cells in rows("Weapon | Chance to hit"):
        for name in names.lower().split(", "):
            row = BOOK.classes[BOOK.weapons[name].kind if name in BOOK.weapons else ident(name)].indirect
            assert [row.divisor, row.cap, row.pip, row.reduction] == [numbers(chance)[0], *map(int, cells)], name
    body = rows("Direction D10")
    assert list(BOOK.rulings.scatter_deg) == [numbers(cell)[0] for cell in faces(body, body[0])]


def test_vehicles(rows):
    plates = "lower_hull", "glacis", "hull_back", "turret_front", "turret_back", "turret_side", "hull_side", "deck"
    for name, run, speed, rangefinder, crew, weapons, *armour in rows("Vehicle | Run"):
        card = BOOK.vehicles[ident(name)]
        assert ("T" if card.tracked else "W") + "a" * card.amphibious == run, name
        assert [card.road_speed, card.off_road_speed] == numbers(speed), name
        assert card.rangefinder == next(iter(numbers(rangefinder)), None), name
        assert [count for count in (card.crew, card.seats) if count] == numbers(crew), name
        assert list(card.weapons) == [ident(each.removeprefix("6 ")) for each in weapons.split(", ")], name
        cells = [numbers(cell.replace("?", "10")) for cell in armour]
        assert [getattr(card.armour, plate) for plate in plates] == [cell[0] for cell in cells], name
        assert card.left_turret_front == next(iter(cells[3][1:]), None), name


def test_interiors(rows):
    lost = {"M113": "WG", "BTR-70": "PFSE", "M1E1": "DLSEF"}
    for names, *cells in rows("Vehicle | Hull R"):
        for name in names.split(", "):
            inside = BOOK.vehicles["hmmwv" if name == "Unarmoured" else ident(name)].inside
            expected = [tuple(cell.replace("?", lost.get(name, "?")).replace("-", "").split(" / ")) for cell in cells]
            assert [inside.hull, inside.turret, (inside.turret_side,), inside.hull_side, inside.deck] == expected, name


def test_going(rows):
    for mover, _, *shares in rows("Mover"):
        row = BOOK.going[mover.split()[0].lower()]
        assert [row[ground] for ground in ("woods", "swamp", "hill")] == [*map(float, shares)]
