"""Pitched roofs: which way the ridge runs, and where on the roof the tag lies."""

import math
from dataclasses import replace
from itertools import pairwise
from typing import Literal

import shapely

from rules import ground
from rules.pieces import Point, Pose
from rules.relief import ridge
from rules.terrain import Outline, Terrain
from server.api.asking import Name
from server.errors import ServerError
from server.setup.edit import Bench, Edit, Edited
from server.setup.shapes import squared, tidy

TagPlace = Literal["left", "ridge", "right"]

_USUAL_EAVES = 0.7  # of the ridge's height
_SQUARE_DEG = 1.0  # a frame this near to a wall's direction lies along it
_SAME_PLACE_MM = 1.0


class ChangeRoof(Edit):
    """The walls stay where they are on the table, with any doors and windows that the referee has placed."""

    kind: Literal["roof"]
    name: Name
    pitched: bool = True
    turn_ridge: bool = False
    """By a quarter turn."""
    tag_on: TagPlace | None = None
    usual_eaves: bool = False
    """Forgets the eaves that were given."""

    def applied(self, bench: Bench) -> Edited:
        old = bench.game.terrain_item(self.name)
        if not old.roofed:
            raise ServerError(f"{old.name} is a {old.kind}, which has no roof. Choose a building or a bunker.")
        if self.pitched:
            new = _turned_frame(pitched(old), 90) if self.turn_ridge else pitched(old)
            if self.usual_eaves:
                new = replace(new, eaves_mm=_usual_eaves_mm(new))
            new = with_tag_on(new, self.tag_on) if self.tag_on else keeping_tag_place(old, new)
        else:
            new = replace(old, eaves_mm=None, tag_height_mm=None)
        turned = old.tag and old.pose and old.pose.facing_deg != new.placed.facing_deg
        notes = (f"Lay tag {old.tag} as the map shows, pointing along the ridge, or the camera will turn the house.",)
        return Edited(bench.game.with_terrain(new), notes if turned else ())


def pitched(building: Terrain, *, lengthwise: bool = False) -> Terrain:
    """With eaves, and a ridge along its longer walls. Unless `lengthwise`, a tag that lies along a wall decides."""
    if building.eaves_mm is not None and not lengthwise:
        return building
    eaves_mm = building.eaves_mm or _usual_eaves_mm(building)
    building, turn_deg = replace(building, eaves_mm=eaves_mm, tag_height_mm=None), _long_way_deg(building.outline)
    along_a_wall = abs((turn_deg + 45) % 90 - 45) < _SQUARE_DEG
    stays = abs(turn_deg) < _SQUARE_DEG or (along_a_wall and building.tag is not None and not lengthwise)
    return building if stays else _turned_frame(building, turn_deg)


def tag_place(building: Terrain) -> TagPlace | None:
    """Which of the usual places on a pitched roof its tag has, if any."""
    if building.eaves_mm is None:
        return None
    at = -building.tag_behind_mm, building.tag_left_mm
    return next(
        (place for place, usual in _tag_places(building).items() if math.dist(at, usual) < _SAME_PLACE_MM), None
    )


def with_tag_on(building: Terrain, place: TagPlace) -> Terrain:
    ahead_mm, left_mm = _tag_places(building).get(place, (0.0, 0.0))
    return replace(building, tag_behind_mm=0.0 - ahead_mm, tag_left_mm=left_mm, tag_height_mm=None)


def keeping_tag_place(old: Terrain, new: Terrain) -> Terrain:
    """A new tag goes in the middle of a slope, where it lies flat, and stays there as the roof is reshaped."""
    if new.eaves_mm is None or new.tag is None:
        return new
    if old.tag is None and (new.tag_behind_mm, new.tag_left_mm) == (0, 0):
        return with_tag_on(new, "left")
    place = tag_place(old) if (old.outline, old.pose) != (new.outline, new.pose) else None
    return with_tag_on(new, place) if place else new


def _usual_eaves_mm(building: Terrain) -> float:
    return round(building.tall_mm * _USUAL_EAVES, 1)


def _tag_places(building: Terrain) -> dict[TagPlace, Point]:
    places: dict[TagPlace, Point] = {"ridge": tidy(_middle(building.outline))}
    sides: tuple[TagPlace, ...] = "left", "right"
    for side, slope in zip(sides, _slopes(building), strict=True):
        if not slope.is_empty:
            middle = slope.centroid if slope.contains(slope.centroid) else slope.representative_point()
            places[side] = tidy((middle.x, middle.y))
    return places


def _slopes(building: Terrain) -> tuple[ground.Region, ground.Region]:
    """The parts of a building's plan to the left and to the right of its ridge, in its own frame."""
    plan, (ridge_mm, _) = ground.own_footprint(building.outline, building.holes), ridge(building)
    back, right, front, left = shapely.LineString(building.outline).bounds
    return (
        ground.as_region(plan.intersection(shapely.box(back, ridge_mm, front, left))),
        ground.as_region(plan.intersection(shapely.box(back, right, front, ridge_mm))),
    )


def _middle(outline: Outline) -> Point:
    back, right, front, left = shapely.LineString(outline).bounds
    return (back + front) / 2, (right + left) / 2


def _long_way_deg(outline: Outline) -> float:
    """The direction, from -90 to 90, of the longer sides of the smallest box round an outline."""
    box = shapely.get_coordinates(shapely.oriented_envelope(shapely.LineString(outline))).tolist()
    sides = [(math.dist(a, b), math.degrees(math.atan2(b[1] - a[1], b[0] - a[0]))) for a, b in pairwise(box)]
    ways = [(round(length_mm, 1), round(90 - (90 - angle_deg) % 180, 1)) for length_mm, angle_deg in sides]
    return max(ways, key=lambda way: (way[0], -abs(way[1])))[1]


def _turned_frame(item: Terrain, turn_deg: float) -> Terrain:
    """The same building in the same place, described from its middle and with another facing."""
    turn = Pose(0, 0, facing_deg=turn_deg)
    frame = Pose(*turn.table_from_own(_middle(tuple(map(turn.own_from_table, item.outline)))), facing_deg=turn_deg)

    def moved(point: Point) -> Point:
        return tidy(frame.own_from_table(point))

    pose = item.pose
    if pose:
        x_mm, y_mm = pose.table_from_own(frame.xy)
        pose = replace(pose, x_mm=round(x_mm, 2), y_mm=round(y_mm, 2), facing_deg=pose.facing_deg + turn_deg)
    tag_ahead_mm, tag_left_mm = moved((-item.tag_behind_mm, item.tag_left_mm)) if item.tag else (0.0, 0.0)
    return replace(
        item,
        outline=squared(tuple(map(moved, item.outline))),
        holes=tuple(tuple(map(moved, hole)) for hole in item.holes),
        openings=item.openings and tuple(replace(opening, at=moved(opening.at)) for opening in item.openings),
        tag_behind_mm=0.0 - tag_ahead_mm,
        tag_left_mm=tag_left_mm,
        tag_height_mm=None,
        pose=pose,
    )
