"""What is kept in the data folder for next time: games, forces and rulesets of one's own.

A page names these by their file's name alone, and is given only what the folder lists. So it can reach no other file.
"""

import re
import tempfile
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Literal

from rules import rulesets
from rules.errors import RulesError
from rules.files import decode_text, suggestion
from rules.game import Game
from rules.game_file import parse_game, save_game
from rules.game_file.document import is_ruleset_file
from server.errors import ServerError
from server.folders import data_folder
from server.views.table import Json

Shelf = Literal["games", "forces", "rulesets"]

_KEPT_BY_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


def listed(shelf: Shelf) -> dict[str, Path]:
    """By file name."""
    return {path.name: path for path in sorted((data_folder() / shelf).glob("*.toml")) if path.is_file()}


def path_of(shelf: Shelf, name: str) -> Path:
    if name not in (files := listed(shelf)):
        raise ServerError(f'"{name}" is not among the saved {shelf}. Reload the page.')
    return files[name]


def file_name(title: str) -> str:
    stem = re.sub(r"[\W_]+", " ", title).strip()[:50].strip() or "Game"
    return f"{stem} game.toml" if _KEPT_BY_WINDOWS.fullmatch(stem) else f"{stem}.toml"


def keep(shelf: Shelf, game: Game) -> Path:
    """Under its title. An earlier file of that name is kept too, once, with .old on the end."""
    path = _folder(shelf) / file_name(game.title)
    try:
        if path.exists():
            path.with_name(f"{path.name}.old").write_bytes(path.read_bytes())
    except OSError as failure:
        raise ServerError(f"{path} cannot be saved: {failure.strerror}. Download the game instead.") from None
    save_game(game, path)
    return path


def game_from(content: bytes, source: str, current: Game) -> Game:
    game = parse_game(decode_text(content, source), source)
    if not is_ruleset_file(game.ruleset):
        return game
    name = PureWindowsPath(game.ruleset).name
    if game.ruleset_text is not None:
        return replace(game, ruleset=name if is_ruleset_file(name) else f"{name}.toml")
    offered = _offered(current)
    if found := offered.get(name) or offered.get(file_name(Path(name).stem)):
        return rulesets.with_ruleset_inside(replace(game, ruleset=found, ruleset_text=current.ruleset_text))
    raise ServerError(f'{source} uses the ruleset {name}. Add that with "A ruleset of your own", then open it again.')


def keep_ruleset(content: bytes, source: str) -> Path:
    """One that would not load is refused, and replaces nothing."""
    name = file_name(PureWindowsPath(source).stem)
    try:
        with tempfile.TemporaryDirectory(dir=_folder("rulesets")) as folder:
            draft = Path(folder) / name
            draft.write_bytes(content)
            try:
                rulesets.load_ruleset(str(draft))
            except RulesError as refusal:
                raise RulesError(str(refusal).replace(str(draft), name)) from None
            return draft.replace(_folder("rulesets") / name)
    except OSError as failure:
        raise ServerError(f"{name} cannot be kept: {failure.strerror}. Free some space.") from None


def ruleset_id(game: Game) -> str:
    return Path(game.ruleset).name


def ruleset_called(wanted: str, current: Game) -> str:
    """What `Game.ruleset` holds for that id."""
    if wanted not in (offered := _offered(current)):
        raise ServerError(f'There is no ruleset "{wanted}". {suggestion(wanted, offered)}')
    return offered[wanted]


def rulesets_json(current: Game) -> list[Json]:
    described = []
    for key, name in _offered(current).items():
        try:
            book = rulesets.load_ruleset(name, text=current.ruleset_text).book
        except RulesError as refusal:  # Somebody has edited the file. The others are still offered.
            described.append({"id": key, "title": key, "summary": str(refusal), "scale": None, "scenario": False})
        else:
            facts = {"title": book.title, "summary": book.summary, "scale": book.scale}
            described.append({"id": key, **facts, "scenario": key in rulesets.names()})
    return described


def _offered(current: Game) -> dict[str, str]:
    own = {name: str(path) for name, path in listed("rulesets").items()}
    return {name: name for name in rulesets.names()} | own | {ruleset_id(current): current.ruleset}


def _folder(shelf: Shelf) -> Path:
    folder = data_folder() / shelf
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as failure:
        raise ServerError(f"{folder} cannot be made: {failure.strerror}. Download the file instead.") from None
    return folder
