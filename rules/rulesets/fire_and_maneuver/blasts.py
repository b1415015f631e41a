"""Grenades, mortars and shells: getting the round there, and what it does."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from rules import geometry
from rules.geometry import Place, Template, features, templates
from rules.geometry.levels import Spot
from rules.pieces import Piece
from rules.rulesets.effects import SetState
from rules.rulesets.fire_and_maneuver import morale, rows
from rules.rulesets.fire_and_maneuver.aiming import BASE, Aim, take_aim
from rules.rulesets.fire_and_maneuver.bullets import KILL_ZONE
from rules.rulesets.fire_and_maneuver.cover import Cover, add_cover, cover_factor, cover_of
from rules.rulesets.fire_and_maneuver.harm import fell, listing, roll_to_hit
from rules.rulesets.fire_and_maneuver.tables import Arm, Sheet
from rules.rulesets.odds import at_most
from rules.rulesets.play import Play
from rules.rulesets.shapes import fallen, zones_drawn
from rules.rulesets.verdict import Hit, Verdict

_DAZED_WITHIN = {True: 1, False: 3}
"""Inches from the burst, by whether it is a grenade."""
_DIRECT_SCATTER = {4: ("left", 270), 7: ("over", None), 10: ("right", 90), 12: ("under", None)}
"""Up to each total of two dice: the word, and degrees clockwise from the line of fire."""


@dataclass(frozen=True)
class Burst:
    arm: Arm
    spot: Spot
    template: Template
    hits: tuple[Hit, ...]


def blast(case: Sheet) -> Verdict:
    aim = take_aim(case, case.target if case.request.target else None)
    if not aim.arm.explosive:
        case.forbid("ammunition", f"The {aim.arm.name} has no explosive round.")
    on_target = burst_at(case, aim.arm, case.aim)

    def resolve(play: Play) -> None:
        for hit in roll_to_hit(case, play, aim, case.request.target or "the point"):
            landed = case.aim if hit else scattered(case, play, aim)
            if landed is None:
                continue
            burst = on_target if hit else burst_at(case.part("scattered"), aim.arm, landed)
            if aim.arm.kind == "grenade" and _left_lying(play, burst):
                continue
            roll_burst(case, play, burst)

    shapes = zones_drawn(on_target.template)
    verdict = Verdict(
        aim.headline, aim.needs, aim.chance, aim.shots, aim.cover, (), shapes, on_target.hits, (), resolve
    )
    harmless = any(hit.name == case.request.target and hit.chance == 0 for hit in on_target.hits)
    return case.conclude(replace(verdict, harmless=harmless))


def _left_lying(play: Play, burst: Burst) -> bool:
    """A grenade bursts in the next move phase, which matters only if someone can get away."""
    play.show(*zones_drawn(burst.template))
    if not burst.hits or play.ask("A grenade bursts after the next move. Burst it", ("now", "later")) == "now":
        return False
    where = f", {burst.spot.whereabouts}" if burst.spot.level_name else ""
    play.say(f'Mark where the grenade lies{where}. After the next move, choose "Burst a grenade" there.')
    return True


def scattered(case: Sheet, play: Play, aim: Aim) -> Spot | None:
    """Where a miss lands, or None if it flies over or falls short to no effect."""
    rulings = case.book.rulings
    if aim.arm.is_lobbed:
        return lobbed_astray(case, play, aim.arm, aim.band)
    roll = play.roll("Scatter: 2-4 left, 5-7 over, 8-10 right, 11-12 under")
    word, clockwise_deg = next(result for most, result in _DIRECT_SCATTER.items() if roll <= most)
    yards = play.roll("Yards off the mark", 1, 4 if aim.band == 0 else 6)
    if clockwise_deg is None:
        play.say(f"The round goes {yards} yd {word}, and harms nobody unless the referee says it strikes something.")
        return None
    inches = yards * rulings.direct_scatter_pip
    spot = case.strayed(clockwise_deg, inches)
    play.say(f"The round lands {inches:g} in to the {word}{fallen(case.aim, spot)}.")
    return spot


def lobbed_astray(case: Sheet, play: Play, arm: Arm, band: int) -> Spot:
    table = case.book.scatter[arm.scatter]
    side = play.roll("Scatter direction: 1 is straight on, then clockwise", 1)
    inches = max(play.roll(f"Scatter in inches, {table.plus[band]:+d}", 1, table.sides) + table.plus[band], 0)
    clockwise_deg = (case.book.rulings.scatter_one_deg + 60 * (side - 1)) % 360
    clock = round(clockwise_deg / 30) % 12 or 12
    spot = case.strayed(clockwise_deg, inches)
    off = f"{inches} in off, toward {clock} o'clock{fallen(case.aim, spot)}"
    play.say(f"It lands {off if inches else 'on the mark after all'}.")
    return spot


def burst_at(case: Sheet, arm: Arm, place: Place, radii: Mapping[str, float] | None = None) -> Burst:
    """Who a burst would catch, each with his number. `radii` replaces the weapon's two zones."""
    radii = radii or dict(zip(("inner", "outer"), arm.blast or (), strict=True))
    centre = case.spot(place).exactly
    template = templates.nested({zone: templates.circle(centre, case.mm(radius)) for zone, radius in radii.items()})
    hits = tuple(_in_burst(case, arm, centre, hit) for hit in case.under_template(template))
    return Burst(arm, centre, template, hits)


