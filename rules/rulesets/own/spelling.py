"""A ruleset as people type it: keys and ids in any letter case, and distances with their units."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from rules.errors import RulesError
from rules.game_file.values import folded, naming
from rules.units import MM_PER_UNIT, parse_length_mm, parse_number, parse_unit

_SHOWN_AS_TYPED = {
    "title",
    "credit",
    "summary",
    "scale",
    "name",
    "label",
    "help",
    "role",
    "choices",
    "default",
    "sequence",
}
_SWITCH_VALUES = {"state", "shooter", "target", "conditions", "options"}
_DISTANCES = {
    "measuring": {"cover_within", "sight_through"},
    "weapons": {"bands", "minimum"},
    "templates": {"radius", "inner_radius", "length", "width", "scatter"},
    "movement": {"paces", "crossing", "cohesion"},
    "modifier": {"range", "moved", "target_moved", "height"},
}


def spelt_plainly(tables: Mapping[str, Any], source: str) -> dict[str, Any]:
    """Keys, ids and keywords in lower case, and each distance a number in the ruleset's unit.

    Whatever has the wrong shape is left for validation to explain.
    """
    with naming(source):
        plain: dict[str, Any] = _in_lower_case(tables, ())
        if "unit" not in plain:
            return plain
        with naming("unit"):
            plain["unit"] = parse_unit(str(plain["unit"])[:80])
        return {key: _in_numbers(value, (key,), plain) for key, value in plain.items()}


def _in_lower_case(value: Any, path: tuple[str, ...]) -> Any:
    if isinstance(value, Mapping):
        return {key: _in_lower_case(inner, (*path, key)) for key, inner in folded(value, str.lower).items()}
    if isinstance(value, list):
        return [_in_lower_case(inner, path) for inner in value]
    if isinstance(value, str) and path[-1] not in _SHOWN_AS_TYPED and not _SWITCH_VALUES.intersection(path[-2:-1]):
        return value.strip().lower()
    return value


def _in_numbers(value: Any, path: tuple[str, ...], book: Mapping[str, Any]) -> Any:
    if isinstance(value, Mapping):
        return {key: _in_numbers(inner, (*path, key), book) for key, inner in value.items()}
    if isinstance(value, list):
        return [_in_numbers(inner, path, book) for inner in value]
    # A weapon or a template may itself be called "minimum" or "scatter".
    keys = path[2:] if path[0] in ("weapons", "templates", "modifier") else path[1:]
    if isinstance(value, str) and keys and keys[0] in _DISTANCES.get(path[0], ()):
        with naming(".".join(path)):
            return _distance(value, book["unit"], on_the_table=book.get("distances", "table") == "table")
    return value


def _distance(text: str, unit: str, *, on_the_table: bool) -> float:
    with suppress(RulesError):
        return parse_number(text)
    length_mm = parse_length_mm(text, signed=True)
    if not on_the_table and parse_unit(text.lstrip("-0123456789.,/ ")) != unit:
        raise RulesError(f'"{text}" could be on the table or on the battlefield. Give it in the ruleset\'s {unit}.')
    return round(length_mm / MM_PER_UNIT[unit], 9)
