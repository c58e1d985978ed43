import pytest
from msgspec.structs import astuple

from tests.unit.maps.test_hours import MONACO, at
from wellworn.maps.hours_display import Hours, week_of


@pytest.mark.parametrize(
    ("hours", "local", "status"),
    [
        ("Mo-Fr 09:00-18:00", "2026-06-05 17:00", (True, "2026-06-05T18:00:00+02:00", None)),
        ("Mo-Fr 09:00-18:00", "2026-06-05 18:00", (False, None, "2026-06-08T09:00:00+02:00")),
        ("Mo-Fr 09:00-18:00", "2026-06-05 08:59", (False, None, "2026-06-05T09:00:00+02:00")),
        ("18:00-02:00", "2026-06-05 23:00", (True, "2026-06-06T02:00:00+02:00", None)),
        ("18:00-24:00", "2026-06-05 23:00", (True, "2026-06-06T00:00:00+02:00", None)),
        ("24/7", "2026-06-05 23:00", (True, None, None)),
        ("Dec 10:00-12:00", "2026-06-05 11:00", (False, None, None)),
        ("nonsense", "2026-06-05 11:00", (None, None, None)),
    ],
)
def test_a_place_is_open_until_or_opens_at_a_local_time(hours, local, status):
    assert astuple(Hours(hours, MONACO).status_at(at(local)))[2:] == status


def test_a_night_is_shown_on_the_day_that_it_begins():
    week = week_of(
        "Fr,Sa 22:00-03:00; Mo 00:00-24:00; Tu 10:00-12:00,14:00-24:00", MONACO, at("2026-06-05 12:00")
    )
    assert [spans for _, spans in week] == [
        ["22:00-03:00"],
        ["22:00-03:00"],
        [],
        ["00:00-24:00"],
        ["10:00-12:00", "14:00-24:00"],
        [],
        [],
    ]
    assert week_of(None, MONACO, 0) is None
