"""The events for a ruleset's verdict, and for the dice and outcome that follow it."""

from collections.abc import Iterable, Iterator
from typing import Literal

from rules.game import Game
from rules.rulesets import effects
from rules.rulesets.play import Resolution
from rules.rulesets.situation import Request
from rules.rulesets.verdict import Verdict, to_json
from server.battle import events
from server.battle.events import Event


def declaration(request: Request, verdict: Verdict) -> list[Event]:
    """The shot, template or test as it was declared, and whatever in it was overruled."""
    kind: Literal["shot", "template", "test"] = "test"
    if verdict.fired or verdict.action in ("shot", "template"):
        kind = "template" if request.point_mm or verdict.action == "template" else "shot"
    fire = tuple(
        events.Fire(one.actor, one.action, one.weapon, one.target, one.point_mm, one.floor) for one in verdict.fired
    )
    declared = events.Declared(
        kind, to_json(verdict), verdict.actor, verdict.target, verdict.weapon, request.point_mm, fire
    )
    return [declared, *dict.fromkeys(_overrides(verdict))]


def result(game: Game, resolution: Resolution, declared: int | None = None) -> list[Event]:
    """The rolls, the outcome in words, and what it changes in this game. Record it once no question is left."""
    rolls = [
        events.Rolled(roll.question.label, roll.answer, roll.question.dice, roll.faces) for roll in resolution.rolls
    ]
    outcome = events.Outcome(resolution.lines, tuple(to_json(resolution.shapes)), declared)
    return [*rolls, outcome, *changes(game, resolution.effects)]


def changes(game: Game, accepted: Iterable[effects.Effect]) -> Iterator[Event]:
    laid = {item.name for item in game.terrain}
    for effect in accepted:
        match effect:
            case effects.Casualty(name):
                yield events.Casualty((name,))
            case effects.SetState(name, key, value):
                yield events.StateSet((name,), {key: value})
            case effects.Reveal(name):
                yield events.Revealed((name,))
            case effects.SetCondition(key, value):
                yield events.ConditionsSet({key: value})
            case effects.PutTerrain(item):
                yield events.TerrainChanged(item.name, item) if item.name in laid else events.TerrainAdded(item)
                laid.add(item.name)
            case effects.RemoveTerrain(name):
                yield events.TerrainRemoved(name)
                laid.discard(name)


def _overrides(verdict: Verdict) -> Iterator[events.Overridden]:
    whose = f" ({verdict.actor})" if verdict.actor else ""
    for modifier in verdict.modifiers:
        if modifier.overruled_from is not None:
            yield events.Overridden(modifier.name + whose, f"{modifier.value:g}", f"{modifier.overruled_from:g}")
    for reason in verdict.reasons:
        if reason.overruled:
            yield events.Overridden(reason.text + whose, "allowed", "forbidden")
    for part in verdict.parts:
        yield from _overrides(part)
