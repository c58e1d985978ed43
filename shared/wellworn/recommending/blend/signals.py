"""The signals that the default recommender weighs: one number for each candidate place, on a log scale."""

import math
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from wellworn.core.arrays import Floats, Ints
from wellworn.core.compiling import kernel
from wellworn.recommending.blend.evidence import Evidence, Link, periods_of, row_of
from wellworn.recommending.counting import Rows
from wellworn.recommending.geography import Geography
from wellworn.recommending.trails import BLUR_M, CITY_M, NO_PLACE, Trail


class Signal(IntEnum):
    CLOSE = 0  # to the last place
    NEXT_DOOR = 1  # to any recent stay
    WALKABLE = 2  # the same, over a walk's distance
    TASTE = 3  # how many of the people at the places of the whole history go to it too
    BESIDE = 4  # a few steps from any of them
    TOGETHER = 5  # more visitors in common with the recent places than its size explains
    DISTRICT = 6  # the same with their districts, where far more pairs have people enough
    HOUR = 7  # more visitors at this time of day than its size explains
    MONTH = 8
    LATELY = 9  # in this quarter of this year

    VISITORS = 10
    CROWDING = 11  # the visitors of the places around it, which compete with it
    UNVISITED = 12  # a catalog place under the visitor threshold
    DISCOVERY = 13  # how few days it took to draw its latest first-time visitors
    ACTIVITY = 14  # the same for any visitors
    NEW_IN_FORTNIGHT = 15  # first-time visitors
    STEADY = 16  # its visitors came on many days, and not for one event
    BREADTH = 17  # how many places its visitors go to
    DRAW = 18  # how far they come for it, from the middle of their other visits

    MOVES = 19  # people who came straight from the last place
    SHARE = 20  # the same, as a share of that place's visitors: a habit shows before it has many people
    ONWARD = 21  # location correlation from the last place
    EITHER_WAY = 22  # the same in both directions, where more pairs have people enough
    AFFINITY = 23  # EASE
    BEST_TASTE = 24  # `TASTE` as a share of the best candidate's, and not on a log scale
    CATEGORY = 25
    SAME_CITY = 26
    STRIDE = 27  # closeness again, the more for somebody whose steps have been short

    KNOWN = 28  # the traveller has been there. This and the rest are set by `add_habits`.
    OWN_VISITS = 29
    OWN_LATELY = 30  # the same, fading
    OWN_MOVES = 31  # times that it came next after the last place
    OWN_STEPS = 32  # the same within one outing, fading
    OWN_ROUTE = 33  # the same after the last two places
    OWN_OUTINGS = 34  # times that it shared an outing with the last place
    OWN_HOUR = 35  # visits at about this time of day
    JUST_LEFT = 36  # it is the place before the last
    TODAY = 37


SIGNALS = len(Signal)
Signals = NDArray[np.float32]  # shape (SIGNALS, candidates)

_RATIOS = Signal.LATELY + 1  # the first signals are worked out as ratios, for NumPy's fast logarithm
_CLOSE, _STRIDE = Signal.CLOSE.value, Signal.STRIDE.value
_NEXT_DOOR_M, _WALK_M = 300.0, 1_500.0
_FAR_FROM_ANY_DOOR, _BEYOND_ANY_WALK = 2e-3, 1e-2
_NO_TASTE, _SLIGHT_TASTE, _BESIDE_NONE = 3e-3, 2e-2, 1e-3
_STANDING = Signal.VISITORS.value, Signal.DRAW + 1
_ALL = np.ones(SIGNALS)
_NO_PERIODS = (-1, -1, -1)
_Row = NDArray[np.float32]
# The lowest of some places, and a column for each place from it on. All others share the last column.
_Columns = tuple[int, NDArray[np.uint16]]


def read_signals(
    evidence: Evidence,
    geography: Geography,
    trail: Trail,
    local_time: int | None,
    around: Ints,
    wanted: Ints,
    needed: Floats = _ALL,
) -> Signals:
    """For the candidates `around[wanted]`. A lift is measured against all the places `around`.

    `trail` holds at least one stay, and `around` at least one place. Costly signals are left at 0
    where `needed` is.
    """
    hour, month, quarter = _NO_PERIODS if local_time is None else periods_of(local_time)
    signals: Signals = _read(
        around,
        wanted,
        needed,
        trail.own_places,
        trail.likings,
        trail.last,
        trail.known,
        geography.category[trail.known] if trail.kinds is None else trail.kinds,
        trail.weights,
        trail.recent_spots,
        hour,
        month,
        quarter,
        evidence.popularity,
        *evidence.rows,
        geography.position_m,
        geography.district,
        geography.category,
        geography.categories,
    )
    ratios = signals[:_RATIOS]
    np.log(ratios, out=ratios)
    np.multiply(signals[_CLOSE], trail.short_step_bias, out=signals[_STRIDE])
    return signals


