"""Why a place was recommended, in words that the evidence bears out."""

import math

import numpy as np

from wellworn.arrays import Floats, Ints
from wellworn.geo import EARTH_RADIUS_M
from wellworn.mining.places import Places
from wellworn.recommending.signals import Reading, Signal

_MIN_PUSH = 0.1  # in log odds; under it, the place is there for its visitors
_DISTANCES = [Signal.CLOSE, Signal.NEXT_DOOR, Signal.SAME_QUARTER]
_UNSPOKEN = [Signal.VISITORS, Signal.STRIDE, Signal.SAME_CITY, Signal.CROWDING]
# What a signal must exceed for its sentence to be true. A distance always is.
_TRUE_ABOVE = np.zeros((len(Signal), 1))
_TRUE_ABOVE[_DISTANCES], _TRUE_ABOVE[_UNSPOKEN] = -np.inf, np.inf
_SIGNALS = tuple(Signal)


def explain_blend(
    places: Places, reading: Reading, weights: Floats, last: int, candidates: Ints, columns: Ints
) -> list[str]:
    """For each of these columns, the signal that lifted it most above the average candidate."""
    signals = reading.signals.take(columns, axis=1)
    mean = reading.signals.sum(axis=1, keepdims=True) / len(candidates)
    pushes = np.maximum(weights, 0)[:, None] * (signals - mean) * (signals > _TRUE_ABOVE)
    pushes[Signal.VISITORS] = _MIN_PUSH
    each = (
        candidates[columns],
        pushes.argmax(axis=0),
        signals[Signal.MOVES],
        reading.akin[columns],
        reading.nearest[columns],
    )
    return [
        _sentence(places, place, _SIGNALS[signal], round(math.expm1(moves)), last, akin, nearest)
        for place, signal, moves, akin, nearest in zip(*(column.tolist() for column in each), strict=True)
    ]


def by_visitors(places: Places, place: int) -> str:
    if visitors := places.visitors.item(place):
        return f"Visited by {_people(visitors)}"
    return "In the catalog, with too few visitors to rank yet"


def by_shared_visitors(places: Places, known: int) -> str:
    return f"People who visit {places.names[known] or 'one of your places'} come here too"


def _sentence(
    places: Places, place: int, signal: Signal, moves: int, last: int, akin: int, nearest: int
) -> str:
    match signal:
        case Signal.MOVES | Signal.SHARE | Signal.ONWARD | Signal.BACKWARD:
            origin = places.names[last] or "your last place"
            if moves:
                return f"{_people(moves)} came straight here from {origin}"
            return f"People visit this and {origin} on the same trip"
        case Signal.CLOSE:
            return f"{_distance(places, place, last)} from {places.names[last] or 'your last place'}"
        case Signal.NEXT_DOOR | Signal.SAME_QUARTER:
            return f"{_distance(places, place, nearest)} from {places.names[nearest] or 'one of your places'}"
        case Signal.TOGETHER | Signal.AFFINITY:
            return by_shared_visitors(places, akin)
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


def _distance(places: Places, place: int, other: int) -> str:
    apart_m = EARTH_RADIUS_M * math.dist(places.vectors[place].tolist(), places.vectors[other].tolist())
    return f"{round(apart_m, -1):.0f} m" if apart_m < 995 else f"{apart_m / 1000:,.1f} km"
