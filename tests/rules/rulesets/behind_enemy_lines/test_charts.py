"""Every cell of the book's charts, against the specification in ../shared."""

import re

import pytest

from rules.rulesets import load_ruleset
from tests.rules.rulesets.markdown_charts import chart, numbers

BOOK = load_ruleset("behind-enemy-lines").book
PLATES = ("hull front", "hull side", "hull rear", "turret front", "turret side", "turret rear")
TANKS = {"Lynx": "pzkw-ii-lynx", "Sherman": "m4a1-sherman"}


@pytest.fixture
def rows(shared):
    return lambda heading: chart(shared / "rules" / "behind-enemy-lines.md", heading)


def ident(name):
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")


def weapon(name):
    """By the contract's rule for ids. The nation stays only where two weapons differ in nothing else."""
    return BOOK.weapons.get(ident(name)) or BOOK.weapons[ident(re.sub("^(US|German) ", "", name))]


def card(name):
    return BOOK.vehicles[TANKS.get(name, ident(name))]


def test_small_arms(rows):
    for names, close, medium, long, extreme, action, rounds in rows("Weapon | Close (TN 8)"):
        for name in names.replace("MP 40,", "MP 40 SMG,").split(", "):
            arm, cells = weapon(name), [numbers(cell) for cell in (close, medium, long, extreme)]
            assert list(arm.bands.values()) == [2, *(cell[0] for cell in cells)], name
            assert [*arm.severity, 0, 0] == [sum(cell[1:]) for cell in cells], name
            assert (arm.action, arm.rounds in numbers(rounds)) == (action.split()[-1], True), name


def test_grenades(rows):
    for name, *bands, _ in rows("Grenade | Close"):
        assert list(weapon(f"{name} grenade").needs) == [int(cell[-1]) for cell in bands], name


def test_flamethrowers_and_rockets(rows):
    for name, *bands, penetration, _ in rows("Weapon | Close yd, TN"):
        arm = weapon(name)
        assert [list(pair) for pair in zip(arm.bands.values(), arm.needs, strict=True)] == [*map(numbers, bands)], name
        assert arm.penetration == next(iter(numbers(penetration)), None), name


def test_mortars(rows):
    for name, *ranges in rows("Mortar | Minimum"):
        assert [weapon(name).minimum, *weapon(name).bands.values()] == [*map(int, ranges)], name


def test_guns(rows):
    aimed = [tuple(map(int, row[1:])) for row in rows("Aimed tank or artillery shot")]
    assert [BOOK.gunnery.needs[target] for target in ("troops", "vehicle", "building")] == aimed
    ids = (["57-mm"], ["3-in-m5"], ["28-mm", "37-mm"], ["50-mm-pak-38"], ["76-mm-pak-40"])
    flak = ["flak-20-mm", "flak-30-mm", "flak-37-mm"]
    for keys, (name, reach, penetration, _) in zip((*ids, flak), rows("Gun ("), strict=True):
        arms = [BOOK.weapons[key] for key in keys]
        far = [500, arms[0].far_penetration] if arms[0].far_penetration else []
        assert [*(arm.penetration for arm in arms), *far] == numbers(penetration), name
        close, medium, _ = arms[0].bands.values()
        figures = [arms[0].needs[0], close, arms[0].needs[1], medium] if arms[0].needs else [close, medium]
        figures += dict.fromkeys(arm.bands["long"] for arm in arms)
        if reach == "as above":
            assert (arms[0].bands, arms[0].needs) == (BOOK.weapons["37-mm"].bands, BOOK.weapons["37-mm"].needs)
        else:
            assert numbers(reach)[: len(figures)] == figures, name


def test_sighting_by_range(rows):
    for heading, steps in (
        ("2 | 5", [BOOK.sighting.normal]),
        ("1 | 4", [BOOK.sighting.poor, BOOK.sighting.poor_building]),
    ):
        body = rows(f"Up to yd | {heading}")
        limits = [*map(int, body.heading[1:])]
        assert steps == [tuple(zip(limits, map(int, row[1:]), strict=True)) for row in body]


def test_sighting_by_terrain(rows):
    for name, *cells in rows("Terrain | Stand"):
        row, pairs = BOOK.sighting.terrain[name.lower().removeprefix("in ")], [numbers(cell) for cell in cells]
        assert list(row.level) == [pair[0] for pair in pairs if pair], name
        assert list(row.from_above) == [p[:2][-1] for p, cell in zip(pairs, cells, strict=True) if "NA" not in cell], (
            name
        )


def test_cover_and_bursts(rows):
    assert BOOK.aiming.cover == {row[0].split()[0].lower(): tuple(map(int, row[1:])) for row in rows("TN added")}
    for band, *hits in rows("Band | 1"):
        assert BOOK.aiming.burst_hits.get(band.lower(), (1,) * 6) == tuple(map(int, hits))


def test_random_fire(rows):
    fire = BOOK.random_fire
    assert fire.levels == tuple(tuple(" LMHV".index(cell) for cell in row[1:]) for row in rows("Men firing"))
    assert list(fire.men) == [int(row[0].split("-")[1]) for row in rows("Men firing")[:-1]]
    needs = [[13 if cell == "safe" else int(cell) for cell in row[1:4]] for row in rows("TN to be hit")]
    guns = fire.machine_gun, fire.near_machine_gun
    for column, cover in enumerate(("none", "soft", "hard")):
        assert [*fire.needs[cover], *(gun.needs[cover] for gun in guns)] == [row[column] for row in needs]
    assert [gun.wounds for gun in guns] == [row[4] for row in rows("TN to be hit")[4:]]