def _in_burst(case: Sheet, arm: Arm, centre: Spot, caught: geometry.Hit) -> Hit:
    man, own = caught.piece, case.part(caught.piece.name)
    if man.vehicle:
        is_open = case.book.vehicles[man.vehicle].open_topped
        return listing(
            case, caught, None if is_open else Fraction(0), note="for the referee" if is_open else "armoured"
        )
    if arm.large and case.book.rulings.killing_square:
        side_mm = case.mm(KILL_ZONE)
        square = templates.box(centre, geometry.bearing_deg(case.actor, centre), side_mm, side_mm)
        if square.zone_of(man, 0.0, caught.gap_mm):
            return listing(case, caught, Fraction(1), note="killed outright")
    line, confined = caught.line, features.enclosure_of_both(case.scene, centre, man)
    if not confined and line.verdict == "blocked" and arm.pierces[caught.zone == "outer"] <= cover_factor(case, line):
        return listing(case, caught, Fraction(0), note=f"shielded by {line.blocked_by}")
    cover = Cover("open") if confined else cover_of(own, line, man)
    if caught.zone == "inner":
        rows.add_row(own, "blast", "inner", "geometry")
    add_cover(own, "blast", cover)
    if rows.is_prone(man):
        rows.add_row(own, "blast", "target-prone", "state")
    if confined:
        rows.add_row(own, "blast", "confined", "geometry")
    case.close_calls.extend(own.close_calls)
    needs = BASE + own.total
    return replace(listing(case, caught, at_most(needs), needs=needs), cover=str(cover), modifiers=tuple(own.modifiers))


def roll_burst(case: Sheet, play: Play, burst: Burst) -> None:
    play.show(*zones_drawn(burst.template))
    survivors: list[Piece] = []
    men = [(hit, man) for hit in burst.hits if not (man := case.game.piece(hit.name)).is_vehicle]
    if not men:
        play.say("The burst catches nobody.")
    for hit, man in men:
        rolled = hit.needs is not None and hit.chance
        if play.roll(f"{man.name} is hit on {hit.needs:g} or less") <= (hit.needs or 0) if rolled else hit.chance:
            fell(case, play, man, burst.spot)
            continue
        survivors.append(man)
        reach_mm = case.mm(_DAZED_WITHIN["grenade" in burst.arm.kind])
        turns = 2 if geometry.distance(burst.spot, man, edges=True).within(reach_mm) else int(hit.zone == "inner")
        if turns and hit.needs is not None:
            lasting = max(turns + 1, case.state(man, "stunned").whole)
            play.say(
                f"{man.name} is stunned for {turns} turn{'s' * (turns > 1)}.", SetState(man.name, "stunned", lasting)
            )
    morale.roll_suppression(case, play, morale.suppression_tests(case, survivors, burst.spot, shelled=True))
