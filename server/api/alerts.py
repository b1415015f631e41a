"""Adds to the state the referee's alerts, or in a game without one each side's own."""

from server.access import HOST, Role
from server.host import Host
from server.views.alerts import alerts_json, owners_alerts_json
from server.views.spotting import Lookout
from server.views.table import Json


def attach(table: Host) -> None:
    lookout = Lookout()

    def alerts(viewer: Role) -> list[Json]:
        known = table.known_to(viewer)
        if viewer.kind == "player" and viewer.has_powers(known.game):
            return owners_alerts_json(table.known_to(HOST), known)
        return alerts_json(known, lookout)

    table.state_parts["alerts"] = alerts
