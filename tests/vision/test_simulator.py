"""The simulator is the truth for other tests, so it is checked here against slow and obvious methods."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import zxingcpp

from calibration.camera import Lens, camera_looking_at
from tests.vision.scenes import random_scene, random_table, soldier
from vision import simulator as sim
from vision.errors import VisionError
from vision.symbols import number_from_payload, symbol

TABLE_MM = (600.0, 400.0)
EVEN = sim.Light(unevenness=0)
BARE = sim.Scene(TABLE_MM, light=EVEN)
PERFECT = sim.Webcam.perfect()
CAMERA = sim.camera_over(TABLE_MM, (640, 440), height_mm=900, tilt_deg=20, roll_deg=7, k1=-0.15)
ABOVE = sim.camera_over(TABLE_MM, (640, 440), height_mm=900)
WHITE_SHEET = sim.Prism(sim.rectangle((300, 200), TABLE_MM), 0, (200, 200, 200))


def light_in(frame):
    return (frame / 255) ** 2.2


def light_at(frame, point_mm, camera=CAMERA):
    column, row = np.rint(camera.pixels_from_table(point_mm)).astype(int)
    return light_in(frame[row, column])


def traced(tag, camera, pixels):
    """The mean reflectance of each pixel, from 400 rays through it."""
    steps = (np.arange(20) + 0.5) / 20 - 0.5
    within = np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2)
    points = camera.table_from_pixels(pixels[:, None] + within, tag.z_mm)
    top_left, top_right, _, bottom_left = tag.corners_mm
    column, row = (
        np.floor((points - top_left) @ (corner - top_left) / tag.size_mm**2 * 21).astype(int).clip(-1, 21)
        for corner in (top_right, bottom_left)
    )
    return np.where(np.pad(symbol(tag.number), 1)[row + 1, column + 1], 0.04, 0.85).mean(axis=1)


@pytest.mark.parametrize(
    ("at_mm", "z_mm", "facing_deg", "size_mm"),
    [((300, 200), 0, 0, 18), ((40, 45), 0, 33, 12), ((520, 320), 85, 201, 30), ((90, 330), 28, 90, 18)],
)
def test_a_tag_is_where_dense_rays_put_it(at_mm, z_mm, facing_deg, size_mm):
    tag = sim.Tag(417, at_mm, z_mm=z_mm, facing_deg=facing_deg, size_mm=size_mm, margin_mm=4)
    frame = sim.Simulator(CAMERA, PERFECT).frame(BARE.adding(tag))
    inside = np.zeros(frame.shape[:2], np.uint8)
    cv2.fillPoly(inside, [np.rint(CAMERA.pixels_from_table(tag.corners_mm)).astype(np.int32)], 1)
    pixels = np.argwhere(inside)[:, ::-1]
    error = light_in(frame[inside > 0, 1]) - traced(tag, CAMERA, pixels)
    slopes = [traced(tag, CAMERA, pixels + step) - traced(tag, CAMERA, pixels - step) for step in np.eye(2) / 10]
    shift_px = np.linalg.lstsq(np.transpose(slopes) * 5, error)[0]
    assert np.hypot(*shift_px) < 0.02
    assert np.sqrt(np.mean(error**2)) < 0.025


def test_a_general_reader_finds_the_marks_upright_and_unmirrored():
    scene = BARE.adding(*sim.marks(TABLE_MM, (2, 1, 3, None, 5), print_scale=0.94))
    camera = sim.camera_over(TABLE_MM, (1280, 900), tilt_deg=10)
    found = {
        number_from_payload(code.text): code for code in zxingcpp.read_barcodes(sim.Simulator(camera).frame(scene))
    }
    assert sorted(found) == [1, 2, 3, 5]
    assert scene.tags[0].number == 2
    assert scene.tags[0].at_mm == pytest.approx((28.2, 28.2))
    for tag in scene.tags:
        position = found[tag.number].position
        corners = [position.top_left, position.top_right, position.bottom_right, position.bottom_left]
        assert np.abs([(c.x, c.y) for c in corners] - camera.pixels_from_table(tag.corners_mm)).max() < 2.5


def test_redrawing_what_changed_gives_the_same_picture_as_drawing_it_all():
    webcam = replace(PERFECT, blur_px=0.8, vignetting=0.3)
    projector = sim.projector_beside(TABLE_MM, (320, 200))
    picture = np.random.default_rng(0).integers(0, 256, (200, 320, 3), np.uint8)
    house = sim.Building((400, 250), (120, 90), 80)
    start = random_scene(3, 4, table_mm=TABLE_MM, clutter=False).adding(house, sim.Tree((200, 300)))
    end = start.without(house, start.things[8]).adding(replace(house, roof=None), *soldier(12, (410, 250)))
    running = sim.Simulator(CAMERA, webcam, projector)
    for scene in (start, start.adding(sim.Hand((300, 200), (100, -300))), end):
        frame = running.frame(scene, picture)
    assert cv2.absdiff(frame, sim.Simulator(CAMERA, webcam, projector).frame(end, picture)).max() <= 1


def test_what_stands_in_the_way_hides_a_tag():
    simulator = sim.Simulator(ABOVE, PERFECT)
    tag = sim.Tag(11, (300, 200))
    house = sim.Building((300, 200), (120, 90), 80)
    # From 900 mm up, an edge at 100 mm and 2 mm aside falls 2.25 mm aside on the table.
    shelf = sim.Prism(sim.rectangle((352, 200), (100, 100)), 1, (90, 90, 90), z_mm=99)
    for cover, share in [
        (house, 0),
        (replace(house, roof=None), 1),
        (sim.Hand((300, 200), (300, -400)), 0),
        (shelf, 0.625),
    ]:
        assert simulator.share_in_view(BARE.adding(cover, tag), tag) == pytest.approx(share, abs=0.05)
    rifle, tab = soldier(11, (322.5, 200), rifle_deg=180, rifle_reach_mm=30)
    assert 0.8 < simulator.share_in_view(BARE.adding(rifle, tab), tab) < 0.98
    assert simulator.share_in_view(BARE, sim.Tag(11, (-900, 0))) == 0


def test_a_tall_thing_hides_the_ground_behind_it_whatever_the_order():
    tower = sim.Prism(sim.rectangle((300, 200), (60, 60)), 150, (255, 0, 0))
    behind, before = sim.Tag(11, (300, 260)), sim.Tag(12, (300, 155))
    simulator = sim.Simulator(CAMERA, PERFECT)
    for things in [(tower, behind, before), (before, behind, tower)]:
        scene = BARE.adding(*things)
        assert [simulator.share_in_view(scene, tag) for tag in (behind, before)] == [0, 1]
        assert light_at(simulator.frame(scene), behind.centre_mm)[1] == 0


def test_shadows_fall_away_from_the_lamp():
    post = sim.Prism(sim.rectangle((300, 200), (40, 40)), 100, (90, 90, 90))
    scene = sim.Scene(TABLE_MM, things=(WHITE_SHEET, post), light=replace(EVEN, from_deg=0, shadow=0.4))
    frame = sim.Simulator(ABOVE, PERFECT).frame(scene)
    assert light_at(frame, (258, 200, 0), ABOVE) / light_at(frame, (342, 200, 0), ABOVE) == pytest.approx(0.6, abs=0.02)


def test_glare_and_uneven_light():
    light = sim.Light(from_deg=0, unevenness=0.4, glare=0.3, glare_at=(0.5, 0.5), glare_radius_mm=40)
    frame = sim.Simulator(CAMERA, PERFECT).frame(sim.Scene(TABLE_MM, things=(WHITE_SHEET,), light=light))
    seen = [light_at(frame, (x, 200, 0))[0] for x in (60, 300, 540)]
    assert seen == pytest.approx(light_in(200) * np.array([0.64, 0.8, 0.96]) + (0, 0.3, 0), abs=0.01)


def test_noise_is_fresh_seeded_and_as_strong_as_asked():
    webcam = replace(PERFECT, shot_noise=0.03, read_noise=0.01)
    scene = BARE.adding(WHITE_SHEET)
    simulator = sim.Simulator(ABOVE, webcam, seed=5)
    first, second = simulator.frame(scene), simulator.frame(scene)
    assert np.array_equal(first, sim.Simulator(ABOVE, webcam, seed=5).frame(scene))
    change = (light_in(first) - light_in(second))[100:300, 100:500]
    assert change.std() / np.sqrt(2) == pytest.approx(np.hypot(0.03 * np.sqrt(light_in(200)), 0.01), rel=0.05)


def test_flicker_changes_the_whole_frame_at_once():
    simulator = sim.Simulator(ABOVE, replace(PERFECT, flicker=0.05))
    means = np.array([light_in(simulator.frame(BARE)[::9, ::9]).mean() for _ in range(60)])
    assert means.std() / means.mean() == pytest.approx(0.05, rel=0.25)


def test_blur_acts_on_light_and_not_on_grey_levels():
    scene = BARE.adding(WHITE_SHEET, sim.Tag(11, (300, 200)))
    sharp, soft = (sim.Simulator(ABOVE, replace(PERFECT, blur_px=px)).frame(scene)[195:245, 295:345] for px in (0, 1.5))
    assert light_in(soft).mean() == pytest.approx(light_in(sharp).mean(), rel=0.003)
    assert soft.std() < 0.6 * sharp.std()


def test_a_projected_dot_lands_on_the_table_and_on_a_hill_top():
    projector = sim.projector_beside(TABLE_MM, (640, 440), brightness=0.5)
    scene = BARE.adding(WHITE_SHEET, sim.Prism(sim.rectangle((420, 200), (120, 120)), 60, (200, 200, 200)))
    simulator = sim.Simulator(CAMERA, PERFECT, projector)
    dark = light_in(simulator.frame(scene))
    for point_mm in [(100, 120, 0), (430, 190, 60)]:
        picture = np.zeros((440, 640, 3), np.uint8)
        column, row = np.rint(projector.camera.pixels_from_table(point_mm)).astype(int)
        picture[row - 3 : row + 4, column - 3 : column + 4, 0] = 255
        added = light_in(simulator.frame(scene, picture)) - dark
        moments = cv2.moments(added[..., 2].copy())
        expected_px = CAMERA.pixels_from_table(projector.camera.table_from_pixels((column, row), point_mm[2]))
        assert (moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]) == pytest.approx(expected_px, abs=0.1)
        assert not added[..., :2].any()


def test_the_projector_has_shadows_a_black_level_and_an_edge():
    lens = Lens((200, 200), (900, 900), (99.5, 99.5))
    projector = sim.Projector(camera_looking_at(lens, (-300, 200, 900), (300, 200, 0)), 0.5, black_level=0.2)
    scene = BARE.adding(WHITE_SHEET, sim.Prism(sim.rectangle((300, 200), (10, 80)), 60, (90, 90, 90)))
    room = sim.Simulator(ABOVE, PERFECT).frame(scene)
    simulator = sim.Simulator(ABOVE, PERFECT, projector)
    black, white = simulator.frame(scene), simulator.frame(scene, np.full((200, 200, 3), 255, np.uint8))

    def added(frame, x, y):
        return (light_at(frame, (x, y, 0), ABOVE) - light_at(room, (x, y, 0), ABOVE))[0] / light_in(200)

    assert [added(white, 300, 280), added(black, 300, 280)] == pytest.approx([0.5, 0.1], abs=0.02)
    assert added(white, 330, 200) == added(white, 300, 380) == 0


def test_auto_exposure_settles_after_the_light_changes():
    simulator = sim.Simulator(
        ABOVE, sim.Webcam(auto_exposure=0.5), sim.projector_beside(TABLE_MM, (64, 40), brightness=2)
    )
    before = [simulator.frame(BARE).mean() for _ in range(8)][-1]
    after = [simulator.frame(BARE, np.full((40, 64, 3), 255, np.uint8)).mean() for _ in range(8)]
    assert after[0] > 1.15 * after[-1]
    assert after[-1] == pytest.approx(before, rel=0.1)


@pytest.mark.parametrize("mat", sim.MATS)
def test_a_random_table_shows_what_it_promises(mat):
    table = random_table(2, 12, mat=mat, size_px=(480, 360), tilt_deg=25, roll_deg=100, webcam=sim.Webcam.cheap())
    assert len({tag.number for tag in table.tags}) == 12
    assert sorted(tag.z_mm for tag in table.tags if tag.z_mm) == [20, 28, 35, 35, 85]
    assert len(table.tags_in_view(0.7)) >= 9
    frame = table.frame()
    assert frame.shape == (360, 480, 3)
    assert all(
        60 < 255 * light_at(frame, tag.centre_mm, table.camera)[1] ** (1 / 2.2) < 235 for tag in table.scene.tags
    )


def test_the_seed_picks_the_mat():
    simulator = sim.Simulator(ABOVE, PERFECT)
    first, other, again = (simulator.frame(replace(BARE, seed=seed)) for seed in (1, 2, 1))
    assert np.array_equal(first, again)
    assert cv2.absdiff(first, other).mean() > 5


def test_refusals():
    with pytest.raises(VisionError, match="grass, sand, snow, town"):
        sim.Scene(TABLE_MM, "lava")
    with pytest.raises(VisionError, match="100 mm and 20 m"):
        sim.Scene((float("nan"), 400))
    picture = np.zeros((10, 10, 3), np.uint8)
    with pytest.raises(VisionError, match="no projector"):
        sim.Simulator(ABOVE).frame(BARE, picture)
    with pytest.raises(VisionError, match="64 x 40"):
        sim.Simulator(ABOVE, projector=sim.projector_beside(TABLE_MM, (64, 40))).frame(BARE, picture)
