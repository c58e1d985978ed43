"""Which places an answer scores. A few hundred that suit the trail do as well as thousands."""

import numpy as np

from wellworn.core.arrays import Floats, Ints
from wellworn.core.compiling import kernel
from wellworn.recommending.blend.evidence import Evidence, Link, row_of
from wellworn.recommending.counting import Rows
from wellworn.recommending.geography import Geography
from wellworn.recommending.neighbourhoods import REACH_M, Neighbourhoods
from wellworn.recommending.trails import Trail, squared_m
from wellworn.recommending.weights import Horizon

LARGE = 40  # candidates, from which the weights of large cities apply

AROUND = 120  # of the nearest places, and as many of the most visited
_MOST_ALIKE = 300


def within_reach(neighbourhoods: Neighbourhoods, trail: Trail, horizon: Horizon) -> Ints:
    """In ascending order."""
    return _with_own(neighbourhoods.around(trail.centre), neighbourhoods, trail, horizon)


def shortlist(
    neighbourhoods: Neighbourhoods, evidence: Evidence, geography: Geography, trail: Trail, horizon: Horizon
) -> Ints:
    """In ascending order. For later, it reaches into the other cities that the traveller lives between."""
    places = neighbourhoods.around(trail.centre, AROUND)
    if horizon is Horizon.LATER:
        alike = _most_alike(
            evidence.rows, trail.own_places, trail.likings, trail.centre, trail.bases, geography.position_m
        )
        return union(places, alike)
    return _with_own(union(places, neighbourhoods.beside(trail.centre)), neighbourhoods, trail, horizon)


def _with_own(places: Ints, neighbourhoods: Neighbourhoods, trail: Trail, horizon: Horizon) -> Ints:
    if horizon is not Horizon.NEXT_OR_BACK:
        return places
    return union(places, neighbourhoods.within_a_ride(trail.centre, trail.own_places))


@kernel
def _most_alike(
    links: Rows, own_places: Ints, likings: Floats, centre: int, bases: Ints, position_m: Floats
) -> Ints:
    starts, linked, amounts = links
    taste, touched, count = np.zeros(len(position_m), np.float32), np.empty(len(position_m) + 1, np.int64), 0
    for index in range(len(own_places)):
        row, liking = row_of(Link.ALIKE.value, own_places[index]), np.float32(likings[index])
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            place = np.uint64(linked[entry])
            touched[np.uint64(count)] = place
            count += taste[place] == 0
            taste[place] += liking * amounts[entry]
    for place in own_places:
        taste[place] = 0
    found, total = 0, 0.0
    for place in touched[:count]:
        x, y, z = position_m[place, 0], position_m[place, 1], position_m[place, 2]
        is_near = squared_m(position_m, centre, x, y, z) <= REACH_M**2
        for base in bases:
            is_near = is_near or squared_m(position_m, base, x, y, z) <= REACH_M**2
        touched[found] = place
        found += is_near
        total += taste[place] * is_near
    while found > _MOST_ALIKE:  # dropping those under the mean is far cheaper than sorting
        mean, count, found, total = 0.99 * total / found, found, 0, 0.0
        for place in touched[:count]:
            touched[found] = place
            found += taste[place] >= mean
            total += taste[place] * (taste[place] >= mean)
        if found == count:
            found = _MOST_ALIKE
    return np.sort(touched[:found])


@kernel
def union(one: Ints, other: Ints) -> Ints:
    """As `np.union1d`, without sorting what ascends already."""
    both, count, taken = np.empty(len(one) + len(other), np.int64), 0, 0
    for place in one:
        while taken < len(other) and other[taken] <= place:
            both[count] = other[taken]
            count += other[taken] < place
            taken += 1
        both[count] = place
        count += 1
    for place in other[taken:]:
        both[count] = place
        count += 1
    return both[:count]
