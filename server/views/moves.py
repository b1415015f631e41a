"""Moves: what they cost, how far one can still go, and who saw them."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import Any

from rules import geometry
from rules.game import Game
from rules.pieces import Piece, Point
from rules.rulesets import Ruleset, Situation, to_json
from server.battle.state import Move
from server.errors import ServerError
from server.views.knowledge import Knowledge
from server.views.table import Json, polygons_json

Path = tuple[Point, ...]


def last_move(known: Knowledge, piece: Piece) -> tuple[Piece, Path]:
    """The piece as it stood before its last move, and that move's path."""
    moves = known.state.moves.get(piece.name)
    if not moves:
        raise ServerError(f"{piece.name} has made no move. Move it first.")
    return _standing_at(known.game, piece, moves[-1].path_mm[0]), moves[-1].path_mm


def stopped_along(known: Knowledge, mover: Piece, path_mm: Path, along_mm: float) -> Piece:
    return geometry.interrupt(known.scene, mover, path_mm, along_mm, geometry.MoveCosts()).mover


def route_of(known: Knowledge, mover: Piece, path_mm: Path) -> geometry.Route:
    return geometry.route(known.scene, mover, path_mm, known.ruleset.movement(known.situation, mover.name).costs)


def spent_mm(known: Knowledge, piece: Piece, moves: tuple[Move, ...]) -> float:
    """What these moves cost. Where only the ends of one are known, it is taken to have gone the cheapest way."""
    return sum(
        _likely_cost_mm(known.ruleset, _scenery(known.game, piece, move.path_mm[0]), move.path_mm)
        if move.cost_mm is None
        else move.cost_mm
        for move in moves
    )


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


def path_json(known: Knowledge, piece: Piece, path_mm: Path | None, to_mm: Point | None, *, last: bool) -> Json:
    """A planned move, or with `last` the latest one: as it was recorded, or by another way between its ends."""
    allowance = known.ruleset.movement(known.situation, piece.name)
    mover, earlier = piece, known.state.moves_this_turn(piece.name)
    if last:
        mover, recorded = last_move(known, piece)
        route = route_of(known, mover, (recorded[0], *(path_mm or recorded)[1:-1], recorded[-1]))
        earlier = earlier[:-1]
    elif path_mm:
        route = route_of(known, mover, path_mm[1:])
    elif to_mm:
        route = geometry.cheapest_route(known.scene, mover, to_mm, allowance.costs)
    else:
        raise ServerError('Give the move as "path_mm" or "to_mm", or ask about the "last" one.')
    total_mm = spent_mm(known, piece, earlier) + route.cost_mm
    total, limit_mm = geometry.Distance(total_mm, route.error_mm), allowance.allowance_mm
    enemies = [known.ruleset.posed(enemy) for enemy in known.game.enemies_of(piece)]
    return {
        "path_mm": to_json(route.path),
        "length_mm": round(route.length_mm, 1),
        "cost_mm": _finite(route.cost_mm),
        "total_mm": _finite(total_mm),
        "allowance_mm": to_json(limit_mm),
        "too_long": limit_mm is not None and not route.barred_by and not total.within(limit_mm),
        "close_call": limit_mm is not None and total.close_to(limit_mm),
        "barred_by": route.barred_by and route.barred_by.name,
        "crossed": [to_json(obstacle) | {"cost_mm": _finite(obstacle.cost_mm)} for obstacle in route.crossed],
        "glimpses": to_json(geometry.glimpses(known.scene, known.ruleset.posed(mover), route.path, enemies)),
    }


def _standing_at(game: Game, piece: Piece, point_mm: Point) -> Piece:
    return piece.at(*point_mm, game.standing_height(point_mm))


def _scenery(game: Game, piece: Piece, start_mm: Point) -> Game:
    """The mover alone with the terrain, so that other pieces' moves do not spoil the cache."""
    return replace(game, pieces=(_standing_at(game, piece, start_mm),))


@lru_cache(maxsize=1024)
def _likely_cost_mm(ruleset: Ruleset[Any], game: Game, path_mm: Path) -> float:
    (mover,) = game.pieces
    scene, costs = geometry.Scene(game), ruleset.movement(Situation(game), mover.name).costs
    route = geometry.route(scene, mover, path_mm, costs)
    if len(path_mm) == 2 and route.cost_mm > route.length_mm + 1:
        route = geometry.cheapest_route(scene, mover, path_mm[-1], costs)
    return route.length_mm if route.barred_by else route.cost_mm


def _finite(length_mm: float) -> float | None:
    return round(length_mm, 1) if math.isfinite(length_mm) else None
