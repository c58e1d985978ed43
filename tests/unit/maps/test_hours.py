from datetime import date, datetime, timedelta

import pytest

from wellworn.maps.hours import is_open, locality_at, open_spans, spans_between

MONACO, DELHI = locality_at(lat=43.7384, lon=7.4246), locality_at(lat=28.61, lon=77.21)


def at(local, locality=MONACO):
    return int(datetime.fromisoformat(local).replace(tzinfo=locality.zone).timestamp())


@pytest.mark.parametrize(
    ("hours", "local", "expected"),
    [
        ("Mo-Fr 09:00-18:00", "2026-06-02 09:00", True),
        ("Mo-Fr 09:00-18:00", "2026-06-02 08:59", False),
        ("Mo-Fr 09:00-18:00", "2026-06-02 18:00", False),
        ("Mo-Fr 09:00-18:00", "2026-06-06 12:00", False),
        ("Mo-Fr 09:00-18:00; PH off", "2026-11-19 12:00", False),  # Monaco's national day
        ("Fr 22:00-03:00", "2026-06-06 02:00", True),
        ("sunrise-sunset", "2026-06-21 20:30", True),
        ("sunrise-sunset", "2026-12-21 17:30", False),
        ("whenever we like", "2026-06-02 12:00", None),
        ('"by appointment"', "2026-06-02 03:00", None),
        ("Mo-Fr unknown", "2026-06-02 12:00", None),
        (None, "2026-06-02 12:00", None),
    ],
)
def test_hours_are_read_by_the_local_clock_calendar_and_sun(hours, local, expected):
    assert is_open(hours, MONACO, at(local)) is expected


@pytest.mark.parametrize(
    ("hours", "on_a_tuesday"),
    [
        ("Tu, Fr 10:00-18:00; We-Th 10:00-20:00", ["10:00-18:00"]),
        ("Mo, Tu, PH 10:00-18:00", ["10:00-18:00"]),
        ("Jun, Aug 10:00-18:00", ["10:00-18:00"]),
        ("Jun 02, Aug 15 10:00-18:00", ["10:00-18:00"]),
        ("Tu[1], Fr 10:00-18:00", ["10:00-18:00"]),
        ("10:00-18:00; Tu, We off", []),
        ("Mo 09:00-12:00, Tu 10:00-18:00", ["10:00-18:00"]),
        ("Mo-Fr, 10:00-18:00", ["10:00-18:00"]),
        ("Mo - Fr: 10.00 \u2013 18h30;", ["10:00-18:30"]),
        ("Tu 10:00-12:00; 14:00-18:00", ["10:00-12:00", "14:00-18:00"]),
        ("We 10:00-12:00; 14:00-18:00", []),
        ("Mo 18:00-02:00; Tu 19:00-23:00", ["00:00-02:00", "19:00-23:00"]),
        ("We-Mo 18:00-02:00; Tu off", ["00:00-02:00"]),
        ("Mo-Fr 10:00-18:00; Tu 10:00-12:00", ["10:00-12:00"]),
        ("10:00-18:00; Jun 03 -1 day off", []),
        ('10:00-18:00 || "by appointment"', ["10:00-18:00"]),
        ("Mo 09:00-12:00; Tu11:00-18:00", ["11:00-18:00"]),
        ("Mo 09:00-12:00 Tu-Fr 10:00-18:00 Sa 12:00-14:00", ["10:00-18:00"]),
        ("Mo 10:00-20:00, Tu 10-18, Su 12-18", ["10:00-18:00"]),
        ("Mo-Fr 7:00-21; Sa 12:00-18:00", ["07:00-21:00"]),
        ("Tu 15-00; Fr-Sa 15-02", ["15:00-00:00"]),
        ("Mo-Fr 9-5", None),
        ("Mo-Fr 11-10", None),
        ("Mo-Su 11:00-24:00; Tu-We 00:00-02:00", ["00:00-02:00", "11:00-00:00"]),
        ("24/7", ["00:00-00:00"]),
        ('24/7 "self service"', ["00:00-00:00"]),
        ("Mo-Fr 09:00-17:00;; Sa 10:00-12:00", ["09:00-17:00"]),
        ("Mo-Fr 09:00-17:00; Sa Open", ["09:00-17:00"]),
        ("Mo-Fr 09:00-17:00; Sa off; Jun 02 off", []),
        ("Mo-Fr", None),
        ("Mo-Fr open", None),
        ("We 10:00-18:00; Tu", None),
        ("Su off", None),
        ("Tu off", []),
        ("closed", []),
    ],
)
def test_hours_are_read_as_their_writer_meant_them(hours, on_a_tuesday):
    spans = open_spans(hours, MONACO, date(2026, 6, 2))
    clock = spans and [
        [f"{datetime.fromtimestamp(time, MONACO.zone):%H:%M}" for time in span] for span in spans
    ]
    assert (None if spans is None else ["-".join(span) for span in clock]) == on_a_tuesday


