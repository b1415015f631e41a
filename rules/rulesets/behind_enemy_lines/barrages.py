"""Fire on an area, with no single shells: mortars and artillery."""

import bisect
from dataclasses import replace
from fractions import Fraction

from rules import geometry
from rules.geometry import Template, levels, templates
from rules.ground import footprint
from rules.pieces import Piece
from rules.rulesets import odds, shapes
from rules.rulesets.behind_enemy_lines import armour, blasts, buildings, dice, smoke, view, wrecks
from rules.rulesets.behind_enemy_lines.area import Area, Peril, listed, rolled, unharmed
from rules.rulesets.behind_enemy_lines.cover import cover_from
from rules.rulesets.behind_enemy_lines.movement import is_moving
from rules.rulesets.behind_enemy_lines.readiness import require_in_range
from rules.rulesets.behind_enemy_lines.rows import Damage
from rules.rulesets.behind_enemy_lines.tables import LEVELS, Ruling, arm_of, card_of
from rules.rulesets.behind_enemy_lines.wounds import stun, wound, wound_by_dice
from rules.rulesets.centres import caught_by_centre
from rules.rulesets.effects import SetState
from rules.rulesets.play import Play
from rules.rulesets.verdict import Verdict

_MORTARED: dict[str, Damage] = {"7-": "destroyed", "8-9": "engine"}
_FRAGMENTATION = -2


def barrage(case: Ruling) -> Verdict:
    """From a piece on the table, or from off it."""
    case = replace(case, from_above=True)
    if case.request.actor:
        require_in_range(case)
    across = case.option("across").number or case.book.rulings.barrage_across
    if not case.option("across").is_set:
        case.explain(f"The area is a circle {across:g} yd across, unless you set another.", ours=True)
    template = templates.circle(case.aim, case.mm(across) / 2).aimed_at(None)
    return case.conclude(_mortars(case, template) if arm_of(case).kind == "mortar" else _artillery(case, template))


def single_bomb(case: Ruling) -> Verdict:
    """One mortar bomb: it may come down on the man it was aimed at, and sprays those round him either way."""
    require_in_range(case)
    man = case.target if case.request.target and not case.target.is_vehicle else None
    if man and levels.floors_between(case.scene, man, case.aim):
        case.explain(f"It cannot reach {man.name}, and comes down {case.aim.whereabouts}.", ours=True)
        man = None
    at, needs = man or case.aim, case.book.barrage.single_bomb
    near = blasts.burst(case, at)
    if man is None:
        return case.conclude(near.verdict("One bomb"))
    case.look(case.actor, man)

    def resolve(play: Play) -> None:
        on_him = dice.reaches(play, f"It lands on {man.name}", needs)
        (blasts.burst(case.part("direct"), at, direct=man) if on_him else near).resolve(play)

    headline = dice.headline("Lands on him", needs)
    return case.conclude(
        Verdict(headline, needs, odds.at_least(needs), 1, shapes=near.shapes, hits=near.hits, procedure=resolve)
    )


def smoke_bomb(case: Ruling) -> Verdict:
    require_in_range(case)
    drawn = shapes.zones_drawn(smoke.first_smoke(case, case.aim))
    return case.conclude(
        Verdict(
            "Smoke, for 2D minutes",
            shapes=drawn,
            procedure=lambda play: smoke.lay_smoke(play, case, case.aim),
        )
    )


def _shelter(case: Ruling, man: Piece) -> str:
    """From above: "roofed", "dug in", "hard" for the lee of a wall, or "none"."""
    if view.room_of(case, man):
        return "roofed"
    if geometry.position(case.scene, man).is_in("foxhole", "trench"):
        return "dug in"
    centre = levels.abreast(case.scene, case.point_mm, man)
    return "hard" if cover_from(case, centre, man).kind in ("hard", "enclosed") else "none"


def _ranging(case: Ruling) -> int | None:
    """None where it is still to be rolled: for a first round, or after shifting to another target."""
    if case.option("ranging").is_set:
        return case.option("ranging").whole
    if case.request.actor is None or not case.state(case.actor, "ranging").is_set:
        return None
    aims = [shot.point_mm for shot in case.situation.shots if shot.actor == case.actor.name and shot.point_mm]
    shifted = aims and geometry.distance(aims[-1], case.point_mm).mm > case.mm(case.book.rulings.barrage_across) / 2
    return None if shifted else case.state(case.actor, "ranging").whole


def _mortars(case: Ruling, template: Template) -> Verdict:
    band = case.band or ("long" if case.request.actor else case.option("range").text)
    case.modify("band", f"{band.capitalize()} range", case.book.barrage.mortar_band.get(band, 0), "geometry")
    case.modify("mortars", "Extra mortars", 1 - case.option("guns").whole, "state")
    shared, ranging = case.total, _ranging(case)
    caught, drawn = caught_by_centre(case, template), shapes.zones_drawn(template)

    def area(penalty: int) -> Area:
        return Area.of(case, (_under_mortars(case.part(hit.piece.name), hit, shared, penalty) for hit in caught), drawn)

    def resolve(play: Play) -> None:
        penalty = play.roll("The ranging penalty", 1) if ranging is None else ranging
        if case.request.actor and not case.option("ranging").is_set:
            play.say(f"The ranging penalty is {penalty}.", SetState(case.actor.name, "ranging", max(penalty - 1, 0)))
        area(penalty).resolve(play)

    if ranging is not None:
        return replace(area(ranging).verdict("Mortar barrage"), procedure=resolve)
    case.explain("The first round adds 1D to each man's number for ranging. The odds allow for it.")
    on_target = area(0)
    hits = tuple(
        hit
        if hit.needs is None or case.game.piece(hit.name).is_vehicle
        else replace(hit, chance=sum((odds.at_least(hit.needs + face) for face in range(1, 7)), Fraction(0)) / 6)
        for hit in on_target.hits
    )
    return replace(on_target.verdict("Mortar barrage"), hits=hits, procedure=resolve)


