"""Adds the referee's alerts to the state."""

from server.host import Host
from server.views.alerts import alerts_json


def attach(table: Host) -> None:
    table.state_parts["alerts"] = lambda viewer: alerts_json(table.known_to(viewer))
