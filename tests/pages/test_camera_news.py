"""What the camera has to say, on each page."""

import time

from playwright.sync_api import expect

from server.camera.view import Question, Seen, TableView
from tests.pages.browsing import LAPTOP
from tests.server.running import running
from vision.sources import open_source


def test_every_page_says_that_the_camera_is_not_live(tmp_path, browse):
    with running(tmp_path, source=open_source("phone")) as table:
        message = table.host.watcher.health.message
        page = browse(table.link("referee"), LAPTOP).page
        for name in ("referee?", "player?", "replay?", "measure?", "projector?view=overview&"):
            page.goto(f"{table.url}/{name}as=referee")
            expect(page.get_by_text(message).first).to_be_in_viewport()


def test_a_covered_tag_shows_its_age_and_a_phone_with_powers_answers_for_it(tmp_path, browse, monkeypatch):
    # Making a real camera lose a man takes a minute. The tracker's tests do that; this is about the page.
    with running(tmp_path) as table:
        table.referee.change("options", values={"no_referee": True})
        follower, answers = table.host.watcher._follower, []
        seen = {"Kohl": Seen(at_s=time.time() - 300, in_view=False)}
        question = Question("gone:Kohl", "gone", "Kohl", "Is Kohl a casualty?")
        monkeypatch.setattr(follower, "view", lambda: TableView(seen=seen, questions=() if answers else (question,)))
        monkeypatch.setattr(follower, "answer", lambda asked, yes, author: answers.append((asked, yes, author.side)))
        phone = browse(table.link("side:Blue"))
        expect(phone.page.locator(".piece.unseen")).to_have_attribute("data-piece", "Kohl")
        expect(phone.panel.locator(".pill.warn")).to_have_text("Unseen 5 min")
        phone.tap("Ames")
        phone.tap("Kohl")
        expect(phone.panel.locator(".note.warn", has_text="Kohl has been unseen for 5 min.")).to_be_visible()

        expect(phone.panel).to_contain_text(question.text)
        phone.press("Still there")
        expect(phone.panel).not_to_contain_text(question.text)
        assert answers == [("gone:Kohl", False, "Blue")]
