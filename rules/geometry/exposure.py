"""How much of each of many bodies one eye sees.

A body is cut into upright strips. In each, the heights that a block hides follow exactly from where the line to
the strip enters and leaves the block, so only the width is sampled.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from rules.geometry.blocks import Role
from rules.geometry.cells import Flags, Floats, Ints, Spans
from rules.geometry.scene import Body, Scene
from rules.units import SAME_LENGTH_MM

STRIPS = 15
MIDDLE = STRIPS // 2
ACROSS = (np.arange(STRIPS) - MIDDLE) / STRIPS
"""The middle of each strip, as a share of the body's width to the left of its centre."""

_FEW = 16  # for so many targets, it is not worth weeding out the plainly hidden first
_DECIMALS = 3  # a sliver under 0.05% of a body is neither cover nor a target


@dataclass(frozen=True)
class Targets:
    """Bodies as arrays, made once for any number of eyes."""

    xy: Floats  # (bodies, 2)
    foot_mm: Floats
    height_mm: Floats
    width_mm: Floats
    length_mm: Floats
    facing_rad: Floats
    held_by: Flags  # (bodies, blocks)
    table_mm: tuple[float, float]
    eye_xy: Floats | None = None  # (bodies, 2), where each is seen from its own slightly different spot

    @staticmethod
    def of(scene: Scene, bodies: Sequence[Body]) -> "Targets":
        rows = [(*b.xy, b.foot_mm, b.height_mm, b.width_mm, b.length_mm, b.facing_deg) for b in bodies]
        table = np.array(rows, dtype=float).reshape(-1, 7)
        held_by = np.zeros((len(bodies), len(scene.blocks.owner)), dtype=bool)
        for row, body in zip(held_by, bodies, strict=True):
            row[list(body.held_by)] = True
        foot_mm, height_mm, width_mm, length_mm, facing_deg = table[:, 2:].T
        size_mm = scene.game.width_mm, scene.game.depth_mm
        return Targets(table[:, :2], foot_mm, height_mm, width_mm, length_mm, np.radians(facing_deg), held_by, size_mm)

    def offsets(self, eye: Body) -> Floats:
        """(bodies, 2): from the eye to each centre."""
        return np.asarray(self.xy - (eye.xy if self.eye_xy is None else self.eye_xy))

    def cast(self, scene: Scene, eye: Body, whose: Ints, ends: Floats, among: Flags) -> Spans:
        """The lines from the eye to some points, each of which is on the body that `whose` gives."""
        cells = scene.blocks.cells
        return (
            cells.cast(eye.xy, ends, among) if self.eye_xy is None else cells.cast_each(self.eye_xy[whose], ends, among)
        )

    def strips(self, eye: Body, which: Ints, across: Floats) -> Floats:
        """(bodies, strips, 2): where the strips stand. A figure's face the eye; a box's lie on its near faces."""
        offset = self.offsets(eye)[which]
        view = np.arctan2(offset[:, 1], offset[:, 0])[:, None]
        length, width = self.length_mm[which, None], self.width_mm[which, None]
        turn = view - self.facing_rad[which, None]
        cos, sin = np.cos(turn), np.sin(turn)
        left = across * np.where(length > 0, length * np.abs(sin) + width * np.abs(cos), width)
        # In the box's own frame, the line of view through a strip enters it once it is between both pairs of faces.
        between_ends = (left * sin * np.sign(cos) - length / 2) / np.maximum(np.abs(cos), 1e-9)
        between_sides = (-left * cos * np.sign(sin) - width / 2) / np.maximum(np.abs(sin), 1e-9)
        ahead = np.where(length > 0, np.maximum(between_ends, between_sides), 0.0)
        x, y = ahead * np.cos(view) - left * np.sin(view), ahead * np.sin(view) + left * np.cos(view)
        centres = self.xy[which, None, :]
        strips = centres + np.stack([x, y], axis=-1)
        # What overhangs the table is drawn back onto it, or it would be seen round a wall that runs to the edge.
        on_table = ((centres >= 0) & (centres <= self.table_mm)).all(axis=-1, keepdims=True)
        return np.asarray(np.where(on_table, np.clip(strips, 0, self.table_mm), strips))


@dataclass(frozen=True)
class Shadows:
    """For each span of a line to a strip, the part of the strip behind it, as shares of the body's height."""

    spans: Spans
    low: Floats
    high: Floats
    opaque: Flags


