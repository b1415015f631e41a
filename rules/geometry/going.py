"""What the ground costs one mover: a rulebook's prices laid over the table."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import shapely

from rules.errors import RulesError
from rules.geometry.blocks import SEAL_MM, grown
from rules.geometry.buildings import storey_walls
from rules.geometry.cells import Cells, Floats, Spans
from rules.geometry.measure import base_outline
from rules.geometry.scene import Scene
from rules.ground import Region, as_region, footprint
from rules.pieces import Piece, Point
from rules.terrain import Terrain

IMPASSABLE = math.inf


@dataclass(frozen=True)
class MoveCosts:
    """A rulebook's prices, in millimetres of open ground. Keys are names of terrain items, or else kinds.

    What is not listed is free, except that vehicles and the walls of buildings cannot be crossed.
    """

    per_mm: Mapping[str, float] = field(default_factory=dict)
    """What each millimetre inside costs. Where areas overlap a road counts, or else the dearest."""
    crossing_mm: Mapping[str, float] = field(default_factory=dict)
    """Paid on entering. Also "door", "window", "slit" and "vehicle"; for a building, the price of its solid wall."""
    climb: float = 0.0
    """Paid for each millimetre of height gained on a hill."""
    storey_mm: float = 0.0
    """Paid for each floor up or down."""

    def __post_init__(self) -> None:
        if not all(factor > 0 for factor in self.per_mm.values()):
            raise RulesError("A cost per distance moved is zero, negative or not a number. Open ground costs 1.")
        if not all(price >= 0 for price in (*self.crossing_mm.values(), self.climb, self.storey_mm)):
            raise RulesError("The cost of an obstacle is negative or not a number. Give zero or more.")

    def factor(self, item: Terrain) -> float:
        return self.per_mm.get(item.name, self.per_mm.get(item.kind, 1.0))

    def fee_mm(self, item: Terrain) -> float:
        usual = IMPASSABLE if item.form == "shell" else 0.0
        return self.crossing_mm.get(item.name, self.crossing_mm.get(item.kind, usual))


@dataclass(frozen=True)
class Patch:
    """Ground with a price: a fee to enter it, or a factor on the distance in it."""

    name: str
    kind: str
    region: Region
    fee_mm: float = 0.0
    factor: float = 1.0


@dataclass(frozen=True)
class Going:
    """The priced ground, as arrays. No two patches with a factor overlap."""

    patches: tuple[Patch, ...]
    cells: Cells
    fee_mm: Floats
    extra: Floats  # the factor, less the 1 that all ground costs

    @staticmethod
    def of(scene: Scene, mover: Piece, costs: MoveCosts, stops: Sequence[Point], reach_mm: float) -> "Going":
        """The ground within reach of some stops. A vehicle keeps half its width from what it cannot cross."""
        clearance_mm = min(mover.base.length_mm, mover.base.width_mm) / 2 if mover.is_vehicle else 0.0
        near = scene.footprints.near(np.array(stops), reach_mm + clearance_mm)
        terrain = [scene.terrain[index] for index in np.flatnonzero(near)]
        patches = [*_areas(terrain, costs), *_obstacles(terrain, costs, mover), *_hulls(scene, mover, costs)]
        if clearance_mm:
            patches += _margins(patches, clearance_mm, stops)
        return Going.over(patches)

    @staticmethod
    def over(patches: Sequence[Patch]) -> "Going":
        kept = tuple(patch for patch in patches if not patch.region.is_empty)
        return Going(
            kept,
            Cells.of([patch.region for patch in kept]),
            np.array([patch.fee_mm for patch in kept], dtype=float),
            np.array([patch.factor - 1 for patch in kept], dtype=float),
        )

    @property
    def least_factor(self) -> float:
        return 1 + float(self.extra.min(initial=0.0))

    def cost_mm(self, origin: Point, ends: Floats) -> Floats:
        """The cost of the straight line from a point to each of the (n, 2) ends."""
        return self.cost_along(self.cells.cast(origin, ends), np.hypot(*(ends - origin).T), np.ones(len(ends)))

    def cost_along(self, spans: Spans, length_mm: Floats, share: Floats) -> Floats:
        """The cost of the first `share` of each ray. What a ray starts in has been paid for already."""
        stop = share[spans.ray]
        fees = np.where((spans.enter > 0) & (spans.enter < stop), self.fee_mm[spans.cell], 0.0)
        inside_mm = np.maximum(np.minimum(spans.leave, stop) - spans.enter, 0.0) * length_mm[spans.ray]
        surcharge = np.bincount(spans.ray, fees + inside_mm * self.extra[spans.cell], len(share))
        return np.asarray(share * length_mm + surcharge)

    def affordable(self, origin: Point, ends: Floats, budget_mm: float) -> Floats:
        """The share of each straight line that a budget pays for."""
        spans, length_mm = self.cells.cast(origin, ends), np.hypot(*(ends - origin).T)
        share, stride = np.zeros(len(ends)), 1.0
        for _ in range(16):
            further = np.minimum(share + stride, 1.0)
            share = np.where(self.cost_along(spans, length_mm, further) <= budget_mm + 1e-9, further, share)
            stride /= 2
        return share


def _areas(terrain: Sequence[Terrain], costs: MoveCosts) -> Iterator[Patch]:
    """Priced areas, each without the parts that a road or a dearer area takes. So a road bridges a river."""
    priced = [item for item in terrain if item.kind == "road" or costs.factor(item) != 1]
    taken: list[Region] = []
    for item in sorted(priced, key=lambda item: (item.kind != "road", -costs.factor(item), item.name)):
        region, factor = _less(footprint(item), taken), costs.factor(item)
        taken.append(footprint(item))
        if factor == IMPASSABLE:
            yield Patch(item.name, item.kind, grown(region, SEAL_MM), fee_mm=IMPASSABLE)
        elif factor != 1:
            yield Patch(item.name, item.kind, grown(region), factor=factor)


def _obstacles(terrain: Sequence[Terrain], costs: MoveCosts, mover: Piece) -> Iterator[Patch]:
    roads = [footprint(item) for item in terrain if item.kind == "road"]
    for item in terrain:
        fee_mm = costs.fee_mm(item)
        if item.form == "shell" and not mover.is_vehicle:
            unbroken, bays = storey_walls(item, 0)
            yield Patch(item.name, item.kind, grown(unbroken, SEAL_MM), fee_mm)
            for gap, bay in bays:
                price_mm = costs.crossing_mm.get(gap.kind, IMPASSABLE if gap.kind == "slit" else 0.0)
                yield Patch(item.name, gap.kind, grown(bay), price_mm)
            continue
        if item.form == "ground" and item.tall_mm > 0:
            fee_mm += costs.climb * item.tall_mm
        if fee_mm > 0:
            region = _less(footprint(item), roads) if item.form in ("flat", "volume") else footprint(item)
            yield Patch(item.name, item.kind, grown(region, SEAL_MM), fee_mm)


def _hulls(scene: Scene, mover: Piece, costs: MoveCosts) -> Iterator[Patch]:
    for vehicle in scene.vehicles:
        if vehicle.name != mover.name:
            fee_mm = costs.crossing_mm.get("vehicle", IMPASSABLE)
            yield Patch(vehicle.name, "vehicle", grown(base_outline(vehicle), SEAL_MM), fee_mm)


def _margins(patches: Sequence[Patch], clearance_mm: float, stops: Sequence[Point]) -> list[Patch]:
    """Room round what cannot be crossed. It is narrowed where the mover has really been put closer than that."""
    where = shapely.MultiPoint(stops)
    margins = []
    for patch in patches:
        if patch.fee_mm == IMPASSABLE and not patch.region.is_empty:
            room_mm = min(clearance_mm, patch.region.distance(where)) - 2 * SEAL_MM
            if room_mm > 0:
                margins.append(Patch(patch.name, patch.kind, patch.region.buffer(room_mm, quad_segs=2), IMPASSABLE))
    return margins


def _less(region: Region, others: Sequence[Region]) -> Region:
    for other in others:
        if region.intersects(other):
            region = as_region(region.difference(other))
    return region
