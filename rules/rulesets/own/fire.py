"""Shots and templates, as a player's own file sets them out."""

from dataclasses import dataclass, replace
from fractions import Fraction

from rules import geometry
from rules.geometry import Distance, Place, Template, templates
from rules.geometry.levels import Spot
from rules.pieces import Piece
from rules.rulesets.effects import Casualty
from rules.rulesets.odds import at_least_once, totals
from rules.rulesets.own.facts import add_modifiers, cover_of
from rules.rulesets.own.tables import Area, Dice, Sheet
from rules.rulesets.play import Play
from rules.rulesets.shapes import fallen, zones_drawn
from rules.rulesets.verdict import Hit, Odds, Verdict


@dataclass(frozen=True)
class Throw:
    """The dice against one number."""

    dice: Dice
    needs: float

    @staticmethod
    def modified(case: Sheet, base: int | None) -> "Throw":
        """A positive modifier always helps the shooter, whichever way the dice count."""
        dice = case.book.dice
        base = dice.needs if base is None else base
        return Throw(dice, base - case.total if dice.succeeds == "at least" else base + case.total)

    def hits_with(self, total: int) -> bool:
        if total in (*self.dice.always_hits, *self.dice.always_misses):
            return total in self.dice.always_hits
        return total >= self.needs if self.dice.succeeds == "at least" else total <= self.needs

    @property
    def chance(self) -> Fraction:
        chances = totals(*self.dice.count_and_sides)
        return sum((chance for total, chance in chances.items() if self.hits_with(total)), Fraction(0))

    def rolled(self, play: Play, label: str) -> bool:
        return self.hits_with(play.roll(f"{label}: {self}", *self.dice.count_and_sides))

    def __str__(self) -> str:
        return f"{self.needs:g} or {'more' if self.dice.succeeds == 'at least' else 'less'}"


def shot(case: Sheet) -> Verdict:
    firer, target, arm = case.actor, case.target, case.book.weapons[case.weapon]
    if arm.template:
        return template(case)
    throw, cover = _take_aim(case, target)

    def resolve(play: Play) -> None:
        hits = sum(throw.rolled(play, f"{firer.name} at {target.name}") for _ in range(arm.shots))
        _tell(case, play, target.name, hits)

    odds = (Odds("At least one hit", at_least_once(throw.chance, arm.shots)),) if arm.shots > 1 else ()
    return case.conclude(
        Verdict(f"Hits on {throw}", throw.needs, throw.chance, arm.shots, cover, odds, procedure=resolve)
    )


def template(case: Sheet) -> Verdict:
    area = case.book.templates[str(case.request.template or case.book.weapons[case.weapon].template)]
    throw, cover = _take_aim(case, case.target if case.request.target else None)
    laid = _laid(case, area, case.aim)
    hits = _caught(case, area, laid)

    def resolve(play: Play) -> None:
        landed, caught = laid, hits
        if area.scatter and not throw.rolled(play, "On target"):
            hour = play.roll("Scatter direction, as on a clock with 12 straight on", 1, 12)
            length = play.roll("Scatter distance", 1) * area.scatter
            spot = case.strayed(30 * hour, length)
            play.say(f"It lands {length:g} {case.book.unit} off, toward {hour} o'clock{fallen(case.aim, spot)}.")
            landed = _laid(case, area, spot)
            caught = _caught(case.part("scattered"), area, landed)
        play.show(*zones_drawn(landed))
        for hit in caught:
            struck = bool(hit.chance) if hit.needs is None else Throw(case.book.dice, hit.needs).rolled(play, hit.name)
            _tell(case, play, hit.name, struck)
        if not caught:
            play.say("Nobody is under it.")

    shapes = zones_drawn(laid)
    if area.scatter:
        headline = f"On target on {throw}"
        return case.conclude(
            Verdict(headline, throw.needs, throw.chance, 1, cover, (), shapes, hits, procedure=resolve)
        )
    case.modifiers.clear()
    chance = next((hit.chance for hit in hits if hit.name == case.request.target), Fraction(not case.request.target))
    return case.conclude(Verdict(f"{len(hits)} under it", None, chance, 1, cover, (), shapes, hits, procedure=resolve))


