"""The book's one table of modifiers, and the rows of it that every kind of test shares."""

from typing import Literal

from rules import geometry
from rules.geometry import Distance
from rules.pieces import Piece
from rules.rulesets.fire_and_maneuver.tables import Sheet, Tables
from rules.rulesets.verdict import Source

Test = Literal["spot", "hit", "lob", "blast", "morale"]
"""`lob` and `blast` read the column for hitting, but only the rows flagged for them."""


def add_row(
    case: Sheet, test: Test, key: str, source: Source, *, count: int = 1, ours: bool = False, group: str | None = None
) -> None:
    """`group` is the id that rows share where exactly one applies, so that an overruling outlasts a change of row."""
    row = case.book.rows[key]
    if (test == "lob" and not row.lobbed) or (test == "blast" and not row.blast):
        return
    value = row.spot if test == "spot" else row.morale if test == "morale" else row.hit
    case.modify(group or key, row.name, value * count, source, ours=ours)


def add_condition(case: Sheet, test: Test, piece: Piece) -> None:
    """The rows for how good a man is, and whether he is suppressed."""
    if case.state(piece, "suppressed"):
        add_row(case, test, "suppressed", "state")
    for quality in ("experience", "training"):
        if (grade := case.state(piece, quality).text) in case.book.rows:
            add_row(case, test, grade, "state", group=quality)


def add_pace(case: Sheet, test: Test, piece: Piece, whose: Literal["own", "target"]) -> None:
    pace = pace_of(case, piece)
    key = f"{whose}-{'stalk' if pace == 'crawl' else pace}"
    if key in case.book.rows:
        declared = case.state(piece, "pace").is_set
        add_row(case, test, key, "state" if declared else "geometry", ours=not declared, group=f"{whose}-pace")


def pace_of(case: Sheet, piece: Piece) -> str:
    """The pace declared, or else the slowest that covers the distance moved this turn."""
    if (declared := case.state(piece, "pace")).is_set:
        return declared.text
    moved = Distance(case.situation.moved_mm(piece.name), piece.placed.error_mm)
    if not has_moved(case, piece):
        return "still"
    case.assume(f"{piece.name}'s pace is taken from the {case.shown(moved.mm)} moved this turn.")
    if is_prone(piece):
        return "crawl"
    limits = paces_of(case, piece)
    return next((pace for pace in ("stalk", "walk") if case.within(moved, limits[pace], f"a full {pace}")), "run")


def paces_of(case: Sheet, piece: Piece) -> dict[str, float]:
    """Inches a turn. A vehicle's stalk, walk and run are a quarter, half and the whole of its speed."""
    if piece.vehicle is None:
        return case.book.paces
    speed = case.book.vehicles[piece.vehicle].speed[0 if is_on_good_road(case, piece) else 1]
    return {"stalk": speed / 4, "walk": speed / 2, "run": speed}


def is_on_good_road(case: Sheet, piece: Piece) -> bool:
    return case.condition("weather").text != "muddy" and geometry.position(case.scene, piece).is_in("road")


def has_moved(case: Sheet, piece: Piece, turn: int | None = None) -> bool:
    return case.situation.moved_mm(piece.name, turn) > case.mm(case.book.rulings.still_within)


def is_prone(piece: Piece) -> bool:
    return not piece.is_vehicle and piece.posture == "prone"


def is_crawling(book: Tables, piece: Piece) -> bool:
    """By his declared pace, which makes him prone whatever his posture says."""
    return "pace" in piece.state and not piece.is_vehicle and book.state["pace"].spelt(piece.state["pace"]) == "crawl"


def is_firing(case: Sheet, piece: Piece) -> bool:
    return bool(case.state(piece, "firing") or case.situation.shots_of(piece.name))


def on_two_dice(needs: float, verb: str) -> str:
    """Such as `Hits on 7 or less`. The book has no automatic results, so the ends need their own words."""
    if needs < 2:
        return f"No chance: needs {needs:g} on two dice"
    return f"{verb} on any roll" if needs >= 12 else f"{verb} on {needs:g} or less"
