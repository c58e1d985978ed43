"""The finest level: the spots where enough different people stay, beside the catalog's places."""

from typing import NamedTuple

import numpy as np

from wellworn.core.arrays import Floats, Ints, Mask
from wellworn.core.groups import count_people, group_rows, sum_vectors
from wellworn.core.times import DAY_S
from wellworn.geo import chord
from wellworn.mining.inputs.homes import Homes
from wellworn.mining.places.clustering import grid_cells, nearest, nearest_again, peaks
from wellworn.mining.places.optics import divide
from wellworn.mining.rules import DAY_STARTS_S, SPOT_RADIUS_M, VISITS_APART_S, MiningRules
from wellworn.tracking.stays import Stays

_SAME_AS_CATALOG_M = 100.0
_DENSITY_A_VISITOR = 0.25  # the least that a visitor adds to a summit when stays scatter widely


class Discovery(NamedTuple):
    centres: Floats  # unit vectors of the discovered places that may be published
    place: Ints  # of each stay: the catalog's places first, then those, or -1
    is_guarded: Mask  # of each stay: its spot is at a home, whether or not it may be published
    one_day_spots: int = 0  # that have enough visitors, and lack only a second day
    guarded_spots: int = 0  # that have enough visitors, but for a home


class _Spots(NamedTuple):
    centres: Floats
    visitors: Ints
    place: Ints  # of each stay: its index among the fixed places and then the centres, or -1


def discover(
    stays: Stays, points: Floats, user: Ints, catalog: Floats, homes: Homes, rules: MiningRules
) -> Discovery:
    """Finds the places of the stays, taken to be at `points`. All positions are unit vectors."""
    if not len(points):
        return Discovery(np.empty((0, 3)), np.empty(0, dtype=np.int64), np.empty(0, dtype=bool))
    distinct, catalog_place = np.unique(catalog, axis=0, return_index=True)
    by_optics = rules.discover_places and rules.clustering == "optics"
    centres, visitors, place = (_optics_spots if by_optics else _summit_spots)(points, user, distinct, rules)
    centre = place - len(distinct)

    guarded = homes.near(centres)
    if by_optics:  # a cluster has no summit, so a home's guests may be at its very edge
        guarded |= homes.at_doorstep(points[centre >= 0], centre[centre >= 0], len(centres))
    # The stays of a spot that is withheld go to no other place, or guests would pull it towards the home.
    crowded = visitors >= rules.min_visitors
    published = allowed = crowded & (~guarded | (visitors >= rules.min_visitors_near_homes))
    if rules.drop_routine and rules.min_visitors > 1:  # where one visitor is enough, so is one day
        published = allowed & _on_several_days(stays, centre, len(centres))
    renumbered = np.where(published, len(catalog) + np.cumsum(published) - 1, -1)
    return Discovery(
        centres[published],
        np.r_[catalog_place, renumbered, -1][place],
        np.r_[np.zeros(len(distinct), dtype=bool), guarded, False][place],
        one_day_spots=int(np.sum(allowed & ~published)),
        guarded_spots=int(np.sum(crowded & ~allowed)),
    )


def _on_several_days(stays: Stays, centre: Ints, centres: int) -> Mask:
    rows = np.flatnonzero(centre >= 0)
    arrived = (stays["arrived"] + stays["utc_offset_s"] - DAY_STARTS_S)[rows]
    first, last = np.full(centres, arrived.max(initial=0)), np.full(centres, arrived.min(initial=0))
    np.minimum.at(first, centre[rows], arrived)
    np.maximum.at(last, centre[rows], arrived)
    return np.asarray((last // DAY_S > first // DAY_S) & (last - first >= VISITS_APART_S))


def _summit_spots(points: Floats, user: Ints, fixed: Floats, rules: MiningRules) -> _Spots:
    """Gives each stay to the nearest fixed place or summit."""

    def settled(centres: Floats, guess: Ints) -> _Spots:
        place = nearest_again(np.concatenate([fixed, centres]), points, rules.place_radius_m, guess)
        return _centred(place, points, user, len(fixed), centres)

    centres = _summits(points, user, rules) if rules.discover_places else points[:0]
    guess = np.full(len(points), -1)
    # Stray summits go first, so that they cannot take a real place's outlying visitors.
    for min_visitors in ((rules.min_visitors + 1) // 2, 1):
        spots = settled(centres, guess)
        kept = _stand_alone(spots, fixed, min_visitors)
        renumbered = np.r_[: len(fixed), np.where(kept, len(fixed) + np.cumsum(kept) - 1, -1), -1]
        centres, guess = spots.centres[kept], renumbered[spots.place]
    return settled(centres, guess)


def _optics_spots(points: Floats, user: Ints, fixed: Floats, rules: MiningRules) -> _Spots:
    """Gives each stay to its own cluster, unless a fixed place is nearer than any."""
    radius_m = rules.place_radius_m
    cluster = divide(points, user, np.zeros_like(user), radius_m=radius_m, min_people=rules.min_visitors)
    spots = _centred(cluster, points, user, 0, np.zeros((cluster.max() + 1, 3)))
    kept = _stand_alone(spots, fixed, (rules.min_visitors + 1) // 2)
    is_member = kept[cluster] & (np.linalg.norm(points - spots.centres[cluster], axis=1) <= chord(radius_m))
    own = np.where(is_member, len(fixed) + np.cumsum(kept)[cluster] - 1, -1)
    place = nearest(np.concatenate([fixed, spots.centres[kept]]), points, radius_m)
    return _centred(np.where(place < len(fixed), place, own), points, user, len(fixed), spots.centres[kept])


def _stand_alone(spots: _Spots, fixed: Floats, min_visitors: int) -> Mask:
    return (spots.visitors >= min_visitors) & (nearest(fixed, spots.centres, _SAME_AS_CATALOG_M) < 0)


def _summits(points: Floats, user: Ints, rules: MiningRules) -> Floats:
    return peaks(
        points,
        _shares(grid_cells(points, rules.place_radius_m), user),
        radius_m=rules.place_radius_m,
        apart_m=SPOT_RADIUS_M,
        min_density=_DENSITY_A_VISITOR * rules.min_visitors,
    )


def _centred(place: Ints, points: Floats, user: Ints, fixed: int, centres: Floats) -> _Spots:
    """Moves each centre to the mean of its visitors."""
    rows = np.flatnonzero(place >= fixed)
    centre, user = place[rows] - fixed, user[rows]
    visitors = count_people(centre, user, len(centres))
    sums = sum_vectors(centre, points.take(rows, axis=0) * _shares(centre, user)[:, None], len(centres))
    moved = np.where(visitors[:, None], sums / np.maximum(visitors, 1)[:, None], centres)
    return _Spots(moved, visitors, place)


def _shares(spot: Ints, user: Ints) -> Floats:
    """Weights under which each visitor of a spot counts once, however often they came."""
    group, _ = group_rows(spot, user)
    return np.asarray(1 / np.bincount(group)[group])
