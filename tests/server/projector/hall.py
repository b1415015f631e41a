"""A small table under a simulated camera and a keystoned projector, whose truth the tests know."""

import time

import cv2
import numpy as np

from calibration.marks import CORNER_MARKS, mark_centre_mm
from calibration.projector import fit_by_hand
from rules.game import Game
from rules.pieces import Base, Piece, Pose
from rules.terrain import Terrain, rectangle
from server.demo.models import scene_of
from tests.server.running import eventually
from vision import simulator as sim
from vision.sources import Frame, Source

TABLE_MM = 900.0, 600.0
WINDOW_PX = 960, 540
RIFLE = "m1-garand", "hand-grenade"
GAME = Game(
    "fire-and-maneuver",
    *TABLE_MM,
    camera_height_mm=900.0,
    pieces=(
        Piece("Ames", 11, "Blue", "1st squad", weapons=RIFLE, pose=Pose(200, 130, facing_deg=90)),
        Piece("Brook", 12, "Blue", "1st squad", weapons=RIFLE, pose=Pose(340, 120, facing_deg=60)),
        Piece("Kohl", 21, "Red", "Picket", weapons=("k98",), pose=Pose(330, 400, facing_deg=270)),
        Piece("Dorn", 22, "Red", "Picket", weapons=("k98",), pose=Pose(150, 420, 40, facing_deg=270)),
        Piece("Eck", 23, "Red", "Reserve", weapons=("k98",), pose=Pose(760, 470, facing_deg=200)),
        Piece(
            "Truck",
            13,
            "Blue",
            base=Base.rectangle(80, 40),
            tag_behind_mm=20,
            tag_height_mm=25,
            pose=Pose(700, 130, facing_deg=30),
        ),
    ),
    terrain=(
        Terrain("Knoll", "hill", rectangle(200, 150), height_mm=40, tag=201, pose=Pose(180, 460)),
        Terrain("Mill", "building", openings=(), tag=202, pose=Pose(560, 350)),
    ),
)
# 3,000 lumens over a table of this size is about this much brighter than a well-lit hall.
PROJECTOR = sim.projector_beside(TABLE_MM, WINDOW_PX, brightness=3.0)
CAMERA = sim.camera_over(TABLE_MM, (1120, 720), height_mm=900.0, tilt_deg=6, roll_deg=1, k1=-0.04)
CROSSES_PX = PROJECTOR.camera.pixels_from_table([(*mark_centre_mm(mark, TABLE_MM), 0) for mark in CORNER_MARKS])
UNPLACED_MAP = fit_by_hand(CROSSES_PX, WINDOW_PX, TABLE_MM)
TRUE_MAP = UNPLACED_MAP.with_position(PROJECTOR.camera.centre_mm)


class FilmedTable(Source):
    """A live camera. Set `thrown` to what the projector shows."""

    name = "a simulated camera"

    def __init__(self):
        self.scene = scene_of(GAME)
        self.thrown = None
        self._simulator = sim.Simulator(CAMERA, projector=PROJECTOR)

    def read(self):
        time.sleep(0.06)
        taken_s = time.time()
        return Frame(self._simulator.frame(self.scene, self.thrown), taken_s)


class Page:
    """Does what the projector's page does, through the API, and judges its pictures by the true projector."""

    def __init__(self, table, window_px=WINDOW_PX):
        self.client = table.client("projector")
        self.window_px = window_px
        self.report()

    def report(self):
        self.client.post("projector/screen", screen="wall", window_px=self.window_px)

    def picture(self):
        self.report()
        reply = self.client.send("GET", "projector/picture")
        return decoded(reply.data) if reply.status == 200 else np.zeros((*WINDOW_PX[::-1], 3), np.uint8)

    def await_light(self, lit=(), dark=()):
        """The first picture that lights all of some table points, and none of others."""

        def matching():
            picture = self.picture()
            wrong = [p for p in lit if not light_at(picture, p).any()] + [p for p in dark if light_at(picture, p).any()]
            return [] if wrong else [picture]

        return eventually(matching, 15)[0]


def decoded(png):
    return cv2.cvtColor(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)


def light_at(picture, point_mm):
    """The colour that the true projector throws on (x, y) or (x, y, z)."""
    column, row = np.rint(PROJECTOR.camera.pixels_from_table([*point_mm, 0][:3])).astype(int)
    return picture[row, column]


def calibrate_by_hand(table):
    table.referee.post("projector/calibration", step="by_hand")
    for mark, to_px in enumerate(CROSSES_PX.tolist(), start=1):
        table.referee.post("projector/cross", mark=mark, to_px=to_px)
    table.referee.post("projector/calibration", step="finish")
    table.referee.post("projector/position", position=[f"{mm:.0f} mm" for mm in PROJECTOR.camera.centre_mm])
