"""What each event does to the table. It is pure, and uses no geometry and no ruleset."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TypeVar

from rules.game import Game
from rules.game_file.values import overlaid
from rules.pieces import Piece, Pose, normal_angle
from rules.terrain import Terrain
from server.battle import events
from server.battle.events import Event
from server.battle.reversal import reversed_to
from server.battle.state import Move, Shot, Sighted, State, in_place, turn_deg

MOVES_KEPT = 50
SHOTS_KEPT = 20
"""For each piece. They keep a state the same size however long the battle, and the log still has the rest."""

_Item = TypeVar("_Item", Piece, Terrain)
_Value = TypeVar("_Value")


def apply(state: State, event: Event, state_at: Callable[[int], State]) -> State:
    """The next state. Only undo and redo look back, through `state_at`, at the states round their action."""
    match event:
        case events.Undone(first, last):
            after = replace(reversed_to(state, state_at(last), state_at(first - 1)), undone=state.undone | {first})
        case events.Redone(first, last):
            after = replace(reversed_to(state, state_at(first - 1), state_at(last)), undone=state.undone - {first})
        case _:
            game = _game_after(state.game, event)
            after = state if game is state.game else replace(state, game=game)
            after = _with_guide(_with_history(after, event, state), event, state)
            after = _with_sightings(after, event, state)
    if isinstance(event, events.Hidden | events.Undone | events.Redone) and not after.playing:
        after = _with_hiding_noted(after, state)
    return replace(after, number=state.number + 1)


def _game_after(game: Game, event: Event) -> Game:
    match event:
        case events.SettingsChanged(settings):
            return replace(settings, pieces=game.pieces, terrain=game.terrain)
        case events.ConditionsSet(values):
            return replace(game, conditions=overlaid(game.conditions, values))
        case events.Placed(name, pose) | events.Moved(name, pose) | events.Turned(name, pose):
            return game.with_piece(replace(game.piece(name), pose=pose))
        case events.PathCorrected(name) if event.halted_at:
            return game.with_piece(replace(game.piece(name), pose=event.halted_at))
        case events.TurretTurned(name, turret_deg):
            return game.with_piece(replace(game.piece(name), turret_deg=normal_angle(turret_deg)))
        case events.PieceAdded(piece):
            return replace(game, pieces=(*game.pieces, piece))
        case events.PieceEdited(name, piece):
            return replace(game, pieces=tuple(piece if old.name == name else old for old in game.pieces))
        case events.PieceRemoved(name) | events.TerrainRemoved(name):
            return game.without(name)
        case events.StateSet(names, values):
            pieces = map(game.piece, names)
            return game.with_piece(*(replace(piece, state=overlaid(piece.state, values)) for piece in pieces))
        case events.Casualty(names) | events.Recovered(names):
            return game.with_piece(*(replace(game.piece(name), casualty=event.kind == "casualty") for name in names))
        case events.Hidden(names) | events.Revealed(names):

            def veiled(item: _Item) -> _Item:
                return replace(item, hidden=event.kind == "hidden") if item.name in names else item

            return replace(game, pieces=tuple(map(veiled, game.pieces)), terrain=tuple(map(veiled, game.terrain)))
        case events.TerrainAdded(item):
            return replace(game, terrain=(*game.terrain, item))
        case events.TerrainMoved(name, pose):
            return game.with_terrain(replace(game.terrain_item(name), pose=pose))
        case events.TerrainChanged(name, item):
            return replace(game, terrain=tuple(item if old.name == name else old for old in game.terrain))
        case events.Settled(z_mm, poses):

            def rested(item: _Item) -> _Item:
                if item.name in poses:
                    return replace(item, pose=poses[item.name])
                return replace(item, pose=replace(item.placed, z_mm=z_mm[item.name])) if item.name in z_mm else item

            return replace(game, pieces=tuple(map(rested, game.pieces)), terrain=tuple(map(rested, game.terrain)))
    return game


def _with_history(state: State, event: Event, before: State) -> State:
    """The turn, and who has moved and fired."""
    match event:
        case events.PlayStarted():
            return replace(state, playing=True, moves={})
        case events.TurnSet(turn, phase, side):
            return replace(state, turn=turn, phase=phase, side=side)
        case events.Moved(name):
            recent = [move for move in state.moves.get(name, ()) if move.turn >= state.turn - 1]
            piece = before.game.piece(name)
            ends = (piece.pose, event.pose) if piece.pose else None
            move = Move(state.turn, event.path_mm, event.distance_mm, event.cost_mm, piece.hidden, ends)
            return replace(state, moves={**state.moves, name: (*recent, move)[-MOVES_KEPT:]})
        case events.PathCorrected(name) if state.moves.get(name):
            *earlier, last = state.moves[name]
            secret = last.secret or state.game.piece(name).hidden
            ends = last.ends and (last.ends[0], event.halted_at or last.ends[1])
            move = Move(last.turn, event.path_mm, event.distance_mm, event.cost_mm, secret, ends)
            return replace(state, moves={**state.moves, name: (*earlier, move)})
        case events.Declared():
            shots = dict(state.shots)
            for fire in event.fire:
                secret = any(state.items[name].hidden for name in (fire.actor, fire.target) if name)
                shots[fire.actor] = (*shots.get(fire.actor, ()), Shot(state.turn, fire, secret))[-SHOTS_KEPT:]
            return replace(state, shots=shots)
        case events.PieceEdited(name, piece) if piece.name != name:
            return replace(
                state, moves=_rekeyed(state.moves, name, piece.name), shots=_renamed_in(state.shots, name, piece.name)
            )
        case events.PieceRemoved(name):
            return replace(state, moves=_without(state.moves, name), shots=_without(state.shots, name))
    return state


def _with_sightings(state: State, event: Event, before: State) -> State:
    """Rays are kept for as long as the pose is the one that they gave."""
    sighted = state.sighted
    if isinstance(event, events.PoseEvent) and event.rays:
        refined = isinstance(event, events.Placed | events.TerrainMoved) and event.refined and event.name in sighted
        since = sighted[event.name].since if refined else before.number + 1
        return replace(state, sighted={**sighted, event.name: Sighted(event.rays, since)})
    if not isinstance(event, events.PieceEvent | events.TerrainEvent):
        return state
    old, new = events.subjects(event)[0], events.subjects(event)[-1]
    if old not in sighted:
        return state
    was, item = before.items[old], state.items.get(new)
    kept = item is not None and item.tag == was.tag and _is_as_seen(item.pose, was.placed)
    return replace(state, sighted=_rekeyed(sighted, old, new) if kept else _without(sighted, old))


def _is_as_seen(pose: Pose | None, seen: Pose) -> bool:
    """The same but for the rounding of an edit, which stores a pose as a game file does."""
    return pose is not None and pose.error_mm > 0 and max(math.dist(pose.xy, seen.xy), turn_deg(pose, seen)) < 0.05


def _with_hiding_noted(state: State, before: State) -> State:
    """Whatever has just gone into hiding before play, however it came to."""
    was_in_view = {item.name for item in before.game.items if not item.hidden}
    sides = {
        item.side or "": before.number + 1 for item in state.game.items if item.hidden and item.name in was_in_view
    }
    return replace(state, hidden_in_set_up={**state.hidden_in_set_up, **sides})


def _with_guide(state: State, event: Event, before: State) -> State:
    """What still waits to be put back. Anything placed or moved anew waits no longer."""
    if isinstance(event, events.SetUpAgain):
        standing: list[Piece | Terrain] = [*state.game.terrain, *state.game.in_play]
        return replace(state, put_back={item.name: None for item in standing if item.pose and item.tag is not None})
    if isinstance(event, events.PathCorrected) and event.halted_at:
        piece = before.game.piece(event.name)
        model_at = before.put_back.get(piece.name, piece.pose)
        astray = piece.tag is not None and not (model_at and in_place(model_at, event.halted_at))
        waiting = _without(state.put_back, piece.name)
        return replace(state, put_back=waiting | {piece.name: model_at} if astray else waiting)
    if not state.put_back:
        return state
    match event:
        case events.PieceEdited(name, item) | events.TerrainChanged(name, item):
            return replace(state, put_back=_rekeyed(state.put_back, name, item.name))
        case events.PutBack() | events.Placed() | events.Moved() | events.TerrainMoved():
            return replace(state, put_back=_without(state.put_back, *events.subjects(event)))
        case events.Casualty() | events.PieceRemoved() | events.TerrainRemoved():
            return replace(state, put_back=_without(state.put_back, *events.subjects(event)))
    return state


def _without(table: Mapping[str, _Value], *names: str) -> dict[str, _Value]:
    return {name: value for name, value in table.items() if name not in names}


def _rekeyed(table: Mapping[str, _Value], old: str, new: str) -> dict[str, _Value]:
    return {new if name == old else name: value for name, value in table.items()}


def _renamed_in(shots: Mapping[str, tuple[Shot, ...]], old: str, new: str) -> dict[str, tuple[Shot, ...]]:
    def renamed(shot: Shot, actor: str) -> Shot:
        target = new if shot.fire.target == old else shot.fire.target
        return replace(shot, fire=replace(shot.fire, actor=actor, target=target))

    return {actor: tuple(renamed(shot, actor) for shot in fired) for actor, fired in _rekeyed(shots, old, new).items()}
