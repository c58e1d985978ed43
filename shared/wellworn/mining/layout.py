"""Which places there are, and which stay belongs to which: all that comes before counting and scoring."""

from dataclasses import dataclass, replace

import numpy as np

from wellworn.arrays import Floats, Ints
from wellworn.catalog import Catalog
from wellworn.geo import unit_vectors
from wellworn.mining.atlas import Atlas
from wellworn.mining.discovery import discover
from wellworn.mining.edits import apply_edits
from wellworn.mining.groups import count_people
from wellworn.mining.hierarchy import Tree, by_city, grow_tree
from wellworn.mining.histories import StayTable
from wellworn.mining.identity import claims_by_position, identify
from wellworn.mining.naming import name_from_labels, name_regions
from wellworn.mining.places import FINEST, ancestors_of
from wellworn.mining.rules import MiningRules
from wellworn.mining.sites import Site, checked_in_at, site_vectors


@dataclass(frozen=True)
class Layout:
    tree: Tree
    hidden: tuple[Site, ...]
    place: Ints  # of each stay: a finest place that may be published with its visits, or -1


def lay_out(
    histories: StayTable, homes: Floats, catalog: Catalog, previous: Atlas | None, rules: MiningRules
) -> Layout:
    sites, place = _finest_sites(histories, homes, catalog, previous, rules)
    visitors = count_people(place + 1, histories.user, len(sites) + 1)[1:]
    visitors[visitors < rules.min_visitors] = 0

    def tree_of(shown: Ints) -> Tree:
        finest, reserved = [sites[index] for index in shown], {site.id for site in sites}
        return grow_tree(finest, visitors[shown], previous.places if previous else None, reserved)

    # Hiding a region hides what it holds. The tree is then grown again, so that no trace is left.
    edited = apply_edits(sites, np.full(len(sites), FINEST), catalog.edits)
    shown = np.flatnonzero([not site.hidden for site in edited])
    tree = tree_of(shown)
    hiding = np.array([site.hidden for site in apply_edits(tree.sites, tree.level, catalog.edits)])
    if (hiding[len(shown) :]).any():
        shown = shown[~hiding[ancestors_of(tree.level, tree.parent)[:FINEST, : len(shown)]].any(axis=0)]
        tree = tree_of(shown)
    tree, order = by_city(tree)
    shown = shown[order]

    # The edits of hidden places are spent: applied again, they would land on a neighbour.
    hidden = tuple(sites[index] for index in np.setdiff1d(np.arange(len(sites)), shown))
    hidden_ids = {site.id for site in hidden}
    renames = [edit for edit in catalog.edits if not edit.hidden and edit.id not in hidden_ids]
    named = apply_edits(name_from_labels(tree, catalog.labels), tree.level, renames)
    named = name_regions(named, ancestors_of(tree.level, tree.parent), visitors[shown])

    renumbered = np.full(len(sites) + 1, -1)
    renumbered[shown] = np.where(visitors[shown], np.arange(len(shown)), -1)
    return Layout(replace(tree, sites=named), hidden, renumbered[place])


def _finest_sites(
    histories: StayTable, homes: Floats, catalog: Catalog, previous: Atlas | None, rules: MiningRules
) -> tuple[list[Site], Ints]:
    """The catalog's places and the discovered ones, and for each shared stay its index among them."""
    entries = sorted(catalog.places, key=lambda entry: entry.id)
    listed = [Site(one.id, one.lat, one.lon, one.name, one.category, is_catalog=True) for one in entries]
    place = np.where(histories.shared, checked_in_at(listed, histories.stays), -1)

    rows = np.flatnonzero(histories.shared & (place < 0))
    stays = histories.stays[rows]
    points = unit_vectors(stays["lat"], stays["lon"])
    before = _discovered_before(previous)
    # A check-in at a discovered place follows it, wherever that place has moved since.
    checked_in = checked_in_at(before, stays)
    points[checked_in >= 0] = site_vectors(before)[checked_in[checked_in >= 0]]

    centres, place[rows] = discover(points, histories.user[rows], site_vectors(listed), homes, rules)
    discovered = identify(centres, FINEST, claims_by_position(centres, before), {site.id for site in listed})
    return listed + discovered, place


def _discovered_before(previous: Atlas | None) -> list[Site]:
    if previous is None:
        return []
    places = previous.places
    shown = np.flatnonzero(~places.is_catalog[: places.finest_count]).tolist()
    sites = [Site(places.ids[index], places.lat[index], places.lon[index]) for index in shown]
    return sites + [site for site in previous.hidden if not site.is_catalog]
