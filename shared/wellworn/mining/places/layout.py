"""Which places there are, and which stay belongs to which: all that comes before counting and scoring."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from shapely.geometry.base import BaseGeometry

from wellworn.core.arrays import Floats, Ints, Mask
from wellworn.core.catalog import Catalog, Ground
from wellworn.core.groups import count_people
from wellworn.geo import unit_vectors
from wellworn.maps.city_map import CityMap
from wellworn.maps.details import Details
from wellworn.maps.prominence import describe_catalog
from wellworn.mining.atlas import Atlas
from wellworn.mining.identity.joining import Joined, join
from wellworn.mining.identity.settling import settle
from wellworn.mining.identity.things import Things
from wellworn.mining.inputs.histories import StayTable
from wellworn.mining.inputs.homes import Homes
from wellworn.mining.places.discovery import Discovery, discover
from wellworn.mining.places.edits import targets_of
from wellworn.mining.places.hiding import grounds_of, hidden_by, stays_on
from wellworn.mining.places.hierarchy import Tree, by_city, grow_tree
from wellworn.mining.places.lasting_ids import claims_by_position, identify
from wellworn.mining.places.naming import describe
from wellworn.mining.places.sites import Former, Site, checked_in_at, site_vectors
from wellworn.mining.places.successors import PublishedPlaces, follow_ids
from wellworn.mining.places.tree import FINEST
from wellworn.mining.rules import MiningRules


@dataclass(frozen=True)
class Layout:
    tree: Tree
    details: Details  # of the tree's sites
    hidden: tuple[Site, ...]
    former: tuple[Former, ...]
    outlines: dict[str, BaseGeometry]  # of the large mapped places
    grounds: dict[str, Ground]
    place: Ints  # of each stay: a finest place that may be published with its visits, or -1
    missing: str | None  # why no stay has one


def lay_out(
    histories: StayTable,
    homes: Homes,
    catalog: Catalog,
    previous: Atlas | None,
    rules: MiningRules,
    *,
    maps: Sequence[CityMap] = (),
    owns: Callable[[Floats], Mask] | None = None,
) -> Layout:
    """Sites at whose unit vectors `owns` is false are another region's: they only take their own stays."""
    before = (
        PublishedPlaces(previous.shown_sites(), previous.hidden, previous.former)
        if previous
        else PublishedPlaces()
    )
    grounds, things = grounds_of(catalog, previous), Things(maps)
    joined, place, found = _find_sites(
        histories, homes, catalog, things, before, list(grounds.values()), rules
    )
    sites, counts_for = joined.sites, np.array(joined.counts_for, dtype=np.int64)
    crowded = any(joined.is_hidden) and bool(_visitors(found.place, histories, len(sites), rules).any())

    def are_ours(some: Sequence[Site]) -> Mask:
        return owns(site_vectors(some)) if owns else np.ones(len(some), dtype=bool)

    is_place, is_ours = counts_for == np.arange(len(sites)), are_ours(sites)
    is_hidden = np.array(joined.is_hidden, dtype=bool)
    is_shown = is_place & is_ours & ~is_hidden
    place[~np.r_[is_shown, False][place]] = -1
    visitors = _visitors(place, histories, len(sites), rules)
    # A spot that was discovered only through stays on hidden ground goes with them. A mapped place stays on
    # its map, as if nobody had come.
    is_shown &= (visitors > 0) | np.array([site.is_catalog for site in sites], dtype=bool)
    is_hidden |= ~is_shown & ~np.array([site.is_mapped for site in sites], dtype=bool)
    shown, hidden = np.flatnonzero(is_shown), np.flatnonzero(is_place & is_ours & is_hidden)
    spots = [
        Former(sites[spot].id, sites[spot].lat, sites[spot].lon, sites[counts_for[spot]].id, is_spot=True)
        for spot in np.flatnonzero(~is_place & is_ours[counts_for])
    ]
    now = PublishedPlaces([sites[index] for index in shown], tuple(sites[index] for index in hidden), spots)

    reserved, places_before = {*grounds, *(site.id for site in sites)}, previous.places if previous else None
    grown = grow_tree(list(now.shown), visitors[shown], places_before, now.ids_in(before), reserved, rules)
    tree, order = by_city(grown)
    shown = shown[order]
    others = [*tree.sites[len(shown) :], *(sites[index] for index in np.flatnonzero(is_place & ~is_ours))]
    former = follow_ids(before, now, tree.merged, [site.id for site in others], things.has_place)
    if owns:
        is_here = are_ours([one.as_site() for one in former])
        ids = {site.id for site in (*tree.sites, *now.hidden)}
        former = tuple(one for one, here in zip(former, is_here, strict=True) if here or one.successor in ids)

    # The edits of hidden places are spent: applied again, they would land on a neighbour.
    spent = {site.id for site in (*now.hidden, *others[len(tree.sites) - len(shown) :])}
    live = [one for one in catalog.edits if not one.hidden and one.id not in spent]
    redrawn = [Former(one.id, one.lat, one.lon, id) for one in live if (id := things.own_id(one.id))]
    edits = targets_of(live, tree, [*redrawn, *former])
    in_catalog = describe_catalog(catalog.places, {sites[index].id for index in np.flatnonzero(visitors)})
    known = dict(zip((one.id for one in catalog.places), in_catalog, strict=True))
    known |= joined.descriptions
    described = describe(tree, visitors[shown], known, joined.landmarks, catalog.labels, maps, edits)
    named = [
        site
        if (site.name, site.category) == (its.name, its.category)
        else replace(site, name=its.name, category=its.category)
        for site, its in zip(tree.sites, described, strict=True)
    ]

    renumbered = np.full(len(sites) + 1, -1)
    renumbered[shown] = np.where(visitors[shown], np.arange(len(shown)), -1)
    return Layout(
        tree=replace(tree, sites=named),
        details=Details.of(described),
        hidden=tuple(now.hidden),
        former=former,
        outlines={sites[index].id: outline for index, outline in joined.outlines.items() if is_shown[index]},
        grounds=grounds,
        place=renumbered[place],
        missing=None if visitors.any() else _why_empty(histories, found, rules, hides_crowds=crowded),
    )


