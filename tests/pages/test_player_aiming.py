"""Aiming at a floor or a roof from a phone."""

from dataclasses import replace

from playwright.sync_api import expect

from rules.pieces import Pose
from tests.server.running import GAME, running

IN_THE_MILL = GAME.with_piece(
    replace(GAME.piece("Ames"), pose=Pose(400, 450)),
    replace(GAME.piece("Kohl"), pose=Pose(505, 450, 85, 180)),
    replace(GAME.piece("Dorn"), pose=Pose(530, 440, 0, 180)),
)


def test_a_tap_on_a_building_offers_its_levels(tmp_path, browse):
    with running(tmp_path, IN_THE_MILL) as table:
        phone = browse(table.link("side:Blue"))
        levels = phone.panel.get_by_role("group", name="Level")
        phone.tap("Ames")
        phone.press("Actions")
        phone.page.locator('[data-action="template"]').click()
        phone.tap_at((505, 455))
        phone.page.get_by_label("Weapon", exact=True).select_option(label="Hand grenade")
        expect(levels.get_by_role("button")).to_have_text(["Ground floor", "Floor 1", "Roof"])
        expect(levels.get_by_role("button", pressed=True)).to_have_text("Roof")
        expect(phone.panel).to_contain_text("Aimed at the roof. Catches Kohl.")

        phone.press("Ground floor")
        expect(phone.panel).to_contain_text("Aimed at the ground floor. Catches Dorn.")
        phone.tap_at((220, 700))
        expect(levels).to_be_hidden()
        phone.tap_at((505, 455))
        expect(levels.get_by_role("button", pressed=True)).to_have_text("Roof")

        phone.press("Floor 1", "Declare")
        expect(phone.button("Roll for me")).to_be_visible()
        assert table.player("Blue").state["declared"][0]["request"]["floor"] == 1
