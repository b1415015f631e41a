import math
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rules.errors import RulesError
from rules.units import MM_PER_UNIT, parse_length_mm, parse_scale, show_length, within, write_length


@pytest.mark.parametrize(
    ("typed", "length_mm"),
    [
        ("12 in", 304.8),
        ("12″", 304.8),
        ("12\u201d", 304.8),
        ("12''", 304.8),
        (" 12\u00a0INCHES ", 304.8),
        ("12 in.", 304.8),
        ("6'", 1828.8),
        ("5ft 6in", 1676.4),
        ("1 m 20 cm", 1200),
        ("2,5 cm", 25),
        ("0,125 m", 125),
        (".5in", 12.7),
        ("1-1/2 in", 38.1),
        ('1½"', 38.1),
        ("¾ in", 19.05),
        ("2 yds", 1828.8),
    ],
)
def test_lengths_as_people_type_them(typed, length_mm):
    assert parse_length_mm(typed) == length_mm


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ("12", "no unit"),
        (12, "no unit"),
        ("-3 in", "negative"),
        ("1,200 mm", "two ways"),
        ("1.200,5 mm", "two ways"),
        ("1 200 mm", "not a length"),
        ("3 in 4 in", "not a length"),
        ("5' 6", "not a length"),
        ("1/0 in", "zero"),
        ("12 cubits", "not a unit"),
        ("101 km", "limit"),
        ("nan mm", "not a length"),
        ("1e999 mm", "not a"),
        (math.inf, "not a length"),
        (True, "not a length"),
        ("", "not a length"),
    ],
)
def test_what_is_not_plainly_a_length_is_refused(typed, complaint):
    with pytest.raises(RulesError, match=complaint):
        parse_length_mm(typed)


def test_a_position_may_be_negative():
    assert parse_length_mm("−1 1/2 in", signed=True) == -38.1


@given(st.floats(-1e5, 1e5), st.sampled_from(list(MM_PER_UNIT)))
def test_a_written_length_reads_back(length_mm, unit):
    assert parse_length_mm(write_length(length_mm, unit), signed=True) == pytest.approx(length_mm, abs=2e-9)


@given(st.text("0123456789 .,/-'\"½=:cmint", max_size=20) | st.text())
def test_any_text_is_read_or_refused(typed):
    with suppress(RulesError):
        assert 0 <= parse_length_mm(typed) < math.inf
    with suppress(RulesError):
        assert 1 <= parse_scale(typed).ratio < math.inf


@pytest.mark.parametrize(
    ("typed", "ratio"), [("1 in = 2 yd", 72), ('1"=2 Yards', 72), ("1 cm = 1 m", 100), ("1:72", 72), ("1/56", 56)]
)
def test_scales(typed, ratio):
    scale = parse_scale(typed)
    assert scale.ratio == pytest.approx(ratio)
    assert parse_scale(str(scale)) == scale


@pytest.mark.parametrize("typed", ["2 yd = 1 in", "0:72", "28 mm", "1 = 2 yd", 72])
def test_bad_scales_are_refused(typed):
    with pytest.raises(RulesError):
        parse_scale(typed)


@pytest.mark.parametrize(
    ("length_mm", "unit", "shown", "in_range"),
    [
        (304.8, "in", "12.0 in", True),
        (304.8, "cm", "30.48 cm", True),
        (12.04 * 25.4, "in", "12.04 in", False),
        (304.81, "in", "12.01 in", False),
        (11.96 * 25.4, "in", "12.0 in", True),
    ],
)
def test_lengths_near_twelve_inches(length_mm, unit, shown, in_range):
    assert show_length(length_mm, unit, [12 * 25.4]) == shown
    assert within(length_mm, 12 * 25.4) == in_range


@given(st.floats(5, 3000), st.floats(-2, 2), st.sampled_from(["in", "cm"]))
def test_the_number_shown_agrees_with_the_verdict(limit_mm, beyond_mm, unit):
    length_mm = limit_mm + beyond_mm
    read_back_mm = parse_length_mm(show_length(length_mm, unit, [limit_mm]))
    assert within(read_back_mm, limit_mm) == within(length_mm, limit_mm)
    assert abs(read_back_mm - length_mm) <= 0.051 * MM_PER_UNIT[unit]
