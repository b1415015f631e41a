"""Shapes laid on the table, who is under them, and where a miss lands.

Every shape is made by a function that returns a one-zone `Template`. `nested` joins several, innermost first.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import shapely
from shapely import Polygon

from rules.errors import RulesError
from rules.geometry.coverage import Covered, Zone
from rules.geometry.levels import burst_gap_mm, floors_between, in_line_of_fire, spot_of
from rules.geometry.measure import Distance, Place, base_core, bearing_deg, distance, edge_error_mm, pose_of, step
from rules.geometry.scene import Scene
from rules.geometry.sight import Sight, exposure_table, sight
from rules.ground import Region, as_region
from rules.pieces import Piece, Point, Pose, check_coordinates, check_length
from rules.terrain import Outline
from rules.units import within

_FEW_LINES = 2  # a batch is quicker for more, though any line whose reasons are wanted is then traced again
_ARC_STEP_DEG = 0.5  # a chord then strays 0.01 mm from an arc of 1 m


@dataclass(frozen=True)
class Template:
    zones: tuple[Zone, ...]  # a piece is in the first that its base touches
    origin: Place  # terrain shields a piece from here: the burst, or the muzzle
    aim: Place | None = None  # on the level where it lies. None is every level, as for a barrage or a flare

    @cached_property
    def region(self) -> Region:
        """All that it covers, for drawing."""
        return as_region(shapely.union_all([zone.region for zone in self.zones]))

    def aimed_at(self, aim: Place | None) -> "Template":
        return replace(self, aim=None if aim is None else _spot(aim))

    def zone_of(self, piece: Piece, margin_mm: float = 0.0, gap_mm: float = 0.0) -> str | None:
        """The first zone that a base touches. A gap in height shortens each zone."""
        burst = pose_of(self.origin).xy
        touched = (zone for zone in self.zones if zone.touches(piece, margin_mm))
        return next(
            (zone.name for zone in touched if not gap_mm or zone.reaches(burst, piece, margin_mm, gap_mm)), None
        )

    def covers(self, piece: Piece, margin_mm: float = 0.0) -> tuple[str | None, Covered]:
        """A piece's zone, and how much of its base is under the template as a whole, as seen from above."""
        if (name := self.zone_of(piece, margin_mm)) is None:
            return None, "clear"
        whole = any(zone.holds(piece, margin_mm) for zone in reversed(self.zones)) or (
            sum(zone.touches(piece, margin_mm) for zone in self.zones) > 1
            and Zone("", self.region).holds(piece, margin_mm)
        )
        return name, "whole" if whole else "part"


@dataclass
class _Views:
    """What a template's origin sees of those under it. Many rulings never ask, so nothing is traced until then."""

    scene: Scene
    origin: Place
    pieces: list[Piece] = field(default_factory=list)
    lines: dict[str, Sight] = field(default_factory=dict)

    @cached_property
    def exposures(self) -> dict[str, float]:
        shares = exposure_table(self.scene.unveiled, [self.origin], self.pieces)[0].tolist()
        return {piece.name: share for piece, share in zip(self.pieces, shares, strict=True)}

    def exposure_of(self, piece: Piece) -> float:
        in_a_batch = len(self.pieces) > _FEW_LINES and piece.name not in self.lines
        return self.exposures[piece.name] if in_a_batch else self.line_to(piece).exposure

    def line_to(self, piece: Piece) -> Sight:
        if piece.name not in self.lines:
            self.lines[piece.name] = sight(self.scene.unveiled, self.origin, piece)
        return self.lines[piece.name]


@dataclass(frozen=True)
class Hit:
    piece: Piece
    zone: str
    covered: Literal["whole", "part"]  # of its base, by the template as a whole
    distance: Distance  # from the template's origin to its centre
    close_call: bool  # within the camera's error, it could be in another zone or clear
    gap_mm: float  # the height that a burst crosses to reach it from another level
    _views: _Views = field(compare=False, repr=False)

    @property
    def line(self) -> Sight:
        """From the origin, through smoke and leaves."""
        return self._views.line_to(self.piece)

    @property
    def exposure(self) -> float:
        """As seen from the origin."""
        return self._views.exposure_of(self.piece)

    @property
    def shielded_by(self) -> str | None:
        """What hides all or most of it from the origin."""
        return self.line.hidden_by


@dataclass(frozen=True)
class Catch:
    """Everyone whom a template concerns."""

    hits: tuple[Hit, ...]  # nearest its origin first
    near_misses: tuple[Piece, ...]  # clear of it by less than the camera's error
    off_level: tuple[Piece, ...]  # under it as seen from above, but on a level that it does not reach


