"""Small arms at men: single shots, the kill zone of full auto, suppression, shotguns and the covering wedge."""

import math
from dataclasses import replace
from fractions import Fraction

from rules import geometry
from rules.geometry import Template, templates
from rules.pieces import Piece
from rules.rulesets.effects import SetState
from rules.rulesets.fire_and_maneuver import morale
from rules.rulesets.fire_and_maneuver.aiming import COVERING_WEDGE_DEG, Aim, take_aim
from rules.rulesets.fire_and_maneuver.harm import fell, listing, roll_to_hit
from rules.rulesets.fire_and_maneuver.rows import add_row
from rules.rulesets.fire_and_maneuver.tables import Sheet
from rules.rulesets.odds import at_least_once
from rules.rulesets.play import Play
from rules.rulesets.ruleset import weapons_of
from rules.rulesets.shapes import drawn, zones_drawn
from rules.rulesets.verdict import Odds, Verdict

KILL_ZONE = 2
SUPPRESSION_ZONE = 5


def single_fire(case: Sheet) -> Verdict:
    aim, target = take_aim(case, case.target), case.target

    def resolve(play: Play) -> None:
        if any(roll_to_hit(case, play, aim, target.name)):
            fell(case, play, target, case.actor)
        else:
            play.say(f"{case.actor.name} misses {target.name}.")

    odds = (Odds(f"{target.name} is out of action", at_least_once(aim.chance, aim.shots)),) if aim.shots > 1 else ()
    return case.conclude(Verdict(aim.headline, aim.needs, aim.chance, aim.shots, aim.cover, odds, procedure=resolve))


def kill_zone(case: Sheet) -> Verdict:
    side_mm = case.mm(KILL_ZONE)
    square = templates.box(case.aim, geometry.bearing_deg(case.actor, case.point_mm), side_mm, side_mm)
    return _shared_fire(case, replace(square, origin=case.actor), case.book.weapons[case.weapon].most_hit or 1)


def shotgun(case: Sheet) -> Verdict:
    firer, arm = case.actor, case.book.weapons[case.weapon]
    length_mm, spread_mm = case.mm(arm.bands["long"]), case.mm(case.book.rulings.shotgun_spread)
    spread = templates.cone(firer, geometry.bearing_deg(firer, case.point_mm), length_mm, spread_mm)
    case.explain("The book's shotgun template is lost; this triangle stands in for it.", ours=True)
    return _shared_fire(case, spread.aimed_at(case.aim), None)


def _shared_fire(case: Sheet, template: Template, most_hit: int | None) -> Verdict:
    """Rolls against one number, that of the man nearest the aim point. None for `most_hit` is a shotgun's way."""
    caught = case.under_template(template)
    others = (hit for hit in caught if hit.piece.name != case.request.target and not hit.piece.is_vehicle)
    candidates = [hit.piece for hit in others if hit.exposure > 0]
    candidates.sort(key=lambda man: math.dist(man.placed.xy, case.point_mm))
    target = case.target if case.request.target else next(iter(candidates), None)
    if target:
        candidates = [target, *(man for man in candidates if man.name != target.name)]
    aim = take_aim(case, target)
    if most_hit is None:
        in_short = [man for man in candidates[1:] if _is_short(case, aim, man)]
        candidates = candidates[:1] + (in_short[:1] if case.band == "short" else [])
    elif len(candidates) > 1:
        case.explain(f"Each hit falls on one of the {len(candidates)} men in the square, at random.", ours=True)

    def resolve(play: Play) -> None:
        hits = roll_to_hit(case, play, aim, target.name if target else "the empty ground")
        if most_hit is None:
            struck = _peppered(play, aim, hits, candidates)
        else:
            struck = _share_out(play, sum(hits), candidates, most_hit)
        for man in struck:
            fell(case, play, man, case.actor)
        if not struck:
            play.say(f"{case.actor.name} hits nobody.")

    each = Fraction(0) if case.forbidden else _chance_each(aim, len(candidates), most_hit)
    listed = tuple(
        listing(case, hit, each, needs=aim.needs)
        if hit.piece in candidates
        else listing(case, hit, Fraction(0), note=_why_safe(hit))
        for hit in caught
    )
    odds = tuple(Odds(f"{hits} hit{'s' * (hits != 1)}", _exactly(aim, hits)) for hits in range(aim.shots + 1))
    shapes = zones_drawn(template)
    return case.conclude(
        Verdict(aim.headline, aim.needs, aim.chance, aim.shots, aim.cover, odds, shapes, listed, procedure=resolve)
    )


def _is_short(case: Sheet, aim: Aim, man: Piece) -> bool:
    return case.within(geometry.distance(case.actor, man), aim.arm.bands["short"], "the end of short range")


def _why_safe(hit: geometry.Hit) -> str:
    if hit.piece.is_vehicle:
        return "a vehicle must be fired at by itself"
    return f"hidden by {hit.shielded_by}" if hit.exposure == 0 else "the shot does not spread to him"


