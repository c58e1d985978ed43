"""The signals that the default recommender weighs: one number for each candidate place, on a log scale.

The compiled functions use plain loops, which numba compiles several times faster than array expressions.
"""

import math
from enum import IntEnum

import numpy as np
from numba import njit
from numpy.typing import NDArray

from wellworn.arrays import Floats, Ints
from wellworn.recommending.evidence import Evidence, Link, Rows, periods_of, row_of
from wellworn.recommending.neighbourhoods import Geography
from wellworn.recommending.trails import BLUR_M, CITY_M, NO_PLACE, Trail


class Signal(IntEnum):
    CLOSE = 0  # to the last place
    NEXT_DOOR = 1  # to any recent stay
    SAME_QUARTER = 2  # the same, over a walk's distance
    TOGETHER = 3  # more visitors in common with the recent places than its size explains
    DISTRICT = 4  # the same with their districts, where far more pairs have people enough
    HOUR = 5  # more visitors at this time of day than its size explains
    MONTH = 6
    LATELY = 7  # in this quarter of this year
    VISITORS = 8
    CROWDING = 9  # the visitors of the places around it, which compete with it
    MOVES = 10  # people who came straight from the last place
    SHARE = 11  # the same, as a share of that place's visitors: a habit shows before it has many people
    ONWARD = 12  # location correlation from the last place
    EITHER_WAY = 13  # the same in both directions, where more pairs have people enough
    AFFINITY = 14  # EASE
    CATEGORY = 15
    SAME_CITY = 16
    STRIDE = 17  # closeness again, the more for somebody whose steps have been short


SIGNALS = len(Signal)
Signals = NDArray[np.float32]  # shape (SIGNALS, candidates)

_RATIOS = Signal.LATELY + 1  # the first signals are worked out as ratios, for NumPy's fast logarithm
_CLOSE, _STRIDE = Signal.CLOSE.value, Signal.STRIDE.value
_NEXT_DOOR_M, _QUARTER_M = 300.0, 1_500.0
_FAR_FROM_ANY_DOOR, _FAR_FROM_ANY_QUARTER = 2e-3, 1e-2
_NO_PERIODS = (-1, -1, -1)
_Row = NDArray[np.float32]
_Columns = NDArray[np.uint16]  # of each place. Those that are no candidates share a spare one.


def read_signals(
    evidence: Evidence, geography: Geography, trail: Trail, local_time: int | None, candidates: Ints
) -> Signals:
    """`trail` holds at least one stay."""
    hour, month, quarter = _NO_PERIODS if local_time is None else periods_of(local_time)
    signals: Signals = _read(
        candidates,
        trail.last,
        trail.known,
        trail.weights,
        trail.haunts,
        hour,
        month,
        quarter,
        evidence.standing,
        *evidence.rows,
        geography.position_m,
        geography.district,
        geography.category,
        geography.categories,
    )
    ratios = signals[:_RATIOS]
    np.log(ratios, out=ratios)
    np.multiply(signals[_CLOSE], trail.shortness, out=signals[_STRIDE])
    return signals


@njit(cache=True)
def _read(
    candidates: Ints,
    last: int,
    known: Ints,
    weights: Floats,
    haunts: Floats,
    hour: int,
    month: int,
    quarter: int,
    standing: NDArray[np.float32],
    starts: NDArray[np.int32],
    linked: NDArray[np.int32],
    amounts: NDArray[np.float32],
    position_m: Floats,
    district: Ints,
    category: Ints,
    categories: int,
) -> Signals:
    count, links = len(candidates), (starts, linked, amounts)
    out = np.zeros((SIGNALS, count), np.float32)
    column = np.full(len(standing), count, np.uint16)
    visitors, sums = np.empty(count, np.float32), np.zeros(count + 1, np.float32)
    for index in range(count):
        place = np.uint64(candidates[index])
        column[place], visitors[index] = index, standing[place, 0]
        out[Signal.VISITORS.value, index] = standing[place, 1]
        out[Signal.CROWDING.value, index] = standing[place, 2]

    if last != NO_PLACE:
        for signal, link in (
            (Signal.MOVES.value, Link.MOVES.value),
            (Signal.SHARE.value, Link.SHARE.value),
            (Signal.ONWARD.value, Link.ONWARD.value),
            (Signal.EITHER_WAY.value, Link.EITHER_WAY.value),
        ):
            _add_row(sums, links, row_of(link, last), 1.0, column)
            _move(sums, out[signal])
    for signal, link in (
        (Signal.TOGETHER.value, Link.TOGETHER.value),
        (Signal.AFFINITY.value, Link.AFFINITY.value),
    ):
        for index in range(len(known)):
            _add_row(sums, links, row_of(link, known[index]), weights[index], column)
        _move(sums, out[signal])
    _add_districts(sums, links, known, weights, district, column)
    _move(sums, out[Signal.DISTRICT.value])
    _to_lift(out[Signal.TOGETHER.value], visitors, 1.0)
    _to_lift(out[Signal.DISTRICT.value], visitors, 1.0)
    for signal, period in (
        (Signal.HOUR.value, hour),
        (Signal.MONTH.value, month),
        (Signal.LATELY.value, quarter),
    ):
        if period >= 0:
            _add_row(sums, links, period, 1.0, column)
            _move(sums, out[signal])
        _to_lift(out[signal], visitors, 5.0)

    _category_lift(out[Signal.CATEGORY.value], known, candidates, visitors, category, categories)
    _closeness(out, haunts[0] if last == NO_PLACE else position_m[last], haunts, candidates, position_m)
    return out


