"""Forces from a roster in a CSV file or a spreadsheet: one row a piece, under a row of headings."""

import difflib
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from rules.errors import RulesError
from rules.game import MOST_PIECES, Game
from rules.game_file import values, with_sides_spelt_alike
from rules.game_file.entries import read_piece
from rules.game_file.values import Table, naming
from rules.pieces import Piece, StateValue
from rules.sheets import Sheet, read_sheets
from rules.units import parse_number, parse_unit

USUAL_STATE = ("posture", "pace", "skill", "experience", "training", "aimed")

_LENGTHS = ("height", "tag_size", "tag_behind", "tag_left", "tag_height")
_OTHER_HEADINGS = {
    "name": "names piece model miniature soldier piece_name model_name",
    "tag": "tags tag_number tag_no tag_id",
    "side": "army force faction",
    "unit": "squad section unit_name",
    "weapons": "weapon arms armament",
    "base": "base_size",
    "base_shape": "shape base_type",
    "count": "quantity qty",
}
_COLUMNS = {key: key for key in (*_LENGTHS, "vehicle", "figures", "hidden")} | {
    heading: key for key, others in _OTHER_HEADINGS.items() for heading in [key, *others.split()]
}
_NOTHING = ("", "-", "–", "n/a")
_SHAPES = {
    word: shape
    for shape, words in {
        "round": "circle circular",
        "oval": "ovals ellipse elliptical",
        "rectangle": "rect rectangular oblong",
        "square": "",
    }.items()
    for word in [shape, *words.split()]
}
_SHAPE_WORD = re.compile(rf"(?<![a-z])({'|'.join(_SHAPES)})(?![a-z])|(?:(?<=mm)|(?<=cm))({'|'.join(_SHAPES)})")
_LEAST_BARE_BASE = 10  # a base given by smaller numbers with no unit could be in inches or centimetres


@dataclass(frozen=True)
class Roster:
    pieces: tuple[Piece, ...]
    notes: tuple[str, ...]
    """What was left out or assumed. Show these to the user."""


@dataclass(frozen=True)
class _Column:
    heading: str
    key: str | None
    """A key of a piece, `count`, or a key of its state; None for a column that is left out."""
    unit: str | None
    """From a heading such as `Base (mm)`."""


def read_roster(
    content: bytes, source: str, *, side: str | None = None, state_keys: Collection[str] = USUAL_STATE
) -> Roster:
    """`side` is for rows that name none. A column headed with one of the ruleset's `state_keys` sets that state."""
    reader = _Reader({values.folded_key(key): key for key in state_keys} | _COLUMNS)
    sheets = read_sheets(content, source, reader.known_headings)
    headed = [(sheet, row) for sheet in sheets if (row := reader.heading_row(sheet)) is not None]
    if not headed:
        raise RulesError(f"{source} has no column headed Name. Add a row of headings: Name, Side, Unit, Weapons.")
    for sheet, row in headed:
        with naming(f'{source}, sheet "{sheet.name}"' if len(sheets) > 1 else source):
            reader.read(sheet, row, side or (sheet.name if len(headed) > 1 else None))
    if not reader.pieces:
        raise RulesError(f"{source} has headings but no pieces. Add a row for each piece.")
    skipped = [sheet for sheet in sheets if any(map(any, sheet.rows)) and reader.heading_row(sheet) is None]
    reader.notes += [f'The sheet "{sheet.name}" has no Name column, and was left out.' for sheet in skipped]
    pieces = with_sides_spelt_alike(Game("roster", 1, 1, pieces=tuple(reader.pieces))).pieces
    return Roster(pieces, tuple(dict.fromkeys(reader.notes)))


