"""Who can see whom, and which cover icons a man may claim."""

from dataclasses import dataclass

from rules.geometry import Crossing, Place, Sight, Veil, at_gaps, just_behind, position, sight
from rules.geometry.measure import pose_of
from rules.pieces import Piece
from rules.rulesets.combat_patrol.tables import Patrol, Tables
from rules.rulesets.verdict import Visibility
from rules.units import within

_ICON_OF_KIND = {
    "foxhole": "foxhole or crest",
    "trench": "foxhole or crest",
    "crater": "foxhole or crest",
    "hill": "foxhole or crest",
    "woods": "woods",
    "rock": "low obstacle",
    "fence": "low obstacle",
}
_NO_HELP_AGAINST_BURSTS = ("woods", "fence")


@dataclass(frozen=True)
class View:
    """A line of sight, with the book's rule for buildings laid over it."""

    line: Sight
    shut_in_by: str | None

    @property
    def verdict(self) -> Visibility:
        return "blocked" if self.shut_in_by else self.line.verdict

    @property
    def exposure(self) -> float:
        return 0.0 if self.shut_in_by else self.line.exposure

    @property
    def blocked_by(self) -> str | None:
        return self.line.blocked_by or self.shut_in_by


def veils(book: Tables, mm_per_inch: float) -> dict[str, Veil]:
    """Whatever stands on the line from head to head blocks it, so tall crops are treated as a wood is."""
    edge_mm, within_mm = book.sight.woods_edge * mm_per_inch, book.sight.within_woods * mm_per_inch
    growth = Veil(into_mm=edge_mm, out_of_mm=edge_mm, within_mm=within_mm, through_mm=0)
    return {"woods": growth, "crops": growth, "brush": growth, "smoke": Veil.depth(0)}


def view(case: Patrol, observer: Piece, target: Piece) -> View:
    shut_in_by = _shut_in(case, observer, target) or _shut_in(case, target, observer)
    return View(sight(case.scene, observer, target), shut_in_by)


def _shut_in(case: Patrol, piece: Piece, other: Piece) -> str | None:
    """The building that keeps him from the other, where he is not at one of its openings."""
    where = position(case.scene, piece)
    building = where.building
    if not building or not building.roofed or where.on_roof or position(case.scene, other).building == building:
        return None
    return None if _opening(case, piece, other) else building.name


def _opening(case: Patrol, piece: Piece, other: Place) -> str | None:
    reach_mm = case.mm(case.book.rulings.cover_reach)
    return next((at.gap.kind for at in at_gaps(case.scene, piece, other) if within(at.back_mm, reach_mm)), None)


def covers(
    case: Patrol, origin: Place, man: Piece, *, burst: bool = False, line: Sight | None = None
) -> tuple[str, ...]:
    """The icons that save him from fire or a burst at the origin. Give the line from there if it is known."""
    if (chosen := case.state(man, "cover")).is_set:
        return () if chosen.text == "none" or (burst and chosen.text == "woods") else (chosen.text,)
    where, shared = position(case.scene, man), {item.name for item in case.scene.terrain_at(pose_of(origin).xy)}
    icons: list[str | None] = []
    for item in where.inside:
        if item.form == "shell" and item.name not in shared:
            opening = _opening(case, man, origin)
            at_slit = opening == "slit" or (item.kind == "bunker" and not opening)
            icons.append("slit" if at_slit else "window or doorway" if opening else "high obstacle")
        elif (item.form == "dug" and item.name not in shared) or (item.kind == "woods" and not burst):
            icons.append(_ICON_OF_KIND[item.kind])
    housed_in = {item.name for item in where.inside if item.form == "shell"}
    line = line or sight(case.scene, origin, man)
    for crossing in just_behind(case.scene, line, man, case.mm(case.book.rulings.cover_reach)):
        if crossing.name not in housed_in and not (burst and crossing.kind in _NO_HELP_AGAINST_BURSTS):
            icons.append(_icon(case, crossing, man))
    return tuple(dict.fromkeys(filter(None, icons)))


def _icon(case: Patrol, crossing: Crossing, man: Piece) -> str | None:
    if crossing.kind in _ICON_OF_KIND or not crossing.opaque:
        return _ICON_OF_KIND.get(crossing.kind)
    # By its own height, so that one wall is the same icon from every side, and to a burst at its foot.
    tall_mm = next((item.tall_mm for item in case.game.terrain if item.name == crossing.name), man.height_mm)
    return "high obstacle" if tall_mm >= case.book.rulings.high_cover_share * man.height_mm else "low obstacle"
