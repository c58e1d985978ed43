"""Why a place was recommended, in words that the evidence bears out."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from wellworn.core.arrays import Floats, Ints, Mask
from wellworn.core.compiling import kernel
from wellworn.core.times import HOUR_S
from wellworn.mining.places.tree import Places
from wellworn.mining.queries import by_visitors, people
from wellworn.recommending.blend.evidence import Evidence, Link, most_akin
from wellworn.recommending.blend.signals import Signal, Signals
from wellworn.recommending.geography import Geography
from wellworn.recommending.trails import NO_PLACE, PRESENT_SPOT, Trail, squared_m

_MIN_PUSH = 0.1  # in log odds; under it, the place is there for its visitors
_BUSY_PERCENT = 50  # of its busiest hour, on the place's own page
_DISTANCES = [Signal.CLOSE, Signal.NEXT_DOOR, Signal.WALKABLE]
_SHARED = [Signal.TOGETHER, Signal.AFFINITY, Signal.TASTE, Signal.BEST_TASTE]
_TRIPS = [Signal.MOVES, Signal.SHARE, Signal.ONWARD, Signal.EITHER_WAY]
_OWN = [Signal.KNOWN, Signal.OWN_VISITS, Signal.OWN_LATELY]
_OWN_MOVES = [Signal.OWN_MOVES, Signal.OWN_STEPS]
_TIMES = [Signal.HOUR, Signal.MONTH, Signal.LATELY, Signal.NEW_IN_FORTNIGHT]
_OTHERS = [Signal.BESIDE, Signal.DISTRICT, Signal.CATEGORY, Signal.DRAW, *_TIMES]
_OF_OTHER_PLACES = Signal.NEXT_DOOR.value, Signal.WALKABLE.value, Signal.BESIDE.value, Signal.CATEGORY.value
# What a signal must exceed for its sentence to be true. A distance always is, and some have no sentence.
_TRUE_ABOVE = np.full(len(Signal), np.inf)
_TRUE_ABOVE[_DISTANCES], _TRUE_ABOVE[[*_SHARED, *_TRIPS, *_OWN, *_OWN_MOVES, *_OTHERS]] = -np.inf, 0


def explainer(
    places: Places,
    evidence: Evidence,
    geography: Geography,
    trail: Trail,
    signals: Signals,
    weights: Floats,
    candidates: Ints,
    local_time: int,
) -> Callable[[Ints], list[str]]:
    """Words, for some of the columns, the signal that lifted each most above the average candidate."""
    is_busy = places.busy_hours[candidates, local_time // HOUR_S % 24] >= _BUSY_PERCENT
    strongest, moves = _strongest(signals, weights, is_busy), signals[Signal.MOVES].copy()

    def explain(columns: Ints) -> list[str]:
        grounds = _grounds(
            strongest,
            moves,
            candidates,
            columns,
            trail.last,
            trail.known,
            trail.weights,
            trail.own_places,
            trail.likings,
            trail.recent_spots,
            trail.spot_places,
            *evidence.rows,
            geography.position_m,
        )
        return [_SENTENCES[signal](places, place, known, figure) for signal, place, known, figure in grounds]

    return explain


def by_shared_visitors(places: Places, known: int) -> str:
    return f"People who visit {places.names[known] or 'one of your places'} come here too"


@kernel
def _grounds(
    strongest: Ints,
    moves: NDArray[np.float32],
    candidates: Ints,
    columns: Ints,
    last: int,
    known: Ints,
    known_weights: Floats,
    own_places: Ints,
    likings: Floats,
    recent_spots: Floats,
    spot_places: Ints,
    starts: NDArray[np.int32],
    linked: NDArray[np.int32],
    amounts: NDArray[np.float32],
    position_m: Floats,
) -> list[tuple[int, int, int, int]]:
    """For each column: a signal, the place, the traveller's place that it speaks of, and metres or people."""
    grounds, links = [], (starts, linked, amounts)
    for column in columns:
        signal, place, spoken_of, figure = strongest[column], candidates[column], last, 0.0
        x, y, z = position_m[place, 0], position_m[place, 1], position_m[place, 2]
        if signal == Signal.CLOSE.value:
            spoken_of = spot_places[0] if last == NO_PLACE else last
            square = (
                squared_m(recent_spots, 0, x, y, z)
                if last == NO_PLACE
                else squared_m(position_m, last, x, y, z)
            )
            figure = math.sqrt(square)
        elif signal in (Signal.NEXT_DOOR.value, Signal.WALKABLE.value):
            nearest = 0
            for spot in range(1, len(recent_spots)):
                if squared_m(recent_spots, spot, x, y, z) < squared_m(recent_spots, nearest, x, y, z):
                    nearest = spot
            spoken_of, figure = spot_places[nearest], math.sqrt(squared_m(recent_spots, nearest, x, y, z))
        elif signal == Signal.TOGETHER.value:
            spoken_of = most_akin(links, known, known_weights, place, Link.TOGETHER.value)
        elif signal == Signal.AFFINITY.value:
            spoken_of = most_akin(links, known, known_weights, place, Link.AFFINITY.value)
        elif signal in (Signal.TASTE.value, Signal.BEST_TASTE.value):
            spoken_of = most_akin(links, own_places, likings, place, Link.ALIKE.value)
        elif signal == Signal.BESIDE.value:
            spoken_of = most_akin(links, own_places, likings, place, Link.BESIDE.value)
            figure = math.sqrt(squared_m(position_m, spoken_of, x, y, z))
        else:
            figure = math.expm1(float(moves[column]))
        grounds.append((signal, place, spoken_of, round(figure)))
    return grounds