def test_a_country_whose_holidays_are_unknown_still_has_hours():
    assert is_open("09:00-18:00; PH off", DELHI, at("2026-06-02 09:10", DELHI))


def test_other_hours_stand_in_only_on_the_days_that_are_unknown():
    tuesday, wednesday = at("2026-06-02 10:00", DELHI), at("2026-06-03 10:00", DELHI)
    assert spans_between("Tu off", DELHI, tuesday, wednesday, "10:00-11:00") == [
        (wednesday, wednesday + 3600)
    ]


@pytest.mark.parametrize("holidays", ["", "; PH off", "; Dec 25 off", "; PH 12:00-14:00; Aug off"])
def test_sundays_rule_does_not_end_saturdays_night(holidays):
    hours = f"Mo-Sa 22:00-03:00; Su off{holidays}"
    assert [is_open(hours, MONACO, at(f"2026-06-07T{hour}:00")) for hour in ("01", "23")] == [True, False]


def test_a_night_is_one_span_across_midnight():
    spans = spans_between("Fr 22:00-03:00", MONACO, at("2026-06-05 12:00"), at("2026-06-06 12:00"))
    assert spans == [(at("2026-06-05 22:00"), at("2026-06-06 03:00"))]
    assert is_open("Fr 22:00-03:00", MONACO, at("2026-06-05 23:00"), for_s=3 * 3600)
    assert not is_open("Fr 22:00-03:00", MONACO, at("2026-06-05 23:00"), for_s=5 * 3600)


def test_the_day_on_which_clocks_go_forward_is_an_hour_shorter():
    ((opens, closes),) = open_spans("24/7", MONACO, date(2026, 3, 29))
    assert closes - opens == 23 * 3600


@pytest.mark.parametrize("time", [-(10**12), 10**12])
def test_a_time_outside_the_calendar_is_no_error(time):
    assert not is_open("09:00-10:00", MONACO, time)


def test_a_place_closes_the_first_time_that_a_repeated_hour_comes():
    first_two = int(datetime.fromisoformat("2027-10-31T02:00+02:00").timestamp())
    monaco = locality_at(lat=43.74, lon=7.43)
    assert [is_open("09:00-02:00", monaco, first_two + later_s) for later_s in (-60, 60)] == [True, False]


def test_a_place_that_opens_and_closes_within_a_repeated_hour_does_so_once():
    first_two = int(datetime.fromisoformat("2027-10-31T02:00+02:00").timestamp())
    assert open_spans("02:00-02:30", MONACO, date(2027, 10, 31)) == ((first_two, first_two + 1800),)


@pytest.mark.parametrize(("lat", "lon"), [(23.13, -82.38), (-33.45, -70.66), (37.74, -25.67), (43.74, 7.42)])
def test_days_meet_exactly_also_where_clocks_change_at_midnight(lat, lon):
    """Havana, Santiago, the Azores and Monaco."""
    days = [date(2027, 1, 1) + timedelta(number) for number in range(365)]
    spans = [span for day in days for span in open_spans("24/7", locality_at(lat=lat, lon=lon), day)]
    assert [closes for _, closes in spans[:-1]] == [opens for opens, _ in spans[1:]]
