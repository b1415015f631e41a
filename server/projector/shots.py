"""Sight lines, templates, scatter, reach and the ruler, as figures."""

import math
from collections.abc import Iterator
from itertools import pairwise

import shapely
from shapely.geometry.base import BaseGeometry

from rules import geometry
from rules.game import Game
from rules.geometry.measure import base_outline
from rules.pieces import Piece, Point
from rules.rulesets import Verdict, to_json
from rules.units import show_length
from server.battle import events
from server.battle.wording import display_unit
from server.errors import ServerError
from server.projector import figures
from server.projector.fields import Drawn, Field, standing
from server.projector.figures import (
    AMBER,
    CYAN,
    FINE_MM,
    GREEN,
    GREY,
    RED,
    WHITE,
    Figure,
    Line,
    Patch,
    Shapes,
    Words,
    area_of,
)
from server.projector.showings import Reach, Ruler, Ruling
from server.views import moves, rulings
from server.views.knowledge import Knowledge

_SIGHT_COLOURS = {"clear": GREEN, "partial": AMBER, "blocked": RED}
_STYLES: dict[str, tuple[figures.Colour, figures.Fill]] = {
    "inner": (RED, "wash"),
    "outer": (AMBER, "wash"),
    "safe": (CYAN, "none"),
    "smoke": (GREY, "hatch"),
}
_LEAST_SCATTER_MM = 5.0


def ruling(known: Knowledge, asked: Ruling) -> Drawn:
    for name in asked.names:
        standing(known, name)
    situation, verdict = rulings.rule(known, asked.request)
    game, point_mm, shapes = situation.game, asked.request.point_mm, to_json(verdict.shapes)
    scene = known.ruleset.scene(game)
    drawn: list[Figure] = [*_patches(shapes)]
    for part in verdict.parts or [verdict]:
        drawn += _sight_line(known, scene, part)
    if verdict.parts and not drawn:
        drawn += _sight_line(known, scene, verdict)
    actor = game.piece(verdict.actor) if verdict.actor else None
    if point_mm:
        drawn += figures.saltire(point_mm, WHITE, arm_mm=9)
        drawn += [Line((actor.placed.xy, point_mm), WHITE, FINE_MM, dashed=True)] if actor else []
    drawn += [figures.ring(game.piece(name), WHITE) for name in asked.names]
    drawn += [figures.ring(game.piece(hit.name), CYAN if hit.friend else WHITE) for hit in verdict.hits]
    if not drawn:
        raise ServerError("That action has nothing to show on the table. Choose a shot or a template.")
    ends_mm = [*(game.piece(name).placed.xy for name in asked.names), *filter(None, [point_mm])]
    if ends_mm:
        drawn.append(Words(figures.halfway(ends_mm[0], ends_mm[-1]), _summary(verdict)))
    fields = [Field(actor.side, actor.name, area_of(shapes))] if actor and shapes else []
    book, weapon = known.ruleset.book, verdict.weapon
    action = book.actions[verdict.action].label
    if weapon and verdict.action == "template":
        action = book.templates[asked.request.template or known.ruleset.templates_of(weapon)[0]].label
    return Drawn(f"{action}: {' at '.join(filter(None, [verdict.actor, verdict.target])) or 'a point'}", drawn, fields)


def action(game: Game, declared: events.Declared, outcome: events.Outcome | None) -> Iterator[Figure]:
    """Both as the projector is told them, with the table as it stood at the declaration."""
    aimed, landed = declared.verdict.get("shapes", ()), outcome.shapes if outcome else ()
    single = [(declared.from_mm, declared.to_mm)] if declared.from_mm and declared.to_mm else []
    for line_mm in filter(None, declared.lines_mm or single):
        yield from figures.arrow(line_mm, RED, dashed=bool(aimed or landed))
    yield from _patches(landed or aimed)
    if landed and declared.to_mm:
        yield from _scatter(game, declared.to_mm, area_of(aimed), area_of(landed))
    caught = {declared.target, *(hit["name"] for hit in declared.verdict.get("hits", ()))}
    if landed:
        caught = {piece.name for piece in game.in_play if _is_under(landed, piece, game)}
    for shape in landed or aimed:
        if (level := shape.get("level")) and not area_of([shape]).is_empty:
            # Light falls on the roof whatever the floor, so a word must tell.
            yield Words(figures.middle_of(area_of([shape])), level)
            break
    yield from (figures.ring(piece, WHITE) for piece in game.in_play if piece.name in caught)


