"""Moving a man to a floor or a roof from a phone, and giving a piece an oval base."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from rules.game_file import load_game
from rules.pieces import Base
from tests.pages.browsing import LAPTOP
from tests.pages.test_referee_setup import type_in
from tests.server.running import GAME, eventually, running


def test_a_man_is_moved_on_to_a_pitched_roof_and_along_it(tmp_path, browse):
    game = GAME.with_terrain(replace(GAME.terrain_item("Mill"), eaves_mm=60)).with_piece(
        GAME.piece("Ames").at(530, 360)
    )
    with running(tmp_path, game) as table:
        table.referee.change("turn", turn=1)
        phone = browse(table.link("side:Blue"))
        phone.tap("Ames")
        phone.press("Move")
        phone.tap_at((515, 430))
        expect(phone.button("Ground floor")).to_have_attribute("aria-pressed", "true")
        phone.press("Roof")
        expect(phone.panel.locator(".note")).to_contain_text("climbs the wall of Mill")
        phone.press("Move here")
        eventually(lambda: table.referee.piece("Ames")["pose"]["z_mm"] == pytest.approx(75, abs=2))

        expect(phone.panel).to_contain_text("Tap the map to try a move.")
        phone.tap_at((610, 450))
        expect(phone.button("Roof")).to_have_attribute("aria-pressed", "true")
        phone.press("Move here")
        eventually(lambda: table.referee.piece("Ames")["pose"]["z_mm"] == pytest.approx(85, abs=2))


def test_an_oval_is_typed_or_chosen_and_is_kept_in_a_saved_force(tmp_path, browse):
    with running(tmp_path) as table:
        desk = browse(table.link("referee"), LAPTOP)
        desk.page.goto(desk.page.url.split("#")[0] + "#setup/forces")
        desk.page.reload()
        desk.page.locator(".roster-row", has_text="Ames").click()
        type_in(desk.page, "Base", "60x35 oval")
        expect(desk.button("Oval")).to_have_attribute("aria-pressed", "true")
        for shape in ("Rectangle", "Oval"):
            desk.press(shape)
            eventually(lambda shape=shape: table.referee.piece("Ames")["base"]["shape"] == shape.lower())
        desk.button("Save this force").first.click()
        eventually(lambda: any(tmp_path.rglob("Blue.toml")))
        assert load_game(next(tmp_path.rglob("Blue.toml"))).piece("Ames").base == Base.oval(60, 35)


def test_a_phone_says_who_is_upstairs_and_names_no_cover_or_victim_for_a_blocked_shot(tmp_path, browse):
    mill = replace(GAME.terrain_item("Mill"), openings=())
    game = GAME.with_terrain(mill).with_piece(replace(GAME.piece("Ames"), weapons=("hand-grenade",)))
    with running(tmp_path, game) as table:
        for name, x_mm, floor in ("Kohl", 510, 1), ("Dorn", 560, 0), ("Eck", 620, 2):
            table.referee.change("place", name=name, to_mm=[x_mm, 420], floor=floor)
        phone = browse(table.link("side:Blue"))
        for name, level in ("Kohl", "Floor 1"), ("Dorn", "Ground floor"), ("Eck", "Roof"):
            expect(phone.panel.locator(".item", has_text=name).locator(".pill")).to_have_text(level)
        marks = {name: phone.piece(name).locator(".level-mark").count() for name in ("Ames", "Dorn", "Kohl", "Eck")}
        assert marks == {"Ames": 0, "Dorn": 0, "Kohl": 1, "Eck": 1}
        assert phone.page.locator(".level-mark .gable").count() == 1

        phone.tap("Ames")
        phone.panel.locator(".item", has_text="floor 1").click()
        expect(phone.panel.locator('[data-fact="Sight"]')).to_contain_text("Blocked")
        expect(phone.panel.locator('[data-fact="Cover"]')).to_have_count(0)
        expect(phone.panel).not_to_contain_text("Catches")
