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


def explain_blend(
    places: Places, reading: Reading, weights: Floats, last: int, candidates: Ints, columns: Ints
) -> list[str]:
    """For each of these columns, the signal that lifted it most above the average candidate."""
    grounds = _grounds(*reading, weights, last, candidates, columns, places.vectors)
    return [_sentence(places, *each) for each in grounds]


@njit(cache=True)
def _grounds(
    signals: Floats,
    akin: Ints,
    nearest: Ints,
    weights: Floats,
    last: int,
    candidates: Ints,
    columns: Ints,
    vectors: Floats,
) -> list[tuple[int, int, int, float, int]]:
    """What `_sentence` takes, for each column."""
    grounds = []
    for index, signal in enumerate(_strongest(signals, weights, columns)):
        column = columns[index]
        place, known = candidates[column], last
        if signal in (Signal.NEXT_DOOR.value, Signal.SAME_QUARTER.value):
            known = nearest[column]
        elif signal in (Signal.TOGETHER.value, Signal.AFFINITY.value):
            known = akin[column]
        square = 0.0
        for axis in range(3):
            square += (vectors[place, axis] - vectors[known, axis]) ** 2
        moves = round(math.expm1(signals[Signal.MOVES.value, column]))
        grounds.append((place, signal, known, EARTH_RADIUS_M * math.sqrt(square), moves))
    return grounds


@njit(cache=True, fastmath={"reassoc"})  # so that the sums vectorise
def _strongest(signals: Floats, weights: Floats, columns: Ints) -> list[int]:
    strongest, most = [Signal.VISITORS.value] * len(columns), np.full(len(columns), _MIN_PUSH)
    for signal in range(len(_TRUE_ABOVE)):
        if weights[signal] <= 0 or _TRUE_ABOVE[signal] == np.inf:
            continue
        values, total = np.ascontiguousarray(signals[signal]), 0.0
        for column in range(len(values)):
            total += values[column]
        for index, column in enumerate(columns):
            push = weights[signal] * (values[column] - total / len(values))
            if push > most[index] and values[column] > _TRUE_ABOVE[signal]:
                most[index], strongest[index] = push, signal
    return strongest


def by_visitors(places: Places, place: int) -> str:
    if visitors := places.visitors.item(place):
        return f"Visited by {_people(visitors)}"
    return "In the catalog, with too few visitors to rank yet"


def by_shared_visitors(places: Places, known: int) -> str:
    return f"People who visit {places.names[known] or 'one of your places'} come here too"


def _sentence(places: Places, place: int, signal: int, known: int, apart_m: float, moves: int) -> str:
    """`known` is the traveller's place that the signal speaks of."""
    match signal:
        case Signal.CLOSE:
            return f"{_distance(apart_m)} from {places.names[known] or 'your last place'}"
        case Signal.TOGETHER | Signal.AFFINITY:
            return by_shared_visitors(places, known)
        case Signal.NEXT_DOOR | Signal.SAME_QUARTER:
            return f"{_distance(apart_m)} from {places.names[known] or 'one of your places'}"
        case Signal.MOVES | Signal.SHARE | Signal.ONWARD | Signal.BACKWARD:
            origin = places.names[known] or "your last place"
            if moves:
                return f"{_people(moves)} came straight here from {origin}"
            return f"People visit this and {origin} on the same trip"
        case Signal.DISTRICT:
            return "Popular with people who visit the same districts as you"
        case Signal.CATEGORY:
            return f"You have been to other places of its kind: {places.categories[place]}"
        case Signal.HOUR:
            return "Popular at this time of day"
        case Signal.MONTH:
            return "Popular at this time of year"
        case Signal.LATELY:
            return "More popular than usual these months"
        case _:
            return by_visitors(places, place)


def _people(count: int) -> str:
    return f"{count:,} {'person' if count == 1 else 'people'}"


def _distance(apart_m: float) -> str:
    return f"{10 * round(apart_m / 10)} m" if apart_m < 995 else f"{apart_m / 1000:,.1f} km"
