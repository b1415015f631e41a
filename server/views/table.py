"""A table as pages draw it: the same shape for the live game and for a moment of its replay."""

from functools import lru_cache
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from rules.geometry.buildings import gaps
from rules.ground import footprint, polygons_of
from rules.pieces import Piece, Point
from rules.rulesets import to_json
from rules.surface import Level
from rules.terrain import Terrain
from server import relief
from server.battle import State
from server.battle.wording import display_unit

Json = dict[str, Any]


def table_json(state: State) -> Json:
    game = state.game
    return {
        "title": game.title,
        "width_mm": game.width_mm,
        "depth_mm": game.depth_mm,
        "display_unit": display_unit(game),
        "playing": state.playing,
        "turn": state.turn,
        "phase": state.phase,
        "side": state.side,
        "conditions": dict(game.conditions),
        "pieces": [_piece_json(state, piece) for piece in game.pieces],
        "terrain": [_terrain_json(item) for item in game.terrain],
        "contours": [_contour_json(contour) for contour in relief.contours(game)],
        "areas": [
            {"name": area.name, "kind": area.kind, "side": area.side, "outline_mm": to_json(area.outline)}
            for area in game.areas
        ],
        "put_back": [
            {"name": name, "from": to_json(now), "to": to_json(state.items[name].pose)}
            for name, now in state.put_back.items()
        ],
    }


def polygons_json(area: BaseGeometry) -> list[Json]:
    return [
        {"outline_mm": _corners(part.exterior), "holes_mm": [_corners(ring) for ring in part.interiors]}
        for part in polygons_of(area)
    ]


def _corners(ring: shapely.LinearRing) -> list[Point]:
    return [(x, y) for x, y in shapely.get_coordinates(ring)[:-1].round(1).tolist()]


def _piece_json(state: State, piece: Piece) -> Json:
    return {
        "name": piece.name,
        "tag": piece.tag,
        "side": piece.side,
        "unit": piece.unit,
        "base": vars(piece.base),
        "height_mm": piece.height_mm,
        "figures": piece.figures,
        "weapons": piece.weapons,
        "vehicle": piece.vehicle,
        "state": dict(piece.state),
        "hidden": piece.hidden,
        "casualty": piece.casualty,
        "turret_deg": piece.turret_deg,
        "pose": to_json(piece.pose),
        "level": piece.pose and _level_json(state.game.surface.level_near(piece.pose.xy, piece.pose.z_mm)),
        "moved_mm": round(state.distance_mm(piece.name), 1),
        "paths_mm": [to_json(move.path_mm) for move in state.moves_this_turn(piece.name)],
    }


def _level_json(level: Level) -> Json | None:
    return {"building": level.building, "floor": level.floor, "roof": level.roof} if level.building else None


@lru_cache(maxsize=4096)
def _terrain_json(item: Terrain) -> Json:
    return {
        "name": item.name,
        "tag": item.tag,
        "kind": item.kind,
        "form": item.form,
        "material": item.made_of,
        "height_mm": item.tall_mm,
        "floors": item.floors,
        "roofed": item.roofed,
        "profile": item.profile,
        "eaves_mm": item.eaves_mm,
        "roof": _roof_json(item) if item.pose and item.eaves_mm is not None else None,
        "hidden": item.hidden,
        "side": item.side,
        "state": dict(item.state),
        "pose": to_json(item.pose),
        "polygons": polygons_json(footprint(item)) if item.pose else [],
        "openings": [to_json(gap) for gap in gaps(item)] if item.pose else [],
    }


def _roof_json(building: Terrain) -> Json:
    ridges_mm = np.round(relief.ridge_lines(building), 1).tolist()
    return {"ridges_mm": ridges_mm, "shaded": polygons_json(relief.shaded_slope(building))}


@lru_cache(maxsize=256)
def _contour_json(contour: relief.Contour) -> Json:
    """As an SVG path in whole millimetres, each corner relative to the last: a third as long as lists of points."""
    path = ""
    for ring in contour.rings:
        corners = np.rint(ring).astype(int)
        steps = " ".join(map(str, np.diff(corners, axis=0).ravel()))
        path += f"M{corners[0, 0]} {corners[0, 1]}l{steps}z".replace(" -", "-")
    return {"z_mm": round(contour.z_mm, 1), "path": path}
