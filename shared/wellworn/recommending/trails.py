"""Where one traveller has been, in the form that the signals take.

Most stays are at no place: a home, an office, a corner shop. They still say where somebody gets about.
"""

import math
from typing import NamedTuple

import numpy as np

from wellworn.core.arrays import Floats, Ints, Mask
from wellworn.core.compiled_geo import point_on_sphere
from wellworn.core.compiling import kernel
from wellworn.geo import EARTH_RADIUS_M

NO_PLACE = -1
PRESENT_SPOT = -2  # in `spot_places`: where the phone is, which is no stay yet
CITY_M = 30_000.0  # a longer step leaves the city
BLUR_M = 100.0  # shorter distances cannot be told apart

MAX_VISITS = 2_000  # of a history, from its end, that tastes and habits are read from

_MAX_OWN, _FULL_LIKING = 250, 4  # places, and visits to one
_SLOTS = 1_024  # of the hash table that finds them
_VISITS_PER_RETURN = 30  # at most, to a city that is more than a holiday or a home left behind for one
_MAX_STEPS = 300  # of a history, from its end
_MAX_KNOWN, _MAX_SPOTS = 40, 32
_FADE = 0.97  # of a visit, with each later one
_SPOT_HALF_LIFE = 5  # stays; older ones then fade only slowly
_USUAL_STEP_M = 800.0


class Located(NamedTuple):
    """A whole history, oldest first. Places are numbered as in one model."""

    visited: Ints  # the place of every visit
    place: Ints  # of every stay, or `NO_PLACE`
    lat: Floats  # of every stay. One at a place counts as at its centre, whatever stands here.
    lon: Floats
    arrived: Ints  # of every visit; empty if the times are not known

    @property
    def ends_at_no_place(self) -> bool:
        return len(self.place) > 0 and self.place.item(-1) == NO_PLACE


class Trail(NamedTuple):
    """Made by `trail_along` alone, for training and for serving."""

    located: Located
    visited: Ints  # the places that are not to be suggested
    last: int  # the place to set out from, or `NO_PLACE`
    centre: int  # whose surroundings are ranked; `NO_PLACE` for a newcomer
    known: Ints  # the latest distinct places, the last one first
    weights: Floats  # of each known place. They sum to 1 and grow with each return.
    recent_spots: Floats  # the latest distinct spots, the last one first: x, y and z in metres, and a weight
    spot_places: Ints  # each one's place, or `NO_PLACE`
    short_step_bias: float  # 0 for usual steps or none, and about 1 for steps a third as long
    own_places: Ints  # the distinct places of the whole history, the last one first
    likings: Floats  # of each of those. They sum to 1 and grow with the first few returns.
    bases: Ints  # one of them in each city that the traveller keeps coming back to
    # The categories of the latest places, where some lie in other models. Else they are those of `known`.
    kinds: Ints | None = None
    usual_elsewhere: tuple["Usual", ...] = ()


class Usual(NamedTuple):
    """Another model's region, which the traveller goes back and forth to."""

    place_id: str  # of any place there
    built_at: int  # of the model that the trail's rows are in
    trail: Trail
    visits: float  # lately, for each one in the region of the first trail


def ruled_out(trail: Trail, revisits: bool) -> Ints:
    """The places not to suggest: all of the history, or only the one that the traveller is at."""
    if not revisits:
        return trail.visited
    here = trail.located.place[-1:]
    return here.compress(here != NO_PLACE)


def trail_along(located: Located, position_m: Floats) -> Trail:
    last = located.visited.item(-1) if len(located.visited) else NO_PLACE
    recent, lasting = _summary(*located[:4], position_m), _own_places(located.visited, position_m)
    return Trail(located, located.visited, last, last, *recent, *lasting)


def known_of(visited: Ints) -> Ints:
    """As `Trail.known`, of places that are numbered in any way."""
    return _recent_places(visited)[0]


