"""Checks an event against the table before it is recorded, and fills in what follows from that table."""

from dataclasses import replace

from rules.files import suggestion
from rules.pieces import Piece, Point, Pose
from rules.rulesets import with_ruleset_inside
from rules.rulesets.tracks import trail_of
from rules.terrain import Terrain
from server.battle import events
from server.battle.entries import Author
from server.battle.events import Event
from server.battle.levels import on_same_level
from server.battle.secrecy import known_to
from server.battle.state import State
from server.errors import ServerError

MOST_PHOTO_BYTES = 20_000_000


def admitted(state: State, event: Event, author: Author) -> list[Event]:
    """The event, completed, with any that must go before or after it. One that makes no sense here is refused."""
    _check_names(state, event)
    match event:
        case events.SetUp() | events.Settled() | events.Undone() | events.Redone():
            raise ServerError(f'The log writes "{event.kind}" events itself. They cannot be recorded.')
        case events.SettingsChanged(settings):
            return [events.SettingsChanged(with_ruleset_inside(replace(settings, pieces=(), terrain=())))]
        case events.PlayStarted() if state.playing:
            raise ServerError("Play has already started. Go on to the next turn or phase instead.")
        case events.TurnSet() if not state.playing:
            return [events.PlayStarted(), event]
        case events.Placed(name):
            return [replace(event, tag=state.game.piece(name).tag)]
        case events.Moved(name, pose):
            piece = state.game.piece(name)
            # A camera's move begins where the piece last came to rest, so that the small shifts since then count.
            start = event.path_mm[0] if event.rays and event.path_mm else piece.placed.xy
            path_mm = _between(start, event.path_mm, pose.xy)
            length_mm = _length_mm(state, piece, path_mm, (piece.placed, pose))
            return [replace(event, path_mm=path_mm, distance_mm=length_mm, tag=piece.tag)]
        case events.Turned(name):
            piece = state.game.piece(name)
            return [replace(event, from_deg=piece.placed.facing_deg, tag=piece.tag)]
        case events.PathCorrected(name):
            if not state.moves.get(name):
                raise ServerError(f"{name} has made no move to correct. Move it first.")
            last = state.moves[name][-1]
            start, *_, end = last.path_mm
            path_mm = _between(start, event.path_mm, event.halted_at.xy if event.halted_at else end)
            ends = last.ends and (last.ends[0], event.halted_at or last.ends[1])
            length_mm = _length_mm(state, state.game.piece(name), path_mm, ends)
            return [replace(event, path_mm=path_mm, distance_mm=length_mm)]
        case events.PieceEdited(name, piece):
            old = state.game.piece(name)
            return _edit(
                replace(event, piece=replace(piece, pose=old.pose, hidden=old.hidden or piece.hidden)), old, piece
            )
        case events.TerrainChanged(name, item):
            before = state.game.terrain_item(name)
            kept = replace(item, pose=item.pose or before.pose, hidden=before.hidden or item.hidden)
            return _edit(replace(event, terrain=kept), before, item)
        case events.TerrainMoved(name):
            item = state.game.terrain_item(name)
            if state.playing and author.role == "camera" and item.pose is not None and not event.refined:
                raise ServerError(f"{name} is locked, since play has started. Only the referee can move it.")
            return [replace(event, tag=item.tag)]
        case events.Casualty() if author.role == "camera":
            raise ServerError("The camera cannot declare a casualty. Ask the referee.")
        case events.Declared():
            from_mm, to_mm = _at(state, event.actor), event.to_mm or _at(state, event.target)
            lines_mm = tuple(_line_of(fire, state) for fire in event.fire)
            return [replace(event, from_mm=from_mm, to_mm=to_mm, lines_mm=lines_mm)]
        case events.Photographed(jpeg) if not jpeg.startswith(b"\xff\xd8\xff") or len(jpeg) > MOST_PHOTO_BYTES:
            raise ServerError(f"A photo for the log must be a JPEG of at most {MOST_PHOTO_BYTES / 1e6:g} MB.")
    return [event]


def _check_names(state: State, event: Event) -> None:
    """Only exact names will do: what is hidden from whom goes by them."""
    if isinstance(event, events.PieceAdded | events.TerrainAdded):
        return
    names = events.subjects(event)
    for name in names[:1] if isinstance(event, events.PieceEdited | events.TerrainChanged) else names:
        if name not in state.items:
            known = [item.name for item in state.items.values() if not item.hidden]
            raise ServerError(f'This game has nothing called "{str(name)[:80]}". {suggestion(str(name), known)}')
        wanted = Terrain if isinstance(event, events.TerrainEvent) else Piece
        if isinstance(event, events.PieceEvent | events.TerrainEvent) and not isinstance(state.items[name], wanted):
            raise ServerError(f"{name} is not {'terrain' if wanted is Terrain else 'a piece'}. Choose another.")


def _edit(edit: Event, old: Piece | Terrain, new: Piece | Terrain) -> list[Event]:
    """Hiding and revealing are events of their own, in the order that gives nothing away."""
    if new.hidden and not old.hidden:
        return [events.Hidden((old.name,)), edit]
    return [edit, events.Revealed((new.name,))] if old.hidden and not new.hidden else [edit]


def _length_mm(state: State, piece: Piece, path_mm: tuple[Point, ...], ends: tuple[Pose, Pose] | None) -> float:
    """Over the ground as its side knows it, since the slope of a hidden hill would show in the length."""
    whole, known = state.game.surface, known_to(piece.side, state).game.surface
    ends = ends and (on_same_level(ends[0], whole, known), on_same_level(ends[1], whole, known))
    return trail_of(known, piece, path_mm, ends).length_mm


def _between(start: Point, path_mm: tuple[Point, ...], end: Point) -> tuple[Point, ...]:
    return start, *path_mm[1:-1], end


def _line_of(fire: events.Fire, state: State) -> tuple[Point, ...]:
    start, end = _at(state, fire.actor), fire.point_mm or _at(state, fire.target)
    return (start, end) if start and end else ()


def _at(state: State, name: str | None) -> Point | None:
    pose: Pose | None = state.items[name].pose if name else None
    return pose.xy if pose else None
