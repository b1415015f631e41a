"""Declaring an action, rolling for it, and applying what came of it."""

from dataclasses import replace
from random import Random
from typing import Annotated

from flask import Blueprint
from pydantic import Field, StrictInt

from rules.game import Game
from rules.rulesets import Question, Resolution, Verdict, to_json
from rules.rulesets.play import Roll
from server import results
from server.access import HOST, Forbidden, Role
from server.api import asking
from server.api.ask import caveats
from server.api.asking import Body, Name, body, host, known, record, role, saved
from server.battle import Entry, Receipt, declaring, events
from server.errors import ServerError
from server.host import Host
from server.views import rulings
from server.views.declared import Declaration, declarations, interruptions_json
from server.views.knowledge import Knowledge
from server.views.table import Json

blueprint = Blueprint("actions", __name__, url_prefix="/actions")


class _Declaring(rulings.Asked):
    secret: bool = False


class _Dice(Body):
    answers: Annotated[tuple[StrictInt | Name, ...], Field(max_length=1000)] = ()
    roll: bool = False
    apply: bool = False


def attach(table: Host) -> None:
    table.state_parts["declared"] = lambda viewer: _waiting_json(table.known_to(viewer), viewer)
    table.state_parts["interrupted"] = lambda viewer: interruptions_json(table.known_to(viewer))


@blueprint.post("")
def declare() -> Json:
    sent = body(_Declaring)
    if sent.secret:
        asking.require_referee()
    with host().changing:
        if earlier := host().battle.receipt(role().author, asking.request_id()):
            return _as_declared(saved(earlier))
        knowledge, asked = known(), rulings.Asked(**sent.model_dump(exclude={"secret"}))
        asking.require_own(*([knowledge.game.piece(asked.actor)] if asked.actor else []))
        situation, verdict = rulings.rule(knowledge, asked)
        answer = rulings.verdict_json(knowledge, situation, verdict)
        answer |= {"request": _kept(knowledge, asked, verdict), "secret": sent.secret}
        answer["caveats"] = caveats(rulings.rests_on(answer))
        happened = [
            replace(one, verdict=answer) if isinstance(one, events.Declared) else one
            for one in declaring.declaration(asked, verdict)
        ]
        return _as_declared(record(*happened, visible_to=() if sent.secret else None))


@blueprint.post("/<int:number>")
def resolve(number: int) -> Json:
    dice = body(_Dice)
    with host().changing:
        declaration = _own_declaration(number)
        entry, answer = declaration.entry, {"verdict": declaration.event.verdict}
        if declaration.outcome:
            asking.require_saved()
            return _settled_json(declaration, declaration.outcome) | answer
        now = host().known_to(HOST if entry.author.role == "referee" else Role("player", entry.author.side))
        then = now.earlier(entry.number - 1)
        _, verdict = rulings.rule(then, declaration.asked)
        # The same question always gets the same dice: a retry changes nothing, and nobody can fish for a better roll.
        roller = Random(f"{host().sidecar.get('dice')}/{entry.number}/{len(dice.answers)}") if dice.roll else None
        resolution = results.resolve(verdict, then.game, now.game, dice.answers, roller)
        if dice.apply:
            _apply(declaration, resolution, then.game)
    return {**to_json(resolution), **answer, "applied": dice.apply}


def _kept(knowledge: Knowledge, asked: rulings.Asked, verdict: Verdict) -> Json:
    """The request, with no name left unchecked: the log would withhold one that is hidden, and so confirm a guess."""
    for value in asked.options.values():
        for name in value if isinstance(value, tuple) else ():
            knowledge.game.piece(name)
    template = asked.template if asked.action == "template" else None
    checked = {"actor": verdict.actor, "target": verdict.target, "weapon": verdict.weapon, "template": template}
    floor = verdict.aim.floor if verdict.aim and asked.point_mm else None
    return asked.model_dump(mode="json") | checked | {"floor": floor}


def _as_declared(receipt: Receipt) -> Json:
    entry = receipt.entries[0]
    if not isinstance(entry.event, events.Declared):
        raise ServerError("That Idempotency-Key was used for something else. Send a new one with each change.")
    return {"number": known().own_number(entry.number), "verdict": entry.event.verdict}


def _settled_json(declaration: Declaration, outcome: events.Outcome) -> Json:
    rolls = tuple(
        Roll(Question("dice" if roll.dice else "choice", roll.label, roll.dice), roll.result, roll.faces)
        for roll in declaration.rolls
    )
    resolution = Resolution(None, rolls, tuple(roll.answer for roll in rolls), outcome.lines, (), ())
    return {**to_json(resolution), "shapes": outcome.shapes, "applied": True}


def _own_declaration(number: int) -> Declaration:
    knowledge = known()
    true_number = knowledge.true_number(number)
    for declaration in declarations(knowledge):
        if declaration.entry.number == true_number and _is_theirs(declaration.entry, role()):
            return declaration
    raise Forbidden("That is not an action that you have declared this turn, or it was undone. Declare it again.")


def _is_theirs(entry: Entry, viewer: Role) -> bool:
    """Its verdict holds what its author knew, so nobody who knows less may have it."""
    return viewer.is_referee or (viewer.kind == "player" and entry.author == viewer.author)


def _apply(declaration: Declaration, resolution: Resolution, then: Game) -> None:
    if resolution.question:
        raise ServerError(f'"{resolution.question.label}" is not answered yet. Enter it, or have it rolled.')
    game = host().battle.state.game
    effects = tuple(results.clear_of_others(resolution.effects, then, game))
    happened = declaring.result(game, replace(resolution, effects=effects), declaration.entry.number)
    record(*happened, visible_to=results.audience_of_dice(declaration))


def _waiting_json(knowledge: Knowledge, viewer: Role) -> list[Json]:
    return [
        {
            "number": knowledge.own_number(one.entry.number),
            "request": one.event.verdict["request"],
            "headline": one.event.verdict["headline"],
            "secret": one.secret,
        }
        for one in declarations(knowledge)
        if not one.settled
        and one.event.verdict["possible"]
        and _is_theirs(one.entry, viewer)
        and knowledge.told(one.entry)
    ]
