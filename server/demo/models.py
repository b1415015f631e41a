"""The simulator's things for a game's pieces and terrain."""

from collections.abc import Iterator

import numpy as np
import shapely

from rules import ground
from rules.game import Game
from rules.pieces import Piece, Point
from rules.terrain import Terrain
from server.fixings import tag_fixing
from vision import simulator as sim

_UNIFORMS = [(128, 118, 76), (104, 116, 124), (146, 96, 72), (84, 112, 84)]
_COLOURS = {
    "brush": (86, 122, 62),
    "crops": (206, 180, 92),
    "fence": (134, 102, 66),
    "hedge": (58, 104, 52),
    "road": (164, 142, 108),
    "water": (84, 132, 164),
    "woods": (62, 88, 46),
}
_STONE, _EARTH = (158, 154, 146), (118, 96, 68)
_PAINT_MM = 0.3  # areas are painted on the mat, just above it
_WALL_MM = 5.0
_TREE_MM, _TREE_CLEARANCE_MM = 24.0, 70.0


def scene_of(game: Game) -> sim.Scene:
    table_mm = game.width_mm, game.depth_mm
    things: list[sim.Thing] = list(sim.marks(table_mm))
    for item in game.terrain:
        if item.pose and not item.hidden:
            things += [*_scenery(item, game), *_tag(item, game)]
    for piece in game.in_play:
        things += model_of(piece, game)
    return sim.Scene(table_mm, "grass", tuple(things))


def model_of(piece: Piece, game: Game) -> tuple[sim.Thing, ...]:
    pose, base = piece.placed, piece.base
    colour = _UNIFORMS[game.sides.index(piece.side) % len(_UNIFORMS) if piece.side else 0]
    body: sim.Thing
    if piece.tag_height_mm or piece.is_vehicle:
        deck_mm = piece.tag_height_mm or piece.height_mm * 0.65
        size_mm = base.length_mm, base.width_mm
        turret_mm = max(piece.height_mm - deck_mm, 0) if (piece.tag_behind_mm or 0) > base.length_mm / 6 else 0
        body = sim.Vehicle(
            pose.xy, size_mm, deck_mm, facing_deg=pose.facing_deg, z_mm=pose.z_mm, colour=colour, turret_mm=turret_mm
        )
    else:
        body = sim.Figure(
            pose.xy,
            facing_deg=pose.facing_deg,
            z_mm=pose.z_mm,
            colour=colour,
            base_mm=base.length_mm,
            height_mm=piece.height_mm,
        )
    return body, *_tag(piece, game)


def _tag(item: Piece | Terrain, game: Game) -> Iterator[sim.Tag]:
    if item.tag is not None:
        fixing = tag_fixing(item, game)
        x_mm, y_mm, z_mm = fixing.tag_mm(item.placed)
        yield sim.Tag(
            item.tag,
            (x_mm, y_mm),
            facing_deg=item.placed.facing_deg,
            z_mm=z_mm + 2 * _PAINT_MM,
            size_mm=fixing.size_mm,
            margin_mm=fixing.margin_mm,
        )


def _scenery(item: Terrain, game: Game) -> Iterator[sim.Thing]:
    pose = item.placed
    if item.kind in ("smoke", "minefield"):
        return
    if item.kind == "building" and len(item.outline) == 4:
        low, high = np.min(item.outline, axis=0), np.max(item.outline, axis=0)
        (length_mm, width_mm), (ahead_mm, left_mm) = (high - low).tolist(), ((high + low) / 2).tolist()
        centre = pose.table_from_own((ahead_mm, left_mm))
        yield sim.Building(centre, (length_mm, width_mm), item.tall_mm, facing_deg=pose.facing_deg, z_mm=pose.z_mm)
        return
    outline = tuple(pose.table_from_own(corner) for corner in item.outline)
    if item.form == "ground":
        yield sim.Prism(outline, item.tall_mm, z_mm=pose.z_mm, skirt_mm=8)
    elif item.form == "shell" and not item.roofed:
        for corner, following in zip(outline, (*outline[1:], outline[0]), strict=True):
            yield sim.Prism(ground.strip([corner, following], _WALL_MM)[0], item.tall_mm, _STONE, z_mm=pose.z_mm)
    elif item.form in ("solid", "screen", "shell"):
        yield sim.Prism(outline, item.tall_mm, _COLOURS.get(item.kind, _STONE), z_mm=pose.z_mm)
    else:
        yield sim.Prism(outline, 0, _COLOURS.get(item.kind, _EARTH), z_mm=pose.z_mm + _PAINT_MM)
    if item.kind == "woods":
        for seed, at_mm in enumerate(_tree_places(item, game)):
            yield sim.Tree(at_mm, item.tall_mm * 0.7, _TREE_MM, z_mm=pose.z_mm, seed=seed)


def _tree_places(woods: Terrain, game: Game) -> Iterator[Point]:
    """Round the edge, and clear of the tags, as players would stand them."""
    tags = shapely.MultiPoint(
        [tag_fixing(item, game).tag_mm(item.pose)[:2] for item in game.items if item.pose and item.tag]
    )
    for part in ground.polygons_of(ground.footprint(woods).buffer(-_TREE_MM / 2)):
        for along_mm in np.arange(0, part.exterior.length - _TREE_MM, 2.3 * _TREE_MM):
            at = part.exterior.interpolate(along_mm)
            if not at.dwithin(tags, _TREE_CLEARANCE_MM):
                yield at.x, at.y
