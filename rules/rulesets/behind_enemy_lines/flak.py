"""Flak against the ground: a beaten circle in which everyone rolls for himself."""

from rules import geometry
from rules.geometry import templates
from rules.rulesets import shapes
from rules.rulesets.behind_enemy_lines import armour
from rules.rulesets.behind_enemy_lines.area import Area, Peril, rolled, unharmed
from rules.rulesets.behind_enemy_lines.cover import cover_from
from rules.rulesets.behind_enemy_lines.soldier import require_in_range
from rules.rulesets.behind_enemy_lines.tables import Ruling, arm_of
from rules.rulesets.behind_enemy_lines.wounds import wound_by_dice
from rules.rulesets.centres import caught_by_centre
from rules.rulesets.verdict import Verdict


def at_random(case: Ruling) -> Verdict:
    tables, arm = case.book.barrage, arm_of(case)
    length = require_in_range(case)
    aimed_bands = sum(length.within(case.mm(limit)) for limit in list(arm.bands.values())[: len(arm.needs)])
    template = templates.circle(case.point_mm, case.mm(tables.flak_across[0 if aimed_bands else 1]) / 2)
    case.explain("Each man in the circle rolls for himself.", ours=True)
    perils = (_under_flak(case.part(hit.piece.name), hit, aimed_bands) for hit in caught_by_centre(case, template))
    return case.conclude(Area.of(case, perils, shapes.zones_drawn(template)).verdict("Flak"))


def _under_flak(sheet: Ruling, caught: geometry.Hit, aimed_bands: int) -> Peril:
    """`aimed_bands` is 2 inside 500 yd, 1 inside 1000, and 0 beyond."""
    piece = caught.piece
    cover = "vehicle" if piece.is_vehicle else cover_from(sheet, sheet.actor, piece).kind
    if cover == "enclosed" or piece.name == sheet.actor.name:
        return unharmed(sheet, caught, "Out of its line of fire.", "enclosed")
    quads = min(sheet.option("quads").whole, sheet.option("guns").whole)
    singles = sheet.option("guns").whole - quads
    first_quad, extra_single = (3, 2) if piece.is_vehicle else (2, 1)
    mounts = first_quad + 2 * (quads - 1) + extra_single * singles if quads else extra_single * (singles - 1)
    sheet.modify("mounts", "Quadruple and extra mounts", -mounts * (2 if aimed_bands else 1), "state")
    sheet.modify("range", "Short range", (0, -1, -3)[aimed_bands], "geometry")
    needs = sheet.book.barrage.flak[cover] + sheet.total
    if piece.is_vehicle:
        strike = armour.strike(sheet.part("armour"), piece, geometry.distance(sheet.actor, piece))
        return rolled(sheet, caught, needs, "A hit on its armour.", strike.resolve)
    return rolled(sheet, caught, needs, "1D wounds.", lambda play: wound_by_dice(play, sheet, piece, "1D"))
