"""What only the referee can know: who could spot a hidden unit, and what has stumbled on something hidden."""

import math
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction

import shapely

from rules import geometry
from rules.errors import RulesError
from rules.ground import footprint
from rules.pieces import Piece
from rules.rulesets import Request, Verdict, to_json
from server.errors import ServerError
from server.views import rulings
from server.views.declared import declarations
from server.views.knowledge import Knowledge
from server.views.table import Json

_PAIRS_TRIED = 4
"""Of two units' men, those with the best view are ruled on. A ruling for every pair would hold up the page."""


def alerts_json(known: Knowledge) -> list[Json]:
    if not known.sees_all or not any(item.hidden for item in known.game.items):
        return []
    return _stumbled_on(known, known) + known.remembered("spotting", lambda: list(_spotting(known)))


def owners_alerts_json(everything: Knowledge, owner: Knowledge) -> list[Json]:
    """Without a referee, a side is told what has befallen its own hidden things, and is trusted to own up."""
    return _stumbled_on(everything, owner) if any(item.hidden for item in owner.game.items) else []


def _stumbled_on(known: Knowledge, hearer: Knowledge) -> list[Json]:
    question = ("stumbled on", known.whole.number, hearer.side)
    return known.remembered(question, lambda: [*_caught(known, hearer), *_mines(known, hearer)])


def _alert(kind: str, text: str, chance: Fraction | None = None, request: Json | None = None) -> Json:
    return {"kind": kind, "text": text, "chance": to_json(chance), "request": request}


def _spotting(known: Knowledge) -> Iterator[Json]:
    units: defaultdict[tuple[str | None, str], list[Piece]] = defaultdict(list)
    for piece in known.game.in_play:
        units[piece.side, piece.unit or piece.name].append(piece)
    for (side, _), members in units.items():
        hidden = [piece for piece in members if piece.hidden]
        for (other_side, other_unit), observers in units.items() if hidden else ():
            if other_side != side and (alert := _best_look(known, other_unit, observers, hidden)):
                yield alert


def _best_look(known: Knowledge, unit: str, observers: list[Piece], hidden: list[Piece]) -> Json | None:
    exposures = geometry.exposure_table(known.scene, observers, hidden)
    pairs = sorted(
        (-float(exposures[row, column]), math.dist(observer.placed.xy, target.placed.xy), observer.name, target.name)
        for row, observer in enumerate(observers)
        for column, target in enumerate(hidden)
        if exposures[row, column] > 0
    )
    if not pairs:
        return None
    if "spot" not in known.ruleset.book.actions:
        *_, observer, target = pairs[0]
        return _alert("spot", f"{unit}: {observer} has a line of sight to {target}.")
    nearest = min(pairs, key=lambda pair: pair[1])
    tried = dict.fromkeys([*pairs[: _PAIRS_TRIED - 1], nearest])
    verdicts = [_look(known, observer, target) for *_, observer, target in tried]
    possible = [verdict for verdict in verdicts if verdict and verdict.possible and verdict.chance != 0]
    if not possible:
        return None
    best = max(possible, key=lambda verdict: verdict.chance or 0)
    request = {"action": "spot", "actor": best.actor, "target": best.target, "secret": True}
    return _alert("spot", f"{unit}: {best.actor} could spot {best.target}. {best.headline}.", best.chance, request)


def _look(known: Knowledge, observer: str, target: str) -> Verdict | None:
    try:
        return known.ruleset.rule(known.situation, Request(action="spot", actor=observer, target=target))
    except RulesError:  # The book does not let this kind of piece look.
        return None


def _caught(known: Knowledge, hearer: Knowledge) -> Iterator[Json]:
    """A player's action is ruled on what their side knows, so whatever else it catches is left to the referee."""
    for declared in declarations(known):
        author = declared.entry.author
        if author.role != "player" or not (declared.event.verdict["shapes"] or declared.landed):
            continue
        try:
            _, verdict = rulings.rule(known, declared.asked)
        except (RulesError, ServerError):  # Its pieces have since left the table.
            continue
        landed = [shapely.Polygon(shape["outline_mm"]) for shape in declared.landed]
        hits = {hit.name: hit.chance for hit in verdict.hits}
        unknown_firer = declared.event.actor in hearer.secrets
        whose = "unseen fire" if unknown_firer else f"the fire of {declared.event.actor or author.side}"
        for piece in hearer.game.in_play:
            if piece.hidden and piece.side != author.side:
                chance = None if unknown_firer else hits.get(piece.name)
                if any(geometry.base_outline(piece).intersects(area) for area in landed):
                    yield _alert("caught", f"{piece.name} is hidden where {whose} landed.", chance)
                elif piece.name in hits and not landed:
                    yield _alert("caught", f"{piece.name} is hidden under {whose}.", chance)


def _mines(known: Knowledge, hearer: Knowledge) -> Iterator[Json]:
    fields = [item for item in hearer.game.terrain if item.hidden and item.pose and item.kind == "minefield"]
    for piece in known.game.in_play if fields else ():
        paths = [shapely.LineString(move.path_mm) for move in known.state.moves_this_turn(piece.name)]
        for field in fields:
            if field.side != piece.side and any(footprint(field).intersects(path) for path in paths):
                who = "Something hidden" if piece.name in hearer.secrets else piece.name
                yield _alert("mines", f"{who} has entered {field.name}.")
