"""Moves: what they cost, how far one can still go, and who saw them."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import Any

from rules import geometry
from rules.game import Game
from rules.geometry.trails import Trail, goal_level
from rules.pieces import Piece, Point, Point3
from rules.rulesets import Ruleset, Situation, to_json
from rules.rulesets.tracks import trail_of
from server.battle.state import Move
from server.errors import ServerError
from server.views.knowledge import Knowledge
from server.views.table import Json, polygons_json

Path = tuple[Point, ...]


def last_move(known: Knowledge, piece: Piece, path_mm: Path | None = None) -> Trail:
    """Its last move: as it was recorded, or by the bends of another path between the same ends."""
    moves = known.state.moves.get(piece.name)
    if not moves:
        raise ServerError(f"{piece.name} has made no move. Move it first.")
    start, *bends, end = moves[-1].path_mm
    return trail_of(known.game.surface, piece, (start, *(path_mm[1:-1] if path_mm else bends), end), moves[-1].ends)


def goal_at(game: Game, piece: Piece, point_mm: Point, floor: int | None) -> Point3:
    """A point on a floor. With none given, a piece keeps its own if that runs on so far, or else takes the lowest."""
    levels = game.surface.levels(point_mm)
    if floor is None:
        return *point_mm, (goal_level(game.surface, piece, point_mm) if piece.pose else levels[0]).z_mm
    if floor >= len(levels):
        raise ServerError(f"There is no floor {floor} there. The highest is {len(levels) - 1}.")
    return *point_mm, levels[floor].z_mm


def costs_for(known: Knowledge, piece: Piece) -> geometry.MoveCosts:
    return known.ruleset.movement(known.situation, piece.name).costs


def route_of(known: Knowledge, way: Trail) -> geometry.Route:
    return geometry.route(known.scene, way.mover, way.path, costs_for(known, way.mover))


def planned(known: Knowledge, piece: Piece, goal: Point3, path_mm: Path | None) -> geometry.Route:
    """The way by the bends of a path, or else the cheapest. A move is previewed and recorded by this alone."""
    if path_mm:
        return geometry.route(known.scene, piece, [*path_mm[1:-1], goal], costs_for(known, piece))
    return geometry.cheapest_route(known.scene, piece, goal, costs_for(known, piece))


def spent_mm(known: Knowledge, piece: Piece, moves: tuple[Move, ...]) -> float:
    """What these moves cost. Where only the ends of one are known, it is taken to have gone the cheapest way."""
    total_mm = 0.0
    for move in moves:
        if move.cost_mm is None:
            way = trail_of(known.game.surface, piece, move.path_mm, move.ends)
            # The mover alone with the terrain, so that other pieces' moves do not spoil the cache.
            total_mm += _likely_cost_mm(known.ruleset, replace(known.game, pieces=(way.mover,)), tuple(way.path))
        else:
            total_mm += move.cost_mm
    return total_mm


def movement_json(known: Knowledge, piece: Piece) -> Json:
    allowance = known.ruleset.movement(known.situation, piece.name)
    spent = spent_mm(known, piece, known.state.moves_this_turn(piece.name))
    return {
        "allowance_mm": to_json(allowance.allowance_mm),
        "paces_mm": to_json(allowance.paces_mm),
        "spent_mm": round(spent, 1),
        "reasons": to_json(allowance.reasons),
    }


def reach_json(known: Knowledge, piece: Piece) -> list[Json] | None:
    """Where it can still get to this turn. None where the book sets no limit."""
    allowance = known.ruleset.movement(known.situation, piece.name)
    if allowance.allowance_mm is None:
        return None
    left_mm = allowance.allowance_mm - spent_mm(known, piece, known.state.moves_this_turn(piece.name))
    if left_mm <= 0:
        return []
    return polygons_json(geometry.reach(known.scene, piece, left_mm, allowance.costs).simplify(0.2))


def path_json(
    known: Knowledge,
    planner: Knowledge,
    piece: Piece,
    path_mm: Path | None,
    to_mm: Point | None,
    floor: int | None,
    *,
    last: bool,
) -> Json:
    """A planned move, or with `last` the latest one: as it was recorded, or by another way between its ends.

    The way and its cost rest on what `planner` knows, as they do when it is recorded. Who sees it rests on `known`.
    """
    allowance = known.ruleset.movement(known.situation, piece.name)
    mover, earlier = piece, known.state.moves_this_turn(piece.name)
    if last:
        way = last_move(known, piece, path_mm)
        mover, route, earlier = way.mover, route_of(planner, way), earlier[:-1]
    elif end_mm := path_mm[-1] if path_mm else to_mm:
        route = planned(planner, piece, goal_at(planner.game, piece, end_mm, floor), path_mm)
    else:
        raise ServerError('Give the move as "path_mm" or "to_mm", or ask about the "last" one.')
    path: list[geometry.Place] = [*route.path[:-1], (*route.path[-1], route.end_level.z_mm)]
    total_mm = spent_mm(known, piece, earlier) + route.cost_mm
    total, limit_mm = geometry.Distance(total_mm, route.error_mm), allowance.allowance_mm
    enemies = [known.ruleset.posed(enemy) for enemy in known.game.enemies_of(piece)]
    return {
        "path_mm": to_json(route.path),
        "floor": route.end_level.floor,
        "length_mm": round(route.length_mm, 1),
        "cost_mm": _finite(route.cost_mm),
        "total_mm": _finite(total_mm),
        "allowance_mm": to_json(limit_mm),
        "too_long": limit_mm is not None and not route.barred_by and not total.within(limit_mm),
        "close_call": limit_mm is not None and total.close_to(limit_mm),
        "barred_by": route.barred_by and route.barred_by.name,
        "crossed": [to_json(obstacle) | {"cost_mm": _finite(obstacle.cost_mm)} for obstacle in route.crossed],
        "glimpses": to_json(geometry.glimpses(known.scene, known.ruleset.posed(mover), path, enemies)),
    }


@lru_cache(maxsize=1024)
def _likely_cost_mm(ruleset: Ruleset[Any], game: Game, path: tuple[geometry.Place, ...]) -> float:
    (mover,) = game.pieces
    scene, costs = geometry.Scene(game), ruleset.movement(Situation(game), mover.name).costs
    route = geometry.route(scene, mover, path, costs)
    if len(path) == 1 and route.cost_mm > route.length_mm + 1:
        route = geometry.cheapest_route(scene, mover, path[-1], costs)
    return route.length_mm if route.barred_by else route.cost_mm


def _finite(length_mm: float) -> float | None:
    return round(length_mm, 1) if math.isfinite(length_mm) else None
