"""A horizon sweep: along rays all round a point, which heights are in view at each distance.

A line from the point is named by its slope, the height that it has gained by the end of its ray. All that stands on
the ground hides the slopes below a horizon, which only ever rises along a ray. Lintels, floors and lofts each hide a
band of slopes. Given the heights of heads along the rays, both come down to linear inequalities.
"""

from dataclasses import dataclass

import numpy as np

from rules.geometry.blocks import FOOTING_MM, Role
from rules.geometry.cells import Flags, Floats, Ints, Spans
from rules.geometry.exposure import lowest_slopes, past_observer
from rules.geometry.fan import Fan
from rules.geometry.runs import Runs, negative_part
from rules.geometry.scene import Body, Scene
from rules.geometry.skyline import Skyline

_STEEP_MM = 1e15  # a slope that stands for straight up
_GRAZE_MM = 1e-6  # a line that only touches a block passes


@dataclass(frozen=True)
class Heads:
    """How far above the source a man's head or eye would be, along rays. It changes evenly within each run."""

    runs: Runs
    at_start_mm: Floats
    at_end_mm: Floats

    def meeting(self, others: Runs) -> "Heads":
        """Only the runs that overlap some of these."""
        kept = np.zeros(len(self.runs), dtype=bool)
        kept[self.runs.overlapping(others.lane, others.start, others.end)[1]] = True
        return Heads(self.runs.where(kept), self.at_start_mm[kept], self.at_end_mm[kept])

    def along(self, ray: Ints, start: Floats, end: Floats) -> tuple[Ints, Runs, Floats, Floats]:
        """The overlaps with some intervals: whose each is, where it lies, and the heads' heights at its two ends."""
        other, run = self.runs.overlapping(ray, start, end)
        first, last, first_mm = self.runs.start[run], self.runs.end[run], self.at_start_mm[run]
        climb_mm = (self.at_end_mm[run] - first_mm) / (last - first)
        start, end = np.maximum(start[other], first), np.minimum(end[other], last)
        return (
            other,
            Runs(ray[other], start, end),
            first_mm + climb_mm * (start - first),
            first_mm + climb_mm * (end - first),
        )


