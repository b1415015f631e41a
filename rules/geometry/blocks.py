"""Terrain and vehicles as upright prisms, which is all that a line of sight can meet."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import shapely

from rules.geometry.buildings import storey_walls
from rules.geometry.cells import Cells, Flags, Floats, Ints
from rules.geometry.measure import base_outline
from rules.ground import Region, as_region, footprint, polygons_of
from rules.pieces import Piece
from rules.terrain import Terrain

SEAL_MM = 0.01
"""Solids are grown by this, so that no line slips between two that touch or all but touch."""

_HAIR_MM = 1e-7  # other outlines are grown by this, so that their edges count as inside at any angle
_FOOTING_MM = -1e4  # what stands on the ground goes on down, so that nobody in a hole sees under it
_SLAB_MM = 1.0
_RIM_MM = 1.0


class Role(IntEnum):
    """What a block does to a line of sight."""

    FIXED = 0  # always blocks: hills, the sides of holes, a ruin's walls
    BULK = 1  # blocks, except for a piece whose centre is in it: obstacles, vehicles, a roofed building as a whole
    INNER = 2  # the walls and floors of a roofed building, which matter only where its bulk does not
    SHEER = 3  # is seen through: woods, smoke, fences


@dataclass(frozen=True)
class Block:
    owner: int
    region: Region
    bottom_mm: float
    top_mm: float
    role: Role


@dataclass(frozen=True)
class Blocks:
    """Blocks as arrays. `owner` indexes the scene's terrain items and then its vehicles."""

    cells: Cells
    owner: Ints
    bottom_mm: Floats
    top_mm: Floats
    role: Ints
    convex: Flags

    @staticmethod
    def of(blocks: Sequence[Block]) -> "Blocks":
        parts = [
            (block, part)
            for block in blocks
            if block.top_mm > block.bottom_mm
            for part in polygons_of(grown(block.region, _HAIR_MM if block.role is Role.SHEER else SEAL_MM))
        ]
        cells = Cells.of([part for _, part in parts])
        return Blocks(
            cells,
            np.array([block.owner for block, _ in parts], dtype=np.intp),
            np.array([block.bottom_mm for block, _ in parts], dtype=float),
            np.array([block.top_mm for block, _ in parts], dtype=float),
            np.array([block.role for block, _ in parts], dtype=np.intp),
            shapely.area(shapely.convex_hull(cells.regions)) - shapely.area(cells.regions) < 1e-6,
        )

    def __add__(self, other: "Blocks") -> "Blocks":
        return Blocks(
            self.cells + other.cells,
            np.concatenate([self.owner, other.owner]),
            np.concatenate([self.bottom_mm, other.bottom_mm]),
            np.concatenate([self.top_mm, other.top_mm]),
            np.concatenate([self.role, other.role]),
            np.concatenate([self.convex, other.convex]),
        )


def grown(region: Region, by_mm: float = _HAIR_MM) -> Region:
    return as_region(region.buffer(by_mm, join_style="mitre"))


def vehicle_block(owner: int, vehicle: Piece, ground_mm: float) -> Block:
    return Block(owner, base_outline(vehicle), ground_mm, ground_mm + vehicle.height_mm, Role.BULK)


def terrain_blocks(terrain: Sequence[Terrain]) -> Iterator[Block]:
    """The blocks of placed, stacked terrain."""
    holes = as_region(shapely.union_all([footprint(item) for item in terrain if item.form == "dug"]))
    holes_and_rims = grown(holes, _RIM_MM)
    for owner, item in enumerate(terrain):
        if item.tall_mm == 0:
            continue
        region, top_mm = footprint(item), item.placed.z_mm + item.tall_mm
        match item.form:
            case "ground":
                yield Block(owner, as_region(region.difference(holes_and_rims)), _FOOTING_MM, top_mm, Role.FIXED)
            case "dug":
                rim = as_region(grown(region, _RIM_MM).difference(holes))
                yield Block(owner, rim, _FOOTING_MM, item.placed.z_mm, Role.FIXED)
            case "solid":
                yield Block(owner, region, _FOOTING_MM, top_mm, Role.BULK)
            case "screen" | "volume":
                yield Block(owner, region, _FOOTING_MM, top_mm, Role.SHEER)
            case "shell":
                yield from _shell_blocks(owner, item)


def _shell_blocks(owner: int, item: Terrain) -> Iterator[Block]:
    role = Role.INNER if item.roofed else Role.FIXED
    if item.roofed:
        # It has rooms that nobody drew, so no line goes in at one window and out at another.
        yield Block(owner, footprint(item), _FOOTING_MM, item.placed.z_mm + item.tall_mm, Role.BULK)
    for floor in range(item.floors):
        floor_mm = item.placed.z_mm + floor * item.storey_mm
        bottom_mm, ceiling_mm = floor_mm if floor else _FOOTING_MM, floor_mm + item.storey_mm
        unbroken, bays = storey_walls(item, floor)
        yield Block(owner, unbroken, bottom_mm, ceiling_mm, role)
        for gap, bay in bays:
            yield Block(owner, bay, bottom_mm, gap.bottom_mm, role)
            yield Block(owner, bay, gap.top_mm, ceiling_mm, role)
        if item.roofed or floor < item.floors - 1:
            yield Block(owner, footprint(item), ceiling_mm - _SLAB_MM, ceiling_mm, role)
