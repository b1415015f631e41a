"""Who a burst catches, in the open or in a room, and the back-blast of a rocket."""

from dataclasses import dataclass, replace

from rules import geometry
from rules.geometry import Place, Template, levels, templates
from rules.geometry.coverage import Zone
from rules.ground import Region, as_region, footprint
from rules.pieces import Piece
from rules.rulesets import odds, shapes
from rules.rulesets.behind_enemy_lines import dice
from rules.rulesets.behind_enemy_lines.area import Area, Peril, listed, unharmed
from rules.rulesets.behind_enemy_lines.cover import cover_on, worth
from rules.rulesets.behind_enemy_lines.rows import Ring, Risk
from rules.rulesets.behind_enemy_lines.soldier import checks, stat
from rules.rulesets.behind_enemy_lines.tables import Blast, Ruling, arm_of
from rules.rulesets.behind_enemy_lines.view import room_of
from rules.rulesets.behind_enemy_lines.wounds import as_now, stun, wound, wound_by_dice
from rules.rulesets.centres import caught_by_centre
from rules.rulesets.play import Play
from rules.rulesets.verdict import Verdict

_BACK_BLAST_SEVERITY = 3
_ENCLOSED_SHOCK = 2


@dataclass(frozen=True)
class _Burst:
    blast: Blast
    at: Place
    direct: Piece | None


def burst(case: Ruling, at: Place, *, direct: Piece | None = None, blast: str | None = None) -> Area:
    """`direct` is the man it lands on, or the vehicle that takes the worst of it."""
    row = case.book.blasts[blast or arm_of(case).blast or ""]
    centre = case.spot(at)
    rings = _named(row, row.rings)
    if direct and direct.is_vehicle and len(rings) == 2:
        rings = {"outer": rings["outer"]}
    elif row.cover == "stops" and geometry.position(case.scene, centre).is_in("trench", "foxhole"):
        case.explain("The trench confines it to the inner ring.")
        rings = {"inner": rings["inner"]}
    zones = {zone: templates.circle(centre, _radius_mm(case, ring)) for zone, ring in rings.items()}
    template = templates.nested(zones)
    drawn = shapes.zones_drawn(template)
    if room := room_of(case, centre):
        case.explain(f"It bursts inside {room[0].name}, where each floor counts as one room.", ours=True)
        if row.room:
            template = _with_room(case, template, footprint(room[0]), row)
            drawn = shapes.zones_drawn(template)
    where = _Burst(row, centre, direct)
    under = caught_by_centre(case, template, through_floors=True)
    caught = [hit for hit in under if not (direct and direct.is_vehicle and hit.piece == direct)]
    return Area.of(case, (_peril(case.part(hit.piece.name), where, rings, hit) for hit in caught), drawn)


def burst_at_a_point(case: Ruling) -> Verdict:
    at = case.target if case.request.target and not case.plunges else case.aim
    if arm_of(case).blast is None:
        case.forbid("no-blast", f"The {arm_of(case).name} has no blast. Lay its template instead.")
        return case.conclude(Verdict("No blast"))
    direct = at if isinstance(at, Piece) and not at.is_vehicle else None
    return case.conclude(burst(case, at, direct=direct).verdict("Blast"))


def back_blast(case: Ruling, aim: Place) -> Area:
    firer, rings = case.actor, arm_of(case).back_blast
    if not rings:
        return Area.of(case, (), ())
    behind_deg = geometry.bearing_deg(firer, aim) + 180
    width_mm, edge_mm = case.mm(case.book.rulings.back_blast_width), templates.to_edge_mm(firer, behind_deg)
    named = dict(zip(("inner", "outer"), rings, strict=False))
    # From the edge of his base, and onto any base that it touches: no two centres can be as close as 2 yd.
    template = templates.nested(
        {
            zone: templates.lane(firer, behind_deg, edge_mm + case.mm(ring.radius), width_mm, start_mm=edge_mm)
            for zone, ring in named.items()
        }
    ).aimed_at(case.spot(firer))
    caught = [hit for hit in case.under_template(template) if not hit.piece.is_vehicle and hit.exposure > 0]
    drawn = [replace(shape, label="back-blast") for shape in shapes.zones_drawn(template)]
    return Area.of(case, (_scorched(case.part(hit.piece.name), hit, named[hit.zone]) for hit in caught), drawn)


def back_blast_alone(case: Ruling) -> Verdict:
    case.explain("It is a strip, measured from the back of the firer's base.", ours=True)
    return case.conclude(back_blast(case, case.point_mm).verdict("Back-blast"))


def _scorched(sheet: Ruling, caught: geometry.Hit, ring: Ring) -> Peril:
    man = caught.piece

    def resolve(play: Play) -> None:
        if dice.passes(play, f"The back-blast catches {man.name}", ring.on):
            wound_by_dice(play, sheet, man, ring.wounds, _BACK_BLAST_SEVERITY)

    return Peril(listed(sheet, caught, dice.chance(ring.on), f"In the back-blast: {ring.effect}"), resolve)


