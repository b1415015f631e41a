"""Finds rulesets: the built-in books by name, and a player's own by path."""

import importlib
import json
from dataclasses import replace
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import Any

from rules.errors import RulesError
from rules.files import decode_text, parse_toml, read_bytes, read_toml, suggestion
from rules.game import Game
from rules.game_file.document import is_ruleset_file
from rules.rulesets.loading import SCENARIO_FILE, Table, build_book, read_folder
from rules.rulesets.ruleset import Ruleset

_HERE = Path(__file__).parent
EXAMPLE_PATH = _HERE / "own" / "example.toml"


def names() -> tuple[str, ...]:
    """The built-in books: each folder here that holds a book.toml."""
    return tuple(sorted(path.parent.name.replace("_", "-") for path in _HERE.glob("*/book.toml")))


def ruleset_for(game: Game) -> Ruleset[Any]:
    """The game's ruleset, at its scale and with its house rules. It is cached, so ask as often as you like."""
    return load_ruleset(game.ruleset, game.scale, game.house_rules, game.ruleset_text)


def with_ruleset_inside(game: Game) -> Game:
    """The game with the text of its ruleset file in it, and of that file's path only the name."""
    if not is_ruleset_file(game.ruleset):
        return replace(game, ruleset_text=None)
    if _is_carried(game.ruleset, game.ruleset_text):
        return game
    path = Path(game.ruleset)
    name = path.name if is_ruleset_file(path.name) else f"{path.name}.toml"
    return replace(game, ruleset=name, ruleset_text=decode_text(read_bytes(path), str(path)))


def load_ruleset(
    name_or_path: str, scale: str | None = None, house_rules: Table | None = None, text: str | None = None
) -> Ruleset[Any]:
    """`text` stands in for a file that is named without its folder."""
    frozen_rules = json.dumps(house_rules or {}, default=str)
    if not is_ruleset_file(name_or_path):
        return _built_in(name_or_path, scale, frozen_rules)
    if text is not None and _is_carried(name_or_path, text):
        return _own(name_or_path, text, scale, frozen_rules)
    try:
        stamp = Path(name_or_path).stat()
    except (OSError, ValueError):
        raise RulesError(f'There is no ruleset file "{name_or_path}". Check its name and folder.') from None
    return _own(name_or_path, (stamp.st_mtime_ns, stamp.st_size), scale, frozen_rules)


def scenario_path(name: str) -> Path:
    """The game file of a built-in book's ready scenario."""
    return _folder(name) / SCENARIO_FILE


def _is_carried(name_or_path: str, text: str | None) -> bool:
    return text is not None and PureWindowsPath(name_or_path).name == name_or_path


def _folder(name: str) -> Path:
    if name not in names():
        advice = suggestion(name, names())
        raise RulesError(f'There is no ruleset "{name}". {advice} A ruleset of your own is a path ending in .toml.')
    return _HERE / name.replace("-", "_")


@lru_cache(maxsize=32)
def _built_in(name: str, scale: str | None, house_rules: str) -> Ruleset[Any]:
    folder = _folder(name)
    kind: type[Ruleset[Any]] = importlib.import_module(f"{__package__}.{folder.name}").RULESET
    return kind(name, build_book(kind.tables, read_folder(folder), name, json.loads(house_rules)), scale)


@lru_cache(maxsize=8)
def _own(path: str, edition: tuple[int, int] | str, scale: str | None, house_rules: str) -> Ruleset[Any]:
    """`edition` is the text, or else changes with the file, so that an edited ruleset is read again."""
    from rules.rulesets.own.spelling import spelt_plainly  # Late, like every book.

    kind: type[Ruleset[Any]] = importlib.import_module(f"{__package__}.own").RULESET
    tables = parse_toml(edition, path) if isinstance(edition, str) else read_toml(Path(path))
    name = Path(path).name
    return kind(path, build_book(kind.tables, spelt_plainly(tables, name), name, json.loads(house_rules)), scale)
