"""Whole areas of sight: a piece's fire zone, and all the places that it can be seen from.

Each block throws an exact shadow on the plane of a target's head. There is one such plane for each level of
ground: the table, each hill top, each ground floor and each hole, and each upper floor or roof that is manned.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import shapely
from shapely import Polygon

from rules.geometry.blocks import Role
from rules.geometry.cells import Cells, Flags, Floats, Spans
from rules.geometry.cover import position
from rules.geometry.measure import Place, base_outline, pose_of
from rules.geometry.scene import EYE_SHARE, Body, Scene, foot_height, ground_under
from rules.geometry.templates import sector
from rules.ground import Region, as_region, footprint, polygons_of
from rules.pieces import Point, check_length
from rules.terrain import Terrain
from rules.units import SAME_LENGTH_MM

_FAN_RAYS = 720  # woods and smoke limit sight by depth, which is measured along these and past each corner
_SPECK_MM2 = 0.5  # smaller scraps of a zone come from rounding, and could not be drawn


@dataclass(frozen=True)
class FireZone:
    visible: Region  # where a man's head would be in view, within the arc and the last band
    dead: Region  # the rest of the table within the arc and the last band
    bands: Mapping[str, Region]  # `visible`, cut by range, nearest first

    def seen_only_in(self, region: Region) -> "FireZone":
        """With all outside the region turned to dead ground, as darkness does."""
        bands = {name: _tidy(band & region) for name, band in self.bands.items()}
        return FireZone(_tidy(self.visible & region), _tidy(self.dead | (self.visible - region)), bands)


@dataclass(frozen=True)
class _Level:
    """Part of the table on which every man stands equally high, and the items that make it so."""

    region: Region
    here: tuple[Terrain, ...]
    storey_z_mm: float = 0.0  # of an upper floor or a roof

    def foot_mm(self, height_mm: float) -> float:
        return foot_height(self.here, max(self.storey_z_mm, ground_under(self.here)), height_mm)


def fire_zone(
    scene: Scene,
    observer: Place,
    bands: Mapping[str, float] | None = None,
    *,
    arc_deg: float = 360.0,
    facing_deg: float | None = None,
) -> FireZone:
    """Where on the ground the game's usual man would show his head. `bands` gives each band's outer limit."""
    eye, pose, man_mm = scene.body(observer), pose_of(observer), scene.game.man_height_mm
    limits = sorted((bands or {}).items(), key=lambda band: band[1])
    facing_deg = pose.facing_deg if facing_deg is None else facing_deg
    table_mm = _beyond_table_mm(scene, eye.xy)
    reach_mm = min(limits[-1][1], table_mm) if limits else table_mm
    field = as_region(sector(eye.xy, facing_deg, arc_deg, reach_mm).intersection(_table(scene)))

    def head_mm(level: _Level) -> float:
        return level.foot_mm(man_mm) + man_mm

    visible = _in_view(scene, eye, eye.eye_mm, _levels(scene, observer), head_mm, field, looking_out=True)
    cut, nearer_mm = {}, 0.0
    for name, limit_mm in limits:
        check_length(f"The limit of the {name} band", limit_mm)
        outer_mm = min(limit_mm, table_mm)
        ring = sector(eye.xy, facing_deg, 360.0, outer_mm, nearer_mm) if outer_mm > nearer_mm else Polygon()
        cut[name], nearer_mm = _tidy(visible.intersection(ring)), outer_mm
    return FireZone(visible, _tidy(field.difference(visible)), cut)


def seen_from(scene: Scene, target: Place) -> Region:
    """Where on the ground the game's usual man could stand and see the top of this piece."""
    body, man_mm = scene.body(target), scene.game.man_height_mm

    def eye_mm(level: _Level) -> float:
        return level.foot_mm(man_mm) + EYE_SHARE * man_mm

    return _in_view(scene, body, body.top_mm, _levels(scene, target), eye_mm, _table(scene), looking_out=False)


def _table(scene: Scene) -> Polygon:
    return shapely.box(0, 0, scene.game.width_mm, scene.game.depth_mm)


def _beyond_table_mm(scene: Scene, point: Point) -> float:
    return 1.01 * float(np.hypot(*(shapely.get_coordinates(_table(scene)) - point).T).max())


def _tidy(shape: shapely.Geometry) -> Region:
    return as_region(shapely.MultiPolygon([part for part in shapely.get_parts(shape) if part.area > _SPECK_MM2]))


def _levels(scene: Scene, source: Place) -> list[_Level]:
    """A map shows one storey at each point: a man's own under him, and the source's all over its building."""
    levels = list(_ground_levels(scene.terrain, scene.game.width_mm, scene.game.depth_mm))
    own = position(scene, source)
    if own.building and own.floor:
        levels = _overlaid(levels, [_Level(footprint(own.building), (own.building,), own.z_mm)])
    bases: dict[tuple[Terrain, float], list[Polygon]] = {}
    for piece in scene.game.in_play:
        if piece.placed.z_mm > 0 or own.floor:
            where = position(scene, piece)
            if where.building and where.floor != (own.floor if where.building == own.building else 0):
                bases.setdefault((where.building, where.z_mm), []).append(base_outline(piece))
    manned = [
        _Level(as_region(shapely.union_all(outlines) & footprint(building)), (building,), z_mm)
        for (building, z_mm), outlines in bases.items()
    ]
    return _overlaid(levels, manned) if manned else levels


