"""The page of limits is true, and going past one is refused quickly and in little memory."""

import json
import re
import subprocess
import sys

import pytest
from pydantic import TypeAdapter

from rules import files, game, sheets, terrain, units
from rules.game_file import document, values
from rules.rulesets.own import tables
from server import guard, listening
from server.api import asking, camera, projector, state
from server.battle import admission, battle, entries, events
from server.projector import programme, screens
from tests.manual import PAGES, ROOT
from vision import pictures, symbols
from vision.sheets import cards
from vision.sources import pushed

MILLION = 1e6

FIGURES = {
    "Size of a picture": [pictures.MAX_PIXELS / MILLION],
    "A picture's file": [pictures.MAX_FILE_BYTES / MILLION],
    "A frame from a phone or an MJPEG camera": [pushed.MAX_FRAME_BYTES / MILLION],
    "A game file, ruleset or roster": [files.MAX_FILE_BYTES / MILLION],
    "A workbook, unpacked": [sheets.MOST_UNPACKED_BYTES / MILLION],
    "Rows and columns of a roster": [sheets.MOST_ROWS, sheets.MOST_COLUMNS],
    "Nesting of lists and tables": [files.MAX_NESTING],
    "Pieces": [game.MOST_PIECES],
    "Tag numbers for pieces and terrain": [symbols.FIRST_GAME_TAG, symbols.LAST_TAG],
    "Terrain items": [game.MOST_TERRAIN],
    "Deployment zones and objectives": [document.MOST_AREAS],
    "Corners of an outline": [terrain.MOST_CORNERS],
    "Openings and floors of a building": [terrain.MOST_OPENINGS, terrain.MOST_FLOORS],
    "Weapons of a piece": [values.MOST_WEAPONS],
    "Keys in a state": [values.MOST_SWITCHES],
    "A name": [values.LONGEST_NAME],
    "A table's edge": [document.TABLE_EDGE_LIMITS_MM[0] / 10, document.TABLE_EDGE_LIMITS_MM[1] / 1000],
    "A tag's size": [values.SMALLEST_TAG_MM],
    "A tag to print": [cards.SMALLEST_MM, cards.LARGEST_MM],
    "Any length": [units.MAX_LENGTH_MM / MILLION],
    "Dice in a roll, and their sides": [tables.MOST_DICE, tables.MOST_SIDES],
    "Modifiers": [tables.MOST_MODIFIERS],
    "Events in one action": [battle.MOST_EVENTS_AT_ONCE],
    "One event": [entries.MOST_ENTRY_BYTES / MILLION],
    "A photo kept in the battle": [admission.MOST_PHOTO_BYTES / MILLION],
    "A note": [TypeAdapter(events.Noted).json_schema()["properties"]["text"]["maxLength"]],
    "Points in a path that is sent": [TypeAdapter(asking.PathMm).json_schema()["maxItems"]],
    "Pages following the game": [
        listening.MAX_STREAMS - state.STREAMS_KEPT_FOR_THE_REFEREE,
        state.STREAMS_KEPT_FOR_THE_REFEREE,
    ],
    "Requests from one device": [guard.REQUESTS_PER_SECOND, guard.BURST],
    "A request's JSON": [asking.MOST_JSON_BYTES / MILLION],
    "An upload": [asking.MOST_UPLOAD_BYTES / MILLION],
    "Photos and frames being read at once": [camera.UPLOADS_AT_ONCE],
    "A connection that stays silent": [listening.TIMEOUT_S],
    "Pages open": [screens.MOST_SCREENS],
    "Things pinned": [programme.MOST_PINS],
    "A window's edge": [projector.WIDEST_WINDOW_PX],
}

REFUSALS = {
    "file": "limit of 4 MB",
    "endless file": "limit of 4 MB",
    "nesting": "more than 12 deep",
    "dotted key": "more than 12 deep",
    "pieces": "5000",
    "terrain": "2000",
    "areas": "200",
    "corners": "2000",
    "openings": "500",
    "floors": "20",
    "weapons": "50",
    "state": "200",
    "name": "80 characters",
    "tag": "11 to 999",
    "large table": "10 cm to 100 m",
    "small table": "10 cm to 100 m",
    "small tags": "at least 5 mm",
    "small tag": "at least 5 mm",
    "length": "100 km",
    "negative": "is negative",
    "nan": "not a length",
    "infinite": "not a length",
    "dice": "20 dice",
    "sides": "100 sides",
    "modifiers": "500",
    "pixels": "120 megapixels",
    "picture file": "200 MB",
    "endless picture": "200 MB",
    "workbook": "10 MB",
    "rows": "10000",
    "columns": "60",
    "count": "5000",
    "json": "1 MB",
    "upload": "50 MB",
    "json nesting": "nested too deeply",
    "note": "10000",
    "path": "200",
    "clients": "60 pages",
    "events": "2000 events",
    "frame": "20 MB",
    "frame's pixels": "120 megapixels",
    "frames at once": "3 other pictures",
    "screens": "16 projector pages",
    "window": "5120",
    "pins": "12 things",
    "rate": "200 requests a second",
}


def test_the_page_gives_the_figures_that_the_code_keeps():
    page = PAGES["docs/limits.md"]
    rows = re.findall(r"(?m)^\|.*\| (.+) \| (.*\d.*) \|$", page)
    stated = {what: [int(figure) for figure in re.findall(r"\d+", limit.replace(",", ""))] for what, limit in rows}
    assert stated == FIGURES


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_each_limit_is_named_in_a_refusal_under_a_cap_on_memory_and_time(tmp_path):
    command = [sys.executable, "-m", "tests.tablesight.past_limits", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, timeout=300)
    assert done.returncode == 0, done.stderr
    said = {case: message.replace(str(tmp_path), "") for case, message in json.loads(done.stdout).items()}
    assert said.keys() == REFUSALS.keys()
    assert {case: said[case] for case, words in REFUSALS.items() if not re.search(rf"\b{words}\b", said[case])} == {}
    assert max(map(len, said.values())) < 300
