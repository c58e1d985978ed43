"""Atlases made of some of the places of others, without their sequences and experts."""

from collections.abc import Sequence
from dataclasses import fields, replace
from itertools import compress
from typing import Any

import numpy as np

from wellworn.core.arrays import Ints, Mask
from wellworn.core.groups import run_starts
from wellworn.geo import unit_vectors
from wellworn.maps.details import Details
from wellworn.mining.atlas import Atlas, Indexes, PlaceScores
from wellworn.mining.places.sites import Former, Site
from wellworn.mining.places.tree import CITY, DISTRICT, FINEST, ROOT, Places
from wellworn.mining.scores.experts import NO_EXPERTS
from wellworn.mining.scores.sequences import no_sequences
from wellworn.regions.building.cells import cells_of, touching

_TEXTS = ("ids", "names", "categories")
_NUMBERS = ("lat", "lon", "level", "radius_m", "visitors", "dwell_s", "busy_hours", "is_catalog")


def excerpt(parts: Sequence[tuple[Atlas, Mask]], **own: Any) -> tuple[Atlas, list[Ints]]:
    """The marked places and the regions above them, under the first part's root that there is.

    Also gives, for each part, the new row of each of its places or -1. `own` are other fields of `Atlas`.
    """
    chosen = [np.unique(atlas.places.ancestors[:, marked]) for atlas, marked in parts]
    part = np.repeat(np.arange(len(parts)), [np.count_nonzero(rows >= 0) for rows in chosen])
    chosen = [rows[rows >= 0] for rows in chosen]
    atlases = [atlas for atlas, _ in parts]
    level = np.concatenate([atlas.places.level[rows] for atlas, rows in zip(atlases, chosen, strict=True)])
    order = np.argsort(-level, kind="stable")[: np.count_nonzero(level != ROOT) + 1]
    new_row = np.full(len(level), len(order) - 1)
    new_row[order] = np.arange(len(order))
    renumbered = [np.full(len(atlas.places) + 1, -1) for atlas in atlases]  # the last stands for no parent
    for number, rows in enumerate(chosen):
        renumbered[number][rows] = new_row[part == number]

    def taken(columns: list[Any], axis: int = 0) -> Any:
        picked = [column.take(rows, axis) for column, rows in zip(columns, chosen, strict=True)]
        return np.concatenate(picked, axis).take(order, axis)

    sources = list(zip(part[order].tolist(), np.concatenate(chosen)[order].tolist(), strict=True))
    columns = {name: taken([getattr(atlas.places, name) for atlas in atlases]) for name in _NUMBERS}
    for name in _TEXTS:
        columns[name] = tuple(getattr(atlases[number].places, name)[row] for number, row in sources)
    ids = set(columns["ids"])
    former = own.pop(
        "former", tuple(one for atlas in atlases for one in atlas.former if one.successor in ids)
    )
    parent = taken([new[atlas.places.parent] for atlas, new in zip(atlases, renumbered, strict=True)])
    places = Places.of(former, parent=parent, **columns)
    scores = (
        taken([getattr(atlas.scores, each.name) for atlas in atlases], -1) for each in fields(PlaceScores)
    )
    joined = Atlas(
        places=places,
        scores=PlaceScores(*scores),
        pairs=no_sequences(2),
        triples=no_sequences(3),
        experts=NO_EXPERTS,
        hidden=(),
        rules=atlases[0].rules,
        missing=None,
        grounds={},
        indexes=Indexes.of(places, own.get("hidden", ()), former),
        details=Details.of([atlases[number].details[row] for number, row in sources]),
        former=former,
    )
    return replace(joined, **own), renumbered


def only_places(atlas: Atlas) -> Atlas:
    """All that a later build inherits."""
    everything = np.ones(len(atlas.places), dtype=bool)
    return excerpt([(atlas, everything)], hidden=atlas.hidden, former=atlas.former, grounds=atlas.grounds)[0]


def inherited(previous: Sequence[Atlas], cells: Ints) -> Atlas | None:
    """What these cells held before, whichever regions they were in. It lends its ids to the next build."""
    if not previous:
        return None

    def here(sites: Sequence[Site] | Sequence[Former]) -> list[bool]:
        points = unit_vectors([site.lat for site in sites], [site.lon for site in sites])
        return list(touching(points, cells))

    marked = [(atlas.places.level == FINEST) & touching(atlas.places.vectors, cells) for atlas in previous]
    if (
        len(previous) == 1
        and marked[0].sum() == previous[0].places.finest_count
        and all(here(previous[0].hidden))
    ):
        return previous[0]
    parts = [
        (_without_ids_of_others(atlas, cells), rows) for atlas, rows in zip(previous, marked, strict=True)
    ]
    regions = {
        atlas.places.ids[row]
        for atlas, rows in parts
        for row in np.unique(atlas.places.ancestors[:, rows]).tolist()
    }
    former = (
        one
        for atlas in previous
        for one, is_here in zip(atlas.former, here(atlas.former), strict=True)
        if is_here or one.successor in regions
    )
    return excerpt(
        parts,
        hidden=tuple(site for atlas in previous for site in compress(atlas.hidden, here(atlas.hidden))),
        former=tuple({one.id: one for one in former}.values()),
        grounds={id: ground for atlas in previous for id, ground in atlas.grounds.items()},
    )[0]


def _without_ids_of_others(atlas: Atlas, cells: Ints) -> Atlas:
    """A city or district that a new border cuts leaves its id to the side with its most visited place."""
    places, ids = atlas.places, list(atlas.places.ids)
    finest = slice(places.finest_count)
    for level in (CITY, DISTRICT):
        region = places.ancestors[level, finest]
        order = np.lexsort((-places.visitors[finest], region))
        best = order[run_starts(region[order])]
        for row in region[best[~np.isin(cells_of(places.vectors[best]), cells)]].tolist():
            ids[row] = ""
    return replace(atlas, places=replace(places, ids=tuple(ids)))
