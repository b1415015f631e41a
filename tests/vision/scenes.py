"""Seeded random tables, with the truth about every tag on them.

table = random_table(seed=1, tags=30, mat="snow", tilt_deg=20)
picture = table.frame()
for tag in table.tags_in_view():
    tag.number, tag.centre_mm, tag.facing_deg, tag.corners_mm, table.corners_px(tag), table.share_in_view(tag)
"""

import math
from dataclasses import dataclass

import numpy as np

from vision import simulator as sim
from vision.symbols import FIRST_GAME_TAG, LAST_TAG, MODULES, PIECE_MARGIN_MM, TERRAIN_MARGIN_MM

UNIFORMS = [(128, 118, 76), (104, 116, 124)]


@dataclass
class Table:
    scene: sim.Scene
    simulator: sim.Simulator

    @property
    def camera(self):
        return self.simulator.camera

    @property
    def tags(self):
        """All but the marks."""
        return [tag for tag in self.scene.tags if tag.number >= FIRST_GAME_TAG]

    def frame(self, projected=None):
        return self.simulator.frame(self.scene, projected)

    def share_in_view(self, tag):
        return self.simulator.share_in_view(self.scene, tag)

    def tags_in_view(self, least_share=0.9):
        return [tag for tag in self.tags if self.share_in_view(tag) >= least_share]

    def corners_px(self, tag):
        """(4, 2): top left, top right, bottom right, bottom left of the symbol as printed."""
        return self.camera.pixels_from_table(tag.corners_mm)

    def pixels_per_module(self, tag):
        return math.sqrt(abs(np.linalg.det(self.camera.pixels_per_mm(tag.centre_mm)))) * tag.size_mm / MODULES


def soldier(number, at_mm, facing_deg=0.0, *, z_mm=0.0, size_mm=18.0, **looks):
    """A figure on a 25 mm base at `at_mm`, and the tag on its tab."""
    behind_mm = 12.5 + size_mm / 2 + PIECE_MARGIN_MM
    tag_mm = _ahead(at_mm, facing_deg, -behind_mm)
    return (
        sim.Figure(at_mm, facing_deg=facing_deg, z_mm=z_mm, **looks),
        sim.Tag(number, tag_mm, facing_deg=facing_deg, z_mm=z_mm, size_mm=size_mm),
    )


def _ahead(at_mm, facing_deg, distance_mm):
    facing = math.radians(facing_deg)
    return at_mm[0] + distance_mm * math.cos(facing), at_mm[1] + distance_mm * math.sin(facing)


class _Layout:
    """Hands out places that overlap nothing."""

    def __init__(self, table_mm, random, marks):
        self.table_mm, self.random = np.array(table_mm), random
        self.taken = [(mark.at_mm, 45) for mark in marks]

    def place(self, radius_mm):
        for _ in range(2000):
            at_mm = tuple(self.random.uniform(radius_mm, self.table_mm - radius_mm).tolist())
            if all(math.dist(at_mm, other) > radius_mm + reach for other, reach in self.taken):
                self.taken.append((at_mm, radius_mm))
                return at_mm, float(self.random.uniform(0, 360))
        raise ValueError("The table is too small for all that: ask for fewer tags, or no terrain or clutter")


def _terrain(layout, numbers, size_mm):
    """Five tags: on a hill and a soldier upon it, on a roof, a wall and a deck."""

    def tag(at_mm, facing, z_mm):
        return sim.Tag(next(numbers), at_mm, facing_deg=facing, z_mm=z_mm, size_mm=30.0, margin_mm=TERRAIN_MARGIN_MM)

    at, facing = layout.place(135)
    yield sim.Prism(sim.ellipse(at, (230, 170), facing), 35, skirt_mm=20)
    yield tag(at, facing, 35)
    yield from soldier(next(numbers), _ahead(at, facing, 85), facing + 20, z_mm=35, size_mm=size_mm)
    at, facing = layout.place(95)
    yield sim.Building(at, (150, 100), 85, facing_deg=facing)
    yield tag(at, facing, 85)
    at, facing = layout.place(75)
    yield sim.Prism(sim.rectangle(at, (150, 12), facing), 20, (160, 156, 146))
    yield tag(at, facing, 20)
    at, facing = layout.place(70)
    yield sim.Vehicle(at, facing_deg=facing)
    yield sim.Tag(next(numbers), _ahead(at, facing, -32), facing_deg=facing, z_mm=28, size_mm=size_mm)
    for seed in range(3):
        yield sim.Tree(layout.place(32)[0], seed=seed)


def _clutter(layout):
    at, facing = layout.place(92)
    yield sim.Paper(at, facing_deg=facing)
    for text, size_mm in (("TSIGHX0017", 18), ("MENU 42", 20), ("Ask at the bar for the wifi password", 30)):
        at, facing = layout.place(size_mm)
        yield sim.ForeignCode(text, at, size_mm, facing_deg=facing)
    for pips in range(1, 7):
        at, facing = layout.place(14)
        yield sim.Die(at, pips, facing_deg=facing)


def random_scene(
    seed=0,
    tags=20,
    *,
    mat="grass",
    table_mm=(1200.0, 900.0),
    size_mm=18.0,
    terrain=True,
    clutter=True,
    marks=None,
    light=None,
):
    """Exactly `tags` tags with random numbers, besides the marks. With `terrain`, five of them are raised.

    Terrain is left out below five tags. About one rifle in eight hangs over its own tag.
    """
    random = np.random.default_rng(seed)
    numbers = iter(random.choice(np.arange(FIRST_GAME_TAG, LAST_TAG + 1), tags, replace=False).tolist())
    things = list(sim.marks(table_mm) if marks is None else marks)
    layout = _Layout(table_mm, random, things)
    if terrain and tags >= 5:
        things += _terrain(layout, numbers, size_mm)
    if clutter:
        things += _clutter(layout)
    for number in numbers:
        at, facing = layout.place(16 + size_mm * 0.7)
        looks = {"colour": UNIFORMS[number % 2], "rifle_deg": random.uniform(-40, 40)}
        if random.random() < 1 / 8:
            looks |= {"rifle_deg": random.uniform(160, 200), "rifle_reach_mm": 26.0}
        things += soldier(number, _ahead(at, facing, size_mm / 2), facing, size_mm=size_mm, **looks)
    return sim.Scene(table_mm, mat, tuple(things), light or sim.Light(), seed)


def random_table(
    seed=0,
    tags=20,
    *,
    size_px=(1920, 1080),
    tilt_deg=8.0,
    roll_deg=0.0,
    k1=-0.04,
    camera=None,
    webcam=None,
    projector=None,
    **scene,
):
    """A `random_scene`, which takes the other keywords, under a camera that sees it all unless one is given."""
    scene = random_scene(seed, tags, **scene)
    camera = camera or sim.camera_over(scene.table_mm, size_px, tilt_deg=tilt_deg, roll_deg=roll_deg, k1=k1)
    return Table(scene, sim.Simulator(camera, webcam, projector, seed))
