"""Pieces: typed in, from a squad of the book, or from a file. Whoever lacks a tag number gets the next."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from rules.files import decode_text, suggestion
from rules.game import Game
from rules.game_file import parse_game, values, with_sides_spelt_alike
from rules.game_file.entries import read_piece
from rules.pieces import Base, Piece, Pose
from rules.roster import read_roster
from server.api.asking import Name, PointMm
from server.battle.rulebook import ruleset_in_force
from server.changes.change import Names
from server.errors import ServerError
from server.setup.edit import Bench, Edit, Edited, FileKeys, free_name, free_tags

_VEHICLE_BASE = Base.rectangle(100, 50)
_VEHICLE_HEIGHT_MM = 40.0
_GAP_MM = 8.0
_MOST_ABREAST = 6


class AddPieces(Edit):
    kind: Literal["pieces"]
    values: FileKeys
    count: Annotated[int, Field(ge=1, le=200)] = 1

    def applied(self, bench: Bench) -> Edited:
        piece = read_piece(self.values)
        if piece.is_vehicle and "base" not in self.values:
            piece = _as_vehicle(piece)
        return enlisted(bench.game, [piece] * self.count)


class AddSquad(Edit):
    kind: Literal["squad"]
    squad: Name
    side: Name

    def applied(self, bench: Bench) -> Edited:
        squads = ruleset_in_force(bench.game).book.squads
        if self.squad not in squads:
            raise ServerError(f'This ruleset has no squad "{self.squad}". {suggestion(self.squad, squads)}')
        squad, side = squads[self.squad], values.text_or_none(self.side)
        unit = free_name(squad.label, {piece.unit or "" for piece in bench.game.pieces})
        pieces = []
        for member in squad.members:
            state = values.switches(member.state)
            piece = Piece(member.role, None, side, unit, weapons=member.weapons, vehicle=member.vehicle, state=state)
            pieces += [_as_vehicle(piece) if piece.is_vehicle else piece] * member.count
        return Edited(enlisted(bench.game, pieces).game)


class Deploy(Edit):
    """By hand, in ranks that face the far edge, with the middle of the front one at the point. It is not movement."""

    kind: Literal["deploy"]
    names: Names
    at_mm: PointMm

    def applied(self, bench: Bench) -> Edited:
        game = bench.game
        pieces = [game.piece(name) for name in dict.fromkeys(self.names)]
        inward_x, inward_y = 0.5 - self.at_mm[0] / game.width_mm, 0.5 - self.at_mm[1] / game.depth_mm
        front = Pose(*self.at_mm, facing_deg=90 * round(math.degrees(math.atan2(inward_y, inward_x)) / 90))
        if len(pieces) == 1 and pieces[0].pose:
            front = replace(front, facing_deg=pieces[0].pose.facing_deg)
        file_mm = max(piece.base.width_mm for piece in pieces) + _GAP_MM
        rank_mm = max(piece.base.length_mm for piece in pieces) + _GAP_MM
        abreast = min(_MOST_ABREAST, len(pieces))
        places = [divmod(index, abreast) for index in range(len(pieces))]
        points = np.array(
            [front.table_from_own((-rank * rank_mm, ((abreast - 1) / 2 - file) * file_mm)) for rank, file in places]
        )
        # Near an edge the whole formation steps inward, so that nobody stands off the table or on a comrade.
        points -= np.maximum(points.max(axis=0) - (game.width_mm, game.depth_mm), 0)
        points -= np.minimum(points.min(axis=0), 0)
        placed = [
            piece.at(x_mm, y_mm, game.standing_height((x_mm, y_mm)), front.facing_deg)
            for piece, (x_mm, y_mm) in zip(pieces, points.round(1).tolist(), strict=True)
        ]
        return Edited(game.with_piece(*placed))


def from_file(game: Game, content: bytes, source: str, side: str | None) -> Edited:
    """A roster, or the pieces of a game file. They start off the table, as fresh troops."""
    if source.lower().endswith(".toml"):
        pieces, notes = parse_game(decode_text(content, source), source).pieces, tuple[str, ...]()
        if not pieces:
            raise ServerError(f"{source} holds no pieces. Choose a saved force, or a roster.")
    else:
        roster = read_roster(content, source, side=side, state_keys=ruleset_in_force(game).book.state)
        pieces, notes = roster.pieces, roster.notes
    with values.naming(source):
        pieces = ruleset_in_force(game).adopt(replace(game, pieces=pieces, terrain=())).pieces
    edited = enlisted(game, [replace(piece, pose=None, casualty=False, side=piece.side or side) for piece in pieces])
    return replace(edited, notes=(*notes, *edited.notes))


def force_of(game: Game, side: str) -> Game:
    """One side alone and off the table, to be added to another game."""
    if side not in game.sides:
        raise ServerError(f'This game has no side "{side[:80]}". {suggestion(side, game.sides)}')
    pieces = [piece for piece in game.pieces if piece.side == side]
    fresh = tuple(replace(piece, pose=None, casualty=False, hidden=False) for piece in pieces)
    return replace(game, title=side, pieces=fresh, terrain=(), areas=(), conditions={}, options={})


def enlisted(game: Game, recruits: Sequence[Piece]) -> Edited:
    """With these added. A name or a tag that is taken gives way to a free one."""
    names, tags = {item.name for item in game.items}, {item.tag for item in game.items}
    repeats = Counter(piece.name for piece in recruits)
    wanted_tags = {piece.tag for piece in recruits}
    spare_tags = (tag for tag in free_tags(game) if tag not in wanted_tags)
    added, notes = [], []
    for piece in recruits:
        name = free_name(piece.name, names, numbered=repeats[piece.name] > 1)
        tag = next(spare_tags) if piece.tag is None or piece.tag in tags else piece.tag
        if name != piece.name and repeats[piece.name] == 1:
            notes.append(f"The name {piece.name} is taken, so the new one is {name}.")
        if piece.tag not in (None, tag):
            notes.append(f"Tag {piece.tag} is taken, so {name} has tag {tag}. Print it.")
        names.add(name)
        tags.add(tag)
        added.append(replace(piece, name=name, tag=tag))
    return Edited(with_sides_spelt_alike(game.with_piece(*added)), tuple(notes))


def _as_vehicle(piece: Piece) -> Piece:
    """Of a middling size, with its tag in the middle of its top."""
    height_mm = _VEHICLE_HEIGHT_MM
    return replace(piece, base=_VEHICLE_BASE, height_mm=height_mm, tag_behind_mm=0.0, tag_height_mm=height_mm)
