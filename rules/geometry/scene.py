"""A game made ready for questions about sight. Terrain is prepared once, and shared while only pieces move."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from rules.errors import RulesError
from rules.game import Game
from rules.geometry.blocks import SEAL_MM, Blocks, Role, grown, terrain_blocks, vehicle_block
from rules.geometry.buildings import gaps
from rules.geometry.cells import Cells, Floats
from rules.geometry.measure import Place, edge_error_mm, pose_of
from rules.ground import Region, as_region, footprint
from rules.pieces import Piece, Point, Pose
from rules.surface import surface_of
from rules.terrain import Terrain

EYE_SHARE = 0.9
"""A piece looks from this share of its height."""
BURST_MM = 3.0
"""A point given with no height is this far above the ground, like a grenade or a marker."""

_SHOULDERS_SHARE = 0.4  # a figure's width, as a share of its standing height
_DEEPEST_SHARE = 0.75  # a man in a hole keeps head and shoulders out of it, whatever his posture
_EYE_IN_SLIT_SHARE = 0.35


@dataclass(frozen=True)
class Veil:
    """How much of a wood or a cloud a rulebook lets a line of sight cross, in one stretch. Limits are inclusive."""

    into_mm: float = math.inf  # from outside, to a target inside
    out_of_mm: float = math.inf  # from inside, to a target outside
    within_mm: float = math.inf  # with both inside
    through_mm: float = math.inf  # with both outside
    fringe_mm: float = 0.0  # a line in or out that keeps this near the edge passes, however far it slants along it

    def __post_init__(self) -> None:
        limits_mm = self.into_mm, self.out_of_mm, self.within_mm, self.through_mm, self.fringe_mm
        if not all(limit >= 0 for limit in limits_mm):
            raise RulesError("A limit on sight through terrain is negative or not a number. Give zero or more.")

    @staticmethod
    def depth(limit_mm: float) -> "Veil":
        """The same limit wherever the two ends are. With 0 it is opaque."""
        return Veil(limit_mm, limit_mm, limit_mm, limit_mm)


@dataclass(frozen=True)
class Body:
    """What there is to see of a piece: a figure, as wide from every side, or a box that fills its base."""

    xy: Point
    foot_mm: float
    height_mm: float
    width_mm: float
    length_mm: float = 0.0  # of a box; 0 for a figure
    facing_deg: float = 0.0
    held_by: tuple[int, ...] = ()  # the bulk blocks that its centre is in, which do not block for it

    @property
    def eye_mm(self) -> float:
        return self.foot_mm + EYE_SHARE * self.height_mm

    @property
    def top_mm(self) -> float:
        return self.foot_mm + self.height_mm


@dataclass(frozen=True, eq=False)
class _Landscape:
    terrain: tuple[Terrain, ...]
    footprints: Cells
    blocks: Blocks

    def terrain_at(self, point: Point) -> tuple[Terrain, ...]:
        return tuple(self.terrain[index] for index in np.flatnonzero(self.footprints.holding(point)))


@lru_cache(maxsize=8)
def _landscape(terrain: tuple[Terrain, ...]) -> _Landscape:
    # In order of name, so that no tie is ever settled by the order of the game's lists.
    placed = tuple(sorted((item for item in surface_of(terrain).terrain if item.pose), key=lambda item: item.name))
    footprints = Cells.of([grown(footprint(item)) for item in placed])
    return _Landscape(placed, footprints, Blocks.of(list(terrain_blocks(placed))))


@lru_cache(maxsize=8)
def _with_hulls(landscape: _Landscape, vehicles: tuple[Piece, ...]) -> tuple[Blocks, Floats]:
    """All the blocks, and how far each may be out. Most moves are of men, and change none of this."""
    hulls = []
    for owner, vehicle in enumerate(vehicles, start=len(landscape.terrain)):
        ground_mm = ground_under(landscape.terrain_at(vehicle.placed.xy))
        hulls.append(vehicle_block(owner, vehicle, max(vehicle.placed.z_mm, ground_mm)))
    blocks = landscape.blocks + Blocks.of(hulls)
    errors_mm = [*map(_error_mm, landscape.terrain), *map(edge_error_mm, vehicles)]
    return blocks, np.array(errors_mm)[blocks.owner]


@lru_cache(maxsize=256)
def _shrunk(region: Region, by_mm: float) -> Region:
    # A little further, as limits are inclusive.
    return as_region(region.buffer(-by_mm - SEAL_MM))


class Scene:
    """All that is placed in a game, hidden things and wrecks included. It never changes once made.

    `veils` says which woods, smoke and the like block sight. Its keys are names of terrain items, or else kinds.
    """

    def __init__(self, game: Game, veils: Mapping[str, Veil] | None = None) -> None:
        self._landscape = landscape = _landscape(game.terrain)
        self.game = game
        self.veils = veils
        self.terrain = landscape.terrain
        self.footprints = landscape.footprints
        self.vehicles = tuple(sorted((p for p in game.pieces if p.is_vehicle and p.pose), key=lambda p: p.name))
        self.owners: tuple[Terrain | Piece, ...] = self.terrain + self.vehicles
        self.blocks, self.block_error_mm = _with_hulls(landscape, self.vehicles)

        # (blocks, 2, 2): the depth allowed, by whether the eye is inside and whether the target is.
        self.veil_limits_mm = np.full((len(self.blocks.owner), 2, 2), np.inf)
        self.fringe_mm = np.zeros(len(self.blocks.owner))
        for index, item in enumerate(self.terrain):
            if veils and (veil := veils.get(item.name) or veils.get(item.kind)):
                limits = [[veil.through_mm, veil.into_mm], [veil.out_of_mm, veil.within_mm]]
                cells = (self.blocks.owner == index) & (self.blocks.role == Role.SHEER)
                self.veil_limits_mm[cells], self.fringe_mm[cells] = limits, veil.fringe_mm
        self.veiled = np.isfinite(self.veil_limits_mm).any(axis=(1, 2))

    @cached_property
    def unveiled(self) -> "Scene":
        """The table as a fragment meets it: smoke and leaves hide a man, but do not shield him."""
        return Scene(self.game)

    def without(self, name: str) -> "Scene":
        """The same scene with no vehicle of that name, so that one on the move does not hide behind itself."""
        if all(vehicle.name != name for vehicle in self.vehicles):
            return self
        return Scene(self.game.without(name), self.veils)

    def terrain_at(self, point: Point) -> tuple[Terrain, ...]:
        """The terrain whose footprint a point is on, edge included, in order of name."""
        return self._landscape.terrain_at(point)

    def heart(self, cell: int) -> Region:
        """A veiled block without its fringe."""
        return _shrunk(self.blocks.cells.regions[cell], float(self.fringe_mm[cell]))

    def standing_mm(self, pose: Pose) -> float:
        """A pose's z, or the ground's where that is higher: nothing is ever buried in a hill."""
        return max(pose.z_mm, ground_under(self.terrain_at(pose.xy)))

    def body(self, place: Place) -> Body:
        """A piece's body, or a speck at a point: at its z if it has one, or else just above the ground."""
        pose = pose_of(place)
        here = self.terrain_at(pose.xy)
        ground_mm = max(pose.z_mm, ground_under(here))
        cells = self.blocks.cells.holding(pose.xy) & (self.blocks.role == Role.BULK)
        held_by = tuple(np.flatnonzero(cells).tolist())
        if not isinstance(place, Piece):
            on_ground = isinstance(place, Pose) or len(place) == 2 or ground_mm <= ground_under(here)
            speck_mm = 1e-3
            return Body(pose.xy, ground_mm + (BURST_MM if on_ground else 0.0), speck_mm, 0.0, held_by=held_by)

        base, height_mm = place.base, place.body_height_mm
        foot_mm = ground_mm if place.is_vehicle else foot_height(here, ground_mm, height_mm)
        figure = Body(pose.xy, foot_mm, height_mm, base.width_mm, 0.0, pose.facing_deg, held_by)
        if not place.is_vehicle and place.figures == 1:
            return replace(figure, width_mm=min(_SHOULDERS_SHARE * place.height_mm, base.width_mm))
        return figure if base.shape == "round" else replace(figure, length_mm=base.length_mm)


