import shutil
import time

import pytest

from tests.conftest import lacking
from tests.vision.network_cameras import PASSWORD, h264_frames, mjpeg_camera, rtsp_camera
from tests.vision.waiting import wait_for
from vision.errors import VisionError
from vision.sources import CameraFeed, network, open_source


@pytest.fixture(scope="module")
def h264():
    return h264_frames(shutil.which("ffmpeg") or lacking("ffmpeg"))


@pytest.fixture(params=["rtsp", "mjpeg"])
def camera(request):
    with rtsp_camera(request.getfixturevalue("h264")) if request.param == "rtsp" else mjpeg_camera() as camera:
        yield camera


def test_a_camera_that_loses_power_is_noticed_and_comes_back(camera):
    with CameraFeed(open_source(camera.url)) as feed:
        frame = feed.next_frame(15)
        assert frame.size_px == ((320, 240) if "rtsp" in camera.url else (64, 48))
        assert not frame.still
        assert feed.health().live
        camera.powered = False
        assert PASSWORD not in wait_for(feed, "lost").message
        assert feed.next_frame(0) is None
        camera.powered, restored_s = True, time.time()
        assert feed.next_frame(15).taken_s > restored_s


def test_a_wrong_password_is_suspected_and_never_shown(camera, capfd):
    with CameraFeed(open_source(camera.url.replace(PASSWORD, "swordfish"))) as feed:
        message = wait_for(feed, "lost").message
    assert "password" in message
    assert "swordfish" not in message + "".join(capfd.readouterr())


def test_a_stream_that_falls_behind_does_not_pass_as_live(h264, monkeypatch):
    monkeypatch.setattr(network, "MAX_LAG_S", 0.2)
    with rtsp_camera(h264) as camera:
        camera.slowness = 1.5
        with CameraFeed(open_source(camera.url)) as feed:
            assert "fallen behind" in wait_for(feed, "lost").message


@pytest.mark.parametrize("gives_length", [True, False])
def test_a_slow_reader_gets_the_newest_frame(gives_length):
    with mjpeg_camera(gives_length) as camera, CameraFeed(open_source(camera.url)) as feed:
        first = feed.next_frame(15).image[0, 0, 0]
        while feed.newest().image[0, 0, 0] < first + 8:
            assert feed.health().live
            time.sleep(0.01)
        assert feed.next_frame(15).image[0, 0, 0] >= first + 8


def test_a_frozen_picture_is_noticed_and_reopening_does_not_pass_it_off():
    with mjpeg_camera() as camera:
        source = open_source(camera.url)
        source.patience_s = 0.5
        with CameraFeed(source) as feed:
            feed.next_frame(15)
            camera.frozen = True
            assert not wait_for(feed, "frozen").live
            assert feed.next_frame(0.6) is None
            camera.frozen = False
            wait_for(feed, "live")


def test_the_cameras_home_page_is_not_its_stream():
    with mjpeg_camera() as camera, CameraFeed(open_source(camera.url.removesuffix("video"))) as feed:
        assert "address of its MJPEG stream" in wait_for(feed, "lost").message


@pytest.mark.parametrize(
    "typed",
    [
        "rtsp://admin:secret@127.0.0.1:554/h264",
        "RTSP://admin:se@secret@127.0.0.1/",
        "rtsp://127.0.0.1/user=admin&password=secret&channel=1",
        "http://127.0.0.1/video?pwd=secret",
        "http://127.0.0.1/video?pwd=a@secret",
        "rtsp://secret:12/34@127.0.0.1/",
        "rtsp://admin:secret",
        "rtsp:/admin:secret@127.0.0.1",
        "ftp://admin:secret@127.0.0.1",
    ],
)
def test_no_way_of_typing_a_password_shows_it(typed):
    try:
        shown = open_source(typed).name
    except VisionError as refusal:
        shown = str(refusal)
    assert "secret" not in shown