class _Reader:
    def __init__(self, keys: dict[str, str]) -> None:
        self.pieces: list[Piece] = []
        self.notes: list[str] = []
        self._keys = keys
        self._row_of: dict[str | int, int] = {}

    def known_headings(self, cells: list[str]) -> int:
        """How like a row of headings this is: 0 unless one of them is the name's."""
        keys = [self._column(cell).key for cell in cells]
        return sum(key is not None for key in keys) if "name" in keys else 0

    def heading_row(self, sheet: Sheet) -> int | None:
        scores = [self.known_headings(cells) for cells in sheet.rows[:50]]
        return scores.index(max(scores)) if any(scores) else None

    def read(self, sheet: Sheet, heading_row: int, side: str | None) -> None:
        headings = sheet.rows[heading_row]
        with naming(f"row {heading_row + 1}"):
            columns = self._checked([self._column(heading) for heading in headings])
        for row, cells in enumerate(sheet.rows[heading_row + 1 :], start=heading_row + 2):
            filled = [cell for cell in cells if cell]
            if not filled or cells == headings or all(re.fullmatch("[-=:`_* ]+", cell) for cell in filled):
                continue
            if filled[0].lower().rstrip(":") in ("total", "totals", "sum"):
                self.notes.append(f"Row {row} is a total, and was left out.")
                continue
            with naming(f"row {row}"):
                table = _table(columns, cells)
                with naming("base"):
                    table |= self._base(table, next((c.unit for c in columns if c.key == "base"), None))
                if len(filled) == 1 and "side" in table:  # A heading for the rows below.
                    side = table["side"]
                    continue
                if len(filled) == 1 and sum(column.key is not None for column in columns) > 2:
                    self.notes.append(f"Row {row} has only a name, and was taken for a piece.")
                # People write a side once, on its first row.
                side = table.get("side", side)
                for piece in _pieces({"side": side or ""} | table):
                    self._add(piece, row)

    def _base(self, table: Table, unit: str | None) -> Table:
        """`base` and `base_shape` as a game file has them, from `60x35 oval`, `25 mm square` or a column of shapes."""
        size, shape = _size_and_shape(table.get("base", ""), table.get("base_shape", ""))
        parts = re.split("[x×*]", size) if size else []
        if (shape in ("oval", "rectangle") and len(parts) < 2) or (shape == "square" and not parts):
            raise RulesError(f'Give the size of the {shape}, such as "{"25" if shape == "square" else "60 x 35"} mm".')
        if not parts:
            table.pop("base", None)
            return {"base_shape": shape} if shape else {}
        if size[-1].isdigit():
            bare = all(re.fullmatch(r" *\d+([.,]\d)? *", part) for part in parts) and (shape or len(parts) > 1)
            if not unit and bare and min(parse_number(part.strip()) for part in parts) >= _LEAST_BARE_BASE:
                unit = "mm"
                self.notes.append("Bases with no unit were taken to be in millimetres.")
            size = f"{size} {unit}" if unit else size
        return {"base": size} | ({"base_shape": "rectangle" if shape == "square" else shape} if shape else {})

    def _column(self, heading: str) -> _Column:
        words = re.findall(r"[^\W_]+", heading[:100].lower())
        unit = None
        if len(words) > 1 and self._keys.get("_".join(words)) is None:
            with suppress(RulesError):
                unit = parse_unit(words[-1])
                words.pop()
        key = "weapons" if re.fullmatch(r"weapons?_?(\d|s)", "_".join(words)) else self._keys.get("_".join(words))
        return _Column(heading, key, unit)

    def _checked(self, columns: list[_Column]) -> list[_Column]:
        keys = [column.key for column in columns]
        for column in columns:
            if column.key not in (None, "weapons") and keys.count(column.key) > 1:
                both = " and ".join(f'"{other.heading}"' for other in columns if other.key == column.key)
                raise RulesError(f"The columns {both} mean the same. Remove or rename one.")
            if column.key is None and column.heading:
                if near := difflib.get_close_matches(values.folded_key(column.heading[:100]), self._keys, 1, 0.75):
                    raise RulesError(
                        f'There is no column "{column.heading}". Did you mean "{near[0]}"? If not, remove or rename it.'
                    )
                self.notes.append(f'The column "{column.heading[:80]}" was left out.')
        return columns

    def _add(self, piece: Piece, row: int) -> None:
        if len(self.pieces) >= MOST_PIECES:
            raise RulesError(f"A game holds at most {MOST_PIECES} pieces. Remove some.")
        for what, key in (("name", piece.name), ("tag", piece.tag)):
            if key in self._row_of:
                raise RulesError(f"The {what} {key} is on row {self._row_of[key]} too. Give each piece its own.")
            if key is not None:
                self._row_of[key] = row
        self.pieces.append(piece)


def _table(columns: list[_Column], cells: list[str]) -> Table:
    """The row as a piece's table in a game file."""
    if any(cells[len(columns) :]):
        raise RulesError("It has more cells than there are headings. Put quotes round a cell that holds a comma.")
    table: Table = {}
    for column, cell in zip(columns, cells, strict=False):
        if column.key is None or cell.lower() in _NOTHING:
            continue
        if column.key == "weapons":
            table["weapons"] = f"{table.get('weapons', '')},{cell}"
        elif column.key in _LENGTHS and column.unit and cell[-1].isdigit():
            table[column.key] = f"{cell} {column.unit}"
        elif column.key in _COLUMNS:
            table[column.key] = cell
        else:
            table.setdefault("state", {})[column.key] = _state_value(cell)
    return table


def _size_and_shape(base: str, shape: str) -> tuple[str, str | None]:
    """Parts a base's lengths from the word for its shape, which either cell may hold."""
    base, shape = base[: values.LONGEST_NAME + 1].lower(), shape[: values.LONGEST_NAME].lower()
    if shape and not _SHAPE_WORD.search(shape):
        raise RulesError(f'"{shape}" is not a shape. Use round, oval, rectangle or square.')
    shapes = sorted({_SHAPES["".join(words)] for words in _SHAPE_WORD.findall(f"{base} {shape}")})
    if len(shapes) > 1:
        raise RulesError(f"It is given as both {shapes[0]} and {shapes[1]}. Remove one.")
    size = re.sub(r"\bbase\b|[()]", "", _SHAPE_WORD.sub("", base)).replace(" by ", " x ")
    return size.strip(" ,;:") if shapes else size.strip(), next(iter(shapes), None)


def _state_value(cell: str) -> StateValue:
    with suppress(RulesError):
        return values.flag(cell)
    with suppress(RulesError):
        return values.short_number(-parse_number(cell[1:]) if cell[0] == "-" else parse_number(cell))
    return cell.lower()


def _pieces(table: Table) -> Iterator[Piece]:
    """With a count, `Rifleman` becomes `Rifleman 1`, `Rifleman 2` and so on, with tags that run on from its own."""
    if "name" not in table:
        raise RulesError("It has no name. Fill in its name, or delete the row.")
    with naming("count"):
        count = values.whole_number(table.pop("count", 1))
    piece = read_piece(table)
    if count == 1:
        yield piece
        return
    for index in range(count):
        tag = piece.tag and values.tag(piece.tag + index)
        yield replace(piece, name=values.name(f"{piece.name} {index + 1}"), tag=tag)
