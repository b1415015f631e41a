"""Rows of text from a CSV file or an .xlsx workbook, however it was saved."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from rules.errors import RulesError
from rules.files import check_size, decode_text

MOST_ROWS = 10_000
MOST_COLUMNS = 60
MOST_UNPACKED_BYTES = 10_000_000

_MOST_MERGED_CELLS = 100_000
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_ADVICE = "Save it as .xlsx or as CSV, without a password."

Rows = list[list[str]]


@dataclass(frozen=True)
class Sheet:
    name: str | None
    """None in a CSV file."""
    rows: Rows


def read_sheets(content: bytes, source: str, score: Callable[[list[str]], int]) -> list[Sheet]:
    """Every visible sheet. A CSV file is split at whichever separator gives the row with the best `score`."""
    check_size(content, source)
    if content.startswith(_OLD_EXCEL):
        raise RulesError(f"{source} is an old Excel file, or has a password. {_ADVICE}")
    if content.startswith(b"PK\x03\x04"):
        return _workbook(content, source)
    text = decode_text(content, source)
    start = text.split("\n", 50)[:50]

    def best_score(separator: str) -> int:
        return max(score([cell.strip('" ') for cell in line.split(separator)[:MOST_COLUMNS]]) for line in start)

    return [Sheet(None, _split(text, max(",;\t|", key=best_score), source))]


def _split(text: str, separator: str, source: str) -> Rows:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows: Rows = []
    try:
        for cells in reader:
            while cells and not cells[-1].strip():
                cells.pop()
            if cells and (len(rows) >= MOST_ROWS or len(cells) > MOST_COLUMNS):
                raise _too_large(source)
            if any("\n" in cell and cell.count(separator) > 1 for cell in cells):
                raise csv.Error
            if len(rows) < MOST_ROWS:
                rows.append([cell.strip() for cell in cells])
    except csv.Error:
        raise RulesError(f'{source}, row {len(rows) + 1}: A quote (") is opened and not closed. Close it.') from None
    return rows


def _workbook(content: bytes, source: str) -> list[Sheet]:
    import openpyxl  # Slow to import, and needed only here.

    try:
        _check_unpacked_size(content, source)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # It warns of styles and drop-down lists that it cannot keep.
            workbook = openpyxl.load_workbook(io.BytesIO(content), data_only=True, keep_links=False)
    except RulesError:
        raise
    except Exception as failure:  # A damaged workbook can raise nearly anything from the zip and XML readers.
        raise RulesError(f"{source} is damaged, or is not an .xlsx workbook. {_ADVICE}") from failure
    visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    if sum(min(sheet.max_row, MOST_ROWS) for sheet in visible) > 2 * MOST_ROWS:
        raise _too_large(source)
    return [Sheet(sheet.title, list(_sheet_rows(sheet, source))) for sheet in visible]


def _check_unpacked_size(content: bytes, source: str) -> None:
    """A small file can unpack to gigabytes, or merge a billion cells, and openpyxl would make every one."""
    from openpyxl.worksheet.cell_range import CellRange

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
            raise _too_large(source)
        pattern = rb"""(?:mergeCell|hyperlink)\s[^<>]*?\bref\s*=\s*["']([^"'<>]+)"""
        spans = [span for member in archive.infolist() for span in re.findall(pattern, archive.read(member))]
    sizes = (CellRange(span.decode()).size for span in spans)
    if sum(size["rows"] * size["columns"] for size in sizes) > _MOST_MERGED_CELLS:
        raise _too_large(source)


def _sheet_rows(sheet: Any, source: str) -> Iterator[list[str]]:
    if sheet.max_row > MOST_ROWS:
        raise _too_large(source)
    # A side or a unit merged down several rows belongs to each of them.
    merged = {
        (row, span.min_col): sheet.cell(span.min_row, span.min_col).value
        for span in sheet.merged_cells.ranges
        for row in range(span.min_row + 1, span.max_row + 1)
        if span.min_col == span.max_col
    }
    for row, cells in enumerate(sheet.iter_rows(max_col=min(sheet.max_column, MOST_COLUMNS), values_only=True), 1):
        yield [_text(merged.get((row, column), value)) for column, value in enumerate(cells, 1)]


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).strip()


def _too_large(source: str) -> RulesError:
    return RulesError(
        f"{source} is too large for a roster: the limits are {MOST_ROWS} rows, {MOST_COLUMNS} columns and "
        f"{MOST_UNPACKED_BYTES / 1e6:g} MB unpacked. Copy the roster alone into a new file."
    )