def catch(
    scene: Scene, template: Template, pieces: Sequence[Piece] | None = None, *, through_floors: bool = False
) -> Catch:
    """Who is under a template, of all pieces in play or of these. The firer of a cone is left out.

    A floor or a roof stops it. With `through_floors` it covers every floor of the building that it is in.
    """
    origin, aim = template.origin, None if template.aim is None else spot_of(scene, template.aim)
    views = _Views(scene, origin)

    def gap_to(piece: Piece) -> float:
        if aim is None:
            return 0.0
        there = spot_of(scene, piece)
        if floors_between(scene, aim, there):
            return 0.0 if through_floors else math.inf
        if isinstance(origin, Piece):
            return 0.0 if in_line_of_fire(spot_of(scene, origin), aim, there, piece) else math.inf
        return burst_gap_mm(aim, there, piece)

    found, misses, off_level = [], [], []
    for piece in _near(template, scene.game.in_play if pieces is None else pieces):
        if template.zone_of(piece, _error_mm(template, piece)) is None:
            continue
        (zone, covered), in_doubt = template.covers(piece), _in_doubt(template, piece)
        is_under = zone is not None
        if gap_mm := gap_to(piece):
            zone, in_doubt = template.zone_of(piece, 0.0, gap_mm), _in_doubt(template, piece, gap_mm)
        if zone is not None and covered != "clear":
            views.pieces.append(piece)
            found.append(Hit(piece, zone, covered, distance(origin, piece), in_doubt, gap_mm, views))
        elif in_doubt:
            misses.append(piece)
        elif is_under:
            off_level.append(piece)
    found.sort(key=lambda hit: (round(hit.distance.mm, 6), hit.piece.name))
    return Catch(tuple(found), tuple(misses), tuple(off_level))


def hits(scene: Scene, template: Template, pieces: Sequence[Piece] | None = None) -> tuple[Hit, ...]:
    """Who is caught by a template, nearest its origin first."""
    return catch(scene, template, pieces).hits


def near_misses(template: Template, pieces: Sequence[Piece]) -> tuple[Piece, ...]:
    """The pieces that, seen from above, are clear of a template by less than the camera's error."""
    return tuple(p for p in _near(template, pieces) if template.zone_of(p) is None and _in_doubt(template, p))


def nearby(centre: Place, radius_mm: float, pieces: Sequence[Piece]) -> list[Piece]:
    """The few pieces whose bases may be within a radius, allowing for errors, nearest first."""
    pose = pose_of(centre)
    x, y, reach_mm = pose.x_mm, pose.y_mm, radius_mm + pose.error_mm
    near = _within_box((x - reach_mm, y - reach_mm, x + reach_mm, y + reach_mm), pieces)
    return sorted(near, key=lambda piece: (math.dist(pose.xy, piece.placed.xy), piece.name))


def _near(template: Template, pieces: Sequence[Piece]) -> list[Piece]:
    firer = template.origin.name if isinstance(template.origin, Piece) else None
    left, bottom, right, top = zip(*(zone.bounds for zone in template.zones), strict=True)
    error_mm = pose_of(template.origin).error_mm
    box_mm = min(left) - error_mm, min(bottom) - error_mm, max(right) + error_mm, max(top) + error_mm
    return [piece for piece in _within_box(box_mm, pieces) if piece.name != firer]


def _within_box(box_mm: Sequence[float], pieces: Sequence[Piece]) -> list[Piece]:
    left, bottom, right, top = box_mm

    def is_near(piece: Piece) -> bool:
        pose = piece.placed
        reach_mm = piece.base.length_mm + piece.base.width_mm + pose.error_mm
        return left - reach_mm <= pose.x_mm <= right + reach_mm and bottom - reach_mm <= pose.y_mm <= top + reach_mm

    return [piece for piece in pieces if is_near(piece)]


def _error_mm(template: Template, piece: Piece) -> float:
    return math.hypot(edge_error_mm(piece), pose_of(template.origin).error_mm)


def _in_doubt(template: Template, piece: Piece, gap_mm: float = 0.0) -> bool:
    error_mm = _error_mm(template, piece)
    return error_mm > 0 and template.zone_of(piece, error_mm, gap_mm) != template.zone_of(piece, -error_mm, gap_mm)


