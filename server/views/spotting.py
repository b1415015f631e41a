"""Which units could spot a hidden one, and at what odds."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice

from rules import geometry
from rules.errors import RulesError
from rules.pieces import Piece
from rules.rulesets import Request, Verdict
from server.views.knowledge import Knowledge

_CHANCES_COMPARED = 4
"""Pairs of men are ruled on, best view first, until this many could spot. The best of those is offered."""


@dataclass(frozen=True)
class Look:
    text: str
    chance: Fraction | None = None
    request: Request | None = None
    """None where the book has no roll to spot."""


class Lookout:
    """Two squads make a hundred rulings, so a look is kept until something that bears on it changes."""

    def __init__(self) -> None:
        self._looks: dict[Hashable, Look | None] = {}

    def looks(self, known: Knowledge) -> list[Look]:
        earlier, looks = self._looks, {}
        for observers, quarry in _pairs_of_units(known):
            key = _what_bears_on(known, observers, quarry)
            looks[key] = earlier[key] if key in earlier else _best_look(known, observers, quarry)
        self._looks = looks
        return [look for look in looks.values() if look]


def _pairs_of_units(known: Knowledge) -> Iterator[tuple[list[Piece], list[Piece]]]:
    units: defaultdict[tuple[str | None, str], list[Piece]] = defaultdict(list)
    for piece in known.game.in_play:
        units[piece.side, piece.unit or piece.name].append(piece)
    for (side, _), quarry in units.items():
        if any(piece.hidden for piece in quarry):
            yield from ((observers, quarry) for (other, _), observers in units.items() if other != side)


def _what_bears_on(known: Knowledge, observers: list[Piece], quarry: list[Piece]) -> Hashable:
    """All but the men of other units, who block no line of sight."""
    situation, names = known.situation, {piece.name for piece in (*observers, *quarry)}
    vehicles = tuple(piece for piece in known.game.pieces if piece.is_vehicle)
    moves = tuple(move for move in situation.moves if move.piece in names)
    shots = tuple(shot for shot in situation.shots if shot.point_mm or names & {shot.actor, shot.target})
    setting = replace(situation, game=replace(known.game, pieces=vehicles), moves=moves, shots=shots)
    return tuple(observers), tuple(quarry), setting


def _best_look(known: Knowledge, observers: list[Piece], quarry: list[Piece]) -> Look | None:
    unit, hidden = observers[0].unit or observers[0].name, [piece for piece in quarry if piece.hidden]
    posed = known.ruleset.posed
    exposures = geometry.exposure_table(known.scene, [*map(posed, observers)], [*map(posed, hidden)])
    in_view = sorted(
        (-float(exposures[row, column]), math.dist(observer.placed.xy, target.placed.xy), observer.name, target.name)
        for row, observer in enumerate(observers)
        for column, target in enumerate(hidden)
        if exposures[row, column] > 0
    )
    if in_view and "spot" not in known.ruleset.book.actions:
        *_, observer, target = in_view[0]
        return Look(f"{unit}: {observer} has a line of sight to {target}.")
    nearest = sorted(in_view, key=lambda pair: pair[1])[:1]
    requests = (
        Request(action="spot", actor=observer, target=target)
        for *_, observer, target in dict.fromkeys([*nearest, *in_view])
    )
    chances = ((request, verdict) for request in requests if (verdict := _chance_to_spot(known, request)))
    compared = list(islice(chances, _CHANCES_COMPARED))
    if not compared:
        return None
    request, best = max(compared, key=lambda pair: pair[1].chance or 0)
    return Look(f"{unit}: {best.actor} could spot {best.target}. {best.headline}.", best.chance, request)


def _chance_to_spot(known: Knowledge, request: Request) -> Verdict | None:
    try:
        verdict = known.ruleset.rule(known.situation, request)
    except RulesError:  # The book does not let this kind of piece look.
        return None
    return verdict if verdict.possible and verdict.chance != 0 else None
