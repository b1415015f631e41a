"""What calibration is told of a game."""

from calibration.camera import Lens
from calibration.pose import Known
from calibration.table import Layout
from rules.game import Game


def layout_of(game: Game, lens: Lens | None = None, hand_held: bool = False) -> Layout:
    """A photo taken by hand is not from the height of the rig."""
    known = Known(None if hand_held else game.camera_height_mm, lens, game.print_scale, hand_held)
    return Layout((game.width_mm, game.depth_mm), known)
