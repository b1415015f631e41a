"""A simulated table: a scene of plain things, filmed by a simulated webcam. It knows nothing of any game.

>>> scene = Scene((1200, 900), things=(*marks((1200, 900)), Tag(11, (600, 450), facing_deg=30)))
>>> Simulator(camera_over(scene.table_mm, (1280, 720))).frame(scene).shape
(720, 1280, 3)
"""

from vision.simulator.film import Projector, Simulator
from vision.simulator.relief import Draped, Roof, heights_under
from vision.simulator.rigs import camera_over, projector_beside
from vision.simulator.scene import MATS, Light, Scene, marks
from vision.simulator.things import (
    Building,
    Die,
    Figure,
    ForeignCode,
    Hand,
    Paper,
    Prism,
    Tag,
    Thing,
    Tree,
    Vehicle,
    ellipse,
    rectangle,
)
from vision.simulator.webcam import Webcam

__all__ = [
    "MATS",
    "Building",
    "Die",
    "Draped",
    "Figure",
    "ForeignCode",
    "Hand",
    "Light",
    "Paper",
    "Prism",
    "Projector",
    "Roof",
    "Scene",
    "Simulator",
    "Tag",
    "Thing",
    "Tree",
    "Vehicle",
    "Webcam",
    "camera_over",
    "ellipse",
    "heights_under",
    "marks",
    "projector_beside",
    "rectangle",
]
