"""The side view of a shot, on a phone."""

from dataclasses import replace

from playwright.sync_api import expect

from tests.rules.geometry.tables import dome
from tests.server.running import GAME, running

_HILL_UNDER_THE_FIRER = """view => {
    const { e: x, f: y } = view.querySelector(".figure").transform.baseVal.consolidate().matrix;
    const hills = [...view.querySelectorAll(".kind-hill")];
    const inHill = (dx, dy) => hills.some((hill) => hill.isPointInFill(new DOMPoint(x + dx, y + dy)));
    return { below: inHill(1, 2), above: inHill(1, -2), uphill: inHill(-20, -2), downhill: inHill(20, 2) };
}"""


def test_a_man_on_a_hillside_stands_on_its_slope(tmp_path, browse):
    game = replace(GAME, terrain=(dome(200, 80, 150, 50, name="Knoll"),)).settled()
    with running(tmp_path, game) as table:
        phone = browse(table.link("side:Blue"))
        phone.tap("Ames")
        phone.tap("Kohl")
        view = phone.panel.locator(".side-view")
        expect(view).to_contain_text("Knoll")
        assert view.evaluate(_HILL_UNDER_THE_FIRER) == {
            "below": True,
            "above": False,
            "uphill": True,
            "downhill": False,
        }
