"""The thread that keeps the projector's picture true to the table, and what each role is told of it."""

import hashlib
import json
import logging
import threading
import time

from calibration.errors import CalibrationError
from calibration.projector import ProjectorMap
from rules.options import Options
from rules.rulesets import to_json
from server.access import HOST, Role
from server.camera.view import TableView
from server.host import Host
from server.projector import picture
from server.projector.dimming import Dimming, dimmed
from server.projector.drawing import Drawing, draw, draw_all, drawing_json
from server.projector.outlet import Outlet
from server.projector.painting import Pixels
from server.projector.programme import Item, Programme, is_for
from server.projector.rig import Rig
from server.projector.shields import corner_marks_mm, shields_for
from server.projector.showings import Zone
from server.views.knowledge import Knowledge
from server.views.table import Json

PROJECTOR = Role("projector")

_TICK_S = 0.25
_LEAST_GAP_S = 0.03

_log = logging.getLogger(__name__)


class Projection:
    def __init__(self, host: Host) -> None:
        self._host = host
        self.programme = Programme(host.sidecar)
        self.outlet = Outlet(host)
        self.rig = Rig(host, self.outlet, self._show_pattern)
        self.overview: tuple[str, Json] = "", drawing_json(Drawing())
        """Its edition, and its content."""
        self._drawing = Drawing()
        self._drawn_from: object = None
        self._painted_from: object = None
        self._told: object = None
        self._fault: str | None = None
        self._last_sight = TableView()  # a camera that has lost the marks needs them kept dark all the more
        self._dimming = Dimming()
        self._throwing = threading.Lock()
        self._thread = threading.Thread(target=self._run, name="projector", daemon=True)
        if self.outlet.simulated and not self.programme.items:
            self._open_the_demo()
        self._thread.start()
        host.on_close.callback(self._close)

    def may_send(self, sender: Role) -> bool:
        """Whether this role is allowed to, projector or none."""
        game = self._host.battle.state.game
        invited = sender.kind == "player" and Options.of(game).players_project
        return (invited or sender.has_powers(game)) and sender.may_measure(game)

    def state_json(self, viewer: Role) -> Json:
        connected = self.outlet.window_px is not None or self.outlet.screens.has_overview
        state: Json = {
            "connected": connected,
            "may_send": connected and self.may_send(viewer),
            "items": [self._item_json(item) for item in self.programme.items if is_for(item, viewer)],
        }
        if viewer.is_referee or viewer == PROJECTOR:
            state |= self._rig_json()
        if viewer.is_referee:
            state |= {"layers": self.programme.layers.model_dump(), "refusal": self.rig.refusal}
        if viewer == PROJECTOR:
            slide, leader = self.outlet.screens.slide, self.outlet.screens.leader
            state |= {"picture": slide and slide.edition, "screen": leader and leader[0]}
        return state

    def _item_json(self, item: Item) -> Json:
        return {
            "id": item.id,
            "label": item.label,
            "kind": item.showing.kind,
            "sender": item.sender.label,
            "pinned": item.showing.pin,
            "resting": item.id in self._drawing.resting or not self.may_send(item.sender),
        }

    def _rig_json(self) -> Json:
        projector, crosses = self.rig.map, self.rig.crosses
        return {
            "drawing": self.overview[0],
            "window_px": self.outlet.window_px,
            "simulated": self.outlet.simulated is not None,
            "trouble": self._fault or self._usable_map()[1],
            "progress": self.rig.progress,
            "crosses": crosses and {"points_px": to_json(crosses.points_px), "mark": crosses.chosen + 1},
            "calibration": projector
            and {
                "error_mm": to_json(projector.error_mm),
                "coverage": round(projector.coverage, 2),
                "position_mm": None if projector.position_mm is None else projector.position_mm.round().tolist(),
            },
        }

    def _usable_map(self) -> tuple[ProjectorMap | None, str | None]:
        try:
            return self.rig.usable_map(), None
        except CalibrationError as refusal:
            return None, str(refusal)

    def _open_the_demo(self) -> None:
        known = self._host.known_to(PROJECTOR)
        for piece in known.game.in_play[:1]:
            zone = Zone(piece=piece.name)
            self.programme.add(HOST, zone, draw(known, self._host.battle, zone).label)

    def _close(self) -> None:
        self.rig.close()
        self._host.end_streams()
        self._thread.join()

    def _run(self) -> None:
        battle = self._host.battle
        while not self._host.closing.wait(_LEAST_GAP_S):
            revision = battle.revision
            try:
                self._refresh()
                self._fault = None
            except Exception:  # a picture that has stopped following the table must not stay on it
                if not self._fault:
                    _log.exception("The projector's picture could not be drawn")
                self._fault = "The picture cannot be drawn, by a fault of Tablesight's. Clear the projector."
                self._drawn_from = None
                self._throw(None, None)
            told = self.state_json(HOST), self.state_json(PROJECTOR)
            if told != self._told:
                self._told = told
                battle.touch()
            battle.wait_for_change(revision, _TICK_S)

    def _refresh(self) -> None:
        window_px, known = self.outlet.window_px, self._host.known_to(PROJECTOR)
        if (view := self._host.watcher.view).calibration:
            self._last_sight = view
        if self.rig.progress is not None:
            return
        if window_px or self.outlet.screens.has_overview:
            self._redraw(known)
        projector, layers = self._usable_map()[0], self.programme.layers
        dim = self._dimming.is_due(self._missing(known), time.monotonic())
        if crosses := self.rig.crosses:
            if crosses != self._painted_from:
                self._throw(picture.crosses_picture(crosses.window_px, crosses.points_px, crosses.chosen), crosses)
        elif projector is None or not layers.light:
            self._throw(None, None)
        else:
            self._paint(known, projector, check=layers.check, dim=dim)

    def _redraw(self, known: Knowledge) -> None:
        items = [item for item in self.programme.items if self.may_send(item.sender)]
        wanted = known, items, self.programme.layers
        if wanted != self._drawn_from:
            self._drawing, self._drawn_from = draw_all(known, self._host.battle, items, wanted[2]), wanted
            content = drawing_json(self._drawing)
            self.overview = hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16], content

    def _paint(self, known: Knowledge, projector: ProjectorMap, *, check: bool, dim: bool) -> None:
        figures = (*self._drawing.scenery, *self._drawing.figures)
        shields = shields_for(known.state, self._last_sight)
        crosses_mm = corner_marks_mm(known.game, self._last_sight) if check else ()
        wanted = figures, known.game, shields, projector, crosses_mm, dim
        if not (figures or check):
            self._throw(None, None)
        elif wanted != self._painted_from:
            pixels = picture.picture_of(figures, known.game, shields, projector, crosses_mm)
            self._throw(dimmed(pixels) if dim else pixels, wanted)

    def _missing(self, known: Knowledge) -> list[str]:
        """The pieces that a live camera is looking for."""
        health, view = self._host.watcher.health, self._host.watcher.view
        if health is None or health.state != "live" or view.calibration is None:
            return []
        return [name for name, seen in view.seen.items() if not seen.in_view and name in known.state.items]

    def _throw(self, pixels: Pixels | None, painted_from: object) -> None:
        with self._throwing:
            if self.rig.progress is None:
                self._painted_from = painted_from
                self.outlet.throw(pixels)

    def _show_pattern(self, pattern: Pixels) -> None:
        with self._throwing:
            self._painted_from = None
            self.outlet.throw(pattern)
        self._host.battle.touch()
