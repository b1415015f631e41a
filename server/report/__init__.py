"""A battle written up: as a page, as JSON Lines or as CSV."""

import json

from server.battle import Battle
from server.battle.printing import event_json
from server.battle.wording import describe
from server.errors import ServerError
from server.report.page import html_report
from server.report.reader import EVERYTHING, Line, Reader
from server.report.spreadsheet import csv_report

__all__ = ["EVERYTHING", "MEDIA_TYPES", "Reader", "report_bytes"]

MEDIA_TYPES = {"html": "text/html", "jsonl": "application/jsonl", "csv": "text/csv"}


def report_bytes(battle: Battle, ending: str, reader: Reader) -> bytes:
    """The report, in the format that a file's ending names, with only what that reader may know."""
    match ending:
        case "html":
            return html_report(battle, reader).encode()
        case "csv":
            return csv_report(battle, reader).encode("utf-8-sig")  # Without the mark, Excel garbles accents.
        case "jsonl":
            return "".join(map(_json_line, reader.lines(battle, battle.state))).encode()
    raise ServerError("The name of a report says what kind it is. End it with .html, .jsonl or .csv.")


def _json_line(line: Line) -> str:
    printed = event_json(line.entry)
    if line.reversed_action:
        printed["text"] = describe(line.entry, line.stage, line.reversed_action)
    return f"{json.dumps(printed)}\n"