def _overlaid(levels: Sequence[_Level], over: Sequence[_Level]) -> list[_Level]:
    covered = shapely.union_all([level.region for level in over])
    return [*over, *(replace(level, region=as_region(level.region - covered)) for level in levels)]


@lru_cache(maxsize=8)
def _ground_levels(terrain: tuple[Terrain, ...], width_mm: float, depth_mm: float) -> tuple[_Level, ...]:
    """The table cut into levels. Buildings come first, then holes from the deepest, then hills from the highest."""
    order = {"shell": 0, "dug": 1, "ground": 2}
    shaping = [item for item in terrain if item.form in order]
    shaping.sort(key=lambda item: (order[item.form], -item.placed.z_mm - item.tall_mm))
    levels = []
    left: Region = shapely.box(0, 0, width_mm, depth_mm)
    for item in shaping:
        region = as_region(left.intersection(footprint(item)))
        left = as_region(left.difference(footprint(item)))
        middle = footprint(item).centroid
        under = [hill for hill in shaping if hill.form == "ground" and footprint(hill).covers(middle)]
        levels.append(_Level(region, (item, *under) if item.form == "dug" else (item,)))
    return tuple(level for level in (*levels, _Level(left, ())) if not level.region.is_empty)


def _in_view(
    scene: Scene,
    source: Body,
    source_mm: float,
    levels: Sequence[_Level],
    plane_mm: Callable[[_Level], float],
    field: Region,
    looking_out: bool,
) -> Region:
    """The part of a field from which a line reaches one point, each level's lines ending at its own height."""
    blocks = scene.blocks
    reach_mm = _beyond_table_mm(scene, source.xy)
    held = np.zeros(len(blocks.owner), dtype=bool)
    held[list(source.held_by)] = True
    veils = dict(_too_deep(scene, source.xy, reach_mm, looking_out))
    shapely.prepare(field)

    seen = []
    for level in levels:
        if not field.intersects(level.region):
            continue
        region = as_region(level.region.intersection(field))
        shade = _Shade(scene, source.xy, source_mm, plane_mm(level), reach_mm)
        shells = [scene.terrain.index(item) for item in level.here if item.form == "shell"]
        entered = held | (np.isin(blocks.owner, shells) & (blocks.role == Role.BULK))
        inner = (blocks.role == Role.INNER) & np.isin(blocks.owner, blocks.owner[entered])
        between = blocks.cells.near(np.vstack([shapely.get_coordinates(level.region), source.xy]))
        # The few large shadows go first. They often leave nothing for a building's many small ones to hide.
        for chosen in (((blocks.role == Role.FIXED) | (blocks.role == Role.BULK)) & ~entered, inner):
            region = _without(region, shade.of(chosen & between)) if not region.is_empty else region
        for cell, too_deep in veils.items():
            if between[cell] and too_deep.intersects(region):
                behind = shapely.union_all(shade.of(np.arange(len(held)) == cell))
                region = as_region(region.difference(as_region(behind.intersection(too_deep))))
        seen.append(region)
    return _tidy(shapely.union_all(seen))


def _without(region: Region, shadows: np.ndarray) -> Region:
    shapely.prepare(region)
    falling = shadows[shapely.intersects(region, shadows)]
    if len(falling) == 0:
        return region
    return Polygon() if shapely.covers(falling, region).any() else as_region(region - shapely.union_all(falling))


