"""From everybody's stays to an atlas. It holds only what passes `rules`, so no route has to check."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wellworn.core.arrays import Floats, Ints
from wellworn.core.catalog import Catalog
from wellworn.core.groups import medians
from wellworn.core.traveller import Traveller
from wellworn.geo import arc_m, unit_vectors
from wellworn.maps.city_map import CityMap
from wellworn.mining.atlas import Atlas, Indexes, PlaceScores
from wellworn.mining.inputs.histories import StayTable, gather
from wellworn.mining.inputs.visits import Elsewhere, Visits
from wellworn.mining.places.layout import Layout, lay_out
from wellworn.mining.places.sites import site_vectors
from wellworn.mining.places.tree import CITY, DISTRICT, FINEST, Places, ancestors_of
from wellworn.mining.rules import RADIUS_STEP_M, MiningRules
from wellworn.mining.scores.experts import find_experts
from wellworn.mining.scores.interest import RegionalHits, regional_hits
from wellworn.mining.scores.profiles import Visitors, busy_hours, typical_dwell_s, visitors_a_day
from wellworn.mining.scores.sequences import join_sequences, mine_sequences

_NO_CATALOG, _DEFAULT_RULES = Catalog(), MiningRules()


class Mined(NamedTuple):
    """Only the atlas may be published."""

    atlas: Atlas
    visits: Visits  # that it rests on
    elsewhere: Elsewhere


def mine(
    travellers: Sequence[Traveller],
    catalog: Catalog = _NO_CATALOG,
    previous: Atlas | None = None,
    rules: MiningRules = _DEFAULT_RULES,
    *,
    maps: Sequence[CityMap] = (),
) -> Mined:
    """Places keep the ids that they had in `previous`.

    The order of `travellers` changes nothing but the `user` columns, which index it.
    """
    by_id = sorted(range(len(travellers)), key=lambda index: travellers[index].id)
    travellers = [travellers[index] for index in by_id]
    histories, homes = gather(travellers, rules)
    layout = lay_out(histories, homes, catalog, previous, rules, maps=maps)
    atlas, (visits, *_), _ = score_places(layout, histories, travellers, rules)
    given_index = np.array(by_id, dtype=np.int64)
    return Mined(atlas, visits.with_users(given_index), stays_elsewhere(histories, layout.place, given_index))


def score_places(
    layout: Layout, histories: StayTable, travellers: Sequence[Traveller], rules: MiningRules
) -> tuple[Atlas, list[Visits], list[RegionalHits]]:
    """The atlas, and for finest places, districts and cities the visits and scores that it rests on."""
    visits = histories.visits(layout.place)
    ancestors = ancestors_of(layout.tree.level, layout.tree.parent)
    ranked = [visits, *(visits.to_regions(ancestors[level]) for level in (DISTRICT, CITY))]
    places = _describe(layout, histories, ranked, rules)
    scores = [regional_hits(level, places) for level in ranked]
    raw_scores = [regional_hits(level, places, count_repeats=True).interest for level in ranked]
    sequences = [mine_sequences(*each, rules.min_travellers) for each in zip(ranked, scores, strict=True)]
    frequency = np.select(
        [places.level == level for level in (FINEST, DISTRICT, CITY)],
        [visitors_a_day(level, places.visitors) for level in ranked],
    )
    atlas = Atlas(
        places=places,
        scores=PlaceScores(
            interest=np.sum([score.interest for score in scores], axis=0),
            hits=np.sum(raw_scores, axis=0),
            count=places.visitors.astype(np.float64),
            frequency=frequency,
        ),
        pairs=join_sequences([pairs for pairs, _ in sequences]),
        triples=join_sequences([triples for _, triples in sequences]),
        experts=find_experts(travellers, visits, scores[0].experience, places),
        hidden=layout.hidden,
        grounds=layout.grounds,
        indexes=Indexes.of(places, layout.hidden, layout.former, layout.outlines),
        details=layout.details,
        former=layout.former,
        rules=rules,
        missing=layout.missing,
    )
    return atlas, ranked, scores


def stays_elsewhere(histories: StayTable, place: Ints, given_index: Ints) -> Elsewhere:
    rows = np.flatnonzero(histories.shared & (place < 0))
    rows = rows[given_index[histories.user[rows]].argsort(kind="stable")]
    columns = (histories.stays[field][rows] for field in ("arrived", "lat", "lon"))
    return Elsewhere(given_index[histories.user[rows]], *columns)


def _describe(layout: Layout, histories: StayTable, levels: list[Visits], rules: MiningRules) -> Places:
    # Each level's visits are at that level's places alone, so their figures simply add up.
    tree, size, enough = layout.tree, len(layout.tree.sites), rules.min_visitors
    visitors = list(map(Visitors.of, levels))
    visitors.append(visitors[-1].at(np.full_like(visitors[-1].place, size - 1)))  # the root's are its cities'
    return Places.of(
        former=layout.former,
        ids=tuple(site.id for site in tree.sites),
        names=tuple(site.name for site in tree.sites),
        categories=tuple(site.category for site in tree.sites),
        lat=np.array([site.lat for site in tree.sites], dtype=np.float64),
        lon=np.array([site.lon for site in tree.sites], dtype=np.float64),
        level=tree.level,
        parent=tree.parent,
        radius_m=_radii_m(layout, histories, ancestors_of(tree.level, tree.parent), rules.place_radius_m),
        visitors=np.sum([np.bincount(each.place, minlength=size) for each in visitors], axis=0),
        dwell_s=np.sum([typical_dwell_s(each, size, enough) for each in visitors], axis=0),
        busy_hours=np.sum([busy_hours(each, size, enough) for each in visitors], axis=0, dtype=np.uint8),
        is_catalog=np.array([site.is_catalog for site in tree.sites], dtype=bool),
    )


def _radii_m(layout: Layout, histories: StayTable, ancestors: Ints, max_radius_m: float) -> Floats:
    """A finest place reaches twice as far as its median stay: the farthest would be one person's.

    One with an outline is as wide as that. A region reaches to the edge of its farthest place.
    """
    centres = site_vectors(layout.tree.sites)
    rows = np.flatnonzero(layout.place >= 0)
    place, points = (
        layout.place[rows],
        unit_vectors(histories.stays["lat"][rows], histories.stays["lon"][rows]),
    )
    median_m = medians(place, arc_m(np.linalg.norm(points - centres[place], axis=1)), len(centres))
    radius_m = np.clip(_rounded_up(2 * median_m), RADIUS_STEP_M, max_radius_m)
    radius_m = np.maximum(radius_m, _rounded_up(np.array([site.radius_m for site in layout.tree.sites])))
    finest = np.flatnonzero(layout.tree.level == FINEST)
    for region in ancestors[:FINEST, finest]:
        reach_m = arc_m(np.linalg.norm(centres[finest] - centres[region], axis=1)) + radius_m[finest]
        np.maximum.at(radius_m, region, _rounded_up(reach_m))
    return radius_m


def _rounded_up(length_m: Floats) -> Floats:
    return np.ceil(length_m / RADIUS_STEP_M) * RADIUS_STEP_M
