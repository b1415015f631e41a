"""Terrain, doors and windows, deployment areas and objectives, as they are drawn on the map."""

import math
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
import shapely
from pydantic import Field

from calibration.camera import meet_level
from rules import ground
from rules.game import Area, Game
from rules.game_file import values
from rules.game_file.document import MOST_AREAS
from rules.game_file.entries import read_terrain
from rules.geometry.buildings import usual_openings
from rules.pieces import Point, Pose
from rules.terrain import KINDS, MOST_CORNERS, Opening, Outline, Terrain, encloses_area
from server.api.asking import Name, PathMm, PointMm
from server.errors import ServerError
from server.setup.edit import FIRST_TERRAIN_TAG, NEXT_TAG, Bench, Edit, Edited, FileKeys, free_name, free_tags

_Corners = Annotated[tuple[PointMm, ...], Field(min_length=3, max_length=MOST_CORNERS)]
_Index = Annotated[int, Field(ge=0, le=10_000)]


class AddTerrain(Edit):
    """Drawn as an outline or a line, put down at its usual size, or with none of these left for its tag to place."""

    kind: Literal["terrain"]
    values: FileKeys
    outline_mm: _Corners | None = None
    line_mm: PathMm | None = None
    at_mm: PointMm | None = None
    traced_top: bool = False
    """The points follow its top in the camera's picture, where anything tall leans away from the camera."""

    def applied(self, bench: Bench) -> Edited:
        game, table = bench.game, dict(self.values)
        if table.get("tag") == NEXT_TAG:
            table["tag"] = next(free_tags(game, FIRST_TERRAIN_TAG))
        item = read_terrain({"name": "Unnamed", **table})
        wanted = item.name if "name" in table else item.kind.capitalize()
        item = replace(item, name=free_name(wanted, {other.name for other in game.items}))
        if self.outline_mm:
            item = _shaped(item, self._upright(bench, item, self.outline_mm), ())
        elif self.line_mm:
            width_mm = KINDS[item.kind].size_mm[1]
            item = _shaped(item, *ground.strip(self._upright(bench, item, self.line_mm), width_mm))
        elif self.at_mm:
            item = replace(item, pose=Pose(*self._upright(bench, item, (self.at_mm,))[0]))
        return Edited(game.with_terrain(item))

    def _upright(self, bench: Bench, item: Terrain, traced_mm: Outline) -> Outline:
        """The ground under what was traced."""
        if not self.traced_top or item.form in ("dug", "flat"):
            return traced_mm
        if bench.camera is None:
            raise ServerError(
                "The camera has lost the marks, so a top cannot be traced. Uncover them, or trace its foot."
            )
        lens_mm = bench.camera.centre_mm
        rays = np.column_stack([traced_mm, np.zeros(len(traced_mm))]) - lens_mm
        x_mm, y_mm, _ = meet_level(lens_mm, rays.mean(axis=0), item.tall_mm)
        top_mm = bench.game.ground_height((x_mm, y_mm)) + item.tall_mm
        if top_mm >= lens_mm[2]:
            raise ServerError(f"{item.name} would be higher than the camera. Check its height.")
        return tuple((x, y) for x, y, _ in meet_level(lens_mm, rays, top_mm).tolist())


class AddOpening(Edit):
    """In the wall nearest to the point."""

    kind: Literal["opening"]
    name: Name
    opening: Literal["door", "window", "slit"]
    at_mm: PointMm
    floor: _Index = 0

    def applied(self, bench: Bench) -> Edited:
        building, openings = _with_openings(bench.game, self.name)
        added = Opening(self.opening, _tidy(building.placed.own_from_table(self.at_mm)), self.floor)
        return Edited(bench.game.with_terrain(replace(building, openings=(*openings, added))))


class RemoveOpening(Edit):
    kind: Literal["wall_up"]
    name: Name
    opening: _Index

    def applied(self, bench: Bench) -> Edited:
        building, openings = _with_openings(bench.game, self.name)
        if self.opening >= len(openings):
            raise ServerError(f"{building.name} has {len(openings)} openings, counted from 0. Choose one.")
        kept = openings[: self.opening] + openings[self.opening + 1 :]
        return Edited(bench.game.with_terrain(replace(building, openings=kept)))


class AddArea(Edit):
    kind: Literal["area"]
    area: Literal["deployment", "objective"]
    outline_mm: _Corners
    name: Name | None = None
    side: Name | None = None

    def applied(self, bench: Bench) -> Edited:
        game, side = bench.game, values.text_or_none(self.side or "")
        if len(game.areas) >= MOST_AREAS:
            raise ServerError(f"A game holds at most {MOST_AREAS} areas. Remove some.")
        wanted = values.name(self.name or (f"{side[:60]} {self.area}" if side else self.area.capitalize()))
        name = free_name(wanted, {area.name for area in game.areas})
        area = Area(name, tuple(map(_tidy, self.outline_mm)), self.area, side)
        return Edited(replace(game, areas=(*game.areas, area)))


class RemoveArea(Edit):
    kind: Literal["remove_area"]
    name: Name

    def applied(self, bench: Bench) -> Edited:
        kept = tuple(area for area in bench.game.areas if area.name != self.name)
        if len(kept) == len(bench.game.areas):
            raise ServerError(f'This game has no area "{self.name}". Reload the page.')
        return Edited(replace(bench.game, areas=kept))


def _shaped(item: Terrain, outline_mm: Outline, holes_mm: tuple[Outline, ...]) -> Terrain:
    """Its position becomes the middle of the shape, which is where a tag would go."""
    if not encloses_area(outline_mm):
        raise ServerError("That outline encloses nothing. Draw three corners or more, not in line.")
    left, bottom, right, top = shapely.LineString(outline_mm).bounds
    pose = Pose(*_tidy(((left + right) / 2, (bottom + top) / 2)))
    outline, *holes = (tuple(_tidy(pose.own_from_table(corner)) for corner in ring) for ring in (outline_mm, *holes_mm))
    return replace(item, outline=_squared(outline), holes=tuple(holes), pose=pose)


def _squared(outline: Outline) -> Outline:
    """A box that rounding has left a little out is made exact, so that its size can be typed afterwards."""
    ahead, left = (max(abs(corner[axis]) for corner in outline) for axis in (0, 1))
    box = (-ahead, -left), (ahead, -left), (ahead, left), (-ahead, left)
    is_box = len(outline) == len(box) and all(any(math.dist(a, b) < 0.3 for b in outline) for a in box)
    return box if is_box else outline


def _with_openings(game: Game, name: str) -> tuple[Terrain, tuple[Opening, ...]]:
    building = game.terrain_item(name)
    if building.form != "shell":
        raise ServerError(f"{building.name} is a {building.kind}. Choose a building, a ruin or a bunker.")
    return building, usual_openings(building) if building.openings is None else building.openings


def _tidy(point: Point) -> Point:
    """To a tenth of a millimetre, so that a saved game can be read."""
    return round(point[0], 1) + 0.0, round(point[1], 1) + 0.0
