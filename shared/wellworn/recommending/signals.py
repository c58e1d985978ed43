"""The signals that the default recommender weighs: one number for each candidate place, on a log scale.

The compiled functions use plain loops, which numba compiles several times faster than array expressions.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from wellworn.arrays import Floats, Ints
from wellworn.recommending.evidence import Evidence, Rows, periods_of
from wellworn.recommending.logarithms import take_logs
from wellworn.recommending.neighbourhoods import Geography


class Signal(IntEnum):
    VISITORS = 0
    MOVES = 1  # people who came straight from the last place
    SHARE = 2  # the same, as a share of that place's visitors: a habit shows before it has many people
    ONWARD = 3  # location correlation from the last place
    BACKWARD = 4  # and to it
    CLOSE = 5  # to the last place
    STRIDE = 6  # closeness again, the more for somebody whose steps have been short
    SAME_CITY = 7
    NEXT_DOOR = 8  # to any recent place
    SAME_QUARTER = 9  # the same, over a walk's distance
    TOGETHER = 10  # more visitors in common with the recent places than its size explains
    DISTRICT = 11  # the same with their districts, where far more pairs have people enough
    AFFINITY = 12  # EASE
    CATEGORY = 13
    CROWDING = 14  # the visitors of the places around it, which compete with it
    HOUR = 15  # more visitors at this time of day than its size explains
    MONTH = 16
    LATELY = 17  # in this quarter of this year


SIGNALS = len(Signal)

_MAX_VISITS, _MAX_PLACES = 300, 40  # of a history, from its end
_FADE = 0.97  # with each later visit
_BLUR_M, _NEXT_DOOR_M, _QUARTER_M, _CITY_M = 100.0, 300.0, 1_500.0, 30_000.0
_USUAL_STEP_M = 800.0
_Columns = NDArray[np.uint32]  # of each place
_NO_PERIODS = np.empty(0, dtype=np.int64)


class Reading(NamedTuple):
    """Columns follow the candidates."""

    signals: Floats  # shape (SIGNALS, candidates)
    akin: Ints  # the known place whose visitors it shares most, or -1
    nearest: Ints  # known place


def read_signals(
    evidence: Evidence, geography: Geography, history: Ints, local_time: int | None, candidates: Ints
) -> Reading:
    """`history` holds at least one place, oldest first."""
    periods = _NO_PERIODS if local_time is None else np.array(periods_of(local_time))  # type: ignore[arg-type]
    return Reading(*_read(history, periods, candidates, evidence.standing, evidence.tables, *geography))


@njit(cache=True)
def _read(
    history: Ints,
    periods: Ints,
    candidates: Ints,
    standing: Floats,
    tables: tuple[Rows, ...],
    position_m: Floats,
    district: Ints,
    category: Ints,
    categories: int,
) -> tuple[Floats, Ints, Ints]:
    moves, onward, backward, together, from_district, affinity, by_period = tables
    count, last = len(candidates), history[-1]
    known, weights = _recent_places(history)
    # Rows are summed into one spare column for all the places that are no candidates.
    column = np.full(len(standing), count, np.uint32)
    visitors, all_visitors = np.empty(count), 0.0
    out = np.zeros((SIGNALS, count + 1))
    for index in range(count):
        place = candidates[index]
        column[place], visitors[index] = index, standing[place, 0]
        out[Signal.VISITORS.value, index] = standing[place, 1]
        out[Signal.CROWDING.value, index] = standing[place, 2]
        all_visitors += visitors[index]

    _add_row(out[Signal.MOVES.value], moves, last, 1.0, column)
    _add_row(out[Signal.SHARE.value], moves, last, 1 / (standing[last, 0] + 3), column)
    _add_row(out[Signal.ONWARD.value], onward, last, 1.0, column)
    _add_row(out[Signal.BACKWARD.value], backward, last, 1.0, column)
    for signal in (Signal.MOVES.value, Signal.ONWARD.value, Signal.BACKWARD.value):
        for index in range(count):
            if out[signal, index]:
                out[signal, index] = math.log1p(out[signal, index])

    akin = _add_rows(out[Signal.TOGETHER.value], together, known, weights, column)
    for index in range(len(known)):
        _add_row(out[Signal.DISTRICT.value], from_district, district[known[index]], weights[index], column)
        _add_row(out[Signal.AFFINITY.value], affinity, known[index], 10 * weights[index], column)
    _to_lift(out[Signal.TOGETHER.value], visitors, all_visitors, 1.0)
    _to_lift(out[Signal.DISTRICT.value], visitors, all_visitors, 1.0)
    for index in range(len(periods)):
        _add_row(out[Signal.HOUR.value + index], by_period, periods[index], 1.0, column)
        _to_lift(out[Signal.HOUR.value + index], visitors, all_visitors, 5.0)
    _category_lift(out[Signal.CATEGORY.value], known, candidates, visitors, category, categories)
    nearest = _closeness(out, known, weights, candidates, position_m)
    shortness = _shortness_of_steps(history, position_m)
    for index in range(count):
        out[Signal.STRIDE.value, index] = shortness * out[Signal.CLOSE.value, index]
    return out[:, :count], akin[:count], nearest


@njit(cache=True)
def _recent_places(history: Ints) -> tuple[Ints, Floats]:
    """The latest distinct places, the last one first. Their weights sum to 1 and grow with each return."""
    known, weights = np.empty(_MAX_PLACES, np.int64), np.zeros(_MAX_PLACES)
    count, weight = 0, 1.0
    for visit in range(len(history) - 1, max(len(history) - _MAX_VISITS, 0) - 1, -1):
        index = 0
        while index < count and known[index] != history[visit]:
            index += 1
        if index < _MAX_PLACES:
            known[index] = history[visit]
            weights[index] += weight
            count = max(count, index + 1)
        weight *= _FADE
    total = 0.0
    for index in range(count):
        total += math.sqrt(weights[index])
    for index in range(count):
        weights[index] = math.sqrt(weights[index]) / total
    return known[:count], weights[:count]


@njit(cache=True)
def _add_row(out: Floats, table: Rows, row: int, weight: float, column: _Columns) -> None:
    starts, places, values = table
    # Unsigned indices spare the check for one that counts from the end.
    for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
        out[column[np.uint32(places[entry])]] += weight * values[entry]


@njit(cache=True)
def _add_rows(out: Floats, table: Rows, rows: Ints, weights: Floats, column: _Columns) -> Ints:
    """Also says which row gave each column most."""
    starts, places, values = table
    source, most = np.full(len(out), -1), np.zeros(len(out))
    for index in range(len(rows)):
        for entry in range(np.uint64(starts[rows[index]]), np.uint64(starts[rows[index] + 1])):
            target, amount = column[np.uint32(places[entry])], weights[index] * values[entry]
            out[target] += amount
            if amount > most[target]:
                most[target], source[target] = amount, rows[index]
    return source


@njit(cache=True, error_model="numpy")
def _to_lift(people: Floats, visitors: Floats, all_visitors: float, doubt: float) -> None:
    """The people counted, against as many shared out by visitors. `doubt` tames small counts."""
    counted = 0.0
    for index in range(len(visitors)):
        counted += people[index]
    rate = counted / max(all_visitors, 1.0)
    if rate:
        for index in range(len(visitors)):
            people[index] = (people[index] + doubt) / (rate * visitors[index] + doubt)
        take_logs(people[: len(visitors)])


@njit(cache=True)
def _category_lift(
    out: Floats, known: Ints, candidates: Ints, visitors: Floats, category: Ints, categories: int
) -> None:
    """The traveller's share of each category against everybody's, with three average visits added."""
    if categories == 1:
        return
    own, everybody = np.zeros(categories), np.zeros(categories)
    for place in known:
        own[category[place]] += 1
    for index in range(len(candidates)):
        everybody[category[candidates[index]]] += visitors[index] + 1
    total, categorised = everybody[1:].sum(), own[1:].sum()
    lift = np.zeros(categories)
    for kind in range(1, categories):
        if everybody[kind]:
            lift[kind] = math.log((own[kind] * total / everybody[kind] + 3) / (categorised + 3))
    for index in range(len(candidates)):
        out[index] = lift[category[candidates[index]]]


@njit(cache=True, error_model="numpy")  # without checks for division by zero, the loops vectorise
def _closeness(out: Floats, known: Ints, weights: Floats, candidates: Ints, position_m: Floats) -> Ints:
    count = len(candidates)
    x, y, z = np.empty(count), np.empty(count), np.empty(count)
    for index in range(count):
        place = candidates[index]
        x[index], y[index], z[index] = position_m[place, 0], position_m[place, 1], position_m[place, 2]
    next_door, same_quarter, blurred_m = np.full(count, 1e-4), np.full(count, 1e-2), np.empty(count)
    nearest, least, squares = np.full(count, known[0]), np.full(count, np.inf), np.empty(count)
    for rank in range(len(known) - 1, -1, -1):  # ends on the last place, whose distances stay in `squares`
        place, weight = known[rank], weights[rank]
        from_x, from_y, from_z = position_m[place, 0], position_m[place, 1], position_m[place, 2]
        for index in range(count):
            squares[index] = (x[index] - from_x) ** 2 + (y[index] - from_y) ** 2 + (z[index] - from_z) ** 2
        for index in range(count):
            next_door[index] += weight * (_NEXT_DOOR_M**2 / (_NEXT_DOOR_M**2 + squares[index])) ** 2
            same_quarter[index] += weight * _QUARTER_M**2 / (_QUARTER_M**2 + squares[index])
        for index in range(count):
            nearest[index] = place if squares[index] < least[index] else nearest[index]
            least[index] = min(least[index], squares[index])
    for index in range(count):
        out[Signal.SAME_CITY.value, index] = 1 / (1 + (squares[index] / _CITY_M**2) ** 3)
        blurred_m[index] = math.sqrt(squares[index]) + _BLUR_M
    for values in (blurred_m, next_door, same_quarter):
        take_logs(values)
    for index in range(count):
        out[Signal.CLOSE.value, index] = -blurred_m[index]
        out[Signal.NEXT_DOOR.value, index] = next_door[index]
        out[Signal.SAME_QUARTER.value, index] = same_quarter[index]
    return nearest


@njit(cache=True)
def _shortness_of_steps(history: Ints, position_m: Floats) -> float:
    """0 for usual steps or none, and about 1 for steps a third as long."""
    total, steps = 0.0, 0
    for visit in range(max(len(history) - _MAX_PLACES, 1), len(history)):
        here, before = position_m[history[visit]], position_m[history[visit - 1]]
        step_m = math.sqrt(
            (here[0] - before[0]) ** 2 + (here[1] - before[1]) ** 2 + (here[2] - before[2]) ** 2
        )
        if 0 < step_m < _CITY_M:
            total += math.log(_USUAL_STEP_M / (step_m + _BLUR_M))
            steps += 1
    return total / (steps + 1)
