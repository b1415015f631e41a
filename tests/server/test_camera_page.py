"""The mounted phone's page, in Chromium with its fake camera, over real HTTPS."""

import threading
import time
from pathlib import Path

import pytest
from flask import Flask, request
from playwright.sync_api import expect

import server
from server.https import tls_context
from server.listening import Listener
from vision.errors import VisionError
from vision.sources import CameraFeed, PushedSource

PAGES = Path(server.__file__).parent / "pages"
PHONE = {"viewport": {"width": 390, "height": 844}, "ignore_https_errors": True}
WAIT_MS = 20_000


class Laptop:
    def __init__(self):
        self.source = PushedSource()
        self.refusal = None
        self.overlapped = False
        self._receiving = threading.Lock()
        self.app = Flask(__name__, static_folder=PAGES, static_url_path="/pages")
        self.app.add_url_rule("/camera", "page", self.page)
        self.app.add_url_rule("/api/v1/camera/frames", "frames", self.frames, methods=["POST"])

    def page(self):
        return (PAGES / "camera.html").read_bytes(), {"Content-Security-Policy": "default-src 'self'"}

    def frames(self):
        if self.refusal or request.headers.get("X-Tablesight") != "1" or request.mimetype != "image/jpeg":
            return {"error": self.refusal or "Wrong headers."}, 403
        self.overlapped |= self._receiving.locked()
        with self._receiving:
            time.sleep(0.25)  # slower than the page would like to send
            try:
                self.source.push(request.get_data(), request.remote_addr)
            except VisionError as error:
                return {"error": str(error)}, 400
        return "", 204


@pytest.fixture(scope="module")
def browser(launch_chromium):
    browser = launch_chromium("--use-fake-device-for-media-stream")
    yield browser
    browser.close()


@pytest.fixture
def laptop(tmp_path):
    laptop = Laptop()
    with Listener(laptop.app, "127.0.0.1", 0, tls_context(tmp_path, [])) as listener:
        laptop.url = f"{listener.url}/camera"
        yield laptop


def set_hidden(page, hidden):
    page.evaluate(
        """hidden => {
            Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
            document.dispatchEvent(new Event("visibilitychange"));
        }""",
        hidden,
    )


def test_a_phone_films_through_refusals_lost_wifi_and_sleep(browser, laptop):
    with browser.new_context(**PHONE, permissions=["camera"]) as phone, CameraFeed(laptop.source) as feed:
        page, errors = phone.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(laptop.url)

        def shows(text):
            expect(page.get_by_role("status")).to_contain_text(text, timeout=WAIT_MS)

        page.get_by_role("button", name="Start").click()
        first, second = feed.next_frame(20), feed.next_frame(20)
        assert first.size_px == (3840, 2160)
        assert second.taken_s > first.taken_s
        assert feed.health().live
        shows("Sending pictures of 3840 × 2160")

        laptop.refusal = "Only the <b>referee</b> may do that."
        shows(laptop.refusal)
        laptop.refusal = None
        phone.set_offline(True)
        shows("does not answer")
        phone.set_offline(False)

        set_hidden(page, True)
        shows("Stopped")
        assert page.evaluate("document.querySelector('video').srcObject.active") is False
        set_hidden(page, False)
        shows("Sending")
        page.get_by_role("button", name="Stop").click()
        shows("Stopped")
        assert not laptop.overlapped
        assert not errors


def test_a_phone_that_will_not_lend_its_camera_is_told_why(browser, laptop):
    with browser.new_context(**PHONE, permissions=[]) as phone:
        page = phone.new_page()
        page.goto(laptop.url)
        page.get_by_role("button", name="Start").click()
        expect(page.get_by_role("status")).to_contain_text("camera is not allowed", timeout=WAIT_MS)
        expect(page.get_by_role("button", name="Start")).to_be_visible()

        page.add_init_script("delete Navigator.prototype.mediaDevices")  # as on http:// anywhere but localhost
        page.reload()
        expect(page.get_by_role("status")).to_contain_text("begins with https://", timeout=WAIT_MS)
