"""Where a battle is kept when nobody says: in the data folder, under a name that finds it again."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path

from rules.game import Game
from rules.game_file.document import game_tables
from rules.rulesets import with_ruleset_inside
from rules.units import MM_PER_INCH
from server.folders import data_folder

EMPTY_GAME = Game("fire-and-maneuver", 72 * MM_PER_INCH, 48 * MM_PER_INCH)
"""What the guided set-up starts from."""


def battle_path(game: Game, game_path: Path | None, *, new: bool = False) -> Path:
    """The latest battle of this game, or with `new` the next. An edited game file or ruleset is another game."""
    stem = "table"
    if game_path:
        edition = hashlib.sha256(
            repr((game_path.resolve(), game_tables(with_ruleset_inside(game)))).encode(errors="replace")
        ).hexdigest()
        words = re.sub(r"\W+", "-", game_path.stem)[:40]
        stem = f"{words}-{edition[:8]}"
    folder = data_folder() / "battles"
    with suppress(OSError):  # The battle says what is wrong with its folder.
        folder.mkdir(parents=True, exist_ok=True)
    latest = _latest_number(folder, stem)
    return folder / f"{stem}-{latest + 1 if new or not latest else latest}.battle"


def path_after(finished: Path) -> Path:
    """Beside it and numbered on from it, so that the command which found that battle finds this one."""
    stem = re.sub(r"-[0-9]+$", "", finished.stem)
    return finished.with_name(f"{stem}-{max(_latest_number(finished.parent, stem), 1) + 1}.battle")


def _latest_number(folder: Path, stem: str) -> int:
    found = (re.fullmatch(rf"{re.escape(stem)}-([0-9]+)", path.stem) for path in folder.glob("*.battle"))
    return max((int(match[1]) for match in found if match), default=0)
