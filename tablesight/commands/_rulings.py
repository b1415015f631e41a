"""What `shot` and `template` share: their options, the table they rule on, and the verdict in words."""

import json
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from rules.game import Game
from rules.game_file import load_game
from rules.pieces import Piece
from rules.rulesets import Request, Situation, Verdict, ruleset_for, to_json
from rules.rulesets.verdict import Hit, Modifier
from rules.terrain import Terrain

if TYPE_CHECKING:
    from server.scanning import Scan

_Command = TypeVar("_Command", bound=Callable[..., None])
_OURS = " (our ruling)"


def ruling_options(command: _Command) -> _Command:
    file = click.Path(dir_okay=False, path_type=Path)
    for decorate in (
        click.option("--json", "as_json", is_flag=True, help="Print JSON alone."),
        click.option("--picture", type=file, help="Take positions from this picture of the table."),
        click.option("--from", "actor", metavar="PIECE", required=True, help="Who fires: a name or a tag number."),
        click.argument("game_path", metavar="GAME", type=file),
    ):
        command = decorate(command)
    return command


def print_ruling(game_path: Path, picture: Path | None, request: Request, *, as_json: bool) -> None:
    game = load_game(game_path)
    ruleset = ruleset_for(game)
    game = ruleset.adopt(game)
    seen = _scanned(game, picture) if picture else None
    verdict = ruleset.rule(Situation(seen.game.settled() if seen else game), request)
    caveats = _caveats(seen, verdict) if seen else []
    if as_json:
        click.echo(json.dumps(to_json(verdict) | {"caveats": caveats}))
    else:
        click.echo("\n".join(_lines(verdict, ruleset.book.weapons[str(verdict.weapon)].name, caveats)))


def _scanned(game: Game, picture: Path) -> "Scan":
    # OpenCV takes longer to import than a ruling takes to make.
    from server.camera.lenses import saved_lens
    from server.scanning import scan
    from vision.pictures import read_photo

    photo = read_photo(picture)
    return scan(game, photo.image, saved_lens(picture.name, photo.image) or photo.lens)


def _caveats(seen: "Scan", verdict: Verdict) -> list[str]:
    named = [verdict.actor, verdict.target, verdict.blocked_by, *(hit.name for hit in verdict.hits)]
    caveats = seen.caveats(*dict.fromkeys(filter(None, named)))
    # Any man may be under a template, but only terrain and vehicles stand in the way of a shot.
    pieces = [piece for piece in seen.game.pieces if piece.is_vehicle or verdict.shapes or verdict.hits]
    missing = seen.missing
    items: list[Piece | Terrain] = [*pieces, *seen.game.terrain]
    if others := [item.name for item in items if item.tag in missing and item.name not in named]:
        caveats.append(f"Not seen, and might change this: {', '.join(others)}.")
    return caveats


def _lines(verdict: Verdict, weapon: str, caveats: list[str]) -> Iterator[str]:
    yield f"{verdict.actor}{f' at {verdict.target}' if verdict.target else ''}, {weapon}"
    odds = f" ({_percent(verdict.chance)})" if verdict.possible and verdict.chance is not None else ""
    yield click.style(verdict.headline + odds, bold=True)
    yield ""
    for label, fact in _facts(verdict):
        yield f"  {label:<7}{fact}"
    sections = {
        "The picture": caveats,
        "Modifiers": [_modifier(modifier) for modifier in verdict.modifiers],
        "In detail": [line for part in verdict.parts for line in _part(part)],
        "Odds": [f"{_percent(entry.chance):>6}  {entry.label}" for entry in verdict.odds],
        "Caught": [_hit(hit) for hit in verdict.hits] or (["Nobody"] if verdict.action == "template" else []),
        "Why": [reason.text + (_OURS if reason.ours else "") for reason in verdict.reasons],
        "Close calls": list(verdict.close_calls),
        "Assumed": list(verdict.assumptions),
    }
    for title, entries in sections.items():
        if entries:
            yield from ("", title, *(f"  {entry}" for entry in entries))


def _part(part: Verdict) -> list[str]:
    odds = f" ({_percent(part.chance)})" if part.chance else ""
    return [part.headline + odds, *(f"  {_modifier(modifier)}" for modifier in part.modifiers)]


def _facts(verdict: Verdict) -> Iterator[tuple[str, str]]:
    if verdict.aim and verdict.aim.level:
        yield "Level", verdict.aim.level
    if verdict.range:
        yield "Range", f"{verdict.range.value:g} {verdict.range.unit}" + (f", {verdict.band}" if verdict.band else "")
    if verdict.sight == "blocked" and verdict.blocked_by:
        yield "Sight", f"blocked by {verdict.blocked_by}"
    elif verdict.sight:
        share = f", {verdict.exposure:.0%} in view" if verdict.sight == "partial" and verdict.exposure else ""
        yield "Sight", verdict.sight + share
    if verdict.cover:
        yield "Cover", verdict.cover
    if verdict.shots:
        yield "Shots", str(verdict.shots)


def _modifier(modifier: Modifier) -> str:
    value = f"x{modifier.value:g}" if modifier.times else f"{modifier.value:+g}"
    return f"{value:>4}  {modifier.name}{_OURS if modifier.ours else ''}"


def _hit(hit: Hit) -> str:
    details = [
        hit.zone and f"{hit.zone} zone",
        "partly under it" if hit.covered == "part" else None,
        hit.cover,
        None if hit.chance is None else _percent(hit.chance),
        hit.note,
    ]
    return f"{hit.name}{' (FRIEND)' if hit.friend else ''}: {', '.join(filter(None, details)) or 'under it'}"


def _percent(chance: Fraction) -> str:
    return f"{float(chance):.1%}"
