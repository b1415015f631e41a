"""What every test may ask for. A part that this machine lacks skips its tests, except in CI, where it fails them."""

import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from tablesight.cli import main

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


def lacking(what):
    if os.environ.get("CI"):
        pytest.fail(f"CI needs {what}")
    pytest.skip(f"needs {what}")


@pytest.fixture(scope="session")
def shared():
    """The folder of photographs and ray-traced tables, which is not part of the project."""
    if not (SHARED / "tables").is_dir():
        lacking("the test pictures in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def pyzbar():
    try:
        from pyzbar import pyzbar
    except ImportError:
        lacking("the zbar library")
    return pyzbar


@pytest.fixture(scope="session")
def launch_chromium():
    """Call it with any further flags to get a browser, and close that when done."""
    from playwright.sync_api import sync_playwright

    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not found:
        lacking("Chromium")
    with sync_playwright() as playwright:
        yield lambda *flags: playwright.chromium.launch(executable_path=found, args=[*CHROMIUM_FLAGS, *flags])


@pytest.fixture(scope="session")
def chromium(launch_chromium):
    browser = launch_chromium()
    yield browser
    browser.close()


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path, monkeypatch):
    """Keeps certificates, lens profiles and battles out of the real user's folders."""
    monkeypatch.setenv("TABLESIGHT_HOME", str(tmp_path / "tablesight-home"))


@pytest.fixture
def tablesight():
    """Runs the command line in this process, letting any traceback through."""
    return lambda *words: CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)
