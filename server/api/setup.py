"""The guided set-up: edits of the game, its files, its tags and its camera. All of it is the referee's alone."""

import io
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Literal

from flask import Blueprint, Response, request, send_file
from pydantic import Field, RootModel

from calibration.marks import CORNER_MARKS, EDGE_MARKS, mark_centre_mm
from rules.game import Game
from rules.game_file import game_text, values
from rules.game_file.document import game_tables
from rules.rulesets import to_json
from rules.terrain import KINDS, Terrain
from server.api import asking
from server.api.asking import Body, Name, body, host, known, role
from server.battle.events import PieceAdded, TerrainAdded
from server.errors import ServerError
from server.fixings import tag_fixing
from server.printing import game_sheets
from server.setup import forces, items, library, opening, rig, roofs, scenery, settings
from server.setup.edit import Bench, Edited, check_edit, events_of
from server.views.table import Json
from vision.sources.webcam import attached_webcams
from vision.tones import TONES

_LARGEST_TAG_MM = 200

blueprint = Blueprint("setup", __name__, url_prefix="/setup")
blueprint.before_request(asking.require_referee)

_Kinds = (
    settings.Settings
    | settings.ChooseRuleset
    | forces.AddPieces
    | forces.AddSquad
    | forces.Deploy
    | items.EditItems
    | items.RemoveItems
    | scenery.AddTerrain
    | roofs.ChangeRoof
    | scenery.AddOpening
    | scenery.RemoveOpening
    | scenery.AddArea
    | scenery.RemoveArea
    | opening.OpenGame
    | opening.OpenScenario
    | opening.AddForce
)


class _AnyEdit(RootModel[Annotated[_Kinds, Field(discriminator="kind")]]):
    pass


class _Saving(Body):
    side: Name | None = None


class _CameraChoice(Body):
    source: Annotated[str, Field(max_length=2000)] | None


class _NextBattle(Body):
    after: Name
    same_game: bool = True


@blueprint.get("")
def overview() -> Json:
    game = known().game
    return {
        "game": game_tables(game) | {"ruleset": library.ruleset_id(game)},
        "tag_size_mm": game.tag_size_mm,
        "tones": TONES,
        "rulesets": library.rulesets_json(game),
        "terrain_kinds": to_json(KINDS),
        "terrain_tags": {item.name: _tag_json(item, game) for item in game.terrain if item.tag},
        "plans": rig.plans_json(game),
        "saved": {"games": list(library.listed("games")), "forces": list(library.listed("forces"))},
    }


@blueprint.post("/edits")
def edit() -> Json:
    return _carry_out(body(_AnyEdit).root.applied)


@blueprint.post("/files/<any(game, force, ruleset):what>")
def upload(what: Literal["game", "force", "ruleset"]) -> Json:
    content, source = asking.upload(), values.text(request.args.get("name", "The file"), longest=260)
    side = values.text_or_none(request.args.get("side", ""))

    def read(bench: Bench) -> Edited:
        if what == "force":
            return forces.from_file(bench.game, content, source, side)
        if what == "game":
            return opening.opened(bench, library.game_from(content, source, bench.game))
        kept = library.keep_ruleset(content, source)
        return settings.ChooseRuleset(kind="ruleset", ruleset=kept.name).applied(bench)

    return _carry_out(read)


@blueprint.post("/battle")
def next_battle() -> Json:
    wanted, table = body(_NextBattle), host()
    with table.changing:
        if wanted.after != table.battle_id or table.closing.is_set():  # a retry must not begin a third
            return {"path": None}
        if table.begin_another is None:
            raise ServerError("This server runs one battle only. Start it again for another.")
        asking.require_saved()
        return {"path": str(table.begin_another(opening.next_game(table.battle, wanted.same_game)).path)}


@blueprint.post("/saved")
def save() -> Json:
    side = body(_Saving).side
    return {"path": str(library.keep("games" if side is None else "forces", _to_keep(side)))}


@blueprint.get("/game.toml")
def download() -> Response:
    game = _to_keep(request.args.get("side"))
    content, name = io.BytesIO(game_text(game).encode()), library.file_name(game.title)
    return send_file(content, "application/toml", as_attachment=True, download_name=name)


@blueprint.get("/tags.pdf")
def sheets() -> Response:
    game = known().game
    if "size_mm" in request.args:
        game = replace(game, tag_size_mm=asking.whole_number("size_mm", 0, 1, _LARGEST_TAG_MM))
    printout = game_sheets(game, request.args.get("paper", "a4"), request.args.get("tone", "white"))
    return send_file(io.BytesIO(printout.pdf), "application/pdf", download_name="tags.pdf")


@blueprint.get("/cameras")
def cameras() -> Json:
    return {"cameras": [{"source": str(webcam.index), "name": webcam.name} for webcam in attached_webcams()]}


@blueprint.post("/camera")
def choose_camera() -> Json:
    host().use_camera(body(_CameraChoice).source)
    return {}


@blueprint.get("/camera/marks")
def marks() -> Json:
    """Where the table lies in the camera's picture, in shares of its width and height."""
    snapshot, game = host().watcher.picture(), known().game
    if snapshot is None or snapshot.camera is None:
        return {"marks": []}
    camera, table_mm = snapshot.camera, (game.width_mm, game.depth_mm)
    numbers, seen_mm = (*CORNER_MARKS, *EDGE_MARKS), host().watcher.view.marks_mm
    centres_mm = [seen_mm.get(number, mark_centre_mm(number, table_mm)) for number in numbers]
    pixels = camera.pixels_from_table([(*centre_mm, 0.0) for centre_mm in centres_mm])
    shares = ((pixels + 0.5) / camera.lens.size_px).round(4).tolist()
    return {"marks": [{"number": number, "at": at} for number, at in zip(numbers, shares, strict=True)]}


@blueprint.get("/camera/check")
def check_camera() -> Json:
    report: Json = to_json(host().watcher.check())
    return report


def _carry_out(work: Callable[[Bench], Edited]) -> Json:
    table, notes = host(), tuple[str, ...]()
    with table.changing:
        # A retry is answered before it is checked, since the first try may have changed what it speaks of.
        receipt = table.battle.receipt(role().author, asking.request_id())
        if receipt is None:
            state, calibration = table.battle.state, table.watcher.view.calibration
            edited = work(Bench(state.game, state.playing, calibration.camera if calibration else None))
            check_edit(state.game, edited)
            happened, notes = events_of(state.game, edited), edited.notes
            receipt = asking.record(*happened) if happened else None
    recorded = [entry.event for entry in asking.saved(receipt).entries] if receipt else []
    added = [event.piece.name for event in recorded if isinstance(event, PieceAdded)]
    added += [event.terrain.name for event in recorded if isinstance(event, TerrainAdded)]
    return {"added": added, "notes": notes}


def _tag_json(item: Terrain, game: Game) -> Json:
    """Where an item's tag lies, in the item's own frame."""
    fixing = tag_fixing(item, game)
    return {"at_mm": (-fixing.behind_mm, fixing.left_mm), "size_mm": fixing.size_mm, "on": roofs.tag_place(item)}


def _to_keep(side: str | None) -> Game:
    game = known().game
    if side is not None:
        return forces.force_of(game, side)
    if not game.items and not game.title:
        raise ServerError("There is nothing to save yet. Give the game a name, some terrain or some forces.")
    return game
