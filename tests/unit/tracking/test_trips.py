import numpy as np
import pytest

from wellworn.tracking.stays import STAY
from wellworn.tracking.trips import is_overnight, trip_numbers


def stays_at(*hours, keys=0, utc_offset_h=0):
    stays = np.zeros(len(hours), STAY)
    stays["arrived"] = [start * 3600 for start, _ in hours]
    stays["left"] = [end * 3600 for _, end in hours]
    stays["trip"] = keys
    stays["utc_offset_s"] = utc_offset_h * 3600
    return stays


def test_no_stays_make_no_trips():
    assert trip_numbers(stays_at()).tolist() == []


def test_a_gap_of_fifteen_hours_ends_a_trip():
    assert trip_numbers(stays_at((8, 9), (23.75, 24), (39, 40))).tolist() == [0, 0, 1]


def test_a_nights_stay_is_the_last_of_its_trip_along_with_the_check_ins_during_it():
    assert trip_numbers(stays_at((18, 19), (21, 32), (22, 22), (33, 34))).tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("hours", "overnight"),
    [((23, 30), True), ((27, 35), True), ((12, 60), True), ((20, 26), False), ((6, 22), False)],
)
@pytest.mark.parametrize("utc_offset_h", [0, 8, -10])
def test_the_night_is_the_local_one(hours, overnight, utc_offset_h):
    in_utc = tuple(hour - utc_offset_h for hour in hours)
    assert is_overnight(stays_at(in_utc, utc_offset_h=utc_offset_h)).tolist() == [overnight]


def test_trip_keys_override_the_clock():
    stays = stays_at((9, 9), (40, 40), (80, 80), (81, 81), (110, 110), (111, 111), keys=[5, 0, 5, 6, 0, 7])
    assert trip_numbers(stays).tolist() == [0, 0, 0, 1, 2, 2]
