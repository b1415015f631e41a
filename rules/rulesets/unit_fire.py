"""A whole unit's fire, for any book whose `shot` is one piece firing at one piece."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from rules.pieces import Piece
from rules.rulesets.case import Case, Tables
from rules.rulesets.play import Play
from rules.rulesets.ruleset import weapons_of
from rules.rulesets.verdict import Odds, Verdict


def unit_fire(shot: Callable[[Case[Tables]], Verdict]) -> Callable[[Case[Tables]], Verdict]:
    """The `unit-fire` procedure: each man fires his first weapon, and fire is spread over the target's unit."""

    def each_man(case: Case[Tables]) -> list[Verdict]:
        targets = case.game.unit_of(case.target) or (case.target,)
        fired_at: Counter[str | None] = Counter()
        parts = []
        for firer in case.game.unit_of(case.actor):
            if weapons_of(case.book, firer) and (others := [piece for piece in targets if piece.name != firer.name]):
                parts.append(_best_shot(case, shot, firer, others, fired_at))
                fired_at[parts[-1].target] += parts[-1].possible
        return parts

    def procedure(case: Case[Tables]) -> Verdict:
        case.assume("Each man fires at the nearest enemy he can, of those least fired at.")
        verdict = fire_together(case, each_man)
        return case.conclude(replace(verdict, odds=_any_hit([part for part in verdict.parts if part.possible])))

    return procedure


def fire_together(case: Case[Tables], each_man: Callable[[Case[Tables]], list[Verdict]]) -> Verdict:
    """One verdict, not yet concluded, of shots that are each ruled on a part of the case named for the firer."""
    parts = each_man(case)
    if not any(part.possible for part in parts) and not case.forbid("nobody", "Nobody in the unit has a shot."):
        overrides = _least_to_lift(case, parts) | case.request.overrides
        parts = each_man(replace(case, request=case.request.model_copy(update={"overrides": overrides})))
    firing = [part for part in parts if part.possible]
    for part in parts:
        case.close_calls.extend(f"{part.actor}: {call}" for call in part.close_calls)

    def resolve(play: Play) -> None:
        if not firing:
            play.say("Nobody fires.")
        for part in firing:
            if part.procedure:
                part.procedure(play)
            else:
                play.say(f"{part.actor}: {part.headline}.")

    shots = sum(part.shots or 0 for part in firing)
    return Verdict(f"{len(firing)} of {len(parts)} can fire", shots=shots, parts=tuple(parts), procedure=resolve)


def _least_to_lift(case: Case[Tables], parts: list[Verdict]) -> dict[str, float]:
    """What bars the man nearest to having a shot, lifted for all. So a stunned man does not fire with the rest."""
    scopes = [f"{case.scope}{part.actor}/" for part in parts]
    bars = [
        [reason.id.removeprefix(scope) for reason in part.reasons if reason.id and not reason.overruled]
        for part, scope in zip(parts, scopes, strict=True)
    ]
    return {scope + key: 1 for key in min(bars, key=len, default=[]) for scope in scopes}


def _best_shot(
    case: Case[Tables],
    shot: Callable[[Case[Tables]], Verdict],
    firer: Piece,
    targets: list[Piece],
    fired_at: Counter[str | None],
) -> Verdict:
    """The first shot with a chance, or else the reason why the first choice of target has none."""
    weapon = weapons_of(case.book, firer)[0]
    tried = []
    for target in sorted(targets, key=lambda at: (fired_at[at.name], math.dist(firer.placed.xy, at.placed.xy))):
        tried.append(shot(case.part(firer.name, action="shot", actor=firer.name, target=target.name, weapon=weapon)))
        if tried[-1].possible and tried[-1].chance != 0:
            return tried[-1]
    return next((verdict for verdict in tried if verdict.possible), tried[0])


def _any_hit(firing: list[Verdict]) -> tuple[Odds, ...]:
    misses = [(1 - part.chance) ** (part.shots or 1) for part in firing if part.chance is not None]
    if not misses or len(misses) < len(firing):
        return ()
    return (Odds("At least one hit", 1 - math.prod(misses[1:], start=misses[0])),)