def nested(zones: Mapping[str, Template]) -> Template:
    """Several shapes as the named zones of one template, such as {"inner": ..., "outer": ...}, innermost first."""
    if not zones:
        raise RulesError("A template needs at least one zone.")
    named = tuple(replace(zone, name=name) for name, template in zones.items() for zone in template.zones)
    return replace(next(iter(zones.values())), zones=named)


def circle(centre: Place, radius_mm: float, *, inner_mm: float = 0.0) -> Template:
    """A disc, or with an inner radius a ring that spares its middle."""
    _check_radii(inner_mm, radius_mm)
    xy = pose_of(centre).xy
    region = sector(xy, 0.0, 360.0, radius_mm, inner_mm)
    return _laid(Zone("area", region, (xy, inner_mm, radius_mm)), _spot(centre))


def around(piece: Piece, reach_mm: float) -> Template:
    """All that is within a distance of the edge of a base."""
    check_length("A template's reach", reach_mm)
    core, radius_mm = base_core(piece)
    return _laid(Zone("area", core.buffer(radius_mm + reach_mm, quad_segs=32)), piece.placed)


def box(centre: Place, facing_deg: float, length_mm: float, width_mm: float, *, from_edge: bool = False) -> Template:
    """A rectangle with its length along the facing, centred on a place or with the middle of its near edge there."""
    check_length("A template's length", length_mm)
    near_mm = 0.0 if from_edge else -length_mm / 2
    return _polygon(_spot(centre), facing_deg, _taper(near_mm, near_mm + length_mm, width_mm, width_mm))


def octagon(centre: Place, facing_deg: float, across_flats_mm: float) -> Template:
    """A regular octagon with a flat square to the facing."""
    check_length("An octagon's width", across_flats_mm)
    radius_mm = across_flats_mm / 2 / math.cos(math.pi / 8)
    return _polygon(_spot(centre), facing_deg, [step((0, 0), 22.5 + 45 * turn, radius_mm) for turn in range(8)])


def wedge(apex: Place, facing_deg: float, arc_deg: float, length_mm: float, *, dead_mm: float = 0.0) -> Template:
    """A sector of the whole angle `arc_deg`, with a round end."""
    return _laid(Zone("area", sector(pose_of(apex).xy, facing_deg, arc_deg, length_mm, dead_mm)), apex)


def cone(apex: Place, facing_deg: float, length_mm: float, end_width_mm: float) -> Template:
    """A triangle with a straight end."""
    check_length("A cone's length", length_mm)
    return _polygon(apex, facing_deg, _taper(0.0, length_mm, 0.0, end_width_mm))


def lane(origin: Place, facing_deg: float, end_mm: float, width_mm: float, *, start_mm: float = 0.0) -> Template:
    """A strip along a line of fire, between two distances from its origin."""
    _check_radii(start_mm, end_mm)
    return _polygon(origin, facing_deg, _taper(start_mm, end_mm, width_mm, width_mm))


def from_edge(firer: Piece, toward: Place) -> Pose:
    """Where a range between edges starts: the point of the firer's base nearest to a place, facing along that range."""
    core, radius_mm = base_core(firer)
    mark = base_core(toward)[0] if isinstance(toward, Piece) else shapely.Point(pose_of(toward).xy)
    (x0, y0), (x1, y1) = shapely.shortest_line(core, mark).coords
    start, end = (x0, y0), (x1, y1)
    facing_deg = bearing_deg(firer, toward) if within(math.dist(start, end), 0) else bearing_deg(start, end)
    return Pose(*step(start, facing_deg, radius_mm), firer.placed.z_mm, facing_deg)


def to_edge_mm(piece: Piece, direction_deg: float) -> float:
    """From the centre of a base to its edge, in one direction."""
    core, radius_mm = base_core(piece)
    ray = shapely.LineString([piece.placed.xy, step(piece, direction_deg, piece.base.length_mm + piece.base.width_mm)])
    return float(core.intersection(ray).length) + radius_mm


def flame(
    firer: Place,
    aim: Place,
    width_mm: float,
    *,
    patch_mm: tuple[float, float] | None = None,
    dead_mm: tuple[float, float] | None = None,
) -> Template:
    """A jet to the aim point, with the zones "patch" (depth and width, round the aim), "jet" and "dead".

    "dead" is the stretch between two distances that the jet arcs over. A base that also touches fire is in the fire.
    """
    facing_deg, length_mm = bearing_deg(firer, aim), distance(firer, aim).mm
    check_length("The range of a flame", length_mm)
    if dead_mm:
        _check_radii(*dead_mm)
    rises_mm, falls_mm = (min(end, length_mm) for end in dead_mm or (length_mm, length_mm))
    zones = [replace(box(aim, facing_deg, *patch_mm).zones[0], name="patch")] if patch_mm else []
    for name, start_mm, end_mm in (("jet", 0.0, rises_mm), ("jet", falls_mm, length_mm), ("dead", rises_mm, falls_mm)):
        if not within(end_mm, start_mm):
            zones.append(replace(lane(firer, facing_deg, end_mm, width_mm, start_mm=start_mm).zones[0], name=name))
    return Template(tuple(zones), firer).aimed_at(aim)


