"""Where a piece has been this turn, with its whole base and on its own level."""

from dataclasses import replace

from rules.geometry.trails import Trail, trail
from rules.pieces import Piece, Point, Pose
from rules.rulesets.situation import Situation
from rules.surface import Surface
from rules.terrain import Terrain


def trail_of(surface: Surface, piece: Piece, path_mm: tuple[Point, ...], ends: tuple[Pose, Pose] | None) -> Trail:
    """A recorded move, made by the piece as it stood before. Without its ends, it kept to the ground."""
    if ends is None:
        return trail(surface, piece.at(*path_mm[0]), path_mm[1:])
    (x_mm, y_mm), (before, after) = path_mm[0], ends
    mover = replace(piece, pose=replace(before, x_mm=x_mm, y_mm=y_mm))
    return trail(surface, mover, [*path_mm[1:-1], (*path_mm[-1], after.z_mm)])


def trails(situation: Situation, piece: Piece) -> list[Trail]:
    """Its moves this turn, oldest first."""
    return [trail_of(situation.game.surface, piece, move.path_mm, move.ends) for move in situation.moves_of(piece.name)]


def entered(situation: Situation, piece: Piece) -> list[Terrain]:
    """The terrain that it stands in or has passed through this turn, in order of name."""
    ways = [*trails(situation, piece), trail(situation.game.surface, piece, ())]
    return sorted({item for way in ways for item in way.entered()}, key=lambda item: item.name)
