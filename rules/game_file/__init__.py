"""The game file: loading and saving. Weapons, state and house rules are left for the ruleset to check."""

import os
import unicodedata
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rules.errors import RulesError
from rules.files import decode_text, parse_toml, read_bytes
from rules.game import Game
from rules.game_file.document import game_tables, is_ruleset_file, read_game
from rules.game_file.values import naming
from rules.options import Options


def load_game(path: Path) -> Game:
    """The game in a file, with everything standing on its hill or floor. A ruleset's path is relative to the file."""
    game = parse_game(decode_text(read_bytes(path), str(path)), str(path))
    if is_ruleset_file(game.ruleset) and game.ruleset_text is None:
        return replace(game, ruleset=os.path.normpath(path.absolute().parent / game.ruleset.replace("\\", "/")))
    return game


def parse_game(text: str, source: str = "The game file") -> Game:
    document = parse_toml(text, source)
    with naming(source):
        game = read_game(document)
        Options.of(game)
        return with_sides_spelt_alike(game).settled()


def game_text(game: Game, replacing: str = "") -> str:
    """The text of a game's file, keeping the comments of any earlier text. A game that would not load is refused."""
    from rules.game_file.writing import toml_text  # tomlkit is slow to import, and most commands only load.

    tables = game_tables(game)
    read_game(tables)
    return toml_text(tables, replacing)


def save_game(game: Game, path: Path) -> None:
    """Writes the file whole or not at all."""
    earlier = ""
    with suppress(RulesError):
        earlier = decode_text(read_bytes(path), str(path))
    if Path(game.ruleset).is_absolute():
        with suppress(ValueError):  # On Windows no relative path leads to another drive.
            relative = Path(os.path.relpath(game.ruleset, path.absolute().parent)).as_posix()
            game = replace(game, ruleset=relative if is_ruleset_file(relative) else f"./{relative}")
    text = game_text(game, earlier)
    target = path.resolve()
    draft = target.parent / f"{target.name}.{os.getpid()}.part"
    try:
        with draft.open("w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as failure:
        with suppress(OSError):
            draft.unlink()
        raise RulesError(f"{path} cannot be saved: {failure.strerror}. Choose another folder or name.") from failure


def with_sides_spelt_alike(game: Game) -> Game:
    """`US`, `us` and `US.` are one side, and the first spelling stands. So too for the units of a side."""
    sides: dict[str, str] = {}
    units: dict[tuple[str | None, str], str] = {}

    def side_of(typed: str | None) -> str | None:
        return typed and sides.setdefault(_bare(typed), typed)

    def unit_of(side: str | None, typed: str | None) -> str | None:
        return typed and units.setdefault((side_of(side), _bare(typed)), typed)

    return replace(
        game,
        pieces=tuple(
            replace(piece, side=side_of(piece.side), unit=unit_of(piece.side, piece.unit)) for piece in game.pieces
        ),
        terrain=tuple(replace(item, side=side_of(item.side)) for item in game.terrain),
        areas=tuple(replace(area, side=side_of(area.side)) for area in game.areas),
    )


def _bare(typed: str) -> str:
    return unicodedata.normalize("NFKC", typed).casefold().rstrip(".,;:")