def _take_aim(case: Sheet, target: Piece | None) -> tuple[Throw, str | None]:
    firer, arm = case.actor, case.book.weapons[case.weapon]
    place: Place = target or case.aim
    length = _range(case, place)
    if case.measure(length) is None and arm.bands:
        case.forbid("range", f"Out of range: the {arm.name} reaches {max(arm.bands.values()):g} {case.book.unit}.")
    if arm.minimum and case.under(length, arm.minimum, "the minimum range"):
        case.forbid("minimum", f"Too close: the {arm.name} needs {arm.minimum:g} {case.book.unit}.")
    if not case.in_arc(geometry.off_facing(firer, place, firer.turret_facing_deg), arm.arc_deg / 2, "the arc"):
        case.forbid("arc", f"The target is outside the {arm.arc_deg:g} degree arc of fire.")
    line = case.look(firer, target) if target else None
    if line and line.verdict == "blocked":
        case.forbid("sight", f"{line.blocked_by} blocks the line of sight.")
    add_modifiers(case, "shots", firer, target, line)
    return Throw.modified(case, arm.needs), cover_of(case, line, target) if line and target else None


def _range(case: Sheet, place: Place) -> Distance:
    measuring = case.book.measuring
    return geometry.distance(case.actor, place, edges=measuring.between == "edges", slant=measuring.slant)


def _laid(case: Sheet, area: Area, spot: Spot) -> Template:
    match area.shape:
        case "square":
            width_mm = case.mm(area.width or 0)
            return templates.box(spot, geometry.bearing_deg(case.actor, case.aim), width_mm, width_mm)
        case "cone" | "line":
            return _from_the_firer(case, area)
    whole = templates.circle(spot, case.mm(area.radius or 0))
    if area.inner_radius is None:
        return whole
    return templates.nested({"inner": templates.circle(spot, case.mm(area.inner_radius)), "outer": whole})


def _from_the_firer(case: Sheet, area: Area) -> Template:
    """A cone or a line starts where the range does and runs along it, so it catches whatever is within its length."""
    firer, edges = case.actor, case.book.measuring.between == "edges"
    mark: Place = case.target if case.request.target and not case.request.point_mm else case.aim
    start = templates.from_edge(firer, mark) if edges else firer.placed
    facing_deg = start.facing_deg if edges else geometry.bearing_deg(firer, mark)
    flat_mm, range_mm = geometry.distance(firer, mark, edges=edges).mm, _range(case, mark).mm
    # Where height counts toward the range, what is fired up or down covers less of the table.
    length_mm = case.mm(area.length or 0) * (flat_mm / range_mm if flat_mm else 1.0)
    shape = templates.cone if area.shape == "cone" else templates.lane
    return replace(shape(start, facing_deg, length_mm, case.mm(area.width or 0)), origin=firer, aim=case.aim)


def _caught(case: Sheet, area: Area, laid: Template) -> tuple[Hit, ...]:
    hits = []
    for hit in case.under_template(laid):
        piece, own, zone = hit.piece, case.part(hit.piece.name), None if hit.zone == "area" else hit.zone
        listed = piece.name, piece.tag, zone, hit.covered
        base = area.inner_needs if zone == "inner" and area.inner_needs is not None else area.needs
        if hit.exposure == 0:
            hits.append(Hit(*listed, Fraction(0), case.is_friend(piece), note=f"shielded by {hit.shielded_by}"))
        elif base is None:
            hits.append(Hit(*listed, Fraction(1), case.is_friend(piece)))
        else:
            line = geometry.sight(case.scene, laid.origin, piece)
            own.range_mm = _range(case, piece).mm if isinstance(laid.origin, Piece) else hit.distance.mm
            own.band = zone
            add_modifiers(own, "templates", laid.origin, piece, line)
            case.close_calls.extend(own.close_calls)
            throw, cover = Throw.modified(own, base), cover_of(case, line, piece)
            hits.append(Hit(*listed, throw.chance, case.is_friend(piece), cover, throw.needs, tuple(own.modifiers)))
    return tuple(hits)


def _tell(case: Sheet, play: Play, name: str, hits: int) -> None:
    if not hits:
        play.say(f"{name} is not hit.")
    elif case.book.dice.hit_removes and case.game.piece(name).figures == 1:
        play.say(f"{name} is hit, and out of action.", Casualty(name))
    else:
        play.say(f"{name} takes {hits:d} hit{'s' * (hits > 1)}.")
