"""What the root needs of one region. It names travellers, so no query service reads it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wellworn.core.arrays import Floats, Ints, Mask
from wellworn.core.groups import count_people, group_rows, run_starts, sorted_rows, sums
from wellworn.geo import Box
from wellworn.mining.atlas import Atlas
from wellworn.mining.inputs.histories import StayTable
from wellworn.mining.inputs.visits import Visits
from wellworn.mining.places.tree import CITY, DISTRICT, FINEST, ROOT
from wellworn.mining.queries import PLACE_METHODS, SEQUENCE_METHODS, place_scores, sequence_scores
from wellworn.mining.scores.interest import RegionalHits
from wellworn.mining.scores.profiles import Visitors
from wellworn.mining.scores.sequences import Sequences
from wellworn.regions.directory import Directory
from wellworn.regions.manifest import Totals, ceiling_key


class Links(NamedTuple):
    """A row for each visitor of each city."""

    user: Ints
    city: Ints
    visits: Ints  # to the city as a whole
    places: Ints
    experience: Floats  # a column for each level, of which the last two are filled
    dwell_s: Floats  # this and the next as in `Visitors`
    hours: Ints


class Journeys(NamedTuple):
    """The stays at places, of the trips that take in another city or region."""

    stays: bytes
    user: Ints
    began: Ints  # its trip, which has the same beginning in every region
    place: Ints


@dataclass(frozen=True)
class Contribution:
    atlas: Atlas  # of the cities, and the places of the journeys, which all rows below are of
    turnover: Floats  # of the region's own pairs
    legs: Sequences  # those of them that journeys may take
    users: list[tuple[str, str]]  # ids, and the names of those who are listed
    links: Links
    journeys: Journeys
    lengths: Floats  # see `lengths_of`
    ceilings: dict[str, float]
    bounds: Box | None
    visited_places: int
    own_sequences: int  # all but those between its cities
    directory: Directory
    totals: Totals


def links_of(atlas: Atlas, levels: list[Visits], scores: list[RegionalHits]) -> Links:
    visits, city_of = levels[0], atlas.places.ancestors[CITY]
    link, firsts = group_rows(visits.user, city_of[visits.place])
    experience = np.zeros((len(firsts), FINEST + 1))
    for level, own, hits in zip((FINEST, DISTRICT), levels, scores, strict=False):
        experience[:, level] = hits.in_city[group_rows(own.user, city_of[own.place])[1]]
    times = np.bincount(group_rows(levels[-1].user, levels[-1].place)[0])
    places = count_people(link, visits.place, len(firsts))
    visitors = Visitors.of(levels[-1])
    by_user = sorted_rows(visitors.user, visitors.place)
    profile = visitors.dwell_s[by_user], visitors.hours[by_user]
    return Links(visits.user[firsts], city_of[visits.place[firsts]], times, places, experience, *profile)


def legs_of(atlas: Atlas, row: Ints) -> Sequences:
    """The pairs below cities among the places that have a new `row`."""
    pairs = atlas.pairs
    legs = pairs.only((row[pairs.places] >= 0).all(axis=1) & (atlas.places.level[pairs.origins] > CITY))
    return legs.renumbered(row)


def journeys_of(atlas: Atlas, histories: StayTable, place: Ints, is_away: Mask) -> Journeys:
    rows, trip = np.flatnonzero(place >= 0), histories.trip
    is_journey = (
        count_people(trip[rows], atlas.places.ancestors[CITY, place[rows]], trip.max(initial=0) + 1) > 1
    )
    is_journey[trip[is_away]] = True
    rows = rows[is_journey[trip[rows]]]
    starts = run_starts(trip)
    began = histories.stays["arrived"][starts][starts.cumsum()[rows] - 1]
    stays = histories.stays.take(rows)
    stays["lat"] = stays["lon"] = 0
    return Journeys(stays.tobytes(), histories.user[rows], began, place[rows])


def lengths_of(atlas: Atlas, links: Links) -> Floats:
    """How long the scores under the root were before `hits` made that 1, in the shape of a `Scale`.

    Each had a sum of the number of links, so that is what says how much a region weighs in the world.
    """
    level, count = atlas.places.level, FINEST + 1
    totals = [sums(level, each[ROOT], count) for each in (atlas.scores.interest, atlas.scores.hits)]
    shares = np.array([*totals, links.experience.sum(axis=0)])
    return np.asarray(sums(level, atlas.places.visitors, count) / np.where(shares > 0, shares, np.inf))


def ceilings_of(atlas: Atlas) -> dict[str, float]:
    ceilings, level_of = {}, atlas.places.level
    for level in (FINEST, DISTRICT):
        for method in PLACE_METHODS:
            ceilings[ceiling_key(level, 1, method)] = place_scores(atlas, method, ROOT)[level_of == level]
        for length, table in ((2, atlas.pairs), (3, atlas.triples)):
            rows = np.flatnonzero(level_of[table.origins] == level)
            for method in SEQUENCE_METHODS:
                ceilings[ceiling_key(level, length, method)] = sequence_scores(
                    atlas, table, rows, method, ROOT
                )
    return {key: float(scores.max(initial=0)) for key, scores in ceilings.items()}


def bounds_of(directory: Directory) -> Box | None:
    if not len(directory.position):
        return None
    (south, west), (north, east) = (
        directory.position.min(axis=0).tolist(),
        directory.position.max(axis=0).tolist(),
    )
    return Box(west, south, east, north)
