"""What a piece is in or just behind, and the window that it stands at."""

import math
from dataclasses import dataclass

import shapely

from rules.geometry.buildings import WALL_MM, Gap, gaps
from rules.geometry.measure import Angle, Place, base_core, off_facing, pose_of
from rules.geometry.scene import Scene, ground_under
from rules.geometry.sight import Crossing, Sight
from rules.pieces import Piece, Pose, check_length
from rules.terrain import Terrain
from rules.units import MM_PER_INCH, within


@dataclass(frozen=True)
class AtGap:
    """A piece's place at a door, window or slit of the building that it is in."""

    gap: Gap
    back_mm: float  # from the edge of its base to the opening
    toward: Angle  # of the other party, off straight out, with the opening as the apex
    in_line: bool  # whether the line between the two centres passes through the opening, seen from above


@dataclass(frozen=True)
class Position:
    """Where a piece stands, in the terms that rulebooks use."""

    inside: tuple[Terrain, ...]  # all that its centre is on, hills and roads included; not a roof's building
    building: Terrain | None  # that it is in or on top of
    floor: int
    on_roof: bool
    z_mm: float

    def is_in(self, *kinds: str) -> bool:
        return any(item.kind in kinds for item in self.inside)


def position(scene: Scene, place: Place) -> Position:
    """What a piece or a point is in, and on which floor."""
    pose = pose_of(place)
    here = scene.terrain_at(pose.xy)
    z_mm = max(pose.z_mm, ground_under(here))
    shells = [item for item in here if item.form == "shell" and item.tall_mm > 0]
    building = max(shells, key=lambda item: item.placed.z_mm + item.tall_mm, default=None)
    floor = 0
    if building:
        storeys_up = math.floor((z_mm - building.placed.z_mm) / building.storey_mm + 0.25)
        floor = min(max(storeys_up, 0), building.floors + building.roofed - 1)
    on_roof = building is not None and floor == building.floors
    inside = tuple(item for item in here if not (on_roof and item is building))
    return Position(inside, building, floor, on_roof, z_mm)


def just_behind(scene: Scene, line: Sight, target: Piece, reach_mm: float = MM_PER_INCH) -> tuple[Crossing, ...]:
    """The crossings of a sight line that the target is in, or whose far side is within reach of its base.

    Nearest the target first. The wall round a window and the lip of a foxhole or a hill are among them.
    """
    check_length("The reach of cover", reach_mm, may_be_zero=True)
    core, radius_mm = base_core(target)
    (x0, y0, _), (x1, y1, _) = line.eye, line.aim

    def is_near(crossing: Crossing) -> bool:
        share = crossing.end_mm / max(line.length_mm, 1e-9)
        far_side = shapely.Point(x0 + share * (x1 - x0), y0 + share * (y1 - y0))
        return crossing.holds_target or within(core.distance(far_side) - radius_mm, reach_mm)

    holes = {item.name for item in scene.terrain_at(target.placed.xy) if item.form == "dug"}
    near = [crossing for crossing in line.crossings if crossing.name in holes or is_near(crossing)]
    return tuple(sorted(near, key=lambda crossing: (-round(crossing.end_mm, 4), crossing.name)))


def at_gaps(scene: Scene, piece: Piece, other: Place) -> tuple[AtGap, ...]:
    """The openings on a piece's floor that face the other party: any in line first, then the nearest."""
    where = position(scene, piece)
    if where.building is None:
        return ()
    core, radius_mm = base_core(piece)
    line = shapely.LineString([piece.placed.xy, pose_of(other).xy])
    found = []
    for gap in gaps(where.building):
        toward = off_facing(Pose(*gap.centre, facing_deg=gap.outward_deg), other)
        if gap.floor == where.floor and toward.within(90):
            opening = gap.across(WALL_MM)
            found.append(AtGap(gap, max(core.distance(opening) - radius_mm, 0.0), toward, line.intersects(opening)))
    return tuple(sorted(found, key=lambda at: (not at.in_line, round(at.back_mm, 6), round(at.toward.off_deg, 6))))
