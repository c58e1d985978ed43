"""Whether a place may be in a list, and how much its distance and its hours take from its score."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wellworn.core.arrays import Floats, Ints
from wellworn.core.compiling import compiled
from wellworn.core.times import DAY_S, HOUR_S
from wellworn.finding.indexes.timetable import (
    FIRST_SPAN,
    LONGEST_WAY_S,
    NOTHING,
    OWN_HOURS,
    SOURCE,
    UTC_OFFSET,
)
from wellworn.finding.wanted import Opening, Position
from wellworn.geo import EARTH_RADIUS_M, Area, Box, in_space
from wellworn.maps.walking.costs import WALKING_M_PER_S

PLACE = np.dtype(
    [
        *((axis, np.float64) for axis in ("x", "y", "z", "lat", "lon")),  # metres, and degrees
        ("worth", np.float32),
        ("radius_m", np.float32),  # within which one is at it
        ("category", np.int32),
        ("schedule", np.int32),
        ("busy_hours", np.int32),  # a bit for each local hour in which people are there, and `LOOSELY_KNOWN`
        ("shortest_visit_s", np.int16),
        ("level", np.int8),
        ("shown", np.int8),
    ]
)
Records = NDArray[np.void]
NEVER, WHEN_ASKED_FOR, ALWAYS = range(3)  # is a place shown
# A catalog's word for a place says little about its hours, and its crowd says that it is worth a try.
LOOSELY_KNOWN = 1 << 24
LEAST_WORTH = 2**-7
NO_LIMIT_S = 1 << 40
LONGEST_WALK_S = HOUR_S  # where one may ride instead

_ANY, _NOT_CLOSED, _AFTER_WALK_OR_RIDE = (
    Opening.ANY.value,
    Opening.NOT_CLOSED.value,
    Opening.AFTER_WALK_OR_RIDE.value,
)
_STEP_S, _LAST_STEP = HOUR_S // 2, 61
_WAKING_HOURS = (1 << 23) - (1 << 7)  # from 07:00 to 23:00
_LIKELY_CLOSED = 0.25  # of its score
_EVERYWHERE = (-180.0, -90.0, 180.0, 90.0, 0.0, 0.0, 0.0, math.inf)


class Terms(NamedTuple):
    """A question, as compiled code takes it."""

    west: float
    south: float
    east: float
    north: float
    area_x: float  # a sphere that holds the area, in metres
    area_y: float
    area_z: float
    area_m: float
    x: float  # of the position
    y: float
    z: float
    halving_m: float  # the distance that halves a score
    at: int
    opening: int
    level: int
    shown: int  # the least


TermValues = tuple[Any, ...]  # a plain tuple of them, whose type numba tells in a third of the time


def area_terms(area: Area | None) -> tuple[float, ...]:
    if area is None:
        return _EVERYWHERE
    if not isinstance(area, Box):
        chord_m = 2 * EARTH_RADIUS_M * math.sin(min(area.radius_m / EARTH_RADIUS_M, math.pi) / 2)
        return -180.0, -90.0, 180.0, 90.0, *in_space(area.lat, area.lon), chord_m + 1e-5
    edges = float(area.west), float(area.south), float(area.east), float(area.north)
    if (width := area.east - area.west + 360 * (area.west > area.east)) > 90:
        return *edges, *_EVERYWHERE[4:]
    centre = in_space((area.south + area.north) / 2, area.west + width / 2)
    return *edges, *centre, 1 + max(math.dist(centre, in_space(lat, area.west)) for lat in edges[1::2])


def position_terms(position: Position | None, halving_m: float) -> tuple[float, ...]:
    return (*in_space(*position), halving_m) if position else (0.0, 0.0, 0.0, math.inf)


def closeness(apart_m: float, halving_m: float) -> float:
    ratio = apart_m * (1 / halving_m)  # a compiled loop then divides only once
    return 1 / (1 + ratio * math.sqrt(ratio))


_closeness = compiled(error_model="numpy")(closeness)


@compiled(forceinline=True, error_model="numpy")
def gap_m(place: np.void, terms: Terms) -> float:
    """From the position to the edge of a place."""
    x, y, z = place["x"] - terms.x, place["y"] - terms.y, place["z"] - terms.z
    return float(max(math.sqrt(x * x + y * y + z * z) - place["radius_m"], 0.0))


@compiled(forceinline=True, error_model="numpy")
def closeness_at(apart_m: float, terms: Terms) -> float:
    return 1.0 if terms.halving_m == math.inf else _closeness(apart_m, terms.halving_m)


@compiled(forceinline=True, error_model="numpy")
def closeness_of(place: np.void, terms: Terms) -> float:
    return closeness_at(gap_m(place, terms), terms)


@compiled(forceinline=True)
def is_wanted(place: np.void, row: int, weights: Floats, without: Ints, terms: Terms) -> bool:
    """Hours aside. `weights` is by category, and `without` ascends."""
    x, y, z = place["x"] - terms.area_x, place["y"] - terms.area_y, place["z"] - terms.area_z
    if x * x + y * y + z * z > terms.area_m * terms.area_m:
        return False
    past_west, before_east = place["lon"] >= terms.west, place["lon"] <= terms.east
    in_width = past_west and before_east if terms.west <= terms.east else past_west or before_east
    if not (in_width and terms.south <= place["lat"] <= terms.north and weights[place["category"]]):
        return False
    if place["shown"] < terms.shown or place["level"] != terms.level:
        return False
    low, high = 0, len(without)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if without[middle] < row else (low, middle)
    return low == len(without) or without[low] != row


@compiled(forceinline=True, error_model="numpy")
def _soonest_s(apart_m: float, terms: Terms) -> int:
    if terms.opening == _NOT_CLOSED or not (terms.x or terms.z):
        return 0
    most_s = LONGEST_WALK_S if terms.opening == _AFTER_WALK_OR_RIDE else LONGEST_WAY_S
    return min(int(apart_m * (1 / WALKING_M_PER_S)), most_s)


@compiled(forceinline=True)
def _steps_between(first_s: int, last_s: int) -> int:
    """A bit for each half hour of a table's day, from the one time to the other."""
    first, last = max(first_s // _STEP_S, 0), min(last_s // _STEP_S, _LAST_STEP)
    return (2 << last) - (1 << first) if first <= last else 0


@compiled(forceinline=True)
def steps_open(place: np.void, table: Ints, day_start: int) -> int:
    """The half hours in which some arrival may find it open."""
    row, steps = place["schedule"], 0
    if table[row, SOURCE] == NOTHING or (table[row, SOURCE] != OWN_HOURS and place["busy_hours"]):
        return -1
    for column in range(FIRST_SPAN, table.shape[1], 2):
        if table[row, column + 1]:
            opens_s, closes_s = table[row, column] - day_start, table[row, column + 1] - day_start
            steps |= _steps_between(opens_s, max(closes_s - place["shortest_visit_s"], opens_s))
    return steps


@compiled(forceinline=True, error_model="numpy")
def most_by_hours(nearest_m: float, farthest_m: float, steps: int, terms: Terms) -> float:
    """That `by_hours` can give any of some places that far off, which are open in these half hours."""
    now_s = terms.at % DAY_S
    if terms.opening == _NOT_CLOSED:
        return 1.0 if steps & _steps_between(now_s - HOUR_S, now_s) or now_s < HOUR_S else _LIKELY_CLOSED
    first_s, last_s = now_s + _soonest_s(nearest_m, terms), now_s + _soonest_s(farthest_m, terms)
    return 1.0 * (steps & _steps_between(first_s, last_s) != 0)


@compiled(forceinline=True, error_model="numpy")
def by_hours(place: np.void, table: Ints, terms: Terms) -> tuple[float, int]:
    """What is left of its score, and the longest that the way there may take."""
    if terms.opening == _ANY:
        return 1.0, NO_LIMIT_S
    row = place["schedule"]
    if table[row, SOURCE] == NOTHING:
        return 1.0, NO_LIMIT_S
    way_s = _soonest_s(gap_m(place, terms), terms)
    stay_s = 0 if terms.opening == _NOT_CLOSED else np.int64(place["shortest_visit_s"])
    arrival = terms.at + way_s  # at the soonest
    for column in range(FIRST_SPAN, table.shape[1], 2):
        if table[row, column] <= arrival and arrival + stay_s < table[row, column + 1] + (stay_s > 0):
            return 1.0, table[row, column + 1] - stay_s - terms.at
    if table[row, SOURCE] == OWN_HOURS:
        return 0.0, 0
    hours = place["busy_hours"]
    if hours & LOOSELY_KNOWN and terms.opening == _AFTER_WALK_OR_RIDE:
        hours |= _WAKING_HOURS
    if hours >> (arrival + table[row, UTC_OFFSET]) // HOUR_S % 24 & 1:
        return 1.0, way_s + HOUR_S
    return _LIKELY_CLOSED * (terms.opening == _NOT_CLOSED), NO_LIMIT_S


@compiled(error_model="numpy")
def admitted(
    places: Records, weights: Floats, without: Ints, table: Ints, values: TermValues, rows: Ints, most: int
) -> Ints:
    """Indices into `rows`, the first `most` of them."""
    terms = Terms(*values)
    indices, count = np.empty(min(len(rows), most), np.int64), 0
    for index, row in enumerate(rows):
        if count == most:
            break
        if is_wanted(places[row], row, weights, without, terms) and by_hours(places[row], table, terms)[0]:
            indices[count] = index
            count += 1
    return indices[:count]


@compiled(error_model="numpy")
def weighed(
    places: Records, weights: Floats, table: Ints, values: TermValues, rows: Ints
) -> list[tuple[int, float, int, float]]:
    """For admitted rows: each, what kind, distance and hours leave of its score, its way and closeness."""
    terms, found = Terms(*values), []
    for row in rows:
        share, longest_s = by_hours(places[row], table, terms)
        near = closeness_of(places[row], terms)
        found.append((row, share * weights[places[row]["category"]] * near, longest_s, near))
    return found