@dataclass(frozen=True)
class Cloud:
    """Smoke or gas that grows downwind by the turn, from an upwind edge that stays put."""

    width_mm: float  # at the upwind edge, and all along on the first turn
    length_mm: float  # on the first turn
    longer_mm: float = 0.0  # each later turn
    wider_mm: float = 0.0  # at the far end, each later turn
    upwind_mm: float = 0.0  # from the burst back to the upwind edge

    def outline(self, turn: int) -> Outline:
        """Its outline on its first turn (1) or a later one, about the burst, with +x downwind: a smoke item's own."""
        if turn < 1:
            raise RulesError(f"A cloud has no turn {turn}. Its first turn is 1.")
        length_mm = self.length_mm + (turn - 1) * self.longer_mm
        check_length("A cloud's length", length_mm)
        far_mm = self.width_mm + (turn - 1) * self.wider_mm
        return _taper(-self.upwind_mm, length_mm - self.upwind_mm, self.width_mm, far_mm)

    def template(self, burst: Place, downwind_deg: float, turn: int) -> Template:
        return _polygon(_spot(burst), downwind_deg, self.outline(turn))


def scatter(firer: Place, aim: Place, clockwise_deg: float, distance_mm: float) -> Point:
    """Where a miss lands. The direction is from the line of fire: 0 is long, 90 right, 180 short and 270 left."""
    check_length("A scatter distance", distance_mm, may_be_zero=True)
    return step(aim, bearing_deg(firer, aim) - clockwise_deg, distance_mm)


def sector(apex: Point, facing_deg: float, arc_deg: float, radius_mm: float, inner_mm: float = 0.0) -> Region:
    """A slice of a disc or ring, with a corner of its arc straight ahead."""
    _check_radii(inner_mm, radius_mm)
    check_coordinates("A facing", facing_deg)
    if not 0 < arc_deg <= 360:
        raise RulesError(f"An arc of {arc_deg:g} degrees makes no sense. Give more than 0, and at most 360.")
    steps = math.ceil(arc_deg / 2 / _ARC_STEP_DEG)
    turns = np.radians(facing_deg % 360 + arc_deg / 2 * np.arange(-steps, steps + 1) / steps)
    outer, inner = (np.column_stack([np.cos(turns), np.sin(turns)]) * radius + apex for radius in (radius_mm, inner_mm))
    if arc_deg == 360:
        return Polygon(shapely.linearrings(outer[:-1]), [shapely.linearrings(inner[:-1])] if inner_mm else None)
    return Polygon(shapely.linearrings(np.vstack([outer, inner[::-1] if inner_mm else apex])))


def _check_radii(near_mm: float, far_mm: float) -> None:
    check_length("A template's near distance", near_mm, may_be_zero=True)
    check_length("A template's reach", far_mm)
    if near_mm >= far_mm:
        raise RulesError(f"A template starts at {near_mm:g} mm and ends at {far_mm:g} mm. It must end further out.")


def _spot(place: Place) -> Place:
    """A burst on a piece is at its feet, and catches it too."""
    return place.placed if isinstance(place, Piece) else place


def _taper(near_mm: float, far_mm: float, near_width_mm: float, far_width_mm: float) -> Outline:
    check_length("A template's width", near_width_mm, may_be_zero=True)
    check_length("A template's width", far_width_mm)
    near, far = near_width_mm / 2, far_width_mm / 2
    return tuple(dict.fromkeys([(near_mm, -near), (far_mm, -far), (far_mm, far), (near_mm, near)]))


def _polygon(origin: Place, facing_deg: float, outline: Sequence[Point]) -> Template:
    frame = Pose(*pose_of(origin).xy, facing_deg=facing_deg)
    return _laid(Zone("area", Polygon([frame.table_from_own(corner) for corner in outline])), origin)


def _laid(zone: Zone, origin: Place) -> Template:
    """A burst lies on its own level. A piece's fire covers every level until it is aimed at one."""
    return Template((zone,), origin, None if isinstance(origin, Piece) else origin)
