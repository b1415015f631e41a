"""How far the camera's errors could change what one piece sees of another."""

import math
from dataclasses import replace

import numpy as np
import shapely

from rules.geometry.blocks import FOOTING_MM
from rules.geometry.exposure import Shadows, in_view
from rules.geometry.scene import Body
from rules.geometry.strips import Views

_AHEAD_LEFT_BACK_RIGHT = np.array([1, 1j, -1, -1j])
_EYE_STEP, _BODY_STEP = np.divmod(np.arange(16), 4)  # every pairing of those four
_PLACES_TRIED = 3  # for a proof that the target stays hidden; each costs a fiftieth of what it may save


def jostled(views: Views, body: Body, cast: Shadows | None, eye_error_mm: float, body_error_mm: float) -> list[float]:
    """The exposures with both ends of one line moved by their errors, and by that of the scenery near it.

    Each end keeps to its slope as it moves, so that a line over a crest is in doubt too.
    """
    scene, eye, cells = views.scene, views.observer, views.scene.blocks.cells
    slack_mm = max(eye_error_mm, body_error_mm) + float(scene.block_error_mm.max(initial=0.0))
    if slack_mm == 0 or not (near := cells.along(eye.xy, body.xy, body.half_span_mm + slack_mm)).any():
        return []
    scenery_mm = float(scene.block_error_mm[near].max())
    eye_mm, body_mm = math.hypot(eye_error_mm, scenery_mm), math.hypot(body_error_mm, scenery_mm)
    if eye_mm == body_mm == 0 or (cast and _deeply_hidden(views, body, cast, max(eye_mm, body_mm))):
        return []
    ahead = complex(body.xy[0] - eye.xy[0], body.xy[1] - eye.xy[1]) or 1.0
    turned = _AHEAD_LEFT_BACK_RIGHT * ahead / abs(ahead)
    steps = np.column_stack([turned.real, turned.imag])
    eye_steps, body_steps = eye_mm * steps[_EYE_STEP], body_mm * steps[_BODY_STEP]
    eyes = np.column_stack([eye.xy + eye_steps, eye.eye_mm + eye_steps @ eye.slope])
    bodies = views.targets[np.zeros(len(eyes), dtype=np.intp)]
    bodies = replace(bodies, xy=body.xy + body_steps, foot_mm=body.foot_mm + body_steps @ body.slope)
    hidden = cast is not None and len(np.unique(cast.spans.ray[cast.high - cast.low == 1])) == len(cast.strips.width)
    shares: list[float] = in_view(Views.of(scene, eye, bodies, near, eyes), mostly_hidden=hidden).tolist()
    return shares


def _deeply_hidden(views: Views, body: Body, cast: Shadows, error_mm: float) -> bool:
    """Whether some place on the line is so deep in a hill, a house or a hull that no error could clear it."""
    scene, eye, blocks, spans, skyline = views.scene, views.observer, views.scene.blocks, cast.spans, cast.skyline
    central = int(np.abs(cast.strips.across).argmin())
    grounded = (spans.ray == central) & (cast.high == 1) & (blocks.bottom_mm[spans.cell] == FOOTING_MM)
    length_mm, reach_mm = math.dist(eye.xy, cast.strips.xy[central]), body.half_span_mm + error_mm
    if not grounded.any() or length_mm < 4 * reach_mm:
        return False
    piece = skyline.pieces
    piece = piece[grounded[skyline.span[piece]]]
    share, top_mm = ((ends[piece] + ends[piece + 1]) / 2 for ends in (skyline.share, skyline.top_mm))
    rise_mm = float(cast.foot_mm.max()) + body.height_mm - eye.eye_mm
    over_mm = top_mm - eye.eye_mm - share * rise_mm
    # The ends may move up their slopes, and the line may be shorter or longer and so steeper.
    lift_mm = (
        error_mm * (math.hypot(*eye.slope) + math.hypot(*body.slope) + 1) + 3 * abs(rise_mm) * reach_mm / length_mm
    )
    depth = np.minimum(over_mm, (spans.leave - spans.enter)[skyline.span[piece]] * length_mm)
    for best in np.argsort(-depth)[:_PLACES_TRIED].tolist():
        cell, along = int(spans.cell[skyline.span[piece[best]]]), float(share[best])
        if blocks.owner[cell] in (*eye.held_by, *body.held_by):
            continue
        if not reach_mm < along * length_mm < length_mm - 2 * reach_mm:
            continue
        # Every line that the errors allow passes within this of the place.
        aside_mm = error_mm + min(2 * along, 1.0) * body.half_span_mm * 1.2
        steepest = scene.reliefs.steepest[blocks.relief[cell]] + math.hypot(*blocks.plane[cell, :2])
        if over_mm[best] > lift_mm + steepest * aside_mm:
            place = shapely.points(eye.xy + along * (cast.strips.xy[central] - eye.xy))
            if shapely.distance(shapely.boundary(blocks.cells.regions[cell]), place) > aside_mm:
                return True
    return False
