"""Reads the Markdown tables of a book's specification."""

import re


class Chart(list):
    """The rows below the heading, each a list of cells."""

    heading = ()


def chart(path, heading):
    """The table whose first line starts so."""
    text = path.read_text(encoding="utf-8")
    lines = text[text.index(f"\n| {heading}") :].split("\n\n")[0].strip().splitlines()
    first, _, *rest = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    rows = Chart(rest)
    rows.heading = first
    assert rows, heading
    return rows


def numbers(cell):
    """Without those of references such as [R9]. A dash straight after a digit is a span, not a minus."""
    return [float(found) for found in re.findall(r"(?:(?<![\dn])-)?\d+(?:\.\d+)?", re.sub(r"\[R\d+\]", "", cell))]