def shadows(scene: Scene, eye: Body, targets: Targets, which: Ints, across: Floats, among: Flags) -> Shadows:
    """The shadows that the blocks `among` throw on some strips of some targets. Rays count strips, then targets."""
    blocks = scene.blocks
    ends = targets.strips(eye, which, across).reshape(-1, 2)
    entered = np.asarray(targets.held_by[which].any(axis=0))
    entered[list(eye.held_by)] = True
    owner_entered = np.zeros(len(scene.owners), dtype=bool)
    owner_entered[blocks.owner[entered]] = True
    among = among & ((blocks.role != Role.INNER) | owner_entered[blocks.owner])
    among[list(eye.held_by)] = False

    spans = targets.cast(scene, eye, np.repeat(which, len(across)), ends, among)
    spans = spans.where(~targets.held_by[which[spans.ray // len(across)], spans.cell])
    target = which[spans.ray // len(across)]
    near, far = np.maximum(spans.enter, 1e-12), np.clip(spans.leave, 1e-12, 1.0)
    # A height h, a share t of the way along, lines up with h / t at the target; all heights are from the eye's.
    bottom, top = blocks.bottom_mm[spans.cell] - eye.eye_mm, blocks.top_mm[spans.cell] - eye.eye_mm
    top[np.abs(top) < SAME_LENGTH_MM] = 0.0
    foot, height = targets.foot_mm[target] - eye.eye_mm, targets.height_mm[target]
    low = np.clip((np.minimum(bottom / near, bottom / far) - foot) / height, 0, 1)
    high = np.clip((np.maximum(top / near, top / far) - foot) / height, 0, 1)
    return Shadows(spans, low, high, blocks.role[spans.cell] != Role.SHEER)


def sheer_depths_mm(scene: Scene, eye: Body, targets: Targets, spans: Spans) -> Floats:
    """How far the lines to the tops of the targets' heads run inside each span's block, measured flat."""
    if len(spans.ray) == 0:
        return np.empty(0)
    rise = (targets.foot_mm + targets.height_mm)[spans.ray] - eye.eye_mm
    headroom = scene.blocks.top_mm[spans.cell] - eye.eye_mm
    level = np.abs(rise) < SAME_LENGTH_MM
    at_top = headroom / np.where(level, 1.0, rise)
    enter = np.where(~level & (rise < 0), np.maximum(spans.enter, at_top), spans.enter)
    leave = np.minimum(np.where(~level & (rise > 0), np.minimum(spans.leave, at_top), spans.leave), 1.0)
    share = np.where(level & (headroom <= 0), 0.0, np.maximum(leave - enter, 0.0))
    return np.asarray(share * np.hypot(*targets.offsets(eye).T)[spans.ray])


def veiling(scene: Scene, eye: Body, targets: Targets) -> tuple[Spans, Floats]:
    """The spans, on the lines to the targets' centres, that are deeper than their veil allows, and those limits."""
    spans = targets.cast(scene, eye, np.arange(len(targets.xy)), targets.xy, scene.veiled)
    limits_mm = scene.veil_limits_mm[spans.cell, (spans.enter == 0).astype(int), (spans.leave >= 1).astype(int)]
    too_deep = sheer_depths_mm(scene, eye, targets, spans) > limits_mm + SAME_LENGTH_MM
    in_or_out = (spans.enter == 0) != (spans.leave >= 1)
    if len(slanting := np.flatnonzero(too_deep & in_or_out & (scene.fringe_mm[spans.cell] > 0))):
        ray, shares = spans.ray[slanting], np.column_stack([spans.enter, np.minimum(spans.leave, 1.0)])[slanting]
        stretches = targets.xy[ray, None] + (shares[:, :, None] - 1) * targets.offsets(eye)[ray, None]
        hearts = {cell: scene.heart(cell) for cell in np.unique(spans.cell[slanting])}
        met = [hearts[cell] for cell in spans.cell[slanting]]
        too_deep[slanting] = shapely.intersects(met, shapely.linestrings(stretches))
    return spans.where(too_deep), limits_mm[too_deep]


def hidden_stretches(cast: Shadows) -> tuple[Ints, Floats, Floats]:
    """The opaque shadows with their overlaps taken out: ray, low and high."""
    keep = cast.opaque & (cast.high > cast.low)
    ray, low, high = cast.spans.ray[keep], cast.low[keep], cast.high[keep]
    # Setting each ray's shadows two units above the last ray's lets one running maximum serve them all.
    order = np.argsort(2 * ray + low)
    ray, low, high = ray[order], low[order], high[order]
    covered_to = np.concatenate([[-1.0], np.maximum.accumulate(2 * ray + high)])[:-1] - 2 * ray
    low = np.maximum(low, covered_to)
    return ray, low, np.maximum(high, low)


def exposures(scene: Scene, eye: Body, targets: Targets) -> Floats:
    """The share of each target that is in view."""
    in_view = np.zeros(len(targets.xy))
    undecided = np.ones(len(targets.xy), dtype=bool)
    opaque = scene.blocks.role != Role.SHEER
    if scene.veiled.any():
        undecided[veiling(scene, eye, targets)[0].ray] = False
    if undecided.sum() > _FEW:
        undecided[_plainly_hidden(scene, eye, targets, np.flatnonzero(undecided), opaque)] = False
    which = np.flatnonzero(undecided)
    if len(which):
        ray, low, high = hidden_stretches(shadows(scene, eye, targets, which, ACROSS, opaque))
        in_view[which] = 1 - np.bincount(ray // STRIPS, high - low, len(which)) / STRIPS
    return rounded(in_view)


def rounded(shares: Floats) -> Floats:
    # The nudge keeps shares such as 0.4375 from rounding up or down by chance.
    return np.round(shares + 1e-7, _DECIMALS)


def _plainly_hidden(scene: Scene, eye: Body, targets: Targets, which: Ints, opaque: Flags) -> Ints:
    """Figures whose two outer strips are wholly behind one convex block, which must then hide all between."""
    blocks = scene.blocks
    cast = shadows(scene, eye, targets, which, ACROSS[[0, -1]], opaque & blocks.convex & (blocks.role != Role.INNER))
    whole = cast.spans.where((cast.low == 0) & (cast.high == 1))
    pairs, count = np.unique(whole.ray // 2 * len(opaque) + whole.cell, return_counts=True)
    hidden: Ints = which[pairs[count == 2] // max(len(opaque), 1)]
    return np.asarray(hidden[targets.length_mm[hidden] == 0])