@njit(cache=True)
def _add_row(sums: _Row, links: Rows, row: int, weight: float, column: _Columns) -> None:
    starts, linked, amounts = links
    factor = np.float32(weight)
    # Unsigned indices spare the check for one that counts from the end.
    for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
        sums[column[np.uint32(linked[entry])]] += factor * amounts[entry]


@njit(cache=True)
def _add_districts(
    sums: _Row, links: Rows, known: Ints, weights: Floats, district: Ints, column: _Columns
) -> None:
    """A district's row is long, so it is read once for all of its known places."""
    for index in range(len(known)):
        own, first, weight = district[known[index]], index, 0.0
        for other in range(len(known)):
            if district[known[other]] == own:
                first, weight = min(first, other), weight + weights[other]
        if first == index:
            _add_row(sums, links, row_of(Link.TOGETHER.value, own), weight, column)


@njit(cache=True)
def _move(sums: _Row, out: _Row) -> None:
    for index in range(len(out)):
        out[index] = sums[index]
    sums[:] = 0


@njit(cache=True, error_model="numpy", fastmath={"reassoc"})  # so that the loops vectorise
def _to_lift(people: _Row, visitors: _Row, doubt: float) -> None:
    """The people counted, against as many shared out by visitors. `doubt` tames small counts."""
    counted, all_visitors, added = np.float32(0), np.float32(0), np.float32(doubt)
    for index in range(len(people)):
        counted += people[index]
        all_visitors += visitors[index]
    rate = counted / max(all_visitors, np.float32(1))
    for index in range(len(people)):
        people[index] = (people[index] + added) / (rate * visitors[index] + added)


@njit(cache=True)
def _category_lift(
    out: _Row, known: Ints, candidates: Ints, visitors: _Row, category: Ints, categories: int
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
def _closeness(out: Signals, origin_m: Floats, haunts: Floats, candidates: Ints, position_m: Floats) -> None:
    """Positions are taken from the origin, which single precision then holds to a centimetre."""
    count, one = len(candidates), np.float32(1)
    x, y, z = np.empty(count, np.float32), np.empty(count, np.float32), np.empty(count, np.float32)
    for index in range(count):
        place = np.uint64(candidates[index])
        x[index] = position_m[place, 0] - origin_m[0]
        y[index] = position_m[place, 1] - origin_m[1]
        z[index] = position_m[place, 2] - origin_m[2]

    close, same_city = out[Signal.CLOSE.value], out[Signal.SAME_CITY.value]
    for index in range(count):
        square = x[index] * x[index] + y[index] * y[index] + z[index] * z[index]
        cities = square * np.float32(CITY_M**-2)
        close[index] = one / (np.sqrt(square) + np.float32(BLUR_M))
        same_city[index] = one / (one + cities * cities * cities)

    next_door, same_quarter = out[Signal.NEXT_DOOR.value], out[Signal.SAME_QUARTER.value]
    next_door[:], same_quarter[:] = _FAR_FROM_ANY_DOOR, _FAR_FROM_ANY_QUARTER
    for haunt in haunts:
        from_x, from_y = np.float32(haunt[0] - origin_m[0]), np.float32(haunt[1] - origin_m[1])
        from_z, weight = np.float32(haunt[2] - origin_m[2]), np.float32(haunt[3])
        for index in range(count):
            dx, dy, dz = x[index] - from_x, y[index] - from_y, z[index] - from_z
            square = dx * dx + dy * dy + dz * dz
            door = one / (one + square * np.float32(_NEXT_DOOR_M**-2))
            next_door[index] += weight * door * door
            same_quarter[index] += weight / (one + square * np.float32(_QUARTER_M**-2))
