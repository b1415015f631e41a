"""Where a battle is kept when nobody says, and how its game finds it again.

The battles of one game form a series, `NAME-1.battle`, `NAME-2.battle` and so on, in the data folder. A series is
recognised by the game that it began with and never by its name, which a new format or a renamed folder would change.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rules.errors import RulesError
from rules.game import Game
from rules.game_file.document import game_tables, read_game
from rules.rulesets import with_ruleset_inside
from rules.units import MM_PER_INCH
from server.battle import Battle
from server.battle.store import first_entry
from server.errors import ServerError
from server.folders import data_folder
from server.sidecar import Sidecar

EMPTY_GAME = Game("fire-and-maneuver", 72 * MM_PER_INCH, 48 * MM_PER_INCH)
"""What the guided set-up starts from."""

_MOST_OFFERED = 3


@dataclass(frozen=True)
class Unfinished:
    path: Path
    title: str
    turn: int


@dataclass(frozen=True)
class _Series:
    """One series, as it bears on the game file that is being served."""

    latest: Path
    game: Game  # that its first battle began with
    own: bool  # it was served from this very file
    stray: bool  # its file has gone, or is not known and had this name


def battle_path(game: Game, game_path: Path | None, *, new: bool = False) -> Path:
    """The latest battle of this game, or with `new` the next. A file edited in more than its title is another game."""
    folder = data_folder() / "battles"
    with suppress(OSError):  # The battle says what is wrong with its folder.
        folder.mkdir(parents=True, exist_ok=True)
    stem = "table"
    if game_path:
        game = with_ruleset_inside(game)
        found = next((one for one in _shelved(game_path) if (one.own or one.stray) and _alike(one.game, game)), None)
        stem = _series_of(found.latest) if found else _series_name(game_path, game_tables(game))
    latest = _latest_number(folder, stem)
    return folder / f"{stem}-{latest + 1 if new or not latest else latest}.battle"


def note_game_file(battle: Battle, game_path: Path) -> None:
    """Remembers the file that a battle is served from, so that a copy of the file gets battles of its own."""
    Sidecar(battle.path).set(game_file=str(game_path.resolve()))


def unfinished(game: Game, game_path: Path, besides: Path) -> list[Unfinished]:
    """The battles under way that somebody who serves this file may have meant, latest first."""
    game, found = with_ruleset_inside(game), list[Unfinished]()
    for series in _shelved(game_path):
        related = series.own or _alike(series.game, game) or (series.stray and _shares_forces(series.game, game))
        if related and _series_of(series.latest) != _series_of(besides) and len(found) < _MOST_OFFERED:
            with suppress(ServerError, RulesError), Battle.read(series.latest) as battle:
                if battle.state.playing:
                    found.append(Unfinished(battle.path, battle.state.game.title, battle.state.turn))
    return found


def path_after(finished: Path) -> Path:
    """Beside it and numbered on from it, so that the command which found that battle finds this one."""
    stem = _series_of(finished)
    return finished.with_name(f"{stem}-{max(_latest_number(finished.parent, stem), 1) + 1}.battle")


def _shelved(game_path: Path) -> list[_Series]:
    """Every series that can be read: this file's own first, and then the latest first."""
    return sorted(_read_series(game_path), key=lambda series: (not series.own, -series.latest.stat().st_mtime))


def _read_series(game_path: Path) -> Iterator[_Series]:
    numbered: dict[str, dict[int, Path]] = {}
    for path in (data_folder() / "battles").glob("*.battle"):
        if match := re.fullmatch(r"(.*-[0-9a-f]{8})-([0-9]+)", path.stem):
            numbered.setdefault(match[1], {})[int(match[2])] = path
    for name, paths in numbered.items():
        with suppress(ServerError, RulesError, OSError, ValueError, LookupError, TypeError):
            tables = json.loads(first_entry(paths[min(paths)]))["event"]["game"]
            latest = paths[max(paths)]
            served_from = _game_file_of(latest)
            # The first release noted no file, but named the series after its path and the tables that it stored.
            own = served_from == game_path.resolve() or name == _series_name(game_path, tables)
            stray = not served_from.exists() if served_from else name[:-9] == _words(game_path)
            yield _Series(latest, read_game(tables), own, stray)


def _game_file_of(battle: Path) -> Path | None:
    with suppress(ServerError):
        if noted := Sidecar(battle).get("game_file"):
            return Path(noted)
    return None


def _alike(one: Game, other: Game) -> bool:
    """Compared as this release writes them, whichever release stored them."""
    return game_tables(replace(one, title="")) == game_tables(replace(other, title=""))


def _shares_forces(one: Game, other: Game) -> bool:
    names, other_names = ({item.name for item in game.items} for game in (one, other))
    return 2 * len(names & other_names) >= len(names | other_names)


def _series_name(game_path: Path, tables: dict[str, Any]) -> str:
    edition = hashlib.sha256(repr((game_path.resolve(), tables)).encode(errors="replace")).hexdigest()
    return f"{_words(game_path)}-{edition[:8]}"


def _words(game_path: Path) -> str:
    return re.sub(r"\W+", "-", game_path.stem)[:40]


def _series_of(battle: Path) -> str:
    return re.sub(r"-[0-9]+$", "", battle.stem)


def _latest_number(folder: Path, stem: str) -> int:
    found = (re.fullmatch(rf"{re.escape(stem)}-([0-9]+)", path.stem) for path in folder.glob("*.battle"))
    return max((int(match[1]) for match in found if match), default=0)
