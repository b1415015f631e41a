"""A table on the network: the app behind HTTP, and behind HTTPS too once a phone is to be the camera."""

import threading
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from typing import Self
from wsgiref.types import StartResponse, WSGIEnvironment

from rules.game import Game
from server import shelf
from server.access import CAMERA_PHONE, Role
from server.addresses import reachable_hosts
from server.app import create_app
from server.battle import Battle
from server.errors import ServerError
from server.folders import data_folder
from server.host import Host
from server.https import tls_context
from server.listening import Listener
from server.sidecar import Sidecar
from vision.errors import VisionError
from vision.sources import Source, open_source

_LAST_PORT = 65535
_HANDED_ON = ("keys", "taken", "camera", "game_file")


class Serving:
    """Serves from the moment it is made to the end of its `with`.

    `table` is the one being served. The first is its caller's to close, and any later one is closed here.
    """

    def __init__(self, table: Host, host: str, port: int) -> None:
        self._host = host
        self._serve(table)
        self._later_table = ExitStack()
        self._listeners = ExitStack()
        self._secure: Listener | None = None
        self._lock = threading.Lock()
        self.listener = self._listeners.enter_context(Listener(self._answer, host, port))

    def links(self) -> dict[str, str]:
        return {role.label: self.table.link(role) for role in self.table.linked_roles()}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.table.end_streams()
        self._listeners.close()
        self._later_table.close()

    def _serve(self, table: Host) -> None:
        table.address_for, table.begin_another = self._address_for, self._begin_another
        self.table, self._app = table, create_app(table)

    def _answer(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        return self._app(environ, start_response)

    def _begin_another(self, game: Game) -> Battle:
        """The links and the camera carry over, so that nobody has to join again."""
        finished = self.table
        with ExitStack() as opening:
            battle = opening.enter_context(Battle.start(shelf.path_after(finished.battle.path), game))
            kept = {key: value for key in _HANDED_ON if (value := finished.sidecar.get(key)) is not None}
            Sidecar(battle.path).set(**kept)
            table = Host(battle, _camera_afresh(finished))
            finished.close()  # first, since a camera cannot be opened twice
            self._serve(opening.enter_context(table))
            self._later_table.close()
            self._later_table = opening.pop_all()
        finished.battle.close()
        return battle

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
            return Listener(self._answer, self._host, min(self.listener.port + 1, _LAST_PORT), tls)
        except ServerError:
            return Listener(self._answer, self._host, 0, tls)


def _camera_afresh(finished: Host) -> Source | None:
    """Opened anew where it has a name, since a source of photos gives each of them only once."""
    with suppress(VisionError):  # The old one then says what is wrong with it, and keeps trying.
        if typed := finished.sidecar.get("camera"):
            return open_source(typed)
    return finished.watcher.source
