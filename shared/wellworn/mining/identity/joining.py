"""Discovered spots take the identities of the mapped things that explain them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from shapely.geometry.base import BaseGeometry

from wellworn.core.arrays import Ints, Mask
from wellworn.core.catalog import Ground
from wellworn.core.groups import count_people
from wellworn.geo import distance_m
from wellworn.maps.details import Description
from wellworn.mining.identity.crowds import Crowds
from wellworn.mining.identity.explaining import REACH_M, Explainer
from wellworn.mining.identity.things import LARGE_M2, Things
from wellworn.mining.inputs.histories import StayTable
from wellworn.mining.places.hiding import hidden_by
from wellworn.mining.places.sites import Site
from wellworn.mining.places.successors import PublishedPlaces


@dataclass
class Joined:
    """The catalog's places and the spots, and after them the mapped places that people have been to."""

    sites: list[Site]
    counts_for: list[int]  # itself, but for a spot that has joined another site
    is_hidden: list[bool]
    descriptions: dict[str, Description] = field(default_factory=dict)  # of the mapped places
    landmarks: dict[str, Description] = field(default_factory=dict)  # that each spot is near
    outlines: dict[int, BaseGeometry] = field(default_factory=dict)
    site_of_thing: dict[int, int] = field(default_factory=dict)

    @classmethod
    def unmapped(cls, spots: list[Site], is_hidden: Mask) -> "Joined":
        return cls(list(spots), list(range(len(spots))), is_hidden.tolist())


def join(
    joined: Joined,
    place: Ints,
    histories: StayTable,
    things: Things,
    before: PublishedPlaces,
    grounds: Collection[Ground],
    *,
    named: Collection[str],
    enough: int,
) -> None:
    """`place` is each stay's spot. One that the operator has `named` is not withheld as private."""
    explainer = Explainer(things)
    explained = _explain(joined.sites, place, histories, explainer, before)
    spots_of: dict[int, list[int]] = {one: [] for one in _checked_in_at(histories, explainer, enough)}
    for spot, (thing, is_private, landmark) in explained.items():
        if is_private:
            joined.is_hidden[spot] |= joined.sites[spot].id not in named
        elif 0 <= thing < things.place_count:
            spots_of.setdefault(thing, []).append(spot)
        if landmark >= 0:
            joined.landmarks[joined.sites[spot].id] = things.description(landmark)

    mapped = {thing: things.site(thing) for thing in sorted(spots_of)}
    covered = {index for indices in hidden_by(grounds, list(mapped.values())) for index in indices}
    held, neighbours = ({id for one in grounds for id in getattr(one, of)} for of in ("held", "neighbours"))
    was_shown = {site.id for site in before.shown}
    was_shown |= {one.id for one in before.former if one.successor in was_shown}
    namesakes = _namesakes(joined.sites)
    for index, (thing, site) in enumerate(mapped.items()):
        shown = [spot for spot in spots_of[thing] if not joined.is_hidden[spot]]
        is_spared = site.id in neighbours or any(joined.sites[spot].id in was_shown for spot in shown)
        is_hidden = site.id in held or (len(shown) < len(spots_of[thing]) and not is_spared)
        if index in covered and not is_hidden:
            continue  # a crowd beside hidden ground must not take the name of what stands on it
        target = _twin_in_catalog(site, things.area_m2.item(thing), joined.sites, namesakes)
        if target is None:
            target = len(joined.sites)
            joined.sites.append(replace(site, radius_m=float(np.sqrt(things.area_m2[thing] / np.pi))))
            joined.counts_for.append(target)
            joined.is_hidden.append(is_hidden)
            joined.descriptions[site.id] = things.description(thing)
        elif is_hidden:
            continue
        joined.site_of_thing[thing] = target
        for spot in spots_of[thing] if is_hidden else shown:
            joined.counts_for[spot] = target
        if shown and things.area_m2[thing] >= LARGE_M2:
            joined.outlines[target] = things.outlines(np.array([thing]))[0]


def _explain(
    sites: list[Site], place: Ints, histories: StayTable, explainer: Explainer, before: PublishedPlaces
) -> dict[int, tuple[int, bool, int]]:
    things, first = explainer.things, sum(site.is_catalog for site in sites)
    rows = np.flatnonzero(place >= first)
    stays, spot = histories.stays.take(rows), place[rows] - first
    lat, lon = np.reshape([(site.lat, site.lon) for site in sites[first:]], (-1, 2))[spot].T
    # A check-in follows its id, so its own position may be anywhere.
    is_astray = distance_m(stays["lat"], stays["lon"], lat, lon) > 2 * REACH_M
    stays["lat"][is_astray], stays["lon"][is_astray] = lat[is_astray], lon[is_astray]
    crowds = Crowds.of(stays, histories.user[rows], spot, len(sites) - first)
    successor = {one.id: one.successor for one in before.former if one.is_spot}
    chosen = [
        things.place_named(successor[site.id]) if site.id in successor else -1 for site in sites[first:]
    ]
    found = explainer.explain(crowds, np.array(chosen, np.int64))
    return dict(enumerate(zip(*(column.tolist() for column in found), strict=True), first))


def _checked_in_at(histories: StayTable, explainer: Explainer, min_visitors: int) -> list[int]:
    """The mapped places that check-ins alone make known, as they do a catalog's."""
    rows = np.flatnonzero(histories.shared & (histories.stays["place"] != 0))
    named = explainer.things.places_named(histories.stays["place"][rows])
    people = count_people(named + 1, histories.user[rows], 1)
    known = np.flatnonzero(people[1:] >= min_visitors)
    return list(known[~explainer.traits.is_private[known]].tolist())


def _namesakes(sites: list[Site]) -> dict[str, list[int]]:
    """The catalog's places, by id and by name."""
    found: dict[str, list[int]] = {}
    for index, site in enumerate(sites):
        if site.is_catalog:
            for key in (site.id, (site.name or "").casefold()):
                found.setdefault(key, []).append(index)
    return found


def _twin_in_catalog(
    site: Site, area_m2: float, sites: list[Site], namesakes: Mapping[str, list[int]]
) -> int | None:
    for index in namesakes.get(site.id, []) + namesakes.get((site.name or site.id).casefold(), []):
        twin = sites[index]
        if twin.id == site.id or distance_m(site.lat, site.lon, twin.lat, twin.lon) <= REACH_M + area_m2**0.5:
            return index
    return None
