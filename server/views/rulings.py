"""Rulings, with what a page shows beside them: the side view, every enemy in order, and who covers a spot."""

from contextlib import suppress
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from rules import geometry
from rules.errors import RulesError
from rules.pieces import LONGEST_MM, Piece, Point
from rules.rulesets import Request, Situation, Verdict, to_json
from server.errors import ServerError
from server.views.knowledge import Knowledge
from server.views.moves import goal_at, last_move
from server.views.table import Json, polygons_json

_IN_BRIEF = (
    "actor", "target", "weapon", "headline", "possible", "chance", "needs",
    "range_mm", "range", "band", "sight", "cover", "blocked_by", "close_calls", "harmless",
)  # fmt: skip
_DRAWN_TO_MM = 0.2


class Asked(Request):
    along_mm: Annotated[float, Field(ge=0, le=LONGEST_MM)] | None = None
    """Interrupts the target's last move: it is ruled on as it stood this far along its path."""


def rule(known: Knowledge, asked: Asked) -> tuple[Situation, Verdict]:
    situation = known.situation
    if asked.along_mm is not None:
        if asked.target is None:
            raise ServerError("Only a target's move can be interrupted. Choose a target.")
        situation = _with(situation, last_move(known, known.game.piece(asked.target)).mover_at(asked.along_mm))
    return situation, known.ruleset.rule(situation, asked)


def verdict_json(known: Knowledge, situation: Situation, verdict: Verdict) -> Json:
    side_view = None
    if verdict.actor and verdict.target and verdict.sight:
        scene = known.ruleset.scene(situation.game)
        actor, target = (known.ruleset.posed(situation.game.piece(name)) for name in (verdict.actor, verdict.target))
        line = geometry.sight(scene, actor, target)
        side_view = to_json(geometry.profile(scene, actor, target))
        side_view |= to_json({"from_mm": line.eye, "to_mm": line.aim, "blocked_at_mm": line.blocked_at})
    return {**to_json(verdict), "side_view": side_view}


def rests_on(verdict: Json) -> list[str]:
    """The pieces whose positions a verdict depends on."""
    names = [verdict["actor"], verdict["target"], *(hit["name"] for hit in verdict["hits"])]
    names += [name for part in verdict["parts"] for name in rests_on(part)]
    return list(dict.fromkeys(filter(None, names)))


def choices_json(known: Knowledge, piece: Piece, weapon: str | None) -> Json:
    """What a piece can do. It holds no measurement."""
    ruleset = known.ruleset
    offers = ruleset.offers(piece)
    return {
        "piece": piece.name,
        "weapon": weapon or next(iter(offers.get("shot", ())), None),
        "offers": offers,
        "templates": {carried: ruleset.templates_of(carried) for carried in ruleset.weapons_of(piece)},
    }


def targets_json(known: Knowledge, piece: Piece, weapon: str) -> Json:
    """Its range rings, and a shot at every enemy, best first."""
    ruleset, situation = known.ruleset, known.situation
    requests = (Request(actor=piece.name, target=enemy.name, weapon=weapon) for enemy in known.game.enemies_of(piece))
    return {
        "rings": to_json(ruleset.rings(situation, piece.name, weapon)),
        "enemies": _best_first([ruleset.rule(situation, request) for request in requests]),
    }


def zone_json(known: Knowledge, piece: Piece, weapon: str | None) -> Json:
    """The ground that it covers with a weapon, or with none that it sees."""
    if weapon:
        zone = known.ruleset.fire_zone(known.situation, piece.name, weapon)
    else:
        zone = geometry.fire_zone(known.scene, known.ruleset.posed(piece))
    return {
        "bands": {band: polygons_json(region.simplify(_DRAWN_TO_MM)) for band, region in zone.bands.items()},
        "visible": polygons_json(zone.visible.simplify(_DRAWN_TO_MM)),
        "dead": polygons_json(zone.dead.simplify(_DRAWN_TO_MM)),
        "upstairs": _upstairs_json(zone),
    }


def _upstairs_json(zone: geometry.FireZone) -> list[Json]:
    return [
        {
            "building": storey.building,
            "floor": storey.floor,
            "roof": storey.roof,
            "visible": polygons_json(storey.visible.simplify(_DRAWN_TO_MM)),
        }
        for storey in zone.upstairs
    ]


def threats_json(known: Knowledge, piece: Piece, point_mm: Point | None, floor: int | None) -> Json:
    """Every enemy who would see the piece at that point, with his shot at it, and the ground that others would need."""
    there = piece if point_mm is None else piece.at(*goal_at(known.game, piece, point_mm, floor))
    situation = _with(known.situation, there)
    enemies = [known.ruleset.posed(enemy) for enemy in situation.game.enemies_of(there)]
    scene, posed = known.ruleset.scene(situation.game), known.ruleset.posed(there)
    watching = geometry.watchers(scene, posed, enemies)
    verdicts = []
    for name in watching:
        with suppress(RulesError):  # He sees the spot, but has nothing to shoot with.
            verdicts.append(known.ruleset.rule(situation, Request(actor=name, target=piece.name)))
    danger = geometry.danger_zone(scene, posed)
    return {
        "seen_by": to_json(watching),
        "threats": _best_first(verdicts),
        "seen_from": polygons_json(danger.visible.simplify(_DRAWN_TO_MM)),
        "seen_from_upstairs": _upstairs_json(danger),
    }


def _with(situation: Situation, piece: Piece) -> Situation:
    return replace(situation, game=situation.game.with_piece(piece))


def _best_first(verdicts: list[Verdict]) -> list[Json]:
    def merit(verdict: Verdict) -> tuple[bool, bool, float, float, float]:
        # A book without odds still puts the man in the open before the man in cover.
        in_view = (verdict.exposure or 0) if verdict.possible and verdict.chance is None else 0
        return not verdict.possible, verdict.harmless, -float(verdict.chance or 0), -in_view, verdict.range_mm or 0

    return [to_json({key: getattr(verdict, key) for key in _IN_BRIEF}) for verdict in sorted(verdicts, key=merit)]