@dataclass(frozen=True)
class _Shade:
    """Throws shadows from a point onto a level plane."""

    scene: Scene
    source: Point
    source_mm: float
    plane_mm: float
    reach_mm: float

    def of(self, chosen: Flags) -> np.ndarray:
        """Polygons that together make up the shadows of these blocks."""
        blocks = self.scene.blocks
        least, most = self._scales()
        chosen = chosen & (least < most)
        edges = np.flatnonzero(chosen[blocks.cells.edge_cell])
        if len(edges) == 0:
            return np.empty(0, dtype=object)
        cell = blocks.cells.edge_cell[edges]
        start, end = blocks.cells.edges[:2, edges].T - self.source, blocks.cells.edges[2:, edges].T - self.source
        # A shadow that runs on for ever is stopped once all of the block's outline has been thrown off the table.
        gap_mm = np.ones(len(chosen))
        gap_mm[chosen] = shapely.distance(shapely.boundary(blocks.cells.regions[chosen]), shapely.Point(self.source))
        most = np.minimum(most, self.reach_mm / np.maximum(gap_mm, 1e-3))
        near, far = least[cell, None], np.maximum(most, least)[cell, None]

        # A convex block's shadow is the hull of its nearest and furthest image.
        convex = blocks.convex[cell]
        images = np.stack([start * near, start * far], axis=1)[convex].reshape(-1, 2) + self.source
        owners = np.repeat(np.unique(cell[convex], return_inverse=True)[1], 2)
        hulls = np.asarray(shapely.convex_hull(shapely.linestrings(images, indices=owners)) if convex.any() else [])

        # Any other's is its nearest image, and the sweep of each edge that faces away from the source.
        away = ~convex & (start[:, 0] * end[:, 1] - start[:, 1] * end[:, 0] > 1e-6) & (far > near)[:, 0]
        sweeps = np.stack([start * near, start * far, end * far, end * near], axis=1)[away] + self.source
        caps = [self._image(index, least[index]) for index in np.unique(cell[~convex])]
        return np.array([*hulls, *np.asarray(shapely.polygons(sweeps)), *caps], dtype=object)

    def _image(self, cell: int, scale: float) -> Region:
        region: Region = self.scene.blocks.cells.regions[cell]
        return shapely.transform(region, lambda corners: (corners - self.source) * scale + self.source)

    def _scales(self) -> tuple[Floats, Floats]:
        """For each block, the least and the most that its outline is enlarged about the source to make its shadow."""
        blocks, rise_mm = self.scene.blocks, self.plane_mm - self.source_mm
        bottom, top = blocks.bottom_mm - self.source_mm, blocks.top_mm - self.source_mm
        if abs(rise_mm) < SAME_LENGTH_MM:
            return np.ones(len(top)), np.where((bottom <= 0) & (top > 0), np.inf, 0.0)
        # A line is at the block's heights between these shares of its length.
        first = np.clip(np.minimum(bottom / rise_mm, top / rise_mm), 1e-9, 1)
        last = np.clip(np.maximum(bottom / rise_mm, top / rise_mm), 1e-9, 1)
        return 1 / last, 1 / first


def _too_deep(scene: Scene, source: Point, reach_mm: float, looking_out: bool) -> Iterator[tuple[int, Region]]:
    """For each veiled block, the ground that has more of it on the way than its veil allows, seen from above."""
    cells = scene.blocks.cells
    for cell in np.flatnonzero(scene.veiled).tolist():
        heart = Cells.of(polygons_of(scene.heart(cell))) if scene.fringe_mm[cell] else None
        outlines = [cells.edges[:2, cells.edge_cell == cell], *([heart.edges[:2]] if heart else [])]
        corners = np.hstack(outlines).T - source
        past_corners = np.arctan2(corners[:, 1], corners[:, 0])[:, None] + np.array([-1e-6, 1e-6])
        fan = np.union1d(np.linspace(-np.pi, np.pi, _FAN_RAYS + 1), np.clip(past_corners, -np.pi, np.pi))
        directions = np.column_stack([np.cos(fan), np.sin(fan)])
        directions[-1] = directions[0]
        ends = directions * reach_mm + source
        spans = cells.cast(source, ends, np.arange(len(cells)) == cell)
        enter_mm, leave_mm = spans.enter * reach_mm, np.minimum(spans.leave, 1.0) * reach_mm
        limits_mm = scene.veil_limits_mm[cell] if looking_out else scene.veil_limits_mm[cell].T
        beyond_mm, inside_mm = limits_mm[(spans.enter == 0).astype(int)].T
        if heart is not None:
            heart_mm = _first_meetings(spans, heart.cast(source, ends)) * reach_mm
            inside_mm = np.where(spans.enter > 0, np.maximum(inside_mm, heart_mm - enter_mm), inside_mm)
            beyond_mm = np.where((spans.enter == 0) & np.isinf(heart_mm), np.inf, beyond_mm)
        inner_mm = np.minimum(enter_mm + inside_mm, leave_mm)
        outer_mm = np.where(leave_mm - enter_mm > beyond_mm, reach_mm, leave_mm)

        # Each run of neighbouring rays, at the same entry into the block, makes one band. Runs break due east, so
        # that no band closes on itself.
        entry = np.arange(len(spans.ray)) - np.searchsorted(spans.ray, spans.ray)
        bands = []
        for number in np.unique(entry):
            for half in (fan[spans.ray] <= 0, fan[spans.ray] >= fan[fan <= 0].max()):
                hiding = np.flatnonzero((entry == number) & half & (outer_mm > inner_mm))
                for run in np.split(hiding, np.flatnonzero(np.diff(spans.ray[hiding]) > 1) + 1):
                    if len(run) > 1:
                        rays = directions[spans.ray[run]]
                        outline = np.vstack([rays * inner_mm[run, None], (rays * outer_mm[run, None])[::-1]])
                        bands.append(as_region(shapely.make_valid(Polygon(outline + source))))
        yield cell, as_region(shapely.union_all(bands).simplify(0.01))


def _first_meetings(spans: Spans, within: Spans) -> Floats:
    """For each span of one block, where the first of the spans `within` it starts. Infinite where it holds none."""
    first = np.full(len(spans.ray), np.inf)
    holder = np.searchsorted(spans.ray + spans.enter, within.ray + within.enter, side="right") - 1
    np.minimum.at(first, holder, within.enter)
    return first
