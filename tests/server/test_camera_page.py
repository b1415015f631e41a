"""The mounted phone's page with Chromium's fake camera, sending to `tablesight serve --camera phone` over HTTPS."""

import pytest
from playwright.sync_api import expect

from tests.server.launched import launched
from tests.server.running import eventually

PHONE = {"viewport": {"width": 390, "height": 844}, "ignore_https_errors": True}
WAIT_MS = 30_000
COUNT_UPLOADS = """() => {
    const send = window.fetch;
    let underWay = 0;
    window.mostUploadsAtOnce = 0;
    window.fetch = (...request) => {
        window.mostUploadsAtOnce = Math.max(window.mostUploadsAtOnce, ++underWay);
        return send(...request).finally(() => underWay--);
    };
}"""


@pytest.fixture(scope="module")
def browser(launch_chromium):
    browser = launch_chromium("--use-fake-device-for-media-stream")
    yield browser
    browser.close()


@pytest.fixture(scope="module")
def laptop(tmp_path_factory):
    with launched(tmp_path_factory.mktemp("laptop"), "serve", "--camera", "phone") as server:
        yield server


def set_hidden(page, hidden):
    page.evaluate(
        """hidden => {
            Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
            document.dispatchEvent(new Event("visibilitychange"));
        }""",
        hidden,
    )


def test_a_phone_films_through_refusals_lost_wifi_and_sleep(browser, laptop):
    referee = laptop.client("referee")
    assert laptop.link("camera").startswith("https://127.0.0.1:")
    with browser.new_context(**PHONE, permissions=["camera"]) as phone:
        page, errors = phone.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(laptop.link("camera"))
        page.evaluate(COUNT_UPLOADS)

        def shows(text):
            expect(page.get_by_role("status")).to_contain_text(text, timeout=WAIT_MS)

        page.get_by_role("button", name="Start").click()
        shows("Sending pictures of 3840 × 2160")
        eventually(lambda: referee.state["camera"]["health"]["message"] == "Live from the phone, 3840 × 2160.")
        eventually(lambda: referee.state["camera"]["picture"])
        assert referee.send("GET", "camera/picture").data.startswith(b"\xff\xd8")

        referee.post("setup/camera", source=None)
        shows("The table is not using a phone as its camera.")
        referee.post("setup/camera", source="phone")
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
        assert page.evaluate("mostUploadsAtOnce") == 1
        assert not errors


def test_a_phone_that_will_not_lend_its_camera_is_told_why(browser, laptop):
    with browser.new_context(**PHONE, permissions=[]) as phone:
        page = phone.new_page()
        page.goto(laptop.link("camera"))
        page.get_by_role("button", name="Start").click()
        expect(page.get_by_role("status")).to_contain_text("camera is not allowed", timeout=WAIT_MS)
        expect(page.get_by_role("button", name="Start")).to_be_visible()

        page.add_init_script("delete Navigator.prototype.mediaDevices")  # as on http:// anywhere but localhost
        page.reload()
        expect(page.get_by_role("status")).to_contain_text("begins with https://", timeout=WAIT_MS)