@kernel
def _read(
    around: Ints,
    wanted: Ints,
    needed: Floats,
    own_places: Ints,
    likings: Floats,
    last: int,
    known: Ints,
    kinds: Ints,
    weights: Floats,
    recent_spots: Floats,
    hour: int,
    month: int,
    quarter: int,
    popularity: NDArray[np.float32],
    starts: NDArray[np.int32],
    linked: NDArray[np.int32],
    amounts: NDArray[np.float32],
    position_m: Floats,
    district: Ints,
    category: Ints,
    categories: int,
) -> Signals:
    links, column = (starts, linked, amounts), _columns_of(around)
    out, sums = np.zeros((SIGNALS, len(wanted)), np.float32), np.zeros(len(around) + 1, np.float32)
    candidates, visitors, all_visitors = np.empty_like(wanted), np.empty(len(wanted), np.float32), 0.0
    for place in around:
        all_visitors += popularity[np.uint64(place), 0]
    for index in range(len(wanted)):
        candidates[index] = place = around[wanted[index]]
        visitors[index] = popularity[place, 0]
    out[Signal.TASTE.value : Signal.VISITORS.value] = 1
    for signal in range(_STANDING[0], _STANDING[1]):
        if needed[signal]:
            values, figures = out[signal], popularity[:, signal - _STANDING[0] + 1]
            for index in range(len(values)):
                values[index] = figures[np.uint64(candidates[index])]

    if last != NO_PLACE:
        for signal, link in (
            (Signal.MOVES.value, Link.MOVES.value),
            (Signal.SHARE.value, Link.SHARE.value),
            (Signal.ONWARD.value, Link.ONWARD.value),
            (Signal.EITHER_WAY.value, Link.EITHER_WAY.value),
        ):
            _add_row(sums, links, row_of(link, last), 1.0, column)
            _take(sums, wanted, out[signal])
    if needed[Signal.AFFINITY.value]:
        _add_rows(sums, links, Link.AFFINITY.value, known, weights, column)
        _take(sums, wanted, out[Signal.AFFINITY.value])
    if needed[Signal.TOGETHER.value]:
        _add_rows(sums, links, Link.TOGETHER.value, known, weights, column)
        _take_lift(sums, wanted, out[Signal.TOGETHER.value], visitors, all_visitors, 1.0)
    if needed[Signal.DISTRICT.value]:
        _add_districts(sums, links, known, weights, district, column)
        _take_lift(sums, wanted, out[Signal.DISTRICT.value], visitors, all_visitors, 1.0)
    if needed[Signal.TASTE.value]:
        _add_rows(sums, links, Link.ALIKE.value, own_places, likings, column)
        taste, best_taste, best = out[Signal.TASTE.value], out[Signal.BEST_TASTE.value], np.float32(0)
        _take(sums, wanted, taste)
        for each in taste:
            best = max(best, each)
        for index in range(len(taste)):
            best_taste[index] = taste[index] / (best + np.float32(_NO_TASTE))
            taste[index] = 1 + taste[index] * np.float32(1 / _SLIGHT_TASTE)
    if needed[Signal.BESIDE.value]:
        _add_rows(sums, links, Link.BESIDE.value, own_places, likings, column)
        beside = out[Signal.BESIDE.value]
        _take(sums, wanted, beside)
        for index in range(len(beside)):
            beside[index] = 1 + beside[index] * np.float32(1 / _BESIDE_NONE)
    for signal, period in (
        (Signal.HOUR.value, hour),
        (Signal.MONTH.value, month),
        (Signal.LATELY.value, quarter),
    ):
        if period >= 0 and needed[signal]:
            _add_row(sums, links, period, 1.0, column)
            _take_lift(sums, wanted, out[signal], visitors, all_visitors, 5.0)

    if categories > 1:
        lift = _category_lift(kinds, around, popularity, category, categories)
        for index in range(len(candidates)):
            out[Signal.CATEGORY.value, index] = lift[category[candidates[index]]]
    spots = (
        recent_spots if needed[Signal.NEXT_DOOR.value] or needed[Signal.WALKABLE.value] else recent_spots[:0]
    )
    _closeness(out, recent_spots[0] if last == NO_PLACE else position_m[last], spots, candidates, position_m)
    return out


