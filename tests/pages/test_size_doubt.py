"""The referee is asked whether the print or the table's size is wrong, and either answer settles it."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from tests.pages.browsing import LAPTOP
from tests.pages.photographed import TABLE_MM, photo_jpeg
from tests.server.running import GAME, running

TOO_SMALL = 0.9


@pytest.mark.parametrize(
    ("answer", "size", "print_scale"), [("The table", 1, None), ("The print", TOO_SMALL, TOO_SMALL)]
)
def test_an_answer_changes_only_what_it_blames(tmp_path, browse, answer, size, print_scale):
    game = replace(GAME, width_mm=TABLE_MM[0] * TOO_SMALL, depth_mm=TABLE_MM[1] * TOO_SMALL, pieces=(), terrain=())
    with running(tmp_path, game) as table:
        table.referee.change("turn", turn=1)
        table.referee.send("POST", "camera/photos", photo_jpeg())
        prompt = browse(table.link("referee"), LAPTOP).page.locator(".prompt:visible", has_text="Which is wrong?")
        prompt.get_by_role("button", name=answer).click()
        expect(prompt).to_have_count(0)
        game = table.battle.state.game
        assert (game.width_mm, game.depth_mm) == pytest.approx([mm * size for mm in TABLE_MM], rel=0.01)
        assert game.print_scale == (print_scale and pytest.approx(print_scale, abs=0.01))
