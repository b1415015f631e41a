"""Moves: what a path costs, the cheapest way between two places, and how far a piece can still go.

A path is the line that the centre of the base follows. The cheapest one bends only at the corners and edges of
priced ground, so it is searched for among waypoints set there.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import shapely

from rules.errors import RulesError
from rules.geometry.cells import Floats
from rules.geometry.cover import position
from rules.geometry.going import IMPASSABLE, Going, MoveCosts
from rules.geometry.measure import Distance, Place, pose_of
from rules.geometry.scene import Scene
from rules.ground import Region, as_region, footprint
from rules.pieces import Piece, Point, check_coordinates, check_length

MOST_PATH_POINTS = 2000

_STAND_OFF_MM = 0.05  # waypoints lie this far outside what they go round
_EDGE_SPACING_MM = 15.0  # between waypoints along the edge of an area, where a path may turn as it enters
_FAN_RAYS = 96


@dataclass(frozen=True)
class Crossed:
    """An obstacle on a route."""

    name: str
    kind: str  # of terrain, or "door", "window", "slit" or "vehicle"
    at_mm: float  # along the path
    cost_mm: float


@dataclass(frozen=True)
class Route:
    path: tuple[Point, ...]
    length_mm: float
    cost_mm: float  # infinite where the path is barred
    error_mm: float  # the camera's, at its two ends
    crossed: tuple[Crossed, ...]  # in order
    through_mm: Mapping[str, float]  # the distance on each terrain item that it enters, priced or not

    @property
    def barred_by(self) -> Crossed | None:
        return next((obstacle for obstacle in self.crossed if obstacle.cost_mm == IMPASSABLE), None)

    @property
    def cost(self) -> Distance:
        """To test against an allowance."""
        return Distance(self.cost_mm, self.error_mm)


def route(scene: Scene, mover: Piece, path: Sequence[Place], costs: MoveCosts) -> Route:
    """The cost of a path from where the mover stands. Its last place may give a z, to end on an upper floor."""
    points = path_points(mover, path)
    going = Going.of(scene, mover, costs, points, 0.0)
    crossed, cost_mm, length_mm = [], 0.0, 0.0
    for start, end in pairwise(points):
        leg_mm, spans = math.dist(start, end), going.cells.cast(start, np.array([end]))
        cost_mm += float(going.cost_along(spans, np.array([leg_mm]), np.ones(1))[0])
        for cell, enter in zip(spans.cell.tolist(), spans.enter.tolist(), strict=True):
            patch = going.patches[cell]
            if enter > 0 and patch.factor == 1:
                crossed.append(Crossed(patch.name, patch.kind, length_mm + enter * leg_mm, patch.fee_mm))
        length_mm += leg_mm
    last = path[-1] if path else mover
    return Route(
        path=points,
        length_mm=length_mm,
        cost_mm=cost_mm + _stairs_mm(scene, mover, last, costs),
        error_mm=math.hypot(mover.placed.error_mm, pose_of(last).error_mm),
        crossed=tuple(sorted(crossed, key=lambda obstacle: (obstacle.at_mm, obstacle.name))),
        through_mm=_through_mm(scene, points),
    )


def cheapest_route(scene: Scene, mover: Piece, goal: Place, costs: MoveCosts) -> Route:
    """The cheapest legal way to a place, keeping to the table. If there is none, the straight line, barred."""
    start, end = mover.placed.xy, pose_of(goal).xy
    straight_mm = math.dist(start, end)
    table_mm = 2 * math.hypot(scene.game.width_mm, scene.game.depth_mm)
    least_factor = min([1.0, *(costs.factor(item) for item in scene.terrain)])
    # Look among short detours first. A path that costs no more than the bound cannot leave the ellipse searched.
    bound_mm = first_bound_mm = 1.2 * straight_mm + 60.0
    while True:
        span_mm = bound_mm / least_factor
        going = Going.of(scene, mover, costs, [start, end], span_mm / 2)
        if _is_cut_off(scene, going, start, end):
            return route(scene, mover, [goal], costs)
        waypoints = _waypoints(scene, going)
        waypoints = waypoints[np.hypot(*(waypoints - start).T) + np.hypot(*(waypoints - end).T) <= span_mm]
        nodes = np.vstack([start, end, waypoints])
        plain_mm = np.hypot(*(nodes - end).T) if bound_mm == first_bound_mm else _round_barriers_mm(scene, going, nodes)
        to_go_mm = plain_mm * going.least_factor
        is_last = span_mm >= table_mm + straight_mm
        trail = {}
        for node, _, previous in _search(going, nodes, IMPASSABLE if is_last else bound_mm, to_go_mm):
            trail[node] = previous
            if node == 1:
                path: list[Place] = [goal]
                while (node := trail[node]) != 0:
                    path.insert(0, (float(nodes[node, 0]), float(nodes[node, 1])))
                return route(scene, mover, path, costs)
        if is_last:
            return route(scene, mover, [goal], costs)
        bound_mm = max(2 * bound_mm, 1.2 * plain_mm[0] if plain_mm[0] < IMPASSABLE else 0.0)


def reach(scene: Scene, mover: Piece, allowance_mm: float, costs: MoveCosts) -> Region:
    """Everywhere on the ground that the centre of the base can get to. It errs short, by about a millimetre."""
    check_length("A movement allowance", allowance_mm, may_be_zero=True)
    start, where = mover.placed.xy, position(scene, mover)
    table = shapely.box(0, 0, scene.game.width_mm, scene.game.depth_mm)
    span_mm = allowance_mm / min([1.0, *(costs.factor(item) for item in scene.terrain)])
    going = Going.of(scene, mover, costs, [start], span_mm)
    waypoints = _waypoints(scene, going)
    nodes = np.vstack([start, waypoints[np.hypot(*(waypoints - start).T) <= span_mm]])
    budget_mm = allowance_mm - (where.floor * costs.storey_mm if where.floor else 0.0)
    fans = [
        _fan(going, (nodes[node, 0], nodes[node, 1]), budget_mm - spent_mm, table.length)
        for node, spent_mm, _ in _search(going, nodes, budget_mm, np.zeros(len(nodes)))
    ]
    if where.floor and where.building:
        upstairs = shapely.Point(start).buffer(allowance_mm, quad_segs=_FAN_RAYS // 4)
        fans.append(as_region(upstairs.intersection(footprint(where.building))))
    return as_region(shapely.union_all(fans).intersection(table))


def path_points(mover: Piece, path: Sequence[Place]) -> tuple[Point, ...]:
    """A path as points that start where the mover stands, with no point repeated at once."""
    if len(path) > MOST_PATH_POINTS:
        raise RulesError(f"A path has over {MOST_PATH_POINTS} points. Draw it more simply.")
    points = [mover.placed.xy]
    for place in path:
        point = pose_of(place).xy
        if point != points[-1]:
            points.append(point)
    return tuple(points)


def moved_along(scene: Scene, mover: Piece, points: Sequence[Point], at_mm: float) -> tuple[Piece, int]:
    """The mover so far along `path_points`, facing the way it goes, and the index of the next point ahead of it."""
    check_coordinates("A distance along a path", at_mm)
    for index, (start, end) in enumerate(pairwise(points), start=1):
        leg_mm = math.dist(start, end)
        if at_mm <= leg_mm or index == len(points) - 1:
            share = min(max(at_mm / leg_mm, 0.0), 1.0)
            x, y = start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])
            # It keeps to its floor for as long as it is in the building that it started in.
            home = [item for item in scene.terrain_at(mover.placed.xy) if item.form == "shell"]
            indoors = any(item in home for item in scene.terrain_at((x, y))) if home else False
            facing_deg = math.degrees(math.atan2(end[1] - start[1], end[0] - start[0]))
            pose = replace(mover.placed, x_mm=x, y_mm=y, z_mm=mover.placed.z_mm * indoors, facing_deg=facing_deg)
            return replace(mover, pose=replace(pose, z_mm=scene.standing_mm(pose))), index + (share == 1)
        at_mm -= leg_mm
    return mover, len(points)


def _stairs_mm(scene: Scene, mover: Piece, goal: Place, costs: MoveCosts) -> float:
    start, end = position(scene, mover), position(scene, goal)
    flights = abs(start.floor - end.floor) if start.building == end.building else start.floor + end.floor
    return flights * costs.storey_mm if flights else 0.0


def _through_mm(scene: Scene, points: Sequence[Point]) -> dict[str, float]:
    totals = np.zeros(len(scene.terrain))
    for start, end in pairwise(points):
        spans = scene.footprints.cast(start, np.array([end]))
        np.add.at(totals, spans.cell, (np.minimum(spans.leave, 1.0) - spans.enter) * math.dist(start, end))
    return {item.name: mm for item, mm in zip(scene.terrain, totals.tolist(), strict=True) if mm > 1e-4}


def _is_cut_off(scene: Scene, going: Going, start: Point, end: Point) -> bool:
    """Whether what cannot be crossed parts two points. A search would learn that only by trying every waypoint."""
    barring = (going.fee_mm == IMPASSABLE) & ~going.cells.holding(start)
    barriers = going.cells.regions[barring]
    if not shapely.intersects(barriers, shapely.LineString([start, end])).any():
        return False
    width_mm, depth_mm = scene.game.width_mm, scene.game.depth_mm
    table = shapely.MultiPoint([(0, 0), (width_mm, 0), (width_mm, depth_mm), (0, depth_mm), start, end]).convex_hull
    open_ground = shapely.get_parts(table.buffer(1e-6, join_style="mitre") - shapely.union_all(barriers))
    return not (shapely.intersects_xy(open_ground, *start) & shapely.intersects_xy(open_ground, *end)).any()


def _round_barriers_mm(scene: Scene, going: Going, nodes: Floats) -> Floats:
    """How far each node is from node 1, round the barriers that part it from node 0.

    No real way is shorter, so a search that is guided by this need not try all the ground on the wrong side of them.
    """
    start, end = ((float(x), float(y)) for x, y in nodes[:2])
    regions = going.cells.regions
    barring = (going.fee_mm == IMPASSABLE) & ~going.cells.holding(start)
    joined = np.zeros(len(regions), dtype=bool)
    added = barring & shapely.intersects(regions, shapely.LineString([start, end]))
    while added.any():
        joined |= added
        added = barring & ~joined & shapely.intersects(regions[:, None], regions[added]).any(axis=1)
    barriers = Going.over([going.patches[index] for index in np.flatnonzero(joined)])
    corners = np.vstack([end, _waypoints(scene, barriers)])
    lengths_mm = np.full(len(nodes), np.inf)
    for corner, spent_mm, _ in _search(barriers, corners, IMPASSABLE, np.zeros(len(corners))):
        x, y = corners[corner]
        nearer = np.flatnonzero(spent_mm + np.hypot(*(nodes - (x, y)).T) < lengths_mm)
        if len(nearer):
            lengths_mm[nearer] = np.minimum(lengths_mm[nearer], spent_mm + barriers.cost_mm((x, y), nodes[nearer]))
    return lengths_mm


def _waypoints(scene: Scene, going: Going) -> Floats:
    """(n, 2): just outside the corners of obstacles, and all along the edges of areas, on their cheaper side."""
    rings = []
    for patch in going.patches:
        if patch.factor != 1:
            offset_mm = _STAND_OFF_MM if patch.factor > 1 else -_STAND_OFF_MM
            edge = patch.region.buffer(offset_mm, join_style="mitre").boundary
            rings.append(shapely.segmentize(edge, _EDGE_SPACING_MM))
        elif patch.fee_mm > 0:
            rings.append(patch.region.buffer(_STAND_OFF_MM, join_style="mitre").boundary)
    points = np.unique(shapely.get_coordinates(np.array(rings, dtype=object)), axis=0)
    on_table = (points >= 0).all(axis=1) & (points <= (scene.game.width_mm, scene.game.depth_mm)).all(axis=1)
    return points[on_table]


def _search(going: Going, nodes: Floats, bound_mm: float, to_go_mm: Floats) -> Iterator[tuple[int, float, int]]:
    """A* from node 0, pricing lines only as needed. Yields each node within the bound, its cost and its forerunner."""
    spent_mm, previous = np.full(len(nodes), np.inf), np.zeros(len(nodes), dtype=int)
    spent_mm[0] = 0.0
    waiting = np.ones(len(nodes), dtype=bool)
    while True:
        promise_mm = np.where(waiting, spent_mm + to_go_mm, np.inf)
        node = int(promise_mm.argmin())
        if promise_mm[node] == np.inf or promise_mm[node] > bound_mm:
            return
        waiting[node] = False
        yield node, float(spent_mm[node]), int(previous[node])
        at_best_mm = spent_mm[node] + np.hypot(*(nodes - nodes[node]).T) * going.least_factor
        hopeful = np.flatnonzero(waiting & (at_best_mm < spent_mm - 1e-6) & (at_best_mm + to_go_mm <= bound_mm))
        if len(hopeful):
            offer_mm = spent_mm[node] + going.cost_mm((nodes[node, 0], nodes[node, 1]), nodes[hopeful])
            better = offer_mm < spent_mm[hopeful] - 1e-6
            spent_mm[hopeful[better]], previous[hopeful[better]] = offer_mm[better], node


def _fan(going: Going, origin: Point, budget_mm: float, longest_mm: float) -> Region:
    """All that straight lines from a point reach on a budget. Extra rays graze each corner, to keep it sharp."""
    span_mm = min(budget_mm / going.least_factor, longest_mm)
    corners = going.cells.edges[:2].T - origin
    start, along = corners, going.cells.edges[2:].T - going.cells.edges[:2].T
    nearest = start + along * np.clip(-(start * along).sum(axis=1) / (along**2).sum(axis=1), 0, 1)[:, None]
    corners = np.vstack([start, start + along])[np.tile(np.hypot(*nearest.T) <= span_mm, 2)]
    grazing = np.unique(np.arctan2(corners[:, 1], corners[:, 0]).round(7))[:, None] + np.array([-1e-5, 1e-5])
    angles = np.union1d(np.linspace(0, 2 * np.pi, _FAN_RAYS, endpoint=False), grazing % (2 * np.pi))
    rays = np.column_stack([np.cos(angles), np.sin(angles)]) * span_mm
    shares = going.affordable(origin, rays + origin, budget_mm)
    return as_region(shapely.make_valid(shapely.Polygon(rays * shares[:, None] + origin)))
