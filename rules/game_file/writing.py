"""TOML text for a game, which keeps the comments and spellings of the file that it replaces."""

from collections.abc import MutableMapping
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from rules.errors import RulesError
from rules.files import parse_toml
from rules.game_file.document import game_tables, read_game
from rules.game_file.values import Table, folded_key

_LISTS = ("area", "terrain", "piece")


def toml_text(tables: Table, replacing: str = "") -> str:
    """The tables as TOML: an edit of the earlier text where that gives the same game, and otherwise written afresh."""
    try:
        earlier = game_tables(read_game(parse_toml(replacing, "The earlier file")))
        edited = _edited(replacing, earlier, tables)
        if read_game(parse_toml(edited, "The edited file")) == read_game(tables):
            return edited
    except (RulesError, TOMLKitError):
        pass
    return _edited("", {}, tables)


def _edited(text: str, earlier: Table, tables: Table) -> str:
    document = tomlkit.parse(text)
    spelt = _spellings(document)
    for key in earlier.keys() - tables.keys():
        del document[spelt[key]]
    for key, value in tables.items():
        if value == earlier.get(key):
            continue
        if key in _LISTS:
            document[spelt.get(key, key)] = _entries(document.get(spelt.get(key, key), []), earlier.get(key, []), value)
        elif isinstance(value, dict) and key in spelt:
            _edit(document[spelt[key]], earlier.get(key, {}), value)
        else:
            document[spelt.get(key, key)] = value
    return tomlkit.dumps(document)


def _entries(written: list[Any], earlier: list[Table], wanted: list[Table]) -> Any:
    kept = {table["name"]: (entry, table) for entry, table in zip(written, earlier, strict=True)}
    entries = tomlkit.aot()
    for table in wanted:
        entry, before = kept.get(table["name"]) or (tomlkit.table(), {})
        if table != before:
            _edit(entry, before, {key: _inline(value) for key, value in table.items()})
        entries.append(entry)
    return entries


def _edit(written: Any, earlier: Table, wanted: Table) -> None:
    spelt = _spellings(written)
    for key in spelt.keys() - wanted.keys():
        # A usual value that was spelt out may stay. A floor cannot, since its height is now given as z.
        if key in earlier or key == "floor":
            del written[spelt[key]]
    for key, value in wanted.items():
        if value != earlier.get(key) or (key == "z" and key not in spelt):
            written[spelt.get(key, key)] = value


def _spellings(table: MutableMapping[str, Any]) -> dict[str, str]:
    return {folded_key(key): key for key in table}


def _inline(value: Any) -> Any:
    """State stays on its entry's line, and an outline or a list of openings gets one line an item."""
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        return table
    if isinstance(value, list) and value and isinstance(value[0], list | dict):
        array = tomlkit.array()
        array.extend(_inline(item) if isinstance(item, dict) else item for item in value)
        return array.multiline(True)
    return value
