"""Moves: what a path costs, the cheapest way between two places, and how far a piece can still go.

A path is the line that the centre of the base follows, seen from above. `trails` gives it its levels.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from rules.geometry.cost_map import CostMap
from rules.geometry.decks import Deck, deck_of, roof_alone
from rules.geometry.going import (
    IMPASSABLE,
    MoveCosts,
    deck_patches,
    ground_patches,
    hill_patches,
    roof_patches,
    with_climb,
)
from rules.geometry.measure import Distance, Place, pose_of
from rules.geometry.patches import clearance_mm, eased
from rules.geometry.pricing import Crossed, price
from rules.geometry.scene import Scene
from rules.geometry.search import cheapest_bends, within_budget
from rules.geometry.trails import goal_level, trail
from rules.ground import Region, as_region
from rules.pieces import Piece, Point, check_length
from rules.surface import Level

__all__ = ["Crossed", "Route", "cheapest_route", "reach", "route"]


@dataclass(frozen=True)
class Route:
    path: tuple[Point, ...]
    length_mm: float  # over the slopes that it follows
    cost_mm: float  # infinite where the path is barred
    error_mm: float  # the camera's
    crossed: tuple[Crossed, ...]  # in order
    end_level: Level

    @property
    def barred_by(self) -> Crossed | None:
        return next((obstacle for obstacle in self.crossed if obstacle.cost_mm == IMPASSABLE), None)

    @property
    def cost(self) -> Distance:
        """To test against an allowance."""
        return Distance(self.cost_mm, self.error_mm)


def route(scene: Scene, mover: Piece, path: Sequence[Place], costs: MoveCosts) -> Route:
    """The cost of a path from where the mover stands. Its last place may give a z, to choose a floor or a roof."""
    way = trail(scene.game.surface, mover, path)
    priced = price(scene, way, costs)
    start, end = mover.placed, pose_of(path[-1] if path else mover)
    return Route(
        path=way.line.points,
        length_mm=priced.length_mm,
        cost_mm=priced.walking_mm + sum(obstacle.cost_mm for obstacle in priced.crossed),
        error_mm=math.hypot(start.error_mm, end.error_mm) + max(start.scale_error, end.scale_error) * priced.walking_mm,
        crossed=priced.crossed,
        end_level=way.end_level,
    )


def cheapest_route(scene: Scene, mover: Piece, goal: Place, costs: MoveCosts) -> Route:
    """The cheapest legal way to a place, keeping to the table. If there is none, the straight line, barred."""
    surface, table_mm = scene.game.surface, (scene.game.width_mm, scene.game.depth_mm)
    start, end = mover.placed.xy, pose_of(goal).xy
    levels = surface.level_near(start, mover.placed.z_mm), goal_level(surface, mover, goal)
    bends = None
    if (deck := deck_of(surface, levels[0])) and deck.holds(end):
        aloft = _deck_map(scene, deck, costs)
        bends = cheapest_bends(lambda _: aloft, start, end, table_mm, min(costs.downhill, 1.0))
    if bends is None:
        # From a building's own ground floor, the way to its roof is the stairs.
        ends = levels[:1] if levels[0].building == levels[1].building else levels

        def ground_within(reach_mm: float) -> CostMap:
            return _ground_map(scene, mover, costs, [start, end], reach_mm, ends)

        bends = cheapest_bends(ground_within, start, end, table_mm, _least_factor(scene, costs, start))
    found = route(scene, mover, [*(bends or ()), goal], costs)
    if not bends:
        return found
    # A search can overprice an obstacle: a wall that a hill shortens, or a margin that is eased round the goal.
    straight = route(scene, mover, [goal], costs)
    goes_over = any(obstacle.cost_mm > 0 for obstacle in straight.crossed)
    changes_roof = levels[0].building != levels[1].building and any(level.roof for level in levels)
    return straight if (goes_over or changes_roof) and straight.cost_mm < found.cost_mm else found


def reach(scene: Scene, mover: Piece, allowance_mm: float, costs: MoveCosts) -> Region:
    """Everywhere that the centre of the base can get to, on its own level or on the ground. It errs a little short."""
    check_length("A movement allowance", allowance_mm, may_be_zero=True)
    start, table_mm = mover.placed.xy, (scene.game.width_mm, scene.game.depth_mm)
    level = scene.game.surface.level_near(start, mover.placed.z_mm)
    # On or off a roof, the climb is paid for at the wall.
    stairs_mm = 0.0 if level.floor == 0 or _may_scale(mover, level) else level.floor * costs.storey_mm
    ground = _ground_map(scene, mover, costs, [start], allowance_mm / _least_factor(scene, costs, start), [level])
    region = within_budget(ground, start, allowance_mm - stairs_mm, table_mm)
    if deck := deck_of(scene.game.surface, level):
        aloft = within_budget(_deck_map(scene, deck, costs), start, allowance_mm, table_mm)
        region = as_region((region - deck.region) | aloft)
    return as_region(region & shapely.box(0, 0, *table_mm))


def _deck_map(scene: Scene, deck: Deck, costs: MoveCosts) -> CostMap:
    return CostMap([*deck_patches(deck, costs), *roof_patches(scene.game.surface, deck, costs)])


def _ground_map(
    scene: Scene, mover: Piece, costs: MoveCosts, stops: Sequence[Point], reach_mm: float, levels: Sequence[Level]
) -> CostMap:
    """The ground within reach of a start and perhaps a goal, which are on these levels."""
    surface, points = scene.game.surface, np.array(stops)
    patches = ground_patches(scene, mover, costs, points, reach_mm) + hill_patches(scene, costs, points, reach_mm)
    if deck := deck_of(surface, levels[0]):
        patches += roof_patches(surface, deck, costs)
        if _may_scale(mover, levels[0]):
            patches = with_climb(patches, deck, costs, stops[0])
    for goal in levels[1:]:
        if _may_scale(mover, goal):
            patches = with_climb(patches, roof_alone(surface, goal), costs, stops[0])
    for index, stop in enumerate(stops):
        patches = eased(patches, stop, clearance_mm(mover.base), is_start=index == 0)
    return CostMap(patches)


def _may_scale(mover: Piece, level: Level) -> bool:
    return level.roof and not mover.is_vehicle


def _least_factor(scene: Scene, costs: MoveCosts, start: Point) -> float:
    on_slope = any(item.is_dome or item.eaves_mm is not None for item in scene.terrain_at(start))
    return min([1.0, *map(costs.factor, scene.terrain)]) * (min(costs.downhill, 1.0) if on_slope else 1.0)
