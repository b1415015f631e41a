"""The map under the fingers, moves and their paths, and taking a move back."""

import math
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from tests.server.running import GAME, eventually, running


@pytest.fixture
def table(tmp_path):
    with running(tmp_path) as table:
        table.referee.change("turn", turn=1)
        yield table


def test_the_map_pans_pinches_and_turns_and_taps_still_land(table, browse):
    phone = browse(table.link("side:Blue"))
    held, other = (220, 300), (620, 300)
    (x, y), before_px = phone.on_screen(held), math.dist(phone.on_screen(held), phone.on_screen(other))
    fingers = phone.context.new_cdp_session(phone.page)
    for kind, apart_px in (("touchStart", 30), ("touchMove", 45), ("touchMove", 60)):
        points = [{"x": x - apart_px, "y": y, "id": 0}, {"x": x + apart_px, "y": y, "id": 1}]
        fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    fingers.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    eventually(lambda: math.dist(phone.on_screen(held), phone.on_screen(other)) == pytest.approx(2 * before_px, abs=1))
    assert phone.on_screen(held) == pytest.approx([x, y], abs=2)

    goal = phone.on_screen((300, 350))
    phone.drag(held, (300, 350))
    assert phone.on_screen(held) == pytest.approx(goal, abs=2)

    phone.press("Turn the map")
    assert phone.on_screen(held)[0] == pytest.approx(phone.on_screen(other)[0])
    phone.tap("Eck")
    expect(phone.panel.locator("h2")).to_have_text("Eck")


def test_a_man_is_shown_who_sees_him_and_from_where(table, browse):
    phone = browse(table.link("side:Blue"))
    phone.tap("Ames")
    phone.press("Move")
    phone.panel.get_by_text("Who can see it here").click()
    expect(phone.panel.locator(".list")).to_contain_text("Kohl")
    ground = phone.page.locator(".area.watched")
    is_red = "(path, [x, y]) => path.isPointInFill(new DOMPoint(x, y))"
    assert ground.evaluate(is_red, [200, 450]) and not ground.evaluate(is_red, [900, 750])
    phone.tap_at((700, 450))
    expect(phone.panel.locator(".list")).to_contain_text("Eck")
    assert ground.evaluate(is_red, [900, 750]) and not ground.evaluate(is_red, [200, 450])


def test_a_move_is_tried_made_warned_of_and_put_back(table, browse):
    phone = browse(table.link("side:Blue"))
    phone.tap("Brook")
    phone.press("Move")
    expect(phone.page.locator(".area.reach")).to_be_attached()
    phone.tap_at((540, 150))
    expect(phone.panel.locator(".note.bad")).to_contain_text("Too far: 11.8 in")
    expect(phone.panel.locator(".list")).to_contain_text("Kohl")

    phone.press("Move here")
    expect(phone.panel).to_contain_text("Brook has used 11.8 in of 10")
    assert table.referee.piece("Brook")["pose"]["x_mm"] == pytest.approx(540, abs=3)

    phone.press("Undo", "Put back 1")
    expect(phone.panel).to_contain_text("Goes back 11.8 in")
    expect(phone.page.locator(".map .home")).to_be_attached()
    phone.press("It is back")
    expect(phone.page.locator(".map .home")).not_to_be_attached()
    assert table.referee.piece("Brook")["pose"]["x_mm"] == 240

    phone.tap("Brook")
    phone.press("Move")
    phone.page.get_by_label("Into a building").select_option(label="Mill")
    phone.page.get_by_label("In Mill").select_option(label="Floor 1")
    eventually(lambda: table.referee.piece("Brook")["pose"]["z_mm"] == 42.5)


def test_a_path_is_corrected_by_its_owner_and_interrupted_by_the_enemy(table, browse):
    table.referee.change("move", name="Ames", to_mm=[80, 150])
    blue = browse(table.link("side:Blue"))
    blue.tap("Ames")
    blue.press("Move", "Last move: correct or interrupt")
    expect(blue.panel).to_contain_text("4.7 in")
    blue.tap_at((140, 230))
    blue.press("Save this path")
    eventually(lambda: table.referee.piece("Ames")["moved_mm"] == pytest.approx(200, abs=6))

    red = browse(table.link("side:Red"))
    red.tap("Ames")
    red.press("Move", "Last move: correct or interrupt")
    red.panel.get_by_role("button", name="Kohl").click()
    red.page.get_by_label("How far along").fill("100")
    expect(red.panel.locator('[data-fact="Range"]')).to_contain_text("9.2 in")  # to the bend, not to where it ended
    red.press("Declare")
    expect(red.button("Roll for me")).to_be_visible()
    assert table.player("Red").state["declared"][0]["request"]["along_mm"] == 100


def test_a_screen_closes_once_its_move_or_its_shot_is_undone(table, browse):
    table.player("Blue").change("move", name="Ames", to_mm=[80, 150])
    phone = browse(table.link("side:Blue"))
    phone.tap("Ames")
    phone.press("Move", "Last move: correct or interrupt")
    expect(phone.panel).to_contain_text("Seen by")
    phone.press("Undo")
    expect(phone.panel).to_contain_text("Tap the map to try a move.")

    phone.press("Targets")
    phone.tap("Kohl")
    phone.press("Declare")
    expect(phone.button("Roll for me")).to_be_visible()
    phone.press("Undo")
    expect(phone.button("Declare")).to_be_visible()


def test_a_units_stragglers_share_one_warning(tmp_path, browse):
    ames = GAME.piece("Ames")
    strays = [replace(ames, name=name, tag=None).at(x_mm, 50) for name, x_mm in (("Cole", 700), ("Dunn", 1150))]
    with running(tmp_path, replace(GAME, pieces=(*GAME.pieces, *strays))) as table:
        table.referee.change("turn", turn=1)
        phone = browse(table.link("side:Blue"))
        expect(phone.panel.locator(".note.warn p")).to_have_text(["Cole and Dunn are out of cohesion with 1st squad."])
        expect(phone.page.locator(".piece.warned")).to_have_count(2)
