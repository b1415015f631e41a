"""Users' text files, however they were saved, and TOML with errors that a player can act on."""

import codecs
import difflib
import re
import tomllib
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from rules.errors import RulesError

MAX_FILE_BYTES = 4_000_000
MAX_NESTING = 12

_BYTE_ORDER_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_TOML_ADVICE = [
    (r"""=.*\d ?""(?!")""", """For inches write "12 in", or put single quotes round it: '12"'."""),
    ("(?:^|[=,[{]) *[\u201c\u201d\u201e\u2018’]", 'Replace the curly quotes with straight ones (").'),
    (r'=\s*"[^"]*\\', "A backslash is special between double quotes. Use / or single quotes."),
    (r"(?i)=\s*(true|false|yes|no)\s*(#|$)", "Write true or false, in lower case."),
    (r"=\s*0\d+\s*(#|$)", "Leave out the zeros in front of the number."),
    (r"""^[^="]*=\s*[^\s"'[{]""", 'Text and lengths go in double quotes, like name = "Farm" or width = "72 in".'),
    (r'^[^"]*("[^"]*"[^"]*)*"[^"]*$', "A closing quote is missing."),
    (r"^[^=[]*$", 'Each line is key = "value", a [heading], or a comment that begins with #.'),
    (r"^\s*\w+ +\w[\w ]*=", "A key has no spaces in it: use _ between its words."),
]


def read_bytes(path: Path) -> bytes:
    """The content of a file that a user named, up to the limit on size."""
    try:
        if path.is_dir():
            raise RulesError(f"{path} is a folder. Name a file in it.")
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        raise RulesError(f"There is no file {path}. Check its name and its folder.") from None
    except (OSError, ValueError) as failure:
        raise RulesError(f"{path} cannot be read: {getattr(failure, 'strerror', None) or failure}.") from failure
    check_size(content, str(path))
    return content


def check_size(content: bytes | str, source: str) -> None:
    if len(content) > MAX_FILE_BYTES:
        raise RulesError(f"{source} is larger than the limit of {MAX_FILE_BYTES / 1e6:g} MB. Is it the right file?")


def decode_text(content: bytes, source: str) -> str:
    """Text from UTF-8, UTF-16 or Windows-1252, with plain line ends and composed accents."""
    check_size(content, source)
    not_text = RulesError(f"{source} is not a plain text file. Save it as text (UTF-8), or choose another file.")
    for encoding in _likely_encodings(content):
        try:
            text = content.decode(encoding)
        except UnicodeDecodeError:
            continue
        text = text.lstrip("\ufeff").rstrip("\x1a")
        if re.search("[\x00-\x08\x0e-\x1f]", text) or text.startswith("{\\rtf"):
            raise not_text
        return unicodedata.normalize("NFC", re.sub("\r*\n|\r", "\n", text))
    raise not_text


def parse_toml(text: str, source: str) -> dict[str, Any]:
    """Plain values from TOML text, or an error that quotes the line."""
    check_size(text, source)
    too_deep = RulesError(f"{source} nests lists or tables more than {MAX_NESTING} deep. Check its brackets and dots.")
    # The parser's work grows with the square of a dotted key's length, so such a key is refused unread.
    if re.search(rf"(?m)^[ \t[]*+(?:(?:[\w-]++|\"[^\"\n]*+\"|'[^'\n]*+')[ \t]*+\.[ \t]*+){{{MAX_NESTING}}}", text):
        raise too_deep
    try:
        document = tomllib.loads(_without_pasting_marks(text))
    except tomllib.TOMLDecodeError as failure:
        raise RulesError(_explained(str(failure), text, source)) from None
    except RecursionError:
        raise too_deep from None
    except ValueError:
        raise RulesError(f"{source} holds a number with thousands of digits. Correct it.") from None
    if _deeper_than(document, MAX_NESTING):
        raise too_deep
    return document


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(decode_text(read_bytes(path), str(path)), str(path))


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence to end an error with: the nearest of the choices, or else a list of them."""
    known = list(choices)
    spelt = {choice.lower(): choice for choice in known}
    if nearest := difflib.get_close_matches(word.lower()[:100], spelt, n=1):
        return f'Did you mean "{spelt[nearest[0]]}"?'
    return f"Choose from: {', '.join(known[:40])}{', and more' if len(known) > 40 else ''}."


def _without_pasting_marks(text: str) -> str:
    """Text copied from a web page or a chat may have no-break spaces, and a code fence round it. Lines stay put."""
    text = text.replace("\u00a0", " ")
    if opening := re.match(r"(\s*+)```\w*", text):
        return opening[1] + text[opening.end() :].rstrip().removesuffix("```")
    return text


def _likely_encodings(content: bytes) -> list[str]:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if content.startswith(mark):
            return [encoding]
    # UTF-16 without a mark shows as a zero in every other byte of Latin text.
    start = content[:400]
    if start[1::2].count(0) > len(start) / 4:
        return ["utf-16-le"]
    if start[0::2].count(0) > len(start) / 4:
        return ["utf-16-be"]
    return ["utf-8", "cp1252"]


def _explained(complaint: str, text: str, source: str) -> str:
    place = re.search(r" \(at line (\d+), column \d+\)", complaint)
    lines = text.rstrip().split("\n")
    number = min(int(place[1]), len(lines)) if place else len(lines)
    line = lines[number - 1].strip()[:120]
    if "twice" in complaint or "overwrite" in complaint:
        advice = "It is given twice. Remove one, or, for a list of entries, write each heading like [[piece]]."
    else:
        fitting = (advice for pattern, advice in _TOML_ADVICE if re.search(pattern, line))
        advice = next(fitting, "Check the quotes, commas and brackets there and on the line before.")
    return f"{source}, line {number}, cannot be read: `{line}`. {advice}"


def _deeper_than(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_deeper_than(child, levels - 1) for child in children)