def test_blasts(rows):
    blasts, body = BOOK.blasts, rows("Source | Inner radius")
    both_rings = {
        0: blasts["offensive"].rings,
        1: blasts["offensive"].room,
        2: blasts["fragmentation"].rings,
        4: blasts["rifle-grenade"].rings,
        5: blasts["shell"].rings,
        6: blasts["us-anti-tank"].rings,
        7: blasts["german-anti-tank"].rings,
        11: blasts["explosion"].rings,
    }
    cells = [(ring, *body[row][1 + 2 * n :][:2]) for row, rings in both_rings.items() for n, ring in enumerate(rings)]
    cells += [(blasts["mortar"].rings[0], *body[8][3:5]), (blasts["mine"].rings[0], *body[9][3:5])]
    cells += [(blasts["fragmentation"].room[0], *body[3][1:3]), (blasts["flame"].rings[0], *body[10][1:3])]
    for ring, radius, effect in cells:
        roll = re.search(r"on (≤?)(\d+)", effect)
        on = f"{roll[2]}{'-' if roll[1] else '+'}" if roll else "4+" if "R20" in effect else "2+"
        expected = numbers(radius)[0], effect.split()[0], on, -2 * ("sev -2" in effect)
        assert (ring.radius, ring.wounds, ring.on, ring.severity) == expected, effect
    assert blasts["rocket"].rings == blasts["rifle-grenade"].rings
    for name, row in (("dynamite", body[12]), ("plastic", body[13])):
        assert [[ring.radius, ring.growth] for ring in blasts[name].rings] == [numbers(row[n])[:2] for n in (1, 3)]


def test_artillery(rows):
    man, dug_in, vehicle, building = ([numbers(cell) for cell in row[1:]] for row in rows("2D each turn"))
    tables = BOOK.barrage
    for ours, cells in (
        (tables.man, man),
        (tables.dug_in_stunned, dug_in),
        (tables.vehicle, vehicle),
        (tables.building, building),
    ):
        assert list(ours) == [cell[0] for cell in cells]
    assert list(tables.dug_in_wounded) == [13, *(cell[-1] for cell in dug_in[1:])]


def test_aspect_and_penetration(rows):
    for aspect, _, location in rows("Aspect | θ"):
        faces = []
        for first, last, part in re.findall(r"(\d)(?:-(\d))? (turret|hull \w+)", location):
            faces += [{"turret": "turret", "hull side": "side"}.get(part, "end")] * (
                int(last or first) - int(first) + 1
            )
        assert list(BOOK.gunnery.location[aspect.lower()]) == faces
    assert list(BOOK.gunnery.pierces) == [sum(numbers(cell)) for cell in rows("APV minus armour")[0][1:]]


def test_vehicles(rows):
    for name, hull, turret, gun, machine_guns, crew, speed in rows("Vehicle | Hull"):
        ours, sherman = card(name), card("Sherman")
        assert list(ours.hull) == (numbers(hull) or list(sherman.hull)), name
        assert list(ours.turret) == (numbers(turret) or list(sherman.turret)), name
        main, *others = (BOOK.weapons[key] for key in ours.weapons)
        far = [main.far_penetration, 500] if main.far_penetration else []
        assert [numbers(main.name)[0], main.penetration, *far] == numbers(gun), name
        assert [arm.mount.replace("top", "turret") for arm in others] == re.findall("[a-z]+", machine_guns), name
        assert [ours.crew] == numbers(crew), name
        assert [mph for mph in (ours.mph, ours.off_road_mph) if mph] == numbers(speed.split(";")[1]), name


def damage(cell):
    words = {"T": "track", "J": "jam", "G": "guns", "F": "fire", "S": "engine", "X": "destroyed"}
    words |= {"main gun out": "main gun", "X with all killed": "lost", "F (out in 1D-2 turns)": "slow fire"}
    entries = (entry.split(" ", 1) for entry in cell.removesuffix(" [R27]").split(", ") if entry != "-")
    return {span: words.get(text) or re.sub(r"(W )?E\(?([^)]+)\)?", r"escape \2", text) for span, text in entries}


def test_damage(rows):
    for name, *cells in rows("Not pierced"):
        expected = {plate: damage(cell) for plate, cell in zip(PLATES, cells, strict=True) if cell != "-"}
        if not card(name).pierced:
            expected["hull front"] = dict.fromkeys(expected["hull front"], "bail out")
        assert card(name).held == expected, name
    for name, *cells in rows("Pierced"):
        assert card(name).pierced == dict(zip(PLATES, map(damage, [*cells, cells[-1]]), strict=True)), name


def test_paces(rows):
    goings = "open", "sand", "crops", "rubble", "woods", "brush", "shallow"
    for pace, *cells in rows("Pace | Road"):
        assert [BOOK.paces[pace.lower()].get(going, 0) for going in goings] == [sum(numbers(c)) for c in cells], pace


def spans(*cells):
    return [re.sub(r"≤(\d+)", r"\1-", cell.split()[0]) for cell in cells if cell != "-"]


def test_wounds_and_blows(rows):
    tables = BOOK.wounds.normal, BOOK.wounds.hard_cover, BOOK.wounds.quick
    for table, (_, *cells) in zip(tables, rows("2D + sev"), strict=True):
        assert table == dict(zip(spans(*cells), ("killed", "severe", "moderate", "light"), strict=False))
    for name, defends, attacks, results in rows("Attacker has"):
        blow, held = BOOK.melee[name.lower()], ("hands", "club", "knife", "bayonet")
        assert [[row[each] for each in held] for row in (blow.defending, blow.attacking)] == [
            *map(numbers, (defends, attacks))
        ]
        assert blow.results == {spans(entry)[0]: entry.split(" ", 1)[1] for entry in results.split(", ")}
