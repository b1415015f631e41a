"""A hit on a vehicle: its aspect, the plate struck and penetration."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import cast

from rules import geometry
from rules.geometry import Distance
from rules.pieces import Piece
from rules.rulesets.behind_enemy_lines import dice
from rules.rulesets.behind_enemy_lines.rows import Card, Damage, Plate
from rules.rulesets.behind_enemy_lines.tables import Ruling, arm_of, card_of
from rules.rulesets.behind_enemy_lines.wrecks import fatal, roll_damage
from rules.rulesets.play import Play, Procedure
from rules.rulesets.verdict import Odds, Verdict

_DESTROYED: Mapping[str, Damage] = {dice.ALWAYS: "destroyed"}
_BLOWN_APART: Mapping[str, Damage] = {dice.ALWAYS: "blown apart"}
_SHELLED: Mapping[str, Damage] = {"5-": "track", "6+": "destroyed"}


@dataclass(frozen=True)
class Strike:
    """What follows once a vehicle is hit."""

    odds: tuple[Odds, ...]
    resolve: Procedure
    plates: tuple[Verdict, ...] = ()

    @property
    def harmless(self) -> bool:
        return not any(entry.chance for entry in self.odds)


def strike(case: Ruling, vehicle: Piece, length: Distance) -> Strike:
    """By the weapon of this case, from where its firer stands."""
    arm, card = arm_of(case), card_of(case, vehicle)
    if arm.ignites is not None:
        bottles = max(case.option("units").whole, 1) if arm.kind == "grenade" else 1
        return by_table(case, vehicle, {f"{max(arm.ignites - bottles + 1, 2)}+": "fire"})
    if arm.wrecks_light and card.build != "tank":
        return by_table(case, vehicle, {arm.wrecks_light: "destroyed"})
    if arm.penetration is None:
        return by_table(case, vehicle, _SHELLED if card.build == "tank" else _BLOWN_APART)
    far = arm.far_penetration is not None and not case.within(length, case.book.gunnery.far, "where it pierces less")
    penetration = (arm.far_penetration if far else arm.penetration) or 0
    case.explain(f"Its penetration value is {penetration}.", ours=arm.borrowed)
    return _by_aspect(case, vehicle, penetration)


def by_table(case: Ruling, vehicle: Piece, table: Mapping[str, Damage]) -> Strike:
    chances = tuple(Odds(f"If hit: {result}", chance) for result, chance in dice.results(table).items())
    return Strike(chances, lambda play: roll_damage(play, case, vehicle, table))


def pierces_on(case: Ruling, margin: float, columns_worse: float = 0) -> int:
    """The highest face of a die that pierces. The column is found first, and only then shifted."""
    row = case.book.gunnery.pierces
    column = min(max(int(margin) + 2, 0), len(row) - 1) - int(columns_worse)
    return row[min(max(column, 0), len(row) - 1)]


def pierced(play: Play, label: str, highest: int) -> bool:
    return highest >= 6 or (highest > 0 and play.roll(f"{label} on {highest} or less", 1) <= highest)


def pierced_table(card: Card, plate: Plate) -> Mapping[str, Damage]:
    return card.pierced.get(plate, _DESTROYED)


def under_barrage(card: Card) -> Mapping[str, Damage]:
    return pierced_table(card, "hull side") if card.build == "tank" else _BLOWN_APART


def _aspect(case: Ruling, vehicle: Piece) -> tuple[str, list[Plate]]:
    """Its name, and the plate for each face of a die."""
    rulings, aspect = case.book.rulings, geometry.aspect(vehicle, case.actor)
    sectors = zip(("head-on", "oblique", "broadside", "oblique"), rulings.hull_sectors_deg, strict=True)
    name = next((name for name, end in sectors if case.in_arc(aspect.hull, end, f"the {name} sector")), "rear")
    faces = zip(("front", "side"), rulings.turret_sectors_deg, strict=True)
    turret = next((face for face, end in faces if case.in_arc(aspect.turret, end, f"the turret's {face}")), "rear")
    plates = {
        "end": "hull front" if aspect.hull.within(90) else "hull rear",
        "side": "hull side",
        "turret": f"turret {turret}",
    }
    case.explain(
        f"Aspect: {name}, {aspect.hull.off_deg:.0f} degrees off its nose. The turret shows its {turret}.", ours=True
    )
    return name, [cast(Plate, plates[part]) for part in case.book.gunnery.location[name]]


def _by_aspect(case: Ruling, vehicle: Piece, penetration: int) -> Strike:
    card = card_of(case, vehicle)
    aspect, plates = _aspect(case, vehicle)
    highest, verdicts = {}, []
    through = knocked_out = Fraction(0)
    for plate, faces in Counter(plates).items():
        sheet = case.part(plate)
        margin = sheet.modify("penetration", "Penetration", penetration, "state")
        margin += sheet.modify("armour", f"Armour of the {plate}", -card.armour(plate), "geometry")
        shift = sheet.modify("oblique", "Oblique: columns", -1, "geometry") if aspect == "oblique" else 0
        highest[plate] = pierces_on(case, margin, -shift)
        chance = Fraction(highest[plate], 6)
        through += Fraction(faces, 6) * chance
        knocked_out += Fraction(faces, 6) * (
            chance * fatal(pierced_table(card, plate)) + (1 - chance) * fatal(card.held.get(plate, {}))
        )
        outcome = f"pierced on {highest[plate]} or less" if highest[plate] else "cannot be pierced"
        headline = f"{plate.capitalize()} ({faces} in 6): {outcome}"
        verdicts.append(Verdict(headline, highest[plate], chance, modifiers=tuple(sheet.modifiers)))

    def resolve(play: Play) -> None:
        plate = plates[play.roll(f"Where {vehicle.name} is struck", 1) - 1]
        is_through = pierced(play, f"It pierces the {plate}", highest[plate])
        play.say(f"The {plate} {'is pierced' if is_through else 'holds'}.")
        if card.open_turret and plate.startswith("turret"):
            play.say("The turret is open: each of its 3 men takes 1D-3 wounds on 5+.")
        roll_damage(play, case, vehicle, pierced_table(card, plate) if is_through else card.held.get(plate, {}))

    return Strike(
        (Odds("If hit: pierced", through), Odds("If hit: knocked out", knocked_out)), resolve, tuple(verdicts)
    )
