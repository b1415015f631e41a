"""Notes on terrain that is allowed, but is probably not what the referee meant."""

import shapely

from rules.game import Game
from rules.pieces import Piece
from rules.terrain import Terrain


def crossed_outline(item: Terrain) -> tuple[str, ...]:
    if shapely.LinearRing(item.outline).is_simple:
        return ()
    return (f"The outline of {item.name} crosses itself. If the map does not show its shape, undo and trace it again.",)


def low_storeys(game: Game, item: Terrain) -> tuple[str, ...]:
    """Floors share out a building's height, so adding one to the usual height leaves no room to stand."""
    men = [piece for piece in game.pieces if not piece.vehicle] or [Piece("A man")]
    if item.floors == 1 or item.storey_mm >= min(man.height_mm for man in men):
        return ()
    return (
        f"The storeys of {item.name} are {item.storey_mm:.0f} mm high, too low for a man to stand in. "
        "Measure the model, and give its height.",
    )
