"""How far a man or a vehicle may go this turn, and what the terrain costs."""

from collections.abc import Iterator
from dataclasses import replace

from rules.geometry import IMPASSABLE, MoveCosts
from rules.geometry.decks import men_to_roof
from rules.geometry.features import is_obstacle, men_high
from rules.geometry.slopes import stepped_down_mm
from rules.pieces import Piece
from rules.rulesets.fire_and_maneuver import rows
from rules.rulesets.fire_and_maneuver.armour import card_of
from rules.rulesets.fire_and_maneuver.melee import WAIST_SHARE
from rules.rulesets.fire_and_maneuver.tables import Sheet
from rules.rulesets.ruleset import Allowance

_ROUGH = ("rough", "woods", "brush", "crater")
_MAN_FT = 6


def allowance(case: Sheet) -> Allowance:
    piece = case.actor
    paces = _vehicle_paces(case, piece) if piece.is_vehicle else _foot_paces(case, piece)
    regained_mm = _downhill_mm(case, piece)
    paces_mm = {pace: case.mm(max(inches, 0)) + regained_mm for pace, inches in paces.items()}
    for key, words in (("stunned", "is stunned"), ("immobilised", "is immobilised"), ("bogged", "is bogged")):
        if case.state(piece, key):
            case.explain(f"{piece.name} {words}, and cannot move.")
            paces_mm = {}
    fastest_mm = max(paces_mm.values(), default=0.0)
    declared = case.state(piece, "pace").text
    allowance_mm = 0.0 if declared == "still" else paces_mm.get(declared, fastest_mm)
    if piece.is_vehicle and (barriers := ", ".join(_uncrossable(case, piece))):
        case.explain(f"It cannot cross {barriers}.", ours=True)
    return Allowance(allowance_mm, paces_mm, tuple(case.reasons), _costs(case, piece))


def _foot_paces(case: Sheet, man: Piece) -> dict[str, float]:
    share = 1.0
    if case.state(man, "suppressed"):
        case.explain("Suppressed: half a move.")
        share = 0.5
    earlier = _as_turn_began(case, man)
    was = "prone" if rows.is_crawling(case.book, earlier) else earlier.posture
    spent = []
    if was != "prone" and man.posture == "prone":
        spent.append("dropping prone")
    elif was == "prone" and man.posture != "prone":
        spent.append("standing up")
    if depths := {case.state(item, "depth").text for item in case.crossed(man) if item.kind == "water"}:
        spent.append(f"wading {'chest' if 'chest' in depths else 'thigh'} deep")
    for what in spent:
        case.explain(f"{case.book.deductions[what]:g} in less for {what}.")
    deducted = sum(case.book.deductions[what] for what in spent)
    open_to_him = ["crawl"] if was == man.posture == "prone" else case.book.paces
    return {pace: case.book.paces[pace] * share - deducted for pace in open_to_him}


def _vehicle_paces(case: Sheet, vehicle: Piece) -> dict[str, float]:
    card, paces = card_of(case, vehicle), rows.paces_of(case, vehicle)
    turned_deg = abs((vehicle.placed.facing_deg - _as_turn_began(case, vehicle).placed.facing_deg + 180) % 360 - 180)
    if turned_deg > case.book.rulings.straight_within_deg:
        case.explain(f"It has turned {turned_deg:.0f} of its {card.turn_deg:g} degrees, so it keeps to half speed.")
        paces = {pace: inches for pace, inches in paces.items() if pace != "run"}
    else:
        case.explain(f"It may turn {card.turn_deg:g} degrees, at half speed or less.")
    case.explain("More than 2 in through trees, walls or buildings takes a roll for damage.")
    if case.situation.turn == 1:
        return paces
    last = case.situation.moved_mm(vehicle.name, case.situation.turn - 1) / case.mm_per_unit
    most = last + card.acceleration[0 if rows.is_on_good_road(case, vehicle) else 1]
    if most < max(paces.values()):
        case.explain(f"It moved {last:.1f} in last turn, so it can speed up to {most:.1f} in.", ours=True)
    return {pace: min(inches, most) for pace, inches in paces.items()}


def _as_turn_began(case: Sheet, piece: Piece) -> Piece:
    earlier = case.situation.turn_start.pieces if case.situation.turn_start else ()
    return next((then for then in earlier if then.name == piece.name and then.pose), piece)


def _downhill_mm(case: Sheet, piece: Piece) -> float:
    """A flat-topped hill has no slope to price, so one is credited once the piece has come down its side."""
    rulings = case.book.rulings
    down_mm = stepped_down_mm(case.game, _as_turn_began(case, piece).placed.xy, piece.placed.xy)
    gained_mm = max(down_mm, 0) * rulings.slope_run * (1 - rulings.downhill_cost)
    if gained_mm:
        case.explain(f"{case.shown(gained_mm)} more for going downhill.", ours=True)
    return gained_mm


def _costs(case: Sheet, piece: Piece) -> MoveCosts:
    rulings, deductions = case.book.rulings, case.book.deductions
    hills = MoveCosts(
        climb=(rulings.uphill_cost - 1) * rulings.slope_run, uphill=rulings.uphill_cost, downhill=rulings.downhill_cost
    )
    if piece.is_vehicle:
        return replace(hills, crossing_mm=dict.fromkeys(["rock", *_uncrossable(case, piece)], IMPASSABLE))
    obstacles = (item for item in case.scene.terrain if is_obstacle(item))
    crossing_mm = {item.name: _to_climb_mm(case, men_high(item, piece)) for item in obstacles}
    roofed = (item for item in case.scene.terrain if item.roofed)
    return replace(
        hills,
        per_mm=dict.fromkeys(_ROUGH, rulings.rough_cost),
        crossing_mm=crossing_mm | {"window": case.mm(deductions["an opening"])},
        storey_mm=case.mm(deductions["climbing 10 ft"]),
        scaling_mm={item.name: _to_climb_mm(case, men_to_roof(item, piece)) for item in roofed},
    )


def _uncrossable(case: Sheet, vehicle: Piece) -> Iterator[str]:
    """Water too deep and trenches too wide for its card."""
    _, ford_ft, trench_ft = card_of(case, vehicle).crosses_ft
    rulings = case.book.rulings
    depths_ft = {"thigh": rulings.thigh_feet, "chest": rulings.chest_feet}
    for item in case.scene.terrain:
        too_deep = item.kind == "water" and depths_ft[case.state(item, "depth").text] > ford_ft
        if too_deep or (item.kind == "trench" and rulings.trench_feet > trench_ft):
            yield item.name


def _to_climb_mm(case: Sheet, men: float) -> float:
    """The price of getting over, or up, something that is so many men high."""
    deductions = case.book.deductions
    if men <= WAIST_SHARE:
        return case.mm(deductions["a waist-high obstacle"])
    if men * _MAN_FT <= 8:
        return case.mm(deductions["a head-high obstacle"])
    return case.mm(deductions["climbing 10 ft"] * max(men * _MAN_FT / 10, 1))