def _peppered(play: Play, aim: Aim, hits: list[bool], candidates: list[Piece]) -> list[Piece]:
    """`hits` are the shells' rolls at the first man. Each shell is rolled afresh for a second man in its spread."""
    struck = candidates[:1] if any(hits) else []
    for man in candidates[1:]:
        if any(play.roll(f"The spread at {man.name}: {aim.needs:g} or less") <= aim.needs for _ in hits):
            struck.append(man)
    return struck


def _share_out(play: Play, hits: int, candidates: list[Piece], most_hit: int) -> list[Piece]:
    if not candidates:
        return []
    by_name = {man.name: man for man in candidates}
    struck: dict[str, Piece] = {}
    for number in range(1, hits + 1):
        # Once the limit is reached, further hits fall on men who are out already.
        if len(struck) < most_hit:
            name = play.pick(f"Who takes hit {number}? Pick at random", list(by_name))
            struck[name] = by_name[name]
    return list(struck.values())


def _exactly(aim: Aim, hits: int) -> Fraction:
    return math.comb(aim.shots, hits) * aim.chance**hits * (1 - aim.chance) ** (aim.shots - hits)


def _chance_each(aim: Aim, men: int, most_hit: int | None) -> Fraction:
    """That a given man is hit at all. All are alike, so it is the mean number of men hit, shared among them."""
    if most_hit is None or men == 0:
        return at_least_once(aim.chance, aim.shots)
    chance_of_struck = [Fraction(1), *[Fraction(0)] * min(most_hit, men)]
    for _ in range(aim.shots):
        for struck in reversed(range(len(chance_of_struck) - 1)):
            one_more = chance_of_struck[struck] * aim.chance * Fraction(men - struck, men)
            chance_of_struck[struck] -= one_more
            chance_of_struck[struck + 1] += one_more
    return sum((struck * chance for struck, chance in enumerate(chance_of_struck)), Fraction(0)) / men


def suppression(case: Sheet) -> Verdict:
    """The square starts at the point given, which should be on the enemy nearest the gun."""
    firer, side_mm = case.actor, case.mm(SUPPRESSION_ZONE)
    square = templates.box(case.aim, geometry.bearing_deg(firer, case.point_mm), side_mm, side_mm, from_edge=True)
    caught = [hit for hit in case.under_template(replace(square, origin=firer)) if not hit.piece.is_vehicle]
    in_view = [hit.piece for hit in caught if hit.exposure > 0]
    add_row(case, "hit", "spraying", "state")
    aim = take_aim(case, next(iter(in_view), None))
    _check_volume_of_fire(case)
    tests = morale.suppression_tests(case, [hit.piece for hit in caught], firer, shelled=False)
    most_hit = aim.arm.most_hit or aim.shots

    def resolve(play: Play) -> None:
        hits = sum(roll_to_hit(case, play, aim, "the zone")) if aim.chance and in_view else 0
        for man in _share_out(play, hits, in_view, most_hit):
            fell(case, play, man, firer)
        morale.roll_suppression(case, play, tests)
        if not tests:
            play.say("Nobody is in the zone.")

    each = Fraction(0) if case.forbidden else _chance_each(aim, len(in_view), most_hit)
    nerve = {man.name: f"keeps his nerve on {needs:g} or less" for men, needs in tests for man in men}
    listed = tuple(
        listing(case, hit, each if hit.exposure else Fraction(0), needs=aim.needs, note=nerve[hit.piece.name])
        for hit in caught
    )
    headline = f"{len(caught)} under suppressive fire"
    shapes = drawn("suppression", "outer", square.region, case.aim)
    return case.conclude(
        Verdict(headline, aim.needs, aim.chance, aim.shots, aim.cover, (), shapes, listed, procedure=resolve)
    )


def _check_volume_of_fire(case: Sheet) -> None:
    if case.book.weapons[case.weapon].kind == "machine-gun":
        return
    armed = sum(man.figures for man in case.game.unit_of(case.actor) if weapons_of(case.book, man))
    if armed < (least := case.book.rulings.riflemen_to_suppress):
        case.forbid("volume", f"Suppression takes a machine gun or {least} riflemen; this unit has {armed}.", ours=True)


def covering(case: Sheet) -> Verdict:
    firer, arm = case.actor, case.book.weapons[case.weapon]
    length = geometry.distance(firer, case.point_mm)
    case.measure(length)
    reach_mm = min(case.mm(arm.bands["long"]), math.hypot(case.game.width_mm, case.game.depth_mm))
    wedge = templates.wedge(firer, geometry.bearing_deg(firer, case.point_mm), COVERING_WEDGE_DEG, reach_mm)
    front = case.shown(2 * length.mm * math.tan(math.radians(COVERING_WEDGE_DEG / 2)))
    if not geometry.off_facing(firer, case.point_mm, firer.turret_facing_deg).within(COVERING_WEDGE_DEG / 2):
        case.explain(f"Turn {firer.name} to face the point: the wedge follows the model.")
    listed = tuple(listing(case, hit, None) for hit in case.under_template(wedge))

    def resolve(play: Play) -> None:
        play.say(f"{firer.name} covers the ground ahead.", SetState(firer.name, "covering", True))

    shapes = drawn("covering", "outer", wedge.region)
    verdict = case.conclude(Verdict(f"Covers a front of {front}", shapes=shapes, hits=listed, procedure=resolve))
    return replace(verdict, fired=())
