"""What only the referee can know: who could spot a hidden unit, and what has stumbled on something hidden."""

from collections.abc import Iterator
from fractions import Fraction

import shapely

from rules import geometry
from rules.errors import RulesError
from rules.geometry.lines import Line
from rules.rulesets import to_json
from rules.rulesets.tracks import entered
from server.errors import ServerError
from server.views import rulings
from server.views.declared import declarations
from server.views.knowledge import Knowledge
from server.views.spotting import Look, Lookout
from server.views.table import Json


def alerts_json(known: Knowledge, lookout: Lookout) -> list[Json]:
    if not known.sees_all or not any(item.hidden for item in known.game.items):
        return []
    return _stumbled_on(known, known) + known.remembered("spotting", lambda: [*map(_spotting, lookout.looks(known))])


def owners_alerts_json(everything: Knowledge, owner: Knowledge) -> list[Json]:
    """Without a referee, a side is told what has befallen its own hidden things, and is trusted to own up."""
    return _stumbled_on(everything, owner) if any(item.hidden for item in owner.game.items) else []


def _stumbled_on(known: Knowledge, hearer: Knowledge) -> list[Json]:
    question = ("stumbled on", known.whole.number, hearer.side)
    return known.remembered(question, lambda: [*_caught(known, hearer), *_mines(known, hearer)])


def _alert(kind: str, text: str, chance: Fraction | None = None, request: Json | None = None) -> Json:
    return {"kind": kind, "text": text, "chance": to_json(chance), "request": request}


def _spotting(look: Look) -> Json:
    if look.request is None:
        return _alert("spot", look.text)
    request = look.request.model_dump(include={"action", "actor", "target"}) | {"secret": True}
    return _alert("spot", look.text, look.chance, request)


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
    """Hidden mines and wire that any part of an enemy's base has entered this turn."""
    traps = [item for item in hearer.game.terrain if item.hidden and item.pose and item.kind in ("minefield", "wire")]
    for piece in known.game.in_play if traps else ():
        size_mm = piece.base.length_mm + piece.base.width_mm
        lines = [Line(move.path_mm) for move in known.state.moves_this_turn(piece.name)]
        if any(trap.side != piece.side for line in lines for trap in line.near(traps, size_mm)):
            names = {item.name for item in entered(known.situation, piece)}
            who = "Something hidden" if piece.name in hearer.secrets else piece.name
            for trap in traps:
                if trap.side != piece.side and trap.name in names:
                    yield _alert("mines", f"{who} has entered {trap.name}.")