def reach(known: Knowledge, asked: Reach) -> Drawn:
    piece = standing(known, asked.piece)
    polygons = moves.reach_json(known, piece)
    if polygons is None:
        raise ServerError(f"This ruleset sets {piece.name} no limit on movement, so there is no reach to project.")
    words = [] if polygons else [Words(piece.placed.xy, "No move left", CYAN)]
    return Drawn(f"Reach of {piece.name}", [Patch(area_of(polygons), CYAN), figures.ring(piece, WHITE), *words])


def ruler(known: Knowledge, asked: Ruler) -> Drawn:
    places = [standing(known, point) if isinstance(point, str) else point for point in asked.points]
    length_mm = sum(geometry.distance(start, end, edges=True).mm for start, end in pairwise(places))
    path_mm = tuple(place.placed.xy if isinstance(place, Piece) else place for place in places)
    drawn: list[Figure] = [Line(path_mm, WHITE, FINE_MM)]
    for place in places:
        drawn += [figures.ring(place, WHITE)] if isinstance(place, Piece) else figures.saltire(place, WHITE, arm_mm=9)
    length = show_length(length_mm, display_unit(known.game))
    return Drawn("Ruler", [*drawn, Words(figures.halfway(*path_mm[-2:]), length)])


def _sight_line(known: Knowledge, scene: geometry.Scene, verdict: Verdict) -> list[Figure]:
    if not (verdict.actor and verdict.target and verdict.sight):
        return []
    actor, target = (known.ruleset.posed(scene.game.piece(name)) for name in (verdict.actor, verdict.target))
    start, end, colour = actor.placed.xy, target.placed.xy, _SIGHT_COLOURS[verdict.sight]
    blocked_at = geometry.sight(scene, actor, target).blocked_at if verdict.sight == "blocked" else None
    if blocked_at is None:
        return [Line((start, end), colour)]
    stop = blocked_at[:2]
    return [Line((stop, end), colour, FINE_MM, dashed=True), Line((start, stop), colour), *figures.saltire(stop, WHITE)]


def _summary(verdict: Verdict) -> str:
    distance = f"{verdict.range.value:g} {verdict.range.unit}" if verdict.range else None
    doubt = "close call" if verdict.close_calls else None
    band = "blocked" if verdict.sight == "blocked" else verdict.band
    return " · ".join(filter(None, [distance, band, verdict.aim.level if verdict.aim else None, doubt]))


def _is_under(shapes: Shapes, piece: Piece, game: Game) -> bool:
    floor = game.surface.level_near(piece.placed.xy, piece.placed.z_mm).floor
    struck = [shape for shape in shapes if shape["style"] != "safe" and shape.get("floor") in (None, floor)]
    return base_outline(piece).intersects(area_of(struck))


def _scatter(game: Game, aim_mm: Point, aimed: BaseGeometry, landed: BaseGeometry) -> Iterator[Figure]:
    # A wedge or a lane is not centred on its aiming point, so the drift is measured from shape to shape.
    if landed.is_empty:
        return
    start_mm = aim_mm if aimed.is_empty else (aimed.centroid.x, aimed.centroid.y)
    end_mm = landed.centroid.x, landed.centroid.y
    if (drift_mm := math.dist(start_mm, end_mm)) >= _LEAST_SCATTER_MM:
        yield from figures.saltire(start_mm, GREY, arm_mm=9)
        yield from figures.arrow((start_mm, end_mm), WHITE)
        if len(shapely.get_parts(landed)) == 1:
            yield Words(figures.halfway(start_mm, end_mm), f"{show_length(drift_mm, display_unit(game))} off")


def _patches(shapes: Shapes) -> Iterator[Patch]:
    for shape in shapes:
        yield Patch(area_of([shape]), *_STYLES[shape["style"]])