@kernel
def _columns_of(places: Ints) -> _Columns:
    lowest = highest = places[0]
    for place in places:
        lowest, highest = min(lowest, place), max(highest, place)
    columns = np.full(highest - lowest + 1, len(places), np.uint16)
    for index in range(len(places)):
        columns[np.uint64(places[index] - lowest)] = index
    return lowest, columns


@kernel
def _add_row(sums: _Row, links: Rows, row: int, weight: float, column: _Columns) -> None:
    """Reads only the stretch that has columns: a period's row holds the whole world."""
    (starts, linked, amounts), (lowest, columns) = links, column
    first, end = starts[row], starts[row + 1]
    if first < end and linked[first] < lowest:
        first += np.searchsorted(linked[first:end], lowest)
    # Unsigned indices spare the check for one that counts from the end.
    for entry in range(np.uint64(first), np.uint64(end)):
        offset = linked[entry] - lowest
        if offset >= len(columns):
            break
        sums[columns[np.uint64(offset)]] += np.float32(weight) * amounts[entry]


@kernel
def _add_rows(sums: _Row, links: Rows, link: int, places: Ints, weights: Floats, column: _Columns) -> None:
    for index in range(len(places)):
        _add_row(sums, links, row_of(link, places[index]), weights[index], column)


@kernel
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


@kernel
def _take(sums: _Row, wanted: Ints, out: _Row) -> None:
    """Leaves `sums` empty for the next signal."""
    for index in range(len(out)):
        out[index] = sums[np.uint64(wanted[index])]
    for index in range(len(sums)):
        sums[index] = 0


@kernel
def _take_lift(
    people: _Row, wanted: Ints, out: _Row, visitors: _Row, all_visitors: float, doubt: float
) -> None:
    """The people counted, against as many shared out by visitors. `doubt` tames small counts."""
    counted, added = np.float32(0), np.float32(doubt)
    for index in range(len(people) - 1):
        counted += people[index]
    rate = np.float32(counted / max(all_visitors, 1.0))
    _take(people, wanted, out)
    for index in range(len(out)):
        out[index] = (out[index] + added) / (rate * visitors[index] + added)


@kernel
def _category_lift(
    kinds: Ints, around: Ints, popularity: NDArray[np.float32], category: Ints, categories: int
) -> Floats:
    """The traveller's share of each category against everybody's, with three average visits added."""
    own, everybody = np.zeros(categories + 1), np.zeros(categories)
    for kind in kinds:
        own[kind] += 1
    for place in around:
        everybody[category[place]] += popularity[place, 0] + 1
    total, categorised = everybody[1:].sum(), own[1:].sum()
    lift = np.zeros(categories)
    for kind in range(1, categories):
        if everybody[kind]:
            lift[kind] = math.log((own[kind] * total / everybody[kind] + 3) / (categorised + 3))
    return lift


@kernel
def _closeness(
    out: Signals, origin_m: Floats, recent_spots: Floats, candidates: Ints, position_m: Floats
) -> None:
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

    next_door, walkable = out[Signal.NEXT_DOOR.value], out[Signal.WALKABLE.value]
    next_door[:], walkable[:] = _FAR_FROM_ANY_DOOR, _BEYOND_ANY_WALK
    for spot in recent_spots:
        from_x, from_y = np.float32(spot[0] - origin_m[0]), np.float32(spot[1] - origin_m[1])
        from_z, weight = np.float32(spot[2] - origin_m[2]), np.float32(spot[3])
        for index in range(count):
            dx, dy, dz = x[index] - from_x, y[index] - from_y, z[index] - from_z
            square = dx * dx + dy * dy + dz * dz
            door = one / (one + square * np.float32(_NEXT_DOOR_M**-2))
            next_door[index] += weight * door * door
            walkable[index] += weight / (one + square * np.float32(_WALK_M**-2))
