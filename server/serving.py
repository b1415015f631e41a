"""A table on the network: the app behind HTTP, and behind HTTPS too once a phone is to be the camera."""

import threading
from contextlib import ExitStack
from typing import Self

from server.access import CAMERA_PHONE, Role
from server.addresses import reachable_hosts
from server.app import create_app
from server.errors import ServerError
from server.folders import data_folder
from server.host import Host
from server.https import tls_context
from server.listening import Listener

_LAST_PORT = 65535


class Serving:
    """Serves from the moment it is made to the end of its `with`."""

    def __init__(self, table: Host, host: str, port: int) -> None:
        self._table = table
        self._host = host
        self._app = create_app(table)
        self._listeners = ExitStack()
        self._secure: Listener | None = None
        self._lock = threading.Lock()
        self.listener = self._listeners.enter_context(Listener(self._app, host, port))
        table.address_for = self._address_for

    def links(self) -> dict[str, str]:
        return {role.label: self._table.link(role) for role in self._table.linked_roles()}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._table.end_streams()
        self._listeners.close()

    def _address_for(self, role: Role) -> str:
        # Browsers lend their camera only to HTTPS. Everyone else is spared the warning about our certificate.
        if role != CAMERA_PHONE:
            return self.listener.url
        with self._lock:
            self._secure = self._secure or self._listeners.enter_context(self._listen_securely())
            return self._secure.url

    def _listen_securely(self) -> Listener:
        tls = tls_context(data_folder(), reachable_hosts(self._host))
        try:  # The next port, if it is free, so that the phone finds us again after a restart.
            return Listener(self._app, self._host, min(self.listener.port + 1, _LAST_PORT), tls)
        except ServerError:
            return Listener(self._app, self._host, 0, tls)