def _visitors(place: Ints, histories: StayTable, sites: int, rules: MiningRules) -> Ints:
    """Of each site, or 0 if they are too few."""
    rows = np.flatnonzero(place >= 0)
    visitors = count_people(place[rows], histories.user[rows], sites)
    return np.where(visitors >= rules.min_visitors, visitors, 0)


def _why_empty(histories: StayTable, found: Discovery, rules: MiningRules, *, hides_crowds: bool) -> str:
    """Every user reads this, so each cause rests on enough people, and none says where."""
    enough = f"{rules.min_visitors} visitors"
    if found.one_day_spots:
        return f"a spot has {enough}, but all on one day; a place needs visits on two"
    if found.guarded_spots or hides_crowds:
        return f"every spot with {enough} is hidden, or withheld for privacy"
    if len(np.unique(histories.user[~histories.shared])) >= rules.min_visitors:
        return f"no spot has {enough} yet, leaving out routine, private and copied stays"
    return f"no spot has {enough} yet"


def _find_sites(
    histories: StayTable,
    homes: Homes,
    catalog: Catalog,
    things: Things,
    before: PublishedPlaces,
    grounds: list[Ground],
    rules: MiningRules,
) -> tuple[Joined, Ints, Discovery]:
    """The sites, the one that each stay counts for, and where discovery alone had put it."""
    spots, found = _discover_spots(histories, homes, catalog, before, rules)
    is_hidden = np.zeros(len(spots), dtype=bool)
    for covered in hidden_by(grounds, spots):
        is_hidden[covered] = True
    joined, place = Joined.unmapped(spots, is_hidden), found.place.copy()
    place[stays_on(grounds, spots, histories.stays, place)] = -1
    if len(things):
        named = {edit.id for edit in catalog.edits if edit.name or edit.category}
        join(joined, found.place, histories, things, before, grounds, named=named, enough=rules.min_visitors)
        place = settle(joined, place, found.is_guarded, histories, homes, things, grounds, rules)
    return joined, place, found


def _discover_spots(
    histories: StayTable, homes: Homes, catalog: Catalog, before: PublishedPlaces, rules: MiningRules
) -> tuple[list[Site], Discovery]:
    """The catalog's places and the discovered ones, and what was found of all stays."""
    entries = sorted(catalog.places, key=lambda entry: entry.id)
    listed = [Site(one.id, one.lat, one.lon, one.name, one.category, is_catalog=True) for one in entries]
    place = np.where(histories.shared, checked_in_at(listed, histories.stays), -1)

    rows = np.flatnonzero(histories.shared & (place < 0))
    stays = histories.stays.take(rows)
    points = unit_vectors(stays["lat"], stays["lon"])
    # A check-in at a discovered place follows it, wherever that place has moved and whatever it has become.
    if stays["place"].any():
        ends = before.whereabouts()
        checked_in = checked_in_at(ends, stays)
        points[checked_in >= 0] = site_vectors(ends)[checked_in[checked_in >= 0]]

    found = discover(stays, points, histories.user[rows], site_vectors(listed), homes, rules)
    is_guarded = np.zeros(len(place), dtype=bool)
    place[rows], is_guarded[rows] = found.place, found.is_guarded
    claims = claims_by_position(found.centres, [spot for spot, _ in before.spots() if not spot.is_catalog])
    discovered = identify(found.centres, FINEST, claims, {site.id for site in listed})
    return listed + discovered, found._replace(place=place, is_guarded=is_guarded)
