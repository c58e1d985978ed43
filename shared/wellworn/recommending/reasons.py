"""Why a place was recommended, in words that the evidence bears out."""

import math

import numpy as np
from numba import njit

from wellworn.arrays import Floats, Ints
from wellworn.geo import EARTH_RADIUS_M
from wellworn.mining.places import Places
from wellworn.recommending.signals import Reading, Signal

_MIN_PUSH = 0.1  # in log odds; under it, the place is there for its visitors
_DISTANCES = [Signal.CLOSE, Signal.NEXT_DOOR, Signal.SAME_QUARTER]
_UNSPOKEN = [Signal.VISITORS, Signal.STRIDE, Signal.SAME_CITY, Signal.CROWDING]
# What a signal must exceed for its sentence to be true. A distance always is.
_TRUE_ABOVE = np.zeros(len(Signal))
_TRUE_ABOVE[_DISTANCES], _TRUE_ABOVE[_UNSPOKEN] = -np.inf, np.inf
_FIXED_SENTENCES: dict[int, str] = {
    Signal.DISTRICT: "Popular with people who visit the same districts as you",
    Signal.HOUR: "Popular at this time of day",
    Signal.MONTH: "Popular at this time of year",
    Signal.LATELY: "More popular than usual these months",
}


def explain_blend(
    places: Places, reading: Reading, weights: Floats, last: int, candidates: Ints, columns: Ints
) -> list[str]:
    """For each of these columns, the signal that lifted it most above the average candidate."""
    strongest = _strongest(reading.signals, weights, columns)
    return [
        _FIXED_SENTENCES.get(signal) or _sentence(places, reading, signal, column, place, last)
        for signal, column, place in zip(
            strongest, columns.tolist(), candidates[columns].tolist(), strict=True
        )
    ]


@njit(cache=True, fastmath={"reassoc"})  # so that the sums vectorise
def _strongest(signals: Floats, weights: Floats, columns: Ints) -> list[int]:
    count = signals.shape[1]
    strongest, most = [Signal.VISITORS.value] * len(columns), np.full(len(columns), _MIN_PUSH)
    for signal in range(len(_TRUE_ABOVE)):
        if weights[signal] <= 0 or _TRUE_ABOVE[signal] == np.inf:
            continue
        total = 0.0
        for column in range(count):
            total += signals[signal, column]
        for index, column in enumerate(columns):
            push = weights[signal] * (signals[signal, column] - total / count)
            if push > most[index] and signals[signal, column] > _TRUE_ABOVE[signal]:
                most[index], strongest[index] = push, signal
    return strongest


def by_visitors(places: Places, place: int) -> str:
    if visitors := places.visitors.item(place):
        return f"Visited by {_people(visitors)}"
    return "In the catalog, with too few visitors to rank yet"


def by_shared_visitors(places: Places, known: int) -> str:
    return f"People who visit {places.names[known] or 'one of your places'} come here too"


def _sentence(places: Places, reading: Reading, signal: int, column: int, place: int, last: int) -> str:
    match signal:
        case Signal.CLOSE:
            return f"{_distance(places, place, last)} from {places.names[last] or 'your last place'}"
        case Signal.TOGETHER | Signal.AFFINITY:
            return by_shared_visitors(places, reading.akin.item(column))
        case Signal.NEXT_DOOR | Signal.SAME_QUARTER:
            nearest = reading.nearest.item(column)
            return f"{_distance(places, place, nearest)} from {places.names[nearest] or 'one of your places'}"
        case Signal.MOVES | Signal.SHARE | Signal.ONWARD | Signal.BACKWARD:
            origin = places.names[last] or "your last place"
            if moves := round(math.expm1(reading.signals.item(Signal.MOVES, column))):
                return f"{_people(moves)} came straight here from {origin}"
            return f"People visit this and {origin} on the same trip"
        case Signal.CATEGORY:
            return f"You have been to other places of its kind: {places.categories[place]}"
        case _:
            return by_visitors(places, place)


def _people(count: int) -> str:
    return f"{count:,} {'person' if count == 1 else 'people'}"


def _distance(places: Places, place: int, other: int) -> str:
    apart_m = EARTH_RADIUS_M * math.dist(places.vectors[place].tolist(), places.vectors[other].tolist())
    return f"{10 * round(apart_m / 10)} m" if apart_m < 995 else f"{apart_m / 1000:,.1f} km"
