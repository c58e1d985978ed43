"""What the default recommender knows of other people: counts that each rest on several of them."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, vstack

from wellworn.core.arrays import Floats, Ints
from wellworn.core.compiling import kernel
from wellworn.core.groups import count_people
from wellworn.core.times import DAY_S, HOUR_S
from wellworn.mining.inputs.visits import Visits
from wellworn.mining.places.tree import CITY, DISTRICT, Places
from wellworn.mining.rules import MiningRules
from wellworn.recommending.blend.ease import ease
from wellworn.recommending.blend.popularity import places_beside, standing_of
from wellworn.recommending.counting import Rows, compact, count_people_by, ratings_of, rows_of, select
from wellworn.recommending.pairs import also_visited, shared_visitors, strongest_pairs

_STEPS = 6  # how far along a trip correlation reaches
_MAX_PAIRS_OF_DISTRICT = 300
_PARTS_OF_DAY, _MONTHS, _QUARTERS = 8, 12, 4 * 200
_PERIODS = _PARTS_OF_DAY + _MONTHS + _QUARTERS
_MONTH_S = round(365.2425 / 12 * DAY_S)
_Times = TypeVar("_Times", int, Ints)


class Link(IntEnum):
    """What ties one place to another."""

    MOVES = 0  # `log1p` of the people who went straight on to it
    SHARE = 1  # those people, as a share of the first place's visitors
    ONWARD = 2  # `log1p` of those who went on within a trip, halved for each place in between
    EITHER_WAY = 3  # the same in either order
    TOGETHER = 4  # people who visited both, at any time. Districts have this link too.
    AFFINITY = 5  # EASE
    ALIKE = 6  # about the share of the first place's visitors who go to it too
    BESIDE = 7  # a few steps apart


_LINKS = len(Link)


@dataclass(frozen=True)
class Evidence:
    popularity: NDArray[np.float32]  # see `standing_of`
    # Columns are the finest places. The rows of `periods_of` count visitors, and those of `row_of` follow.
    # All is one matrix, since a compiled call pays for each array that it is given.
    links: csr_array

    @property
    def visitors(self) -> NDArray[np.float32]:
        return self.popularity[:, 0]

    @cached_property
    def rows(self) -> Rows:
        return rows_of(self.links)


@kernel
def row_of(link: int, place: int) -> int:
    """A place's rows lie together, since an answer reads several of them."""
    return _PERIODS + place * _LINKS + link


def periods_of(local_time: _Times) -> tuple[_Times, _Times, _Times]:
    """The rows for a wall clock: its three hours of the day, its month and its quarter."""
    months = local_time // _MONTH_S
    return (
        local_time // (3 * HOUR_S) % _PARTS_OF_DAY,
        _PARTS_OF_DAY + months % _MONTHS,
        _PARTS_OF_DAY + _MONTHS + months // 3 % _QUARTERS,
    )


@kernel
def most_akin(links: Rows, known: Ints, weights: Floats, place: int, link: int) -> int:
    """The known place that is linked to this one most, or -1."""
    starts, linked, amounts = links
    akin, most = -1, 0.0
    for index in range(len(known)):
        row = row_of(link, known[index])
        entry = starts[row] + np.searchsorted(linked[starts[row] : starts[row + 1]], place)
        if entry < starts[row + 1] and linked[entry] == place and weights[index] * amounts[entry] > most:
            akin, most = known[index], weights[index] * amounts[entry]
    return akin


def gather_evidence(
    visits: Visits,
    places: Places,
    rules: MiningRules,
    *,
    for_towns: bool = True,
    shared: csr_array | None = None,
) -> Evidence:
    """Unless it is `for_towns` too, it lacks the links that large cities do not weigh.

    A caller who has the `shared_visitors` of these visits can spare it that work.
    """
    size, enough = places.finest_count, rules.min_travellers
    visitors = count_people(visits.place, visits.user, size)
    visitors[visitors < rules.min_visitors] = 0
    visits = select(visits, visitors[visits.place] > 0)
    ratings = ratings_of(visits, size)
    moves = _onward(visits, size, 1, enough)
    by_link = {
        Link.MOVES: moves.log1p(),
        Link.SHARE: diags_array(1 / (visitors + 3)) @ moves,
        Link.EITHER_WAY: _onward(visits, size, _STEPS, enough, either_way=True).log1p(),
        Link.AFFINITY: 10 * ease(ratings, places.ancestors[CITY], enough),
        Link.ALIKE: also_visited(ratings, enough),
        Link.BESIDE: places_beside(places.vectors[:size], visitors),
    }
    if for_towns:
        by_link[Link.ONWARD] = _onward(visits, size, _STEPS, enough).log1p()
        shared = shared_visitors(ratings, enough) if shared is None else shared
        by_link[Link.TOGETHER] = vstack([shared, _from_regions(ratings, places, enough)])
    return Evidence(
        popularity=standing_of(places.vectors[:size], visitors, visits, rules.min_visitors),
        links=_joined(_by_period(visits, size, rules.min_visitors), by_link, len(places)),
    )


def _joined(by_period: csr_array, by_link: dict[Link, csr_array], places: int) -> csr_array:
    tables: list[csr_array] = []
    for link in Link:
        table = by_link.get(link, by_period[:0])
        tables += [table, csr_array((places - table.shape[0], by_period.shape[1]))]
    by_place = np.arange(places * _LINKS).reshape(_LINKS, places).T.ravel()
    stacked = vstack([by_period, *tables], format="csr")
    return compact(stacked[np.r_[:_PERIODS, _PERIODS + by_place]]).sorted_indices()


def _by_period(visits: Visits, size: int, min_people: int) -> csr_array:
    periods = periods_of(visits.arrived + visits.utc_offset_s)
    return count_people_by(
        np.concatenate(periods),
        np.tile(visits.place, len(periods)),
        np.tile(visits.user, len(periods)),
        shape=(_PERIODS, size),
        min_people=min_people,
    )


def _from_regions(ratings: csr_array, places: Places, min_people: int) -> csr_array:
    """A row for each region, with entries for districts: the people who visited it and the column's place."""
    size = places.finest_count
    membership = np.ones(size), (places.ancestors[DISTRICT, :size], np.arange(size))
    districts_visited = csr_array(ratings @ csr_array(membership, shape=(len(places), size)).T).sign()
    pairs = strongest_pairs(districts_visited, ratings.sign(), min_people, _MAX_PAIRS_OF_DISTRICT)
    return pairs.people[size:]


def _onward(visits: Visits, size: int, steps: int, min_people: int, either_way: bool = False) -> csr_array:
    """Each person counts at their most direct way between two places."""
    earlier, later = visits.pairs_within(steps)
    ends = visits.place[np.stack([earlier, later])]
    origin, destination = np.sort(ends, axis=0) if either_way else ends
    people = count_people_by(
        origin,
        destination,
        visits.user[earlier],
        shape=(size, size),
        min_people=min_people,
        weights=0.5 ** (later - earlier - 1),
    )
    return csr_array(people + people.T) if either_way else people
