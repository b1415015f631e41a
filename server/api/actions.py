"""Declaring an action, rolling for it, and applying what came of it."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random
from typing import Annotated

from flask import Blueprint
from pydantic import Field, StrictInt

from rules.rulesets import Resolution, to_json
from rules.rulesets.effects import Effect, PutTerrain, unused_name
from server.access import HOST, Forbidden, Role
from server.api import asking
from server.api.ask import caveats
from server.api.asking import Body, Name, body, host, known, record, role, saved
from server.battle import Entry, declaring, events
from server.errors import ServerError
from server.host import Host
from server.views import rulings
from server.views.declared import Declaration, declarations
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


@blueprint.post("")
def declare() -> Json:
    sent = body(_Declaring)
    asked = rulings.Asked(**sent.model_dump(exclude={"secret"}))
    with host().changing:
        knowledge = known()
        if sent.secret:
            asking.require_referee()
        asking.require_own(*([knowledge.game.piece(asked.actor)] if asked.actor else []))
        situation, verdict = rulings.rule(knowledge, asked)
        answer = rulings.verdict_json(knowledge, situation, verdict)
        declared, *overruled = declaring.declaration(asked, verdict)
        assert isinstance(declared, events.Declared)
        extras = {"request": asked.model_dump(mode="json"), "secret": sent.secret}
        extras["caveats"] = caveats(rulings.rests_on(answer))
        declared = replace(declared, verdict=declared.verdict | extras)
        receipt = record(declared, *overruled, visible_to=() if sent.secret else None)
    return {"number": known().own_number(receipt.entries[0].number), "verdict": answer | extras}


@blueprint.post("/<int:number>")
def resolve(number: int) -> Json:
    """Rules again on the table as it stood at the declaration, so that all fire in a phase counts at once."""
    dice = body(_Dice)
    with host().changing:
        declaration = _own_declaration(number)
        entry = declaration.entry
        declarer = HOST if entry.author.role == "referee" else Role("player", entry.author.side)
        then = host().known_to(declarer).earlier(entry.number - 1)
        situation, verdict = rulings.rule(then, declaration.asked)
        # The same question always gets the same dice: a retry changes nothing, and nobody can fish for a better roll.
        roller = Random(f"{host().sidecar.get('dice')}/{entry.number}/{len(dice.answers)}") if dice.roll else None
        resolution = verdict.resolve(dice.answers, roller) if verdict.possible else None
        if dice.apply and resolution and not declaration.settled:
            _apply(declaration, resolution)
        elif dice.apply:
            asking.require_saved()
    answer = to_json(resolution or Resolution(None, (), (), (f"{verdict.headline}.",), (), ()))
    return {
        **answer,
        "verdict": rulings.verdict_json(then, situation, verdict),
        "applied": dice.apply or declaration.settled,
    }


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


def _apply(declaration: Declaration, resolution: Resolution) -> None:
    if resolution.question:
        raise ServerError(f'"{resolution.question.label}" is not answered yet. Enter it, or have it rolled.')
    battle, entry = host().battle, declaration.entry
    game = battle.state.game
    effects = tuple(_clear_of_secrets(resolution.effects, entry))
    happened = declaring.result(game, replace(resolution, effects=effects), entry.number)
    told = [event for event in happened if isinstance(event, events.Remark)]
    changed = [event for event in happened if not isinstance(event, events.Remark)]
    audience = _audience(declaration)
    if audience is None:
        record(*told, *changed)
        return
    # The dice stay secret, but what they did is for all to see. The outcome comes last, as the mark of completion.
    if changed:
        battle.record(*changed, author=role().author, request=f"effects/{entry.number}/{len(battle.state.undone)}")
    saved(battle.record(*told, author=role().author, visible_to=audience))


def _audience(declaration: Declaration) -> tuple[str, ...] | None:
    """Who may see the dice: None for all."""
    if declaration.secret:
        return ()
    event, hidden = declaration.event, declaration.entry.hidden
    owners = {hidden[name] for name in events.subjects(event) if name in hidden}
    if not owners:
        return None
    return tuple(filter(None, owners)) if len(owners) == 1 else ()


def _clear_of_secrets(effects: tuple[Effect, ...], declared: Entry) -> Iterator[Effect]:
    """New terrain was named on an earlier and perhaps partial table, and must not replace what it knew nothing of."""
    game = host().battle.state.game
    side = declared.author.side
    before = host().battle.state_at(declared.number - 1).game
    knew_of = {item.name for item in before.terrain if not item.hidden or side in (None, item.side)}
    for effect in effects:
        if isinstance(effect, PutTerrain) and effect.terrain.name not in knew_of:
            laid = effect.terrain
            if any(item.name == laid.name for item in game.items):
                laid = replace(laid, name=unused_name(game, laid.name.rstrip("0123456789 ")))
            game = game.with_terrain(laid)
            yield PutTerrain(laid)
        else:
            yield effect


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
