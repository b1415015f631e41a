"""Advice on hanging a camera, before there is a picture to judge by."""

from calibration.pose import usual_lens
from rules.game import Game
from server.views.table import Json
from vision.quality import smallest_tag_mm

_CAMERAS = {"1080p webcam": (1920, 1080), "4K webcam": (3840, 2160), "Phone photo": (4032, 3024)}
_FILL = 0.92  # of the picture, so that a nudge does not put a mark outside it
_SHARP_BLUR_PX = 0.8
_LEAST_TAG_MM = 12  # below this, printer and scissors matter more than pixels


def plans_json(game: Game) -> list[Json]:
    """For common cameras with an ordinary lens: the lowest height that takes in the table, and the smallest tag."""
    table_mm = sorted((game.width_mm, game.depth_mm), reverse=True)
    plans = []
    for name, size_px in _CAMERAS.items():
        px_per_mm = _FILL * min(px / mm for px, mm in zip(size_px, table_mm, strict=True))
        height_mm = usual_lens(size_px).focal_px[0] / px_per_mm
        tag_mm = max(_LEAST_TAG_MM, smallest_tag_mm(px_per_mm, _SHARP_BLUR_PX))
        plans.append({"camera": name, "height_mm": round(height_mm), "tag_mm": tag_mm})
    return plans