class Sweep:
    """All that is in the way along the rays of a fan, seen from one height at its origin."""

    def __init__(self, scene: Scene, fan: Fan, source: Body, source_mm: float, stops: Floats, among: Flags) -> None:
        self._scene, self._fan, self._source_mm, blocks = scene, fan, source_mm, scene.blocks
        spans = fan.cast(blocks.cells, stops, among & (blocks.role != Role.SHEER))
        enter = past_observer(blocks, source, spans, fan.reach_mm)
        spans = Spans(spans.ray, spans.cell, enter, spans.leave).where(enter < np.minimum(spans.leave, 1.0))
        grounded = blocks.bottom_mm[spans.cell] == FOOTING_MM
        self._horizon, self._horizon_mm = self._rising(spans.where(grounded))
        self._floating = spans.where(~grounded)
        self._veilings = [(veiling, fan.cast(blocks.cells, stops, veiling.among(blocks))) for veiling in scene.veilings]

    def stops(self, highest_mm: float) -> Floats:
        """For each ray, a share of its length beyond which nothing up to that height is in view."""
        stops, rise_mm, horizon = np.ones(len(self._fan)), highest_mm - self._source_mm, self._horizon
        rising = self._horizon_mm > 0
        beyond = np.maximum(horizon.start[rising], rise_mm / self._horizon_mm[rising])
        np.minimum.at(stops, horizon.lane[rising], beyond)
        return stops

    def in_view(self, heads: Heads, *, looking_out: bool) -> Runs:
        """Where the heads are in view. Veils may differ by whether the source looks out or is looked at."""
        whose, part, start_mm, end_mm = heads.along(self._horizon.lane, self._horizon.start, self._horizon.end)
        start, end = _below(part, start_mm, end_mm, self._horizon_mm[whose])
        seen = Runs.of(heads.runs.lane, heads.runs.start, heads.runs.end) - _union(part.lane, start, end)
        seen -= self._behind(self._floating, heads.meeting(seen))
        for veiling, spans in self._veilings:
            if len(spans.ray):
                fan = self._fan
                heart = None if veiling.heart is None else veiling.heart.cast(fan.origin, fan.ends)
                deep = seen & veiling.too_deep(spans, np.full(len(fan), fan.reach_mm), heart, looking_out=looking_out)
                seen -= deep & self._behind(spans, heads.meeting(deep))
        return seen

    def _skyline(self, spans: Spans) -> Skyline:
        return self._scene.skyline(spans, np.array(self._fan.origin), self._fan.ends)

    def _rising(self, spans: Spans) -> tuple[Runs, Floats]:
        """The stretches of rays over which the horizon stays the same, and its slope on each."""
        blocks, skyline = self._scene.blocks, self._skyline(spans)
        # A man who stands in a hedge or a house is not hidden by its bulk.
        passed = np.minimum(spans.leave, spans.enter + blocks.astride_mm[spans.cell] / self._fan.reach_mm)
        passed = np.where(blocks.role[spans.cell] == Role.BULK, np.minimum(passed, 1.0), 0.0)
        ray, start = spans.ray[skyline.span], np.maximum(skyline.share, passed[skyline.span])
        order = np.argsort(2 * ray + start, kind="stable")
        ray, start, slope_mm = ray[order], start[order], skyline.slopes(self._source_mm)[order]
        # As angles, slopes are bounded, so that one running maximum serves all the rays.
        rank = 4 * ray + np.arctan(slope_mm / self._fan.reach_mm)
        record = np.diff(np.maximum.accumulate(rank), prepend=-np.inf) > 0
        ray, start = ray[record], start[record]
        runs = Runs(ray, start, np.where(np.diff(ray, append=-1) == 0, np.roll(start, -1), 1.0))
        return runs.where(runs.length > 0), slope_mm[record][runs.length > 0]

    def _behind(self, spans: Spans, heads: Heads) -> Runs:
        """Where the lines to the heads pass through these spans' blocks."""
        furthest = np.zeros(len(self._fan))
        furthest[heads.runs.lane] = heads.runs.end
        spans = spans.where(spans.enter < furthest[spans.ray])
        blocks, skyline, source_mm = self._scene.blocks, self._skyline(spans), self._source_mm
        slopes, leave = skyline.slopes(source_mm), np.minimum(spans.leave, 1.0)

        whose, part, start_mm, end_mm = heads.along(spans.ray, leave, np.ones(len(leave)))
        low_mm, high_mm = lowest_slopes(blocks, spans, skyline, source_mm)[whose], skyline.greatest(slopes)[whose]
        beyond = _between(part, start_mm, end_mm, low_mm, high_mm)

        # A head that is over, under or in a block is hidden unless the line enters its outline on that same side.
        piece = skyline.pieces
        span = skyline.span[piece]
        whose, part, start_mm, end_mm = heads.along(spans.ray[span], skyline.share[piece], skyline.share[piece + 1])
        piece, span, head_mm = piece[whose], span[whose], (start_mm + end_mm) / 2 + source_mm
        top_mm = np.minimum(skyline.top_mm[piece], skyline.top_mm[piece + 1])
        bottom_mm = np.maximum(blocks.bottom_mm[spans.cell[span]], top_mm - blocks.thick_mm[spans.cell[span]])
        low_mm = np.where(
            head_mm > bottom_mm, -_STEEP_MM, (bottom_mm - source_mm) / np.maximum(spans.enter[span], 1e-12)
        )
        high_mm = np.where(head_mm < top_mm, _STEEP_MM, np.maximum(slopes[skyline.first[span]], slopes[piece]))
        return beyond | _between(part, start_mm, end_mm, low_mm, high_mm)


def _below(part: Runs, start_mm: Floats, end_mm: Floats, slope_mm: Floats) -> tuple[Floats, Floats]:
    """The part of each interval on which heads are below the line of some slope."""
    over = start_mm - slope_mm * part.start + _GRAZE_MM, end_mm - slope_mm * part.end + _GRAZE_MM
    return negative_part(part.start, part.end, *over)


def _between(part: Runs, start_mm: Floats, end_mm: Floats, low_mm: Floats, high_mm: Floats) -> Runs:
    start, end = _below(part, start_mm, end_mm, high_mm)
    later, sooner = _below(part, -start_mm, -end_mm, -low_mm)
    return _union(part.lane, np.maximum(start, later), np.minimum(end, sooner))


def _union(lane: Ints, start: Floats, end: Floats) -> Runs:
    kept = end > start
    return Runs.of(lane[kept], start[kept], end[kept], 1e-9)
