"""Handing out links, revoking them, and picking a side from the join code."""

import segno
from flask import Blueprint, Response, jsonify

from rules.files import suggestion
from server import guard, site
from server.access import JOIN, Forbidden, Role
from server.api.asking import Body, Name, body, host, known, require_referee, role
from server.errors import ServerError
from server.views.table import Json

blueprint = Blueprint("links", __name__)


class _Revocation(Body):
    id: Name


class _Choice(Body):
    side: Name


@blueprint.get("/links")
def links() -> Json:
    """All of them for the referee. Anyone else gets their own, to show to a team-mate."""
    return {"links": [_link_json(one) for one in (host().linked_roles() if role().is_referee else [role()])]}


@blueprint.post("/links/revoke")
def revoke() -> Response:
    require_referee()
    wanted = body(_Revocation).id
    roles = {one.id: one for one in host().linked_roles()}
    if wanted not in roles:
        raise ServerError(f'There is no link "{wanted}". {suggestion(wanted, roles)}')
    revoked = roles[wanted]
    host().keys.revoke(revoked)
    host().battle.touch()
    response = jsonify(_link_json(revoked))
    return guard.hand_over(host().keys.of(revoked), response) if revoked.is_referee else response


@blueprint.post("/links/pick")
def pick() -> Response:
    if role() != JOIN:
        raise Forbidden("A side is picked from the join code. Scan that, or ask the referee for your side's link.")
    side, game = body(_Choice).side, known().whole.game
    if side not in game.sides:
        raise ServerError(f'There is no side "{side}". {suggestion(side, game.sides)}')
    player = Role("player", side)
    is_first = host().keys.take(player)
    holds_it = host().keys.role_for(guard.held_keys(), player)
    if not (is_first or holds_it) and any(item.hidden for item in game.items):
        raise Forbidden(f"Somebody plays {side} already. Ask them or the referee to show you that side's link.")
    return guard.hand_over(host().keys.of(player), jsonify(id=player.id, page=site.home_of(player)))


def qr_address(url: str) -> str:
    """The address of an image of its QR code."""
    return segno.make(url, error="m").svg_data_uri(border=4, light="#fff", omitsize=True)


def _link_json(linked: Role) -> Json:
    url = host().link(linked)
    return {"id": linked.id, "role": linked.kind, "side": linked.side, "url": url, "qr": qr_address(url)}
