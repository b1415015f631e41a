"""Starting from something that exists: a saved game, a book's scenario, or a saved force."""

from dataclasses import replace
from typing import Literal

from rules.files import read_bytes
from rules.game import Game
from rules.game_file import load_game
from rules.rulesets import scenario_path
from server.api.asking import Name
from server.setup import forces, library
from server.setup.edit import Bench, Edit, Edited, require_set_up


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
    return Edited(game, afresh=True)
