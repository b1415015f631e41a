"""What every edit of a game has in common, and the events that carry one out."""

import itertools
from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from pydantic import Field

from calibration.camera import Camera
from rules.game import Game
from rules.game_file.values import LONGEST_NAME, TAG_NUMBERS
from server.api.asking import Body, Name
from server.battle import events
from server.battle.events import Event
from server.battle.rulebook import ruleset_in_force
from server.errors import ServerError
from server.host import check_playable

FileKeys = Annotated[dict[Name, Any], Field(max_length=40)]
"""Keys as a game file has them, so that they are read and refused in the same way. None clears one."""

NEXT_TAG = "next"
FIRST_TERRAIN_TAG = 201


@dataclass(frozen=True)
class Bench:
    """What an edit works on."""

    game: Game
    playing: bool = False
    camera: Camera | None = None
    """The one that took the picture which the referee draws over."""


@dataclass(frozen=True)
class Edited:
    game: Game
    notes: tuple[str, ...] = ()
    """What was left out or assumed."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """Old names to new."""
    afresh: bool = False
    """Nothing of the old game lives on, even under the same name."""


class Edit(Body):
    @abstractmethod
    def applied(self, bench: Bench) -> Edited:
        """The game afterwards, or a refusal."""


def check_edit(old: Game, edited: Edited) -> None:
    """Under the same rules only what changed is checked, so that outdated pieces can be mended one by one."""
    new = edited.game
    if edited.afresh or (new.ruleset, new.ruleset_text) != (old.ruleset, old.ruleset_text):
        check_playable(new)
        return
    untouched = set(old.items)
    pieces = tuple(piece for piece in new.pieces if piece not in untouched)
    terrain = tuple(item for item in new.terrain if item not in untouched)
    ruleset_in_force(new).check(replace(new, pieces=pieces, terrain=terrain, conditions={}))


def events_of(old: Game, edited: Edited) -> list[Event]:
    new = edited.game
    names = {item.name for item in new.items}
    heirs = {item.name: edited.renamed.get(item.name, item.name) for item in old.items}
    before = {heirs[item.name]: item for item in old.items if heirs[item.name] in names and not edited.afresh}

    happened: list[Event] = [events.PieceRemoved(piece.name) for piece in old.pieces if heirs[piece.name] not in before]
    happened += [events.TerrainRemoved(item.name) for item in old.terrain if heirs[item.name] not in before]
    if replace(new, pieces=(), terrain=()) != replace(old, pieces=(), terrain=()):
        happened.append(events.SettingsChanged(new))
    for item in new.terrain:
        if item.name not in before:
            happened.append(events.TerrainAdded(item))
        elif item != before[item.name]:
            happened.append(events.TerrainChanged(before[item.name].name, item))
    for piece in new.pieces:
        if piece.name not in before:
            happened.append(events.PieceAdded(piece))
            continue
        was = before[piece.name]
        if replace(piece, pose=was.pose) != was:
            happened.append(events.PieceEdited(was.name, piece))
        if piece.pose != was.pose:
            happened.append(events.Placed(piece.name, piece.pose))
    return happened


def free_tags(game: Game, first: int = TAG_NUMBERS.start) -> Iterator[int]:
    """Unused numbers from `first`, and then the lower ones."""
    used = {item.tag for item in game.items}
    yield from (tag for tag in sorted(TAG_NUMBERS, key=lambda tag: tag < first) if tag not in used)
    raise ServerError(f"All {len(TAG_NUMBERS)} tag numbers are in use. Put a team on one base, or remove some pieces.")


def free_name(wanted: str, taken: Collection[str], *, numbered: bool = False) -> str:
    """`Rifleman`, or the first of `Rifleman 2`, `Rifleman 3`... that is free. Numbered names start at `Rifleman 1`."""
    if not numbered and wanted not in taken:
        return wanted
    stem = wanted[: LONGEST_NAME - 6]
    names = (f"{stem} {number}" for number in itertools.count(1 if numbered else 2))
    return next(name for name in names if name not in taken)


def require_set_up(bench: Bench, what: str) -> None:
    if bench.playing:
        raise ServerError(f"Play has started, so {what}. Begin another battle under Set-up, Start. This one is kept.")
