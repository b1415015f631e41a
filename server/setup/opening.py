"""Starting from something that exists: a saved game, a book's scenario, a saved force, or the last battle."""

from dataclasses import replace
from typing import Literal

from rules.files import read_bytes
from rules.game import Game
from rules.game_file import load_game
from rules.pieces import Piece
from rules.rulesets import ruleset_for, scenario_path
from server.api.asking import Name
from server.battle import Battle, events
from server.setup import forces, library
from server.setup.edit import Bench, Edit, Edited, require_set_up
from server.shelf import EMPTY_GAME


class OpenGame(Edit):
    kind: Literal["open"]
    saved: Name

    def applied(self, bench: Bench) -> Edited:
        return opened(
            bench, library.game_from(read_bytes(library.path_of("games", self.saved)), self.saved, bench.game)
        )


class OpenScenario(Edit):
    kind: Literal["scenario"]
    ruleset: Name

    def applied(self, bench: Bench) -> Edited:
        # The height of the camera in this room is no part of a scenario.
        scenario = replace(load_game(scenario_path(self.ruleset)), camera_height_mm=bench.game.camera_height_mm)
        return opened(bench, scenario)


class AddForce(Edit):
    kind: Literal["force"]
    saved: Name

    def applied(self, bench: Bench) -> Edited:
        return forces.from_file(bench.game, read_bytes(library.path_of("forces", self.saved)), self.saved, None)


def opened(bench: Bench, game: Game) -> Edited:
    require_set_up(bench, "another game cannot be opened")
    return Edited(ruleset_for(game).adopt(game), afresh=True)


def next_game(finished: Battle, same_game: bool) -> Game:
    """The game as it stood when play started, or else a bare table of the same size under the same camera."""
    now = finished.state
    if not same_game:
        game = now.game
        return replace(
            EMPTY_GAME, width_mm=game.width_mm, depth_mm=game.depth_mm, camera_height_mm=game.camera_height_mm
        )
    starts = [
        entry.action
        for entry in finished.entries()
        if isinstance(entry.event, events.PlayStarted) and entry.action not in now.undone
    ]
    game = finished.state_at(starts[-1] - 1).game if starts else now.game
    return game.with_piece(*map(_mustered, game.pieces))


def _mustered(piece: Piece) -> Piece:
    """Where the camera saw a model in the last battle says nothing of where it is now."""
    by_camera = piece.pose is not None and piece.pose.error_mm > 0
    return replace(piece, casualty=False, pose=None if by_camera else piece.pose)
