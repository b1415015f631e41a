"""Keeping a piece on its floor or roof when the terrain under it is changed, or is left out as a secret."""

from dataclasses import replace

from rules.game import Game
from rules.pieces import Piece, Pose
from rules.surface import Surface


def on_same_level(pose: Pose, old: Surface, new: Surface) -> Pose:
    """The same spot on another surface. Where its floor or roof is gone, it is on the highest floor that is left."""
    if old is new or (levels := new.levels(pose.xy)) == old.levels(pose.xy):
        return pose
    was, floors = old.level_near(pose.xy, pose.z_mm), [level for level in levels if not level.roof]
    level = levels[-1] if was.roof else floors[min(was.floor, len(floors) - 1)]
    return replace(pose, z_mm=level.z_mm)


def with_levels_kept(before: Game, after: Game) -> Game:
    """`after` with its terrain resting on its hills, and each piece that has not moved on the level that it had."""
    old, new = before.surface, after.surface
    poses = {piece.name: piece.pose for piece in before.pieces}

    def kept(piece: Piece) -> Piece:
        if piece.pose is None or piece.pose != poses.get(piece.name):
            return piece
        return replace(piece, pose=on_same_level(piece.pose, old, new))

    return replace(after, terrain=new.terrain, pieces=tuple(map(kept, after.pieces)))
