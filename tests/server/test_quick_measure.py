"""Quick measure, against the truth of a simulated photo."""

import math

import pytest

from rules.rulesets import names
from tests.pages.photographed import ON_HILL_MM, SHOOTER_MM, TARGET_MM, photo_jpeg, pixel_of
from tests.server.running import running

TABLE = "width=48in&depth=3ft"


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    with running(tmp_path_factory.mktemp("measure")) as served:
        yield served


@pytest.fixture(scope="module")
def phone(table):
    return table.client("join")


@pytest.fixture(scope="module")
def photo(phone):
    return f"measure/photos/{phone.send('POST', f'measure/photos?{TABLE}', photo_jpeg()).json['id']}"


def question(target_mm, ruleset="fire-and-maneuver", weapon="m1-garand", **target):
    feet = {"shooter": {"at_px": pixel_of(SHOOTER_MM)}, "target": {"at_px": pixel_of(target_mm), **target}}
    return {**feet, "ruleset": ruleset, "weapon": weapon}


@pytest.mark.parametrize("book", names())
def test_every_book_gives_the_true_range_within_its_stated_error(phone, photo, book):
    weapon = phone.get(f"measure/rulesets/{book}")["usual_weapon"]
    answer = phone.post(photo, **question(TARGET_MM, book, weapon))
    true_mm = math.dist(SHOOTER_MM, TARGET_MM) - (25 if answer["between_edges"] else 0)
    assert abs(answer["range_mm"] - true_mm) < 1 < answer["error_mm"] < 8
    assert answer["band"] == next((band["name"] for band in answer["bands"] if true_mm <= band["limit_mm"]), None)


def test_a_range_at_the_end_of_a_band_is_a_close_call(phone, photo):
    short_mm = phone.post(photo, **question(TARGET_MM))["bands"][1]["limit_mm"]
    at_the_end, clear_of_it = ((SHOOTER_MM[0] + short_mm + more_mm, SHOOTER_MM[1]) for more_mm in (1, 30))
    assert "short range" in phone.post(photo, **question(at_the_end))["close_calls"][0]
    assert phone.post(photo, **question(clear_of_it))["close_calls"] == []
    assert phone.post(photo, **question(clear_of_it, doubt_px=40))["close_calls"]


def test_a_figure_on_a_hill_is_right_once_its_height_is_given(phone, photo):
    true_mm = math.dist(SHOOTER_MM, ON_HILL_MM[:2])
    assert abs(phone.post(photo, **question(ON_HILL_MM))["range_mm"] - true_mm) > 10
    assert phone.post(photo, **question(ON_HILL_MM, height_mm=50))["range_mm"] == pytest.approx(true_mm, abs=3)


def test_what_cannot_be_measured_is_refused(phone, photo):
    assert "off the table" in phone.refused(photo, **question((600, 1000))).error
    assert "higher than the camera" in phone.refused(photo, **question(TARGET_MM, height_mm=2000)).error
    assert "Take another" in phone.refused("measure/photos/gone", **question(TARGET_MM)).error
    assert "swapped" in phone.send("POST", "measure/photos?width=36in&depth=48in", photo_jpeg()).error
    assert "has no unit" in phone.send("POST", "measure/photos?width=48&depth=36", photo_jpeg()).error
    assert phone.send("POST", f"measure/photos?{TABLE}", b"not a picture").status == 400


def test_it_leaves_the_battle_alone_and_is_no_way_round_declaring_first(table, phone, photo):
    assert table.battle.state.number == 0
    assert table.client().send("GET", photo).status == 401
    table.referee.change("options", values={"declare_first": True})
    assert phone.refused(photo, **question(TARGET_MM)).status == 403
    table.referee.post("undo")
