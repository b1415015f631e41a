"""How a tag is fixed to its piece or terrain item: the sheets print it so, and the camera steps back along it."""

from dataclasses import dataclass

from rules.game import Game
from rules.pieces import Piece, Pose
from rules.relief import rise_mm
from rules.terrain import Terrain
from vision.symbols import PIECE_MARGIN_MM, TERRAIN_MARGIN_MM, TERRAIN_SIZE_MM


@dataclass(frozen=True)
class Fixing:
    size_mm: float  # as sent to the printer
    margin_mm: float
    behind_mm: float  # from the centre of the base or footprint to the tag's
    left_mm: float
    lift_mm: float  # above the ground

    def tag_mm(self, pose: Pose) -> tuple[float, float, float]:
        """Where the tag's centre is when its owner has this pose."""
        return *pose.table_from_own((-self.behind_mm, self.left_mm)), pose.z_mm + self.lift_mm


def tag_fixing(item: Piece | Terrain | None, game: Game, print_scale: float = 1.0) -> Fixing:
    """A tag that the game does not list, whose item is None, is taken to be on an ordinary figure."""
    if isinstance(item, Terrain):
        size_mm = item.tag_size_mm or TERRAIN_SIZE_MM
        return Fixing(size_mm, TERRAIN_MARGIN_MM, item.tag_behind_mm, item.tag_left_mm, _lift_mm(item))
    piece = item or Piece("unlisted")
    size_mm = piece.tag_size_mm or game.tag_size_mm
    on_tab_mm = piece.base.length_mm / 2 + (size_mm / 2 + PIECE_MARGIN_MM) * print_scale
    behind_mm = on_tab_mm if piece.tag_behind_mm is None else piece.tag_behind_mm
    return Fixing(size_mm, PIECE_MARGIN_MM, behind_mm, piece.tag_left_mm, piece.tag_height_mm)


def _lift_mm(item: Terrain) -> float:
    """Unless the game says otherwise, a tag lies on top, or on the ground for areas and holes."""
    if item.tag_height_mm is not None:
        return item.tag_height_mm
    on_top = item.form in ("ground", "shell", "solid", "screen")
    return float(rise_mm(item, (-item.tag_behind_mm, item.tag_left_mm))) if on_top else 0.0
