"""What one piece sees of another, and why."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Literal

import numpy as np

from rules.geometry.blocks import Role
from rules.geometry.cells import Floats
from rules.geometry.exposure import (
    ACROSS,
    MIDDLE,
    STRIPS,
    Shadows,
    Targets,
    exposures,
    hidden_stretches,
    rounded,
    shadows,
    sheer_depths_mm,
    veiling,
)
from rules.geometry.measure import Place, bearing_deg, edge_error_mm, off_facing, step
from rules.geometry.scene import Body, Scene
from rules.pieces import Piece, Point3
from rules.terrain import Terrain

Verdict = Literal["clear", "partial", "blocked"]

_ALL = np.ones(STRIPS, dtype=bool)
_TRUNK = np.abs(ACROSS) < 0.3
# Each part is some strips, between two shares of the height.
_UPRIGHT = {
    "head": (np.abs(ACROSS) < 0.15, 0.85, 1.0),
    "chest": (_TRUNK, 0.62, 0.85),
    "arms": (~_TRUNK, 0.5, 0.85),
    "abdomen": (_TRUNK, 0.47, 0.62),
    "legs": (_ALL, 0.0, 0.47),
}
_PRONE = {
    "head": (np.abs(ACROSS) < 0.15, 0.5, 1.0),
    "chest": (_TRUNK, 0.0, 0.8),
    "arms": (~_TRUNK, 0.0, 0.7),
    "abdomen": (_TRUNK, 0.0, 0.6),
    "legs": (_ALL, 0.0, 0.5),
}
_VEHICLE = {"turret": (_TRUNK, 0.65, 1.0), "upper hull": (_ALL, 0.35, 0.65), "lower hull": (_ALL, 0.0, 0.35)}


@dataclass(frozen=True)
class Crossing:
    """One stretch of the line of sight on which something stands before some of the target.

    Distances are flat, from the eye. A wood that is entered twice makes two crossings, as do a ruin's two walls.
    """

    name: str
    kind: str  # of terrain, or "vehicle"
    material: str
    start_mm: float
    end_mm: float
    share: float  # of the target that is behind this stretch
    opaque: bool
    depth_mm: float  # of the line to the top of the target's head that is inside it; 0 for opaque things
    holds_observer: bool
    holds_target: bool

    @property
    def length_mm(self) -> float:
        """The thickness of a wall along the line, or the ground crossed in a wood."""
        return self.end_mm - self.start_mm


@dataclass(frozen=True)
class Sight:
    verdict: Verdict
    exposure: float  # the share of the target's body in view
    parts: Mapping[str, float]  # the share of each part in view
    blocked_by: str | None  # only where the verdict is "blocked"
    blocked_at: Point3 | None
    hidden_by: str | None  # what hides most of the target, unless the verdict is "clear"
    crossings: tuple[Crossing, ...]  # nearest the eye first
    eye: Point3
    aim: Point3  # the middle of the target's body
    length_mm: float  # flat, from centre to centre
    _jostled: Callable[[], list[float]] = field(compare=False, repr=False)

    @cached_property
    def exposure_range(self) -> tuple[float, float]:
        """The least and most that the camera's errors allow. It takes longer than all the rest, so it waits."""
        doubts = [self.exposure, *self._jostled()]
        return min(doubts), max(doubts)

    @property
    def close_call(self) -> bool:
        """Whether the verdict could be another, within the camera's errors."""
        return len({verdict_of(exposure) for exposure in self.exposure_range}) > 1

    def depth_mm(self, *kinds: str) -> float:
        """How much of these kinds, such as woods or smoke, the line crosses in all. Overlaps count once."""
        total_mm = reached_mm = 0.0
        for crossing in self.crossings:
            if crossing.kind in kinds and crossing.depth_mm > 0:
                total_mm += min(crossing.depth_mm, max(crossing.end_mm - reached_mm, 0.0))
                reached_mm = max(reached_mm, crossing.end_mm)
        return total_mm


def verdict_of(exposure: float) -> Verdict:
    return "blocked" if exposure <= 0 else "clear" if exposure >= 1 else "partial"