@kernel
def _own_places(visited: Ints, position_m: Floats) -> tuple[Ints, Floats, Ints]:
    room = min(len(visited), _MAX_OWN)
    own_places, likings, city = np.empty(room, np.int64), np.zeros(room), np.empty(room, np.int64)
    slots, count = np.full(_SLOTS, -1, np.int16), 0
    arrivals, before = np.zeros(room, np.int64), -1  # a city goes by its first place
    for place in visited[::-1][:MAX_VISITS]:
        slot = place * 40_503 % _SLOTS
        while slots[slot] >= 0 and own_places[slots[slot]] != place:
            slot = (slot + 1) % _SLOTS
        if slots[slot] < 0:
            if count == room:
                continue
            slots[slot], own_places[count], own = count, place, 0
            x, y, z = position_m[place, 0], position_m[place, 1], position_m[place, 2]
            while own < count and (
                city[own] != own or squared_m(position_m, own_places[own], x, y, z) > CITY_M**2
            ):
                own += 1
            city[count] = own
            count += 1
        index = slots[slot]
        likings[index] = min(likings[index] + 1, _FULL_LIKING)
        arrivals[city[index]] += city[index] != before
        before = city[index]
    return own_places[:count], likings[:count] / likings.sum(), own_places[is_usual(arrivals, len(visited))]


@kernel
def is_usual(arrivals: Ints, visits: int) -> Mask:
    """Of each city, from how often the latest visits of a history came to it from another."""
    return arrivals >= max(2, min(visits, MAX_VISITS) / _VISITS_PER_RETURN)


@kernel
def _summary(
    visited: Ints, place: Ints, lat: Floats, lon: Floats, position_m: Floats
) -> tuple[Ints, Floats, Floats, Ints, float]:
    known, weights = _recent_places(visited)
    recent_spots, spot_places = _recent_spots(place, lat, lon, position_m)
    return known, weights, recent_spots, spot_places, _short_step_bias(visited, position_m)


@kernel
def _recent_places(visited: Ints) -> tuple[Ints, Floats]:
    room = min(len(visited), _MAX_KNOWN)
    known, weights = np.empty(room, np.int64), np.zeros(room)
    count, weight = 0, 1.0
    for visit in range(len(visited) - 1, max(len(visited) - _MAX_STEPS, 0) - 1, -1):
        index = 0
        while index < count and known[index] != visited[visit]:
            index += 1
        if index < room:
            known[index] = visited[visit]
            weights[index] += weight
            count = max(count, index + 1)
        weight *= _FADE
    total = 0.0
    for index in range(count):
        total += math.sqrt(weights[index])
    for index in range(count):
        weights[index] = math.sqrt(weights[index]) / total
    return known[:count], weights[:count]


@kernel
def _recent_spots(place: Ints, lat: Floats, lon: Floats, position_m: Floats) -> tuple[Floats, Ints]:
    room = min(len(place), _MAX_SPOTS)
    recent_spots, spot_places = np.zeros((room, 4)), np.empty(room, np.int64)
    count, steps, total = 0, 0, 0.0
    for stay in range(len(place) - 1, -1, -1):
        here = place[stay]
        if here == NO_PLACE:
            x, y, z = point_on_sphere(math.radians(lat[stay]), math.radians(lon[stay]), EARTH_RADIUS_M)
        elif stay and here == place[stay - 1]:
            continue  # ten photos of one place are one visit
        else:
            x, y, z = position_m[here, 0], position_m[here, 1], position_m[here, 2]
        index = 0
        while index < count and not (
            spot_places[index] == here and squared_m(recent_spots, index, x, y, z) <= BLUR_M**2
        ):
            index += 1
        if index == count < room:
            recent_spots[index, 0], recent_spots[index, 1], recent_spots[index, 2], spot_places[index] = (
                x,
                y,
                z,
                here,
            )
            count += 1
        if index < count:
            recent_spots[index, 3] += 1 / (steps + _SPOT_HALF_LIFE)
            total += 1 / (steps + _SPOT_HALF_LIFE)
        if (steps := steps + 1) == _MAX_STEPS:
            break
    for index in range(count):
        recent_spots[index, 3] /= total
    return recent_spots[:count], spot_places[:count]


@kernel
def _short_step_bias(visited: Ints, position_m: Floats) -> float:
    total, steps = 0.0, 0
    for visit in range(max(len(visited) - _MAX_KNOWN, 1), len(visited)):
        here = position_m[visited[visit]]
        step_m = math.sqrt(squared_m(position_m, visited[visit - 1], here[0], here[1], here[2]))
        if 0 < step_m < CITY_M:
            total += math.log(_USUAL_STEP_M / (step_m + BLUR_M))
            steps += 1
    return total / (steps + 1)


@kernel
def squared_m(positions_m: Floats, row: int, x: float, y: float, z: float) -> float:
    dx, dy, dz = positions_m[row, 0] - x, positions_m[row, 1] - y, positions_m[row, 2] - z
    return float(dx * dx + dy * dy + dz * dz)
