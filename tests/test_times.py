from datetime import date

import pytest

from sealcast.support.times import optional_time_text, parse_iso_time, time_text


@pytest.mark.parametrize(
    "written", ["2026-01-01", "2026-01-01T01:00+01:00", "2026-01-01 00:00Z", date(2026, 1, 1)]
)
def test_a_time_with_no_zone_is_in_utc(written):
    assert parse_iso_time(written) == 1_767_225_600


def test_times_are_written_to_the_second_within_the_calendar():
    assert time_text(1_767_225_600.9) == "2026-01-01T00:00:00Z"
    assert time_text(-0.5) == "1969-12-31T23:59:59Z"
    assert time_text(2**40) == "9999-12-31T23:59:59Z"
    assert [optional_time_text(each) for each in (None, float("nan"), 0)] == [None, None, time_text(0)]