def _named(blast: Blast, rings: tuple[Ring, ...]) -> dict[str, Ring]:
    """A lone ring is the outer one where the man it lands on is the inner."""
    if len(rings) == 1 and blast.direct and not blast.room:
        return {"outer": rings[0]}
    return dict(zip(("inner", "outer"), rings, strict=False))


def _radius_mm(case: Ruling, ring: Ring) -> float:
    units = (case.option("units").whole or arm_of(case).units) if ring.growth else 1
    return case.mm(ring.radius + ring.growth * (units - 1))


def _with_room(case: Ruling, template: Template, room: Region, blast: Blast) -> Template:
    """The rings, and as much more of the room as the blast fills."""
    reach = templates.circle(template.origin, _radius_mm(case, blast.room[-1])).region
    filled = Zone("outer", as_region(room.intersection(reach)))
    return replace(template, zones=(*template.zones, filled))


def _peril(sheet: Ruling, burst: _Burst, rings: dict[str, Ring], caught: geometry.Hit) -> Peril:
    blast, man = burst.blast, caught.piece
    if man.is_vehicle:
        return unharmed(sheet, caught, "Blast does not pierce armour.")
    room, his_room = room_of(sheet, burst.at), room_of(sheet, man)
    indoors = room is not None and room == his_room
    ring = rings.get(caught.zone, blast.rings[-1])
    if blast.direct and burst.direct and burst.direct.name == man.name:
        return _exposed(sheet, blast, replace(caught, zone="inner"), Risk(wounds=blast.direct), "none", indoors=indoors)
    if indoors and blast.room:
        inside = (
            entry for entry in _named(blast, blast.room).items() if caught.distance.within(_radius_mm(sheet, entry[1]))
        )
        zone, ring = next(inside, (caught.zone, blast.room[-1]))
        caught = replace(caught, zone=zone)
    elif floors := levels.floors_between(sheet.scene, burst.at, man):
        if blast.next_room is None or floors > 1:
            return unharmed(sheet, caught, "On another floor.", "enclosed")
        return _exposed(sheet, blast, replace(caught, zone="outer"), Risk(on=blast.next_room), "none", indoors=True)
    cover = cover_on(sheet, caught.line, man)
    # Ducking keeps off bullets and a grenade's fragments, but only a wall stops a heavier blast.
    if cover.kind == "enclosed" and (caught.exposure == 0 or blast.cover == "stops"):
        return unharmed(sheet, caught, f"Safe {cover.why.removeprefix('ducked down ')}.", "enclosed")
    return _exposed(sheet, blast, caught, ring, "hard" if cover.kind == "enclosed" else cover.kind, indoors=indoors)


def _exposed(sheet: Ruling, blast: Blast, caught: geometry.Hit, ring: Risk, cover: str, *, indoors: bool) -> Peril:
    man, hard = caught.piece, cover == "hard"
    if hard and ring.on_covered:
        ring = ring.model_copy(update={"on": ring.on_covered})
    shelter = 0.0
    if blast.cover == "adds":
        shelter = sheet.modify(
            "cover", f"{cover.capitalize()} cover", worth(sheet, cover, caught.distance), "geometry", ours=True
        )
    chance, note = dice.chance(ring.on, -shelter), ring.effect
    may_duck = hard and blast.cover == "stops"
    if may_duck:
        chance *= 1 - odds.at_most(stat(sheet, man, "agility"))
        note += " Safe if he ducks in time, on an agility check."

    def resolve(play: Play) -> None:
        if may_duck and checks(play, sheet, man, "agility", "to duck in time"):
            play.say(f"{man.name} ducks in time.")
            return
        if dice.passes(play, f"The blast wounds {man.name}", ring.on, -shelter):
            count = dice.amount(play, f"Wounds to {man.name}", ring.wounds)
            wound(play, sheet, man, count, ring.severity, hard_cover=hard)
        else:
            play.say(f"The blast misses {man.name}.")
        if _is_stunned(play, sheet, blast, as_now(play, sheet, man), near=caught.zone == "inner", indoors=indoors):
            stun(play, sheet, man, enclosed=indoors)

    needs = int(ring.on[:-1]) + shelter if ring.on != dice.ALWAYS and ring.on[-1] in "+-" else None
    return Peril(listed(sheet, caught, chance, note, cover=cover, needs=needs), resolve)


def _is_stunned(play: Play, sheet: Ruling, blast: Blast, man: Piece, *, near: bool, indoors: bool) -> bool:
    if man.casualty or blast.stun == "none":
        return False
    if blast.stun == "general":
        return near or indoors or dice.passes(play, f"{man.name} is stunned", "7+")
    shock = _ENCLOSED_SHOCK if indoors and blast.stun == "stamina" else 0
    return not checks(play, sheet, man, blast.stun, "to keep his wits", shock)
