"""A traveller brings their taste in categories to another region, as they would in one model."""

from types import SimpleNamespace

import numpy as np
import pytest

from tests.unit.mining.town import crowd, outing, person, position, stay
from wellworn.adapters.redis.model.catalogs import Catalogs
from wellworn.adapters.redis.users.accounts import Accounts
from wellworn.adapters.redis.users.histories import Histories
from wellworn.core.catalog import Catalog, CatalogPlace
from wellworn.finding.finder import Finder, source_of
from wellworn.finding.wanted import Position
from wellworn.model import build_model
from wellworn.recommending.blend.signals import Signal, read_signals
from wellworn.regions.world import World
from wellworn.tracking.stays import StayRules
from wellworn_query.finding.askers import asker_of
from wellworn_query.history.opinions import KnownOpinions
from wellworn_query.history.timelines import Timelines

CATEGORIES = [["museum", "museum", "park", "cafe", None, only_here] for only_here in ("zoo", "bar", "castle")]
SPOTS = [[(200_000 * city + 500 * number, 0) for number in range(6)] for city in range(3)]
IDS = [[f"{city}-{number}" for number in range(6)] for city in range(3)]
CATALOG = Catalog(
    tuple(
        CatalogPlace(id, id, category, *position(spot))
        for city in zip(IDS, CATEGORIES, SPOTS, strict=True)
        for id, category, spot in zip(*city, strict=True)
    )
)


async def tastes_in_last_city(context, world, caller, **given):
    """What the recommender and the lists make of each place there, and where the caller has been."""
    asker = await asker_of(context, Finder(world), caller, **given)
    model, (trail, _) = asker.region.model, asker.trail_and_rankings()
    rows, source = np.array([model.atlas.places.index(id) for id in IDS[-1]]), source_of(asker.region)
    learned, around = model.recommender, np.sort(rows)
    signals = read_signals(learned.evidence, learned.geography, trail, 0, around, around.searchsorted(rows))
    lifts = asker.tastes.within(source).lifts[source.details.category[rows]]
    return signals[Signal.CATEGORY].round(5).tolist(), lifts.round(5).tolist(), asker.been


async def test_tastes_cross_regions(site, database):
    random = np.random.default_rng(0)
    await Catalogs(database).add(CATALOG)
    await site.put(*(each for city in SPOTS for each in crowd(6, outing(*city))))
    await site.build()
    one = World.of(build_model(list(site.people.values()), CATALOG))
    context = SimpleNamespace(
        timelines=Timelines(Histories(database), StayRules()), opinions=KnownOpinions(Accounts(database))
    )
    assert len(site.world.manifest.regions) == len(SPOTS)

    museums = [(0, 0), (0, 1), (1, 0)]
    for visits in [*(random.integers((3, 6), size=(count, 2)) for count in (1, 2, 5, 9, 30)), museums]:
        stays = [stay(SPOTS[city][number], day) for day, (city, number) in enumerate(visits)]
        await site.put(traveller := person(*stays, stay((400_000, 3_000), day=40)))
        caller = SimpleNamespace(account=await Accounts(database).get(traveller.id))
        ids, there = [IDS[city][number] for city, number in visits], Position(*position((400_000, 3_000)))
        for given in ({}, {"position": there}, {"position": there, "visited": ids}):
            signals, lifts, been = await tastes_in_last_city(context, site.world, caller, **given)
            assert (signals, lifts, been) == await tastes_in_last_city(context, one, caller, **given)
            assert been == set(ids)
    assert signals[0] > 0 > signals[2]
    assert lifts[0] > lifts[3] == pytest.approx(1)
