"""Quick measure. It leaves the battle alone, and keeps its few photos in memory only."""

import secrets
import threading
from collections import Counter
from dataclasses import asdict
from typing import Annotated

from flask import Blueprint, Response, request
from pydantic import Field
from werkzeug.exceptions import ServiceUnavailable

from rules.game import Game
from rules.rulesets import load_ruleset
from rules.units import parse_length_mm
from server.access import JOIN
from server.api import asking
from server.api.asking import Body, Name, body, host, known, require_measuring
from server.api.links import qr_address
from server.battle.rulebook import accepted_house_rules, ruleset_in_force
from server.battle.wording import display_unit
from server.errors import ServerError
from server.host import Host
from server.quick_measure import LONGEST_EDGE_PX, Foot, MarkedPhoto, SizeQuestion
from server.setup import library
from server.views.table import Json
from vision.pictures import decode_photo
from vision.sheets import tag_sheets

PHOTOS_KEPT = 12
_PATIENCE_S = 30

_Pixel = Annotated[float, Field(ge=0, le=LONGEST_EDGE_PX)]

blueprint = Blueprint("measure", __name__, url_prefix="/measure")
blueprint.before_request(require_measuring)


class _Foot(Body):
    at_px: tuple[_Pixel, _Pixel]
    doubt_px: _Pixel = 2
    height_mm: Annotated[float, Field(ge=0, le=2000)] | None = None


class _Question(Body):
    shooter: _Foot
    target: _Foot
    ruleset: Name
    weapon: Name
    scale: Name | None = None
    base_mm: Annotated[float, Field(ge=1, le=500)] = 25


class _Album:
    """The photos used most lately. Only whoever sent one knows its id."""

    def __init__(self, table: Host) -> None:
        self.reading = threading.Lock()  # a decoded photo is large
        self._photos: dict[str, MarkedPhoto] = {}
        self._lock = threading.Lock()

    def add(self, photo: MarkedPhoto) -> str:
        with self._lock:
            if len(self._photos) >= PHOTOS_KEPT:
                del self._photos[next(iter(self._photos))]
            self._photos[key := secrets.token_urlsafe(16)] = photo
            return key

    def __getitem__(self, key: str) -> MarkedPhoto:
        with self._lock:
            if key not in self._photos:
                raise ServerError("That photo is no longer kept. Take another.")
            self._photos[key] = photo = self._photos.pop(key)
            return photo


@blueprint.get("")
def choices() -> Json:
    game = known().game
    return {
        "width_mm": game.width_mm,
        "depth_mm": game.depth_mm,
        "display_unit": display_unit(game),
        "ruleset": library.ruleset_id(game),
        "rulesets": [
            {key: book[key] for key in ("id", "title")} for book in library.rulesets_json(game) if book["scale"]
        ],
    }


@blueprint.get("/rulesets/<name>")
def weapons(name: str) -> Json:
    game = known().game
    chosen = library.ruleset_called(name, game)
    ruleset = ruleset_in_force(game) if chosen == game.ruleset else load_ruleset(chosen)
    book, kinds = ruleset.book, ruleset.book.actions["shot"].weapon_kinds
    names = {key: weapon.name for key, weapon in book.weapons.items() if "any" in kinds or weapon.kind in kinds}
    carried = Counter[str]()
    for member in (member for squad in book.squads.values() for member in squad.members):
        carried.update(dict.fromkeys(member.weapons[:1], member.count))
    usual = max(names, key=carried.__getitem__, default=None)
    return {"scale": str(ruleset.scale), "weapons": names, "usual_weapon": usual}


@blueprint.get("/link")
def link() -> Json:
    """For the referee's screen: it takes a phone straight to this page."""
    asking.require_referee()
    url = f"{host().link(JOIN)}?page=measure"
    return {"url": url, "qr": qr_address(url)}


@blueprint.get("/marks.pdf")
def marks() -> Response:
    return Response(tag_sheets((), request.args.get("paper", "a4")).pdf, mimetype="application/pdf")


@blueprint.post("/photos")
def photos() -> Json:
    width_mm, depth_mm = (parse_length_mm(request.args.get(edge, "")[:100]) for edge in ("width", "depth"))
    table = Game(known().game.ruleset, width_mm, depth_mm, print_scale=request.args.get("print_scale", type=float))
    album = host().service(_Album)
    if not album.reading.acquire(timeout=_PATIENCE_S):
        raise ServiceUnavailable("Other photos are being read. Send yours again in a moment.", retry_after=2)
    try:
        photo = MarkedPhoto.of(decode_photo(asking.upload(), "The photo"), table, "by_marks" in request.args)
    finally:
        album.reading.release()
    if isinstance(photo, SizeQuestion):
        return {"size_question": asdict(photo)}
    return {"id": album.add(photo), **photo.described()}


@blueprint.get("/photos/<key>")
def picture(key: str) -> Response:
    headers = {"Cache-Control": "private, max-age=3600"}  # A page shows it three times over.
    return Response(host().service(_Album)[key].jpeg, mimetype="image/jpeg", headers=headers)


@blueprint.post("/photos/<key>")
def measure(key: str) -> Json:
    asked, game = body(_Question), known().game
    chosen = library.ruleset_called(asked.ruleset, game)
    own = chosen == game.ruleset
    scale, house_rules = (asked.scale or game.scale, accepted_house_rules(game)) if own else (asked.scale, None)
    ruleset = load_ruleset(chosen, scale, house_rules, game.ruleset_text)
    shooter, target = (Foot(foot.at_px, foot.doubt_px, foot.height_mm) for foot in (asked.shooter, asked.target))
    return host().service(_Album)[key].measure((shooter, target), ruleset, asked.weapon, asked.base_mm)
