"""One region's model, from the shares of those who have been there."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from wellworn.core.arrays import Floats, Ints, Mask
from wellworn.core.traveller import Traveller
from wellworn.geo import unit_vectors
from wellworn.maps.city_map import CityMap
from wellworn.mining.atlas import Atlas
from wellworn.mining.build import score_places, stays_elsewhere
from wellworn.mining.inputs.histories import StayTable, pool
from wellworn.mining.inputs.homes import Homes
from wellworn.mining.inputs.visits import Elsewhere, Visits
from wellworn.mining.places.layout import lay_out
from wellworn.mining.places.tree import CITY
from wellworn.mining.rules import MiningRules
from wellworn.mining.scores.sequences import turnover
from wellworn.model import Model
from wellworn.recommending.recommender import fit
from wellworn.regions.building.cells import cells_of, touching, zones_with
from wellworn.regions.building.contribution import (
    Contribution,
    bounds_of,
    ceilings_of,
    journeys_of,
    legs_of,
    lengths_of,
    links_of,
)
from wellworn.regions.building.excerpts import excerpt, inherited
from wellworn.regions.building.plan import RegionPlan
from wellworn.regions.building.shares import Share
from wellworn.regions.directory import Directory
from wellworn.regions.manifest import Totals

FIRST_ROOT_ID = "world-0000000000"


def build_region(
    plan: RegionPlan,
    shares: Iterable[tuple[str, Share]],
    previous: Sequence[Atlas],
    maps: Sequence[CityMap],
    rules: MiningRules,
    now: int,
) -> tuple[Model, Contribution]:
    """`previous` are the atlases that held any of its cells. `shares` come in the order of the plan."""
    atlas, visits, elsewhere, parts = _mine(plan, shares, previous, maps, rules)
    recommender = fit(atlas, visits, elsewhere, rules, is_alone=plan.is_alone)
    model = Model(atlas, recommender, now, len(np.unique(visits.user)), len(visits))
    return model, parts(totals=Totals.of(model))


def _mine(
    plan: RegionPlan,
    shares: Iterable[tuple[str, Share]],
    previous: Sequence[Atlas],
    maps: Sequence[CityMap],
    rules: MiningRules,
) -> tuple[Atlas, Visits, Elsewhere, partial[Contribution]]:
    """The stays are freed when this returns, before the recommenders need the memory."""

    def owns(points: Floats) -> Mask:
        return np.isin(cells_of(points), plan.cells)

    travellers, histories, homes, is_shared = _pooled(shares, plan.cells, rules)
    layout = lay_out(
        histories, homes, plan.catalog, inherited(previous, plan.cells), rules, maps=maps, owns=owns
    )
    if sites := layout.tree.sites:  # all regions have one root
        root_id = next((atlas.places.ids[-1] for atlas in previous if len(atlas.places)), FIRST_ROOT_ID)
        sites[-1] = replace(sites[-1], id=root_id)

    # Somebody who stops in another region did not go straight from one of our places to the next.
    is_away, rows = np.zeros_like(is_shared), np.flatnonzero(is_shared & (layout.place < 0))
    is_away[rows] = ~owns(unit_vectors(histories.stays["lat"][rows], histories.stays["lon"][rows]))
    at_home = replace(histories, trip=histories.trip + is_away.cumsum())
    atlas, levels, scores = score_places(layout, at_home, travellers, rules)

    places, links = atlas.places, links_of(atlas, levels, scores)
    journeys, is_wanted = journeys_of(atlas, histories, layout.place, is_away), places.level == CITY
    is_wanted[journeys.place] = True
    summary, (row,) = excerpt([(atlas, is_wanted)])
    visitors, user = np.unique(links.user, return_inverse=True)
    directory = Directory.of(atlas)
    parts = partial(
        Contribution,
        atlas=summary,
        turnover=turnover(atlas.pairs, len(places))[:, row[:-1] >= 0],
        legs=legs_of(atlas, row),
        users=[(each.id, each.name if each.listed else "") for each in map(travellers.__getitem__, visitors)],
        links=links._replace(user=user, city=row[links.city]),
        journeys=journeys._replace(user=visitors.searchsorted(journeys.user), place=row[journeys.place]),
        lengths=lengths_of(atlas, links),
        ceilings=ceilings_of(atlas),
        bounds=bounds_of(directory),
        visited_places=len(atlas.visited_within(None)),
        own_sequences=sum(
            int(np.sum(places.level[each.origins] > CITY)) for each in (atlas.pairs, atlas.triples)
        ),
        directory=directory,
    )
    # Ids are random, so in their order the same data would teach other weights in each instance.
    by_name = np.argsort([each.name for each in travellers], kind="stable").argsort()
    return atlas, levels[0].with_users(by_name), stays_elsewhere(histories, layout.place, by_name), parts


def _pooled(
    shares: Iterable[tuple[str, Share]], cells: Ints, rules: MiningRules
) -> tuple[list[Traveller], StayTable, Homes, Mask]:
    """Stays beyond the margin keep their trips whole, but are not shared here. The mask has them too."""
    travellers, histories, is_shared = [], [], [np.empty(0, dtype=bool)]
    zones = zones_with(cells)
    for user, share in shares:
        traveller, history, is_near = share.within(user, zones)
        travellers.append(traveller)
        histories.append(history._replace(shared=history.shared & is_near))
        is_shared.append(history.shared)
    table, homes = pool(histories, rules)
    return travellers, table, homes.only(touching(homes.points, cells)), np.concatenate(is_shared)
