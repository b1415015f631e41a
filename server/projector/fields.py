"""Fields of fire: zones by range band, covering arcs, and the ground where they interlock."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import shapely
from shapely.geometry.base import BaseGeometry

from rules import geometry
from rules.game import Game
from rules.ground import as_region, footprint
from rules.pieces import Piece
from rules.rulesets import Request, to_json
from server.errors import ServerError
from server.projector import figures
from server.projector.figures import Figure, Patch, Words
from server.projector.showings import Arcs, Zone
from server.views.knowledge import Knowledge

MOST_IN_A_UNIT = 60

_LEAST_NAMED_MM2 = 6000.0
_AHEAD_MM = 100.0


@dataclass(frozen=True)
class Field:
    """Ground that one piece or unit covers."""

    side: str | None
    owner: str
    region: BaseGeometry


@dataclass(frozen=True)
class Drawn:
    label: str
    figures: Sequence[Figure]
    fields: Sequence[Field] = ()


def standing(known: Knowledge, name: str) -> Piece:
    piece = known.game.piece(name)
    if not piece.in_play:
        raise ServerError(f"{piece.name} is not in play, so there is nothing to project. Choose another piece.")
    return piece


def zone(known: Knowledge, asked: Zone) -> Drawn:
    """A unit's ground takes the nearest band that any of its pieces has it in. Dead ground stays dark."""
    pieces = _unit(known, asked) if asked.piece is None else [standing(known, asked.piece)]
    by_rank: dict[int, list[BaseGeometry]] = defaultdict(list)
    names: dict[int, set[str]] = defaultdict(set)
    for piece in pieces:
        for rank, (name, region) in enumerate(_bands(known, piece, asked.weapon).items()):
            by_rank[rank].append(region)
            names[rank] |= set() if region.is_empty else {name}
    drawn: list[Figure] = []
    rings = [figures.ring(piece, figures.WHITE) for piece in pieces]
    firers = shapely.union_all([ring.region for ring in rings])
    covered: BaseGeometry = shapely.Polygon()
    for rank, regions in by_rank.items():
        band, colour = as_region(shapely.union_all(regions).difference(covered)), figures.band_colour(rank)
        covered = covered.union(band)
        drawn.append(Patch(band, colour))
        if (room := as_region(band.difference(firers))).area > _LEAST_NAMED_MM2:
            drawn.append(Words(figures.middle_of(room), " / ".join(sorted(names[rank])).upper()))
    owner = asked.unit or pieces[0].name
    return Drawn(f"Fire zone of {owner}", [*drawn, *rings], [Field(pieces[0].side, owner, covered)])


def arcs(known: Knowledge, asked: Arcs) -> Drawn:
    colour = figures.side_colour(known.game, asked.side)
    drawn: list[Figure] = []
    fields = []
    for piece in (piece for piece in known.game.in_play if piece.side == asked.side):
        if parts := list(_arcs_of(known, piece)):
            fields.append(Field(piece.side, piece.name, shapely.union_all(parts)))
            drawn += [Patch(fields[-1].region, colour), figures.ring(piece, figures.WHITE)]
    if not fields:
        raise ServerError(
            f"Nobody in view of {asked.side} has a limited arc or is covering an area. Pin single fire zones instead."
        )
    return Drawn(f"Arcs of {asked.side}", drawn, fields)


def interlocks(fields: Sequence[Field]) -> Iterator[Figure]:
    """Hatches the ground that two or more of one side cover."""
    by_side: dict[str | None, dict[str, list[BaseGeometry]]] = defaultdict(lambda: defaultdict(list))
    for field in fields:
        by_side[field.side][field.owner].append(field.region)
    for owners in by_side.values():
        once: BaseGeometry = shapely.Polygon()
        twice: BaseGeometry = shapely.Polygon()
        for region in map(shapely.union_all, owners.values()):
            twice = as_region(twice.union(as_region(once.intersection(region))))
            once = as_region(once.union(region))
        if not twice.is_empty:
            yield Patch(twice, figures.WHITE, "hatch", rim_mm=0)


def _unit(known: Knowledge, asked: Zone) -> list[Piece]:
    pieces = [piece for piece in known.game.in_play if piece.unit == asked.unit and asked.side in (None, piece.side)]
    if not pieces:
        raise ServerError(f'No piece of the unit "{asked.unit}" is in view on the table. Check its name and side.')
    if len({piece.side for piece in pieces}) > 1:
        raise ServerError(f'More than one side has a unit "{asked.unit}". Give its "side".')
    if len(pieces) > MOST_IN_A_UNIT:
        raise ServerError(f"A unit of over {MOST_IN_A_UNIT} pieces cannot be projected at once. Choose one piece.")
    return pieces


def _bands(known: Knowledge, piece: Piece, weapon: str | None) -> dict[str, BaseGeometry]:
    """What a piece covers in each range band, nearest first. Of an unarmed piece, what it sees."""
    if not (weapon or known.ruleset.offers(piece).get("shot")):
        return {"in sight": _from_above(geometry.fire_zone(known.scene, known.ruleset.posed(piece)), known.game)}
    fire = known.ruleset.fire_zone(known.situation, piece.name, weapon)
    if not fire.bands:
        return {"in sight": _from_above(fire, known.game)}
    (covered, aloft), bands = _tops(fire, known.game), dict[str, BaseGeometry]()
    radii_mm = known.ruleset.rings(known.situation, piece.name, weapon).bands_mm
    for name, band in fire.bands.items():
        within = shapely.Point(piece.placed.xy).buffer(radii_mm[name], quad_segs=64)
        bands[name], aloft = as_region(band.difference(covered).union(aloft & within)), aloft.difference(within)
    return bands


def _from_above(fire: geometry.FireZone, game: Game) -> BaseGeometry:
    covered, aloft = _tops(fire, game)
    return as_region(fire.visible.difference(covered).union(aloft))


def _tops(fire: geometry.FireZone, game: Game) -> tuple[BaseGeometry, BaseGeometry]:
    """Light falls only on a building's roof or top floor: all such ground, and the part of it that is in view."""
    tall = [item for item in game.terrain if item.pose and item.form == "shell" and (item.roofed or item.floors > 1)]
    top_floors = {item.name: item.floors if item.roofed else item.floors - 1 for item in tall}
    in_view = [storey.visible for storey in fire.upstairs if storey.floor == top_floors.get(storey.building)]
    return as_region(shapely.union_all([footprint(item) for item in tall])), as_region(shapely.union_all(in_view))


def _arcs_of(known: Knowledge, piece: Piece) -> Iterator[BaseGeometry]:
    ruleset, situation = known.ruleset, known.situation
    offers = ruleset.offers(piece)
    if offers.get("shot") and ruleset.rings(situation, piece.name).arc_deg < 360:
        yield _from_above(ruleset.fire_zone(situation, piece.name), known.game)
    # A standing order is a template that leaves a switch of its own name on. It turns with the model.
    orders = {
        template: weapon
        for weapon in reversed(offers.get("template", ()))
        for template in ruleset.templates_of(weapon)
        if piece.state.get(template) is True
    }
    for template, weapon in orders.items():
        ahead_mm = geometry.step(piece, piece.turret_facing_deg, _AHEAD_MM)
        request = Request(action="template", actor=piece.name, weapon=weapon, template=template, point_mm=ahead_mm)
        order = figures.area_of(to_json(ruleset.rule(situation, request).shapes))
        seen = _from_above(geometry.fire_zone(known.scene, known.ruleset.posed(piece)), known.game)
        yield as_region(order.intersection(seen))