def ground_under(here: tuple[Terrain, ...]) -> float:
    """The height of the ground, or of the ground floor, at a point that is on all these items."""
    hills = (item.placed.z_mm + item.tall_mm for item in here if item.form == "ground")
    floors = [item.placed.z_mm for item in here if item.form == "shell"]
    return max(floors or hills, default=0.0)


def foot_height(here: tuple[Terrain, ...], ground_mm: float, height_mm: float) -> float:
    """Where the feet of the man that a model stands for are: down in a hole, or on the step below a bunker's slit."""
    for item in here:
        if item.kind == "bunker":
            for gap in gaps(item):
                floor_mm = item.placed.z_mm + gap.floor * item.storey_mm
                if gap.kind == "slit" and abs(floor_mm - ground_mm) < item.storey_mm / 2:
                    return gap.bottom_mm + _EYE_IN_SLIT_SHARE * (gap.top_mm - gap.bottom_mm) - EYE_SHARE * height_mm
    depths = (item.tall_mm for item in here if item.form == "dug" and abs(item.placed.z_mm - ground_mm) < 1)
    return ground_mm - min(max(depths, default=0.0), _DEEPEST_SHARE * height_mm)


def _error_mm(item: Terrain) -> float:
    pose = item.placed
    if pose.error_deg == 0:
        return pose.error_mm
    return math.hypot(pose.error_mm, math.radians(pose.error_deg) * max(math.hypot(*c) for c in item.outline))
