"""The webcam logic, against a stand-in for cv2.VideoCapture with the reported habits of real drivers."""

import itertools
import sys
import threading
import time

import cv2
import numpy as np
import pytest

from tests.vision.waiting import wait_for
from vision.sources import CameraFeed, open_source, webcam

MJPG = cv2.VideoWriter.fourcc(*"MJPG")


class Device:
    """Opens raw at 640 x 480, reports success for any size, and stays "opened" when unplugged."""

    def __init__(self):
        self.plugged = True
        self.repeats_when_unplugged = False
        self.heeds_format = "at any time"
        self.has_focus_control = True
        self.largest_px = (3840, 2160)
        self.failing_reads = 0
        self.unstuck = threading.Event()
        self.unstuck.set()
        self.opened_at = []
        self.counter = itertools.count()

    def __call__(self, index, _backend):
        self.opened_at.append(time.monotonic())
        self.index, self.opened = index, self.plugged
        self.settings = {cv2.CAP_PROP_AUTOFOCUS: 1, cv2.CAP_PROP_FOCUS: 0, cv2.CAP_PROP_FOURCC: 0}
        self.size_px = (640, 480)
        return self

    def isOpened(self):
        return self.opened

    def release(self):
        self.opened = False

    def get(self, setting):
        return self.settings[setting]

    def set(self, setting, value):
        if setting in (cv2.CAP_PROP_AUTOFOCUS, cv2.CAP_PROP_FOCUS) and not self.has_focus_control:
            return False
        self.settings[setting] = value
        if setting == cv2.CAP_PROP_AUTOFOCUS and value:
            self.settings[cv2.CAP_PROP_FOCUS] = 30 + len(self.opened_at)  # never quite the same twice
        if setting == cv2.CAP_PROP_FRAME_HEIGHT and self.heeds_format == "after the size":
            self.settings[cv2.CAP_PROP_FOURCC] = 0
        if self.settings.get(cv2.CAP_PROP_FRAME_HEIGHT):
            limit = self.largest_px if self.settings[cv2.CAP_PROP_FOURCC] == MJPG else (1920, 1080)
            self.size_px = min(limit, self.largest_px)
        return True

    def grab(self):
        self.unstuck.wait()
        time.sleep(0.005)
        return self.plugged or self.repeats_when_unplugged

    def read(self):
        self.failing_reads -= 1
        if not self.grab() or self.failing_reads >= 0:
            return False, None
        image = np.zeros((*self.size_px[::-1], 3), np.uint8)
        image[0, 0] = next(self.counter) % 255 + 1 if self.plugged else 0
        return True, image


@pytest.fixture
def device(monkeypatch, tmp_path):
    device = Device()
    monkeypatch.setattr(cv2, "VideoCapture", device)
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(webcam, "FOCUS_S", 0.01)
    monkeypatch.setattr(webcam, "_LINUX_DEVICES", tmp_path)
    return device


def list_device(folder, number, name, index=0):
    (folder / f"video{number}").mkdir()
    (folder / f"video{number}" / "name").write_text(f"{name}\n")
    (folder / f"video{number}" / "index").write_text(f"{index}\n")


@pytest.mark.parametrize("heeds_format", ["at any time", "after the size"])
def test_the_largest_size_is_reached_and_the_focus_locked(device, heeds_format):
    device.heeds_format, device.failing_reads = heeds_format, 1
    with CameraFeed(open_source("0")) as feed:
        assert feed.next_frame(15).size_px == (3840, 2160)
        assert device.settings[cv2.CAP_PROP_AUTOFOCUS] == 0
        assert feed.health().advice == ()
    assert not device.opened


@pytest.mark.parametrize(("repeats", "state"), [(False, "lost"), (True, "frozen")])
def test_an_unplugged_camera_is_reopened_with_its_old_focus(device, repeats, state):
    device.repeats_when_unplugged, device.largest_px = repeats, (1280, 720)
    source = open_source("0")
    source.patience_s = 0.5
    with CameraFeed(source) as feed:
        wait_for(feed, "live")
        focus = device.settings[cv2.CAP_PROP_FOCUS]
        device.plugged = False
        assert "cable" in wait_for(feed, state).message
        assert feed.next_frame(0) is None
        device.plugged = True
        wait_for(feed, "live")
        assert device.settings[cv2.CAP_PROP_FOCUS] == focus


def test_a_driver_that_hangs_does_not_pass_as_live(device):
    device.largest_px = (1280, 720)
    source = open_source("0")
    source.patience_s = 0.3
    with CameraFeed(source) as feed:
        wait_for(feed, "live")
        device.unstuck.clear()
        wait_for(feed, "lost")
        assert feed.next_frame(0) is None
        device.unstuck.set()


def test_an_absent_camera_is_tried_less_and_less_often(device):
    device.plugged = False
    with CameraFeed(open_source("0")) as feed:
        assert "tablesight cameras" in wait_for(feed, "lost").message
        feed.next_frame(1.2)
    assert 2 <= len(device.opened_at) <= 3


def test_a_resized_camera_is_put_back_or_else_announced(device):
    device.largest_px = (1280, 720)
    with CameraFeed(open_source("0")) as feed:
        wait_for(feed, "live")
        device.size_px = (640, 480)
        assert "changed size" in wait_for(feed, "lost").message
        assert "1280 × 720" in wait_for(feed, "live").message
        device.largest_px = device.size_px = (800, 600)
        assert "now 800 × 600" in wait_for(feed, "resized").message
        assert feed.next_frame(15).size_px == (800, 600)


def test_a_camera_is_followed_to_its_new_number(device, tmp_path):
    list_device(tmp_path, 0, "Brio")
    source = open_source("/dev/video0")
    (tmp_path / "video0").rename(tmp_path / "video4")
    list_device(tmp_path, 0, "Laptop camera")
    source.open()
    assert (source.name, device.index) == ("Brio", 4)


def test_the_command_lists_what_each_camera_really_gives(device, tmp_path, tablesight):
    assert "No USB camera" in tablesight("cameras").output
    list_device(tmp_path, 2, "Brio")
    list_device(tmp_path, 3, "Brio", index=1)
    device.has_focus_control = False
    output = tablesight("cameras").output
    assert output.startswith("2  Brio: 3840 x 2160")
    assert output.count("Brio") == 1
    assert "focus could not be locked" in output