def _under_mortars(sheet: Ruling, caught: geometry.Hit, shared: float, ranging: int) -> Peril:
    tables, piece = sheet.book.barrage, caught.piece
    if piece.is_vehicle:
        sheet.modify("moving", "Moving", int(is_moving(sheet, piece)), "geometry")
        plating = 0 if card_of(sheet, piece).build == "soft" else 2
        needs = tables.mortar_vehicle + shared + sheet.total
        return rolled(
            sheet,
            caught,
            needs,
            "A direct hit.",
            lambda play: wrecks.roll_damage(play, sheet, piece, _MORTARED, plating),
        )
    shelter = _shelter(sheet, piece)
    if shelter == "roofed":
        return unharmed(sheet, caught, "Under a roof.", "enclosed")
    hard = shelter != "none"
    sheet.modify("cover", "Hard cover", tables.mortar_hard_cover if hard else 0, "geometry")
    sheet.modify("upright", "Upright", tables.mortar_upright if piece.posture == "standing" else 0, "state")
    sheet.modify("ranging", "Ranging", ranging, "state")
    severity = _FRAGMENTATION if sheet.option("fragmentation") else 0
    needs = tables.mortar + shared + sheet.total
    return rolled(
        sheet, caught, needs, "1 wound.", lambda play: wound(play, sheet, piece, 1, severity, hard_cover=hard)
    )


def _artillery(case: Ruling, template: Template) -> Verdict:
    tables, guns, interval = case.book.barrage, case.option("guns").whole, case.option("interval").text
    level = tables.levels[interval][bisect.bisect_left(tables.guns, guns)]
    level = min(max(int(case.modify("level", f"Level for {guns} firing every {interval}", level, "state")), 1), 4)
    perils = (_under_shells(case.part(hit.piece.name), hit, level) for hit in caught_by_centre(case, template))
    area = Area.of(case, perils, shapes.zones_drawn(template))
    targets = [item for item in case.scene.terrain if item.roofed and footprint(item).intersects(template.region)]
    for building in targets:
        case.explain(f"{building.name} is hit on {tables.building[level - 1]}+.")

    def resolve(play: Play) -> None:
        if area.perils or not targets:
            area.resolve(play)
        for building in targets:
            if dice.reaches(play, f"A shell hits {building.name}", tables.building[level - 1]):
                buildings.bombard(play, case, building)
            else:
                play.say(f"{building.name} is not hit.")

    return replace(area.verdict(f"{LEVELS[level].capitalize()} barrage"), procedure=resolve)


def _under_shells(sheet: Ruling, caught: geometry.Hit, level: int) -> Peril:
    tables, piece = sheet.book.barrage, caught.piece
    if piece.is_vehicle:
        table = armour.under_barrage(card_of(sheet, piece))
        note = "A direct hit, which pierces."
        return rolled(
            sheet, caught, tables.vehicle[level - 1], note, lambda play: wrecks.roll_damage(play, sheet, piece, table)
        )
    shelter = _shelter(sheet, piece)
    if shelter == "roofed":
        return unharmed(sheet, caught, "Safe unless the building is hit.", "enclosed")
    if shelter == "dug in":
        return _dug_in(sheet, caught, tables.dug_in_stunned[level - 1], tables.dug_in_wounded[level - 1])
    if level == 1 and shelter == "hard":
        return unharmed(sheet, caught, "Hard cover is proof against a light barrage.", "hard")
    if level == 1 and sheet.situation.turn % 2 == 0:
        return unharmed(sheet, caught, "A light barrage is rolled only in odd turns.")
    return rolled(
        sheet, caught, tables.man[level - 1], "1D wounds.", lambda play: wound_by_dice(play, sheet, piece, "1D")
    )


def _dug_in(sheet: Ruling, caught: geometry.Hit, stunned: int, wounded: int) -> Peril:
    man = caught.piece

    def resolve(play: Play) -> None:
        roll = play.roll(
            f"{man.name}, dug in, is stunned on {stunned}+{f' and wounded on {wounded}+' if wounded <= 12 else ''}"
        )
        if roll >= wounded:
            wound_by_dice(play, sheet, man, "1D")
        elif roll >= stunned:
            stun(play, sheet, man)
        else:
            play.say(f"{man.name} sits it out.")

    note = f"Dug in: stunned on {stunned}+."
    return Peril(listed(sheet, caught, odds.at_least(wounded), note, cover="hard", needs=wounded), resolve)