def sight(scene: Scene, observer: Place, target: Place) -> Sight:
    """From a piece's eye, or from a point such as a burst, to a piece's body or a point."""
    eye, body = scene.body(observer), scene.body(target)
    targets = Targets.of(scene, [body])
    cast = shadows(scene, eye, targets, np.array([0]), ACROSS, np.ones(len(scene.blocks.owner), dtype=bool))
    strips = targets.strips(eye, np.array([0]), ACROSS)[0]
    crossings = tuple(sorted(_crossings(scene, eye, targets, cast, strips), key=_nearest_first))
    exposure, parts = _in_view(cast, target)
    length_mm = math.dist(eye.xy, body.xy)

    solid = [crossing for crossing in crossings if crossing.opaque]
    most = max(solid, key=lambda crossing: crossing.share, default=None)
    hidden_by, stop_mm = (most.name, most.start_mm) if most and exposure < 1 else (None, length_mm)
    veils, limits_mm = veiling(scene, eye, targets)
    if len(limits_mm):
        stops_mm = np.round(veils.enter * length_mm + limits_mm, 6)
        if exposure > 0 or stops_mm.min() < stop_mm:
            hidden_by = scene.owners[scene.blocks.owner[veils.cell[stops_mm.argmin()]]].name
            stop_mm = float(stops_mm.min())
        exposure, parts = 0.0, dict.fromkeys(parts, 0.0)

    start, aim = (*eye.xy, eye.eye_mm), (*body.xy, body.foot_mm + body.height_mm / 2)
    x, y, z = (a + (b - a) * stop_mm / max(length_mm, 1e-9) for a, b in zip(start, aim, strict=True))
    return Sight(
        verdict=verdict_of(exposure),
        exposure=exposure,
        parts=parts,
        blocked_by=hidden_by if exposure == 0 else None,
        blocked_at=(x, y, z) if exposure == 0 else None,
        hidden_by=hidden_by,
        crossings=crossings,
        eye=start,
        aim=aim,
        length_mm=length_mm,
        _jostled=partial(_jostled, scene, observer, target, eye, body),
    )


def exposure_table(scene: Scene, observers: Sequence[Place], targets: Sequence[Place]) -> Floats:
    """(observers, targets): the same exposures as `sight` gives, without the reasons and far faster."""
    bodies = Targets.of(scene, [scene.body(target) for target in targets])
    rows = [exposures(scene, scene.body(observer), bodies) for observer in observers]
    return np.array(rows).reshape(len(observers), len(targets))


def watchers(scene: Scene, target: Place, observers: Sequence[Piece], arc_deg: float = 360.0) -> dict[str, float]:
    """Who covers a piece or a spot: the exposure to each observer who has it in view and in his front arc.

    To ask about a spot that a piece might move to, pass `piece.at(x, y)`.
    """
    facing = [observer for observer in observers if off_facing(observer, target).within(arc_deg / 2)]
    seen = zip(facing, exposure_table(scene, facing, [target])[:, 0].tolist(), strict=True)
    return {piece.name: share for piece, share in sorted(seen, key=lambda pair: (-pair[1], pair[0].name)) if share > 0}


def kind_and_material(owner: Terrain | Piece) -> tuple[str, str]:
    return (owner.kind, owner.made_of) if isinstance(owner, Terrain) else ("vehicle", "steel")


def _nearest_first(crossing: Crossing) -> tuple[float, str]:
    return round(crossing.start_mm, 4), crossing.name


def _in_view(cast: Shadows, target: Place) -> tuple[float, dict[str, float]]:
    strip, low, high = hidden_stretches(cast)

    def share(strips: np.ndarray, bottom: float, top: float) -> float:
        if len(strip) == 0:
            return 1.0
        hidden = (np.clip(high, bottom, top) - np.clip(low, bottom, top))[strips[strip]].sum()
        return float(rounded(1 - hidden / (strips.sum() * (top - bottom))))

    if not isinstance(target, Piece):
        return share(_ALL, 0, 1), {}
    parts = _VEHICLE if target.is_vehicle else _PRONE if target.posture == "prone" else _UPRIGHT
    return share(_ALL, 0, 1), {name: share(*part) for name, part in parts.items()}


