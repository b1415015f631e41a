"""The game as a whole: its rules, its table, its camera and its tags."""

from dataclasses import replace
from typing import Annotated, Literal, TypeVar

from pydantic import Field

from rules.files import suggestion
from rules.game import Game
from rules.game_file.document import game_tables, read_game
from rules.game_file.values import overlaid
from rules.pieces import Piece
from rules.rulesets import load_ruleset, with_ruleset_inside
from rules.rulesets.book import Book
from rules.terrain import Terrain
from server.api.asking import Name
from server.errors import ServerError
from server.setup import library
from server.setup.edit import Bench, Edit, Edited, require_set_up

_PLACES = {
    "title": (None, "title"),
    "scale": (None, "scale"),
    "display_unit": (None, "display_unit"),
    "width": ("table", "width"),
    "depth": ("table", "depth"),
    "camera_height": ("camera", "height"),
    "tag_size": ("tags", "size"),
    "print_scale": ("tags", "print_scale"),
}
"""Each setting's section and key in a game file."""

_Item = TypeVar("_Item", Piece, Terrain)


class Settings(Edit):
    kind: Literal["settings"]
    values: Annotated[dict[Name, Name | float | None], Field(max_length=20)]

    def applied(self, bench: Bench) -> Edited:
        game = bench.game
        tables = game_tables(replace(game, pieces=(), terrain=()))
        for setting, value in self.values.items():
            if setting not in _PLACES:
                raise ServerError(f'There is no setting "{setting}". {suggestion(setting, _PLACES)}')
            section, key = _PLACES[setting]
            change = {section: overlaid(tables.get(section, {}), {key: value})} if section else {key: value}
            tables = overlaid(tables, change)
        return Edited(replace(read_game(tables), pieces=game.pieces, terrain=game.terrain))


class ChooseRuleset(Edit):
    """The forces stay, without whatever the new book lacks."""

    kind: Literal["ruleset"]
    ruleset: Name

    def applied(self, bench: Bench) -> Edited:
        game, chosen = bench.game, library.ruleset_called(self.ruleset, bench.game)
        if chosen == game.ruleset:  # The battle has its own copy, so a file that was added again is read again.
            kept = library.listed("rulesets").get(chosen)
            return Edited(with_ruleset_inside(replace(game, ruleset=str(kept))) if kept else game)
        require_set_up(bench, "the rules cannot be changed")
        book = load_ruleset(chosen).book
        fitted = replace(
            game,
            ruleset=chosen,
            scale=None,
            house_rules={},
            conditions={},
            pieces=tuple(_fitted(piece, book) for piece in game.pieces),
            terrain=tuple(_with_known_state(item, book) for item in game.terrain),
        )
        return Edited(fitted, _losses(game, fitted, book))


def _fitted(piece: Piece, book: Book) -> Piece:
    weapons = tuple(weapon for weapon in piece.weapons if weapon in book.weapons)
    vehicle = piece.vehicle if piece.vehicle in book.vehicles else None
    return replace(_with_known_state(piece, book), weapons=weapons, vehicle=vehicle)


def _with_known_state(item: _Item, book: Book) -> _Item:
    switches = book.state if isinstance(item, Piece) else book.terrain_state.get(item.kind, {})
    state = {key: value for key, value in item.state.items() if key in switches and not switches[key].fault(value)}
    return replace(item, state=state)


def _losses(old: Game, new: Game, book: Book) -> tuple[str, ...]:
    def equipment(game: Game) -> set[str]:
        return {name for piece in game.pieces for name in (*piece.weapons, piece.vehicle, *piece.state) if name}

    notes = []
    if lost := sorted(equipment(old) - equipment(new)):
        notes.append(f"{book.title} lacks these, so the forces have lost them: {', '.join(lost)}. Undo puts them back.")
    if old.house_rules:
        notes.append("The house rules were for the other book, and are gone. Undo puts them back.")
    return tuple(notes)