@kernel
def _strongest(signals: Signals, weights: Floats, is_busy: Mask) -> Ints:
    strongest, most = np.full(len(is_busy), Signal.VISITORS.value), np.full(len(is_busy), _MIN_PUSH)
    for signal in range(len(_TRUE_ABOVE)):
        if weights[signal] <= 0 or _TRUE_ABOVE[signal] == np.inf:
            continue
        values, total = signals[signal], np.float32(0)
        for column in range(len(values)):
            total += values[column]
        # Where 0 is neutral it counts as one more candidate, so that even a lone one can stand out.
        average = total / (len(values) + (_TRUE_ABOVE[signal] == 0))
        weight, true_above, is_any_hour = weights[signal], _TRUE_ABOVE[signal], signal != Signal.HOUR.value
        for column in range(len(values)):
            push = weight * (values[column] - average)
            if (push > most[column]) & (values[column] > true_above) & (is_any_hour | is_busy[column]):
                most[column], strongest[column] = push, signal
    for column, signal in enumerate(strongest):
        if signals[Signal.KNOWN.value, column] and signal in _OF_OTHER_PLACES:
            strongest[column] = Signal.KNOWN.value  # it is near itself, and of its own kind
    return strongest


def _by_distance(no_place: str, no_name: str, places: Places, _: int, origin: int, apart_m: int) -> str:
    if origin < 0:
        return f"{_distance(apart_m)} from {'where you are' if origin == PRESENT_SPOT else no_place}"
    return f"{_distance(apart_m)} from {places.names[origin] or no_name}"


def _by_trips(places: Places, _: int, last: int, moves: int) -> str:
    origin = places.names[last] or "your last place"
    if moves:
        return f"{people(moves)} came straight here from {origin}"
    return f"People visit this and {origin} on the same trip"


# Each takes the places, the one recommended, the traveller's own that it speaks of, and a figure.
_SENTENCES: dict[int, Callable[[Places, int, int, int], str]] = {
    Signal.VISITORS: lambda places, place, *_: by_visitors(places, place),
    Signal.CLOSE: partial(_by_distance, "your last stay", "your last place"),
    **dict.fromkeys(
        [Signal.NEXT_DOOR, Signal.WALKABLE, Signal.BESIDE],
        partial(_by_distance, "where you have stayed", "one of your places"),
    ),
    **dict.fromkeys(_TRIPS, _by_trips),
    **dict.fromkeys(_SHARED, lambda places, _, known, __: by_shared_visitors(places, known)),
    Signal.DISTRICT: lambda *_: "Popular with people who visit the same districts as you",
    Signal.CATEGORY: lambda places, place, *_: (
        f"You have been to other places of its kind: {places.categories[place]}"
    ),
    Signal.DRAW: lambda *_: "People go further out of their way for it than is usual",
    Signal.HOUR: lambda *_: "Popular at this time of day",
    Signal.MONTH: lambda *_: "Popular at this time of year",
    Signal.LATELY: lambda *_: "More popular than usual these months",
    Signal.NEW_IN_FORTNIGHT: lambda *_: "It drew new visitors in the last two weeks on record",
    **dict.fromkeys(_OWN, lambda *_: "You have been here before"),
    **dict.fromkeys(
        _OWN_MOVES,
        lambda places, _, last, __: (
            f"You have come here after {places.names[last] or 'your last place'} before"
        ),
    ),
}


def _distance(apart_m: int) -> str:
    return f"{(apart_m + 5) // 10 * 10} m" if apart_m < 995 else f"{apart_m / 1000:,.1f} km"