def _crossings(scene: Scene, eye: Body, targets: Targets, cast: Shadows, strips: Floats) -> Iterator[Crossing]:
    spans, owner_of = cast.spans, scene.blocks.owner
    length_mm = math.dist(eye.xy, targets.xy[0])

    # Woods and the like are measured on the one line between the centres, as with a tape.
    sheer = scene.blocks.cells.cast(eye.xy, targets.xy, scene.blocks.role == Role.SHEER)
    depths_mm = sheer_depths_mm(scene, eye, targets, sheer)
    for cell, enter, leave, depth_mm in zip(sheer.cell, sheer.enter, sheer.leave, depths_mm, strict=True):
        top_mm, end = scene.blocks.top_mm[cell] - eye.eye_mm, min(leave, 1.0)
        shadow_mm = eye.eye_mm + max(top_mm / max(enter, 1e-12), top_mm / max(end, 1e-12))
        share = float(rounded(np.clip((shadow_mm - targets.foot_mm[0]) / targets.height_mm[0], 0, 1)))
        if share > 0:
            owner = scene.owners[owner_of[cell]]
            stretch = float(enter * length_mm), float(end * length_mm)
            holds = bool(enter == 0), bool(leave >= 1)
            yield Crossing(owner.name, *kind_and_material(owner), *stretch, share, False, float(depth_mm), *holds)

    strip_mm = np.hypot(*(strips - eye.xy).T)[spans.ray]
    start_mm, end_mm = spans.enter * strip_mm, np.minimum(spans.leave, 1.0) * strip_mm
    hiding = cast.opaque & (cast.high > cast.low)
    for index in np.unique(owner_of[spans.cell[hiding]]):
        owner = scene.owners[index]
        for group in _overlapping(np.flatnonzero(hiding & (owner_of[spans.cell] == index)), start_mm, end_mm):
            mine = np.zeros(len(hiding), dtype=bool)
            mine[group] = True
            _, low, high = hidden_stretches(replace(cast, opaque=mine))
            share = float(rounded((high - low).sum() / STRIPS))
            off_centre = np.abs(spans.ray[group] - MIDDLE)
            central = group[off_centre == off_centre.min()]
            stretch = float(start_mm[central].min()), float(end_mm[central].max())
            holds = bool(spans.enter[central].min() == 0), bool(spans.leave[central].max() >= 1)
            if share > 0:
                yield Crossing(owner.name, *kind_and_material(owner), *stretch, share, True, 0.0, *holds)


def _overlapping(spans: np.ndarray, start_mm: Floats, end_mm: Floats) -> list[np.ndarray]:
    """One item's spans, split where there is a clear space between them along the line."""
    spans = spans[np.argsort(start_mm[spans])]
    apart = start_mm[spans][1:] > np.maximum.accumulate(end_mm[spans])[:-1] + 10.0
    return np.split(spans, np.flatnonzero(apart) + 1)


def _jostled(scene: Scene, observer: Place, target: Place, eye: Body, body: Body) -> list[float]:
    """The exposures with both ends moved by their errors, and by that of the scenery near the line."""
    ends = np.array([eye.xy, body.xy])
    margin_mm = max(body.width_mm, body.length_mm)
    scenery_mm = float(scene.block_error_mm[scene.blocks.cells.near(ends, margin_mm)].max(initial=0.0))
    eye_mm, body_mm = (math.hypot(edge_error_mm(place), scenery_mm) for place in (observer, target))
    if eye_mm == body_mm == 0:
        return []
    ahead_deg = bearing_deg(observer, target)
    turns = [ahead_deg + turn for turn in (0, 90, 180, 270)]
    bodies = [replace(body, xy=step(body.xy, turn, body_mm)) for turn in turns]
    eye_xy = np.repeat([step(eye.xy, turn, eye_mm) for turn in turns], len(bodies), axis=0)
    targets = replace(Targets.of(scene, bodies * len(turns)), eye_xy=eye_xy)
    return [float(share) for share in exposures(scene, eye, targets)]
