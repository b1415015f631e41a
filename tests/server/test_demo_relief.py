"""The simulated table has the shape that the game's surface gives it."""

import cv2
import numpy as np
import pytest
import zxingcpp

from rules.game import Game
from rules.game_file import load_game
from rules.pieces import Base, Piece, Pose
from rules.rulesets import scenario_path
from rules.terrain import Terrain, rectangle
from server.demo import script
from server.demo.models import scene_of
from vision import simulator as sim
from vision.simulator.canvas import Canvas
from vision.simulator.view import View
from vision.symbols import number_from_payload

ELL = ((-70, -45), (70, -45), (70, 45), (0, 45), (0, 10), (-70, 10))
HILLS = Game(
    "fire-and-maneuver",
    600,
    400,
    terrain=(
        Terrain("Down", "hill", sim.ellipse((0, 0), (300, 260)), height_mm=45, profile="dome", pose=Pose(190, 200)),
        Terrain("Wall", "wall", rectangle(300, 12), pose=Pose(200, 285, facing_deg=8)),
        Terrain("Lane", "road", rectangle(320, 30), pose=Pose(130, 200, facing_deg=80)),
        Terrain("Inn", "building", ELL, eaves_mm=60, tag=201, tag_left_mm=-22, pose=Pose(470, 270, facing_deg=20)),
    ),
    pieces=(
        Piece("Climber", 11, pose=Pose(270, 170, facing_deg=160)),
        Piece("At the foot", 12, pose=Pose(200, 62, facing_deg=270)),
        Piece("Rider", 13, base=Base.oval(60, 35), pose=Pose(450, 100, facing_deg=30)),
        Piece("Truck", 14, base=Base.rectangle(70, 40), tag_height_mm=20, tag_behind_mm=0, pose=Pose(110, 190)),
    ),
).settled()
CAMERA = sim.camera_over((600, 400), (1500, 1050), height_mm=900, tilt_deg=15)


@pytest.mark.parametrize("tilt_deg", [0, 50])
def test_every_pixel_sees_the_height_that_the_surface_gives(tilt_deg):
    camera = sim.camera_over((600, 400), (450, 300), height_mm=700, tilt_deg=tilt_deg)
    canvas = Canvas(View(camera))
    scenery = [thing for thing in scene_of(HILLS).things if isinstance(thing, sim.Draped | sim.Roof)]
    canvas.show({thing: list(thing.parts()) for thing in scenery})
    pixels = np.random.default_rng(1).integers(0, (450, 300), (4000, 2))
    true_mm = HILLS.surface.first_hits(camera.centre_mm, camera.rays_from_pixels(pixels))[:, 2]
    out_mm = np.abs(canvas.z_mm[pixels[:, 1], pixels[:, 0]].clip(0) - true_mm)[true_mm > 0]
    assert len(out_mm) > 500
    assert np.mean(out_mm < 0.5) > 0.97  # the rest are pixels on an edge


@pytest.mark.parametrize("tone", ["white", "grass"])
def test_tags_lean_with_the_ground_and_are_seen_where_their_corners_are(tone):
    scene, simulator = scene_of(HILLS, tone), sim.Simulator(CAMERA, sim.Webcam.perfect())
    frame = cv2.resize(simulator.frame(scene), None, fx=2, fy=2)
    found = {number_from_payload(code.text): code.position for code in zxingcpp.read_barcodes(frame)}
    tags = {tag.number: tag for tag in scene.tags}
    assert [np.hypot(*tags[number].slope) > 0.15 for number in (11, 12, 13, 14, 201)] == [True, True, False, True, True]
    assert (tags[1].tone, tags[11].tone) == ("white", tone)
    for number in (11, 12, 13, 14, 201):
        assert simulator.share_in_view(scene, tags[number]) == 1
        at = found[number]
        corners = [
            (corner.x / 2, corner.y / 2) for corner in (at.top_left, at.top_right, at.bottom_right, at.bottom_left)
        ]
        assert np.abs(corners - CAMERA.pixels_from_table(tags[number].corners_mm)).max() < 2


def test_the_same_game_gives_an_equal_scene_so_that_nothing_is_drawn_again():
    assert scene_of(HILLS) == scene_of(HILLS)
    assert set(scene_of(HILLS).things) == set(scene_of(HILLS).things)


def test_the_demo_has_a_pitched_roof_and_a_man_whose_next_step_is_on_a_slope():
    game = load_game(scenario_path("fire-and-maneuver"))
    assert any(item.eaves_mm for item in game.terrain)
    steps = [script.advance(game, piece) for piece in game.in_play if piece.placed.z_mm > 0]
    assert any(step and step.z_mm > 0 and np.hypot(*game.surface.slope(step.xy)) > 0.2 for step in steps)
