"""Where no light may fall: on any tag or mark, since a line across one can stop the camera from reading it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely

from calibration.camera import Floats
from calibration.marks import CORNER_MARKS, MARK_MARGIN_MM, MARK_SIZE_MM, mark_centre_mm
from calibration.projector import ProjectorMap
from rules.game import Game
from rules.pieces import Point, Pose
from rules.terrain import rectangle
from server.battle import State
from server.camera.view import TableView
from server.fixings import Fixing, tag_fixing

_LEEWAY_MM = 3.0
_ERROR_BY_HAND_MM = 2.0
_EDGE_MARK_SLIDE_MM = 60.0  # either way from midway, where no live camera tells its place
_STEEPEST_SLANT = 0.9  # of a projector's light: millimetres sideways for each one of height


@dataclass(frozen=True)
class Shield:
    """A level rectangle."""

    pose: Pose
    length_mm: float
    width_mm: float

    def outline(self, projector: ProjectorMap) -> shapely.Polygon:
        """Grown by all that is unknown of where the light will fall."""
        leeway_mm = _LEEWAY_MM + (_ERROR_BY_HAND_MM if projector.error_mm is None else projector.error_mm)
        if projector.position_mm is None:
            leeway_mm += _STEEPEST_SLANT * max(self.pose.z_mm, 0.0)
        corners = rectangle(self.length_mm, self.width_mm)
        return shapely.Polygon([self.pose.table_from_own(corner) for corner in corners]).buffer(leeway_mm, quad_segs=4)

    def outline_px(self, projector: ProjectorMap) -> Floats:
        return pixels_at_height(projector, self.outline(projector).exterior, self.pose.z_mm)


def pixels_at_height(projector: ProjectorMap, ring: shapely.LinearRing, z_mm: float) -> Floats:
    points_mm = shapely.get_coordinates(ring)
    return projector.projector_from_table(np.column_stack([points_mm, np.full(len(points_mm), z_mm)]))


def corner_marks_mm(game: Game, view: TableView) -> tuple[Point, ...]:
    """The centres of marks 1 to 4, which come nearer the corners on a shrunken print."""
    centres = (mark_centre_mm(n, (game.width_mm, game.depth_mm), print_scale_of(game, view)) for n in CORNER_MARKS)
    return tuple((float(x), float(y)) for x, y in centres)


def shields_for(state: State, view: TableView) -> tuple[Shield, ...]:
    """`state` must be a spectator's: a dark square in a lit zone would give a hidden piece away."""
    game = state.game
    print_scale = print_scale_of(game, view)

    def over(fixing: Fixing, pose: Pose) -> Shield:
        edge_mm = (fixing.size_mm + 2 * fixing.margin_mm) * print_scale
        return Shield(Pose(*fixing.tag_mm(pose), pose.facing_deg), edge_mm, edge_mm)

    def tags() -> Iterator[Shield]:
        for item in (item for item in game.items if item.tag is not None):
            # A model that waits to be put back still stands where it was.
            for pose in filter(None, (item.pose, state.put_back.get(item.name))):
                yield over(tag_fixing(item, game, print_scale), pose)
        for pose in view.unknown.values():
            yield over(tag_fixing(None, game, print_scale), pose)

    def marks() -> Iterator[Shield]:
        card_mm = (MARK_SIZE_MM + 2 * MARK_MARGIN_MM) * print_scale
        for number in sorted({*CORNER_MARKS, *view.marks_seen}):
            x, y = view.marks_mm.get(number) or mark_centre_mm(number, (game.width_mm, game.depth_mm), print_scale)
            slide_mm = 0.0 if number in {*CORNER_MARKS, *view.marks_mm} else _EDGE_MARK_SLIDE_MM
            yield Shield(Pose(x, y, facing_deg=90.0 * (number - 1)), card_mm + 2 * slide_mm, card_mm)

    return *tags(), *marks()


def print_scale_of(game: Game, view: TableView) -> float:
    return round(view.calibration.print_scale if view.calibration else game.print_scale or 1.0, 2)
