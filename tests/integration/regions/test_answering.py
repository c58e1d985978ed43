"""Several regions answer as one model of the same histories does."""

from itertools import product

import numpy as np
import pytest

from tests.unit.mining.town import outing, person, position, stay
from wellworn.geo import Box, Circle
from wellworn.mining import queries as of_one
from wellworn.model import build_model
from wellworn.recommending.trails import MAX_VISITS
from wellworn.regions import queries
from wellworn.regions.tastes import across_regions
from wellworn.regions.world import locate
from wellworn.settings import Settings
from wellworn_query.loaded.model_holder import ModelHolder

CITIES = 5
SPOTS = np.array(
    [[(150_000 * city + 5_000 * (n % 3), 400 * (n // 3)) for n in range(9)] for city in range(CITIES)]
)
AREAS = None, Circle(*position((75_000, 0)), 100_000), Circle(*position((0, 0)), 20_000), Box(0, 0, 1, 1)
ROOM_FOR_ONE = Settings.model_construct(model_memory_mb=1e-6)


def travellers():
    """Each knows a city or two. Some go straight on from one to another, between random spots."""
    random = np.random.default_rng(3)
    appeal = random.pareto(2, SPOTS.shape[1]) + 0.5

    def trip(day):
        stops = random.choice(len(appeal), random.integers(2, 7), p=appeal / appeal.sum())
        return outing(*SPOTS[int(CITIES * random.random() ** 1.3), stops], day=day)

    people = [person(*map(trip, range(random.integers(1, 4))), listed=True) for _ in range(130)]
    for _ in range(6):
        cities, stops = random.choice(CITIES, 2, replace=False), random.permutation(len(appeal))
        route = [*SPOTS[cities[0], stops[:2]], *SPOTS[cities[1], stops[2:4]]]
        people += [person(outing(*route[random.integers(2) :]), listed=True) for _ in range(5)]
    return people + [person(outing(*SPOTS[0, :2], SPOTS[1, 0]), listed=True) for _ in range(4)]


@pytest.fixture
async def one(site):
    await site.put(*travellers())
    await site.build()
    assert len(site.world.manifest.regions) == CITIES
    return build_model(list(site.people.values())).atlas


def keep_all(_, rows):
    return rows


def by_id(found):
    return {region.atlas.places.ids[row]: score for region, row, score in found}


async def test_shared_answers_are_those_of_one_model(site, one):
    world, ids = site.world, one.places.ids
    for area, zoom, method in product(AREAS, (None, 11, 3), ("interest", "count", "frequency")):
        best, above = await queries.best_places(world, area, of_one.level_at(zoom), method, 1000, keep_all)
        found = [(region, row, of_one.place_scores(region.atlas, method, above)[row]) for region, row in best]
        expected = of_one.top_places(one, area=area, zoom=zoom, method=method, limit=1000)
        assert by_id(found) == pytest.approx({ids[each.place]: each.score for each in expected})
        assert [score for *_, score in found] == pytest.approx([each.score for each in expected])
        assert (await queries.best_places(world, area, of_one.level_at(zoom), method, 3, keep_all))[
            0
        ] == best[:3]

    root = (await world.root()).atlas.places
    crossed = {id for id, level in zip(root.ids, root.level, strict=True) if level > 1}
    assert 10 < len(crossed) < 35
    assert root.dwell_s[-1] == one.places.dwell_s[-1] > 0
    assert root.busy_hours[-1].tolist() == one.places.busy_hours[-1].tolist()
    assert root.busy_hours[-1].any()
    assert root.visitors[-1] == one.places.visitors[-1]
    for area, zoom, length, method in product(AREAS, (None, 11, 3), (2, 3), of_one.SEQUENCE_METHODS):
        asked = {"area": area, "zoom": zoom, "length": length, "method": method}
        found = await queries.top_sequences(world, **asked, limit=1000)
        scores = {
            tuple(region.atlas.places.ids[stop] for stop in each.places): each.score for region, each in found
        }
        expected = {
            tuple(ids[stop] for stop in each.places): each.score
            for each in of_one.top_sequences(one, **asked, limit=1000)
        }
        assert scores == pytest.approx(expected)
        few = await queries.top_sequences(world, **asked, limit=3)
        assert [each.score for _, each in few] == [each.score for _, each in found[:3]]

    for area in AREAS:
        assert sorted(await queries.top_experts(world, area=area, limit=1000)) == sorted(
            of_one.top_experts(one, area=area, limit=1000)
        )

    station = one.locate(stay(SPOTS[0, 1])).item()
    onward = await queries.next_places(world, *await world.place(ids[station]), limit=100)
    expected = {ids[each.place]: each.score for each in of_one.next_places(one, station, limit=100)}
    assert by_id((region, each.place, each.score) for region, each in onward) == expected
    assert ids[one.locate(stay(SPOTS[1, 0])).item()] in expected
    totals = world.totals
    assert totals.places_by_level == tuple(np.bincount(one.places.level))
    assert totals.sequences == len(one.pairs.travellers) + len(one.triples.travellers)


async def test_a_process_with_room_for_one_region_follows_a_history_through_five(site, one):
    holder, fetched = ModelHolder(site.models, ROOM_FOR_ONE), []
    await holder.refresh()
    fetch, world = site.models.fetch, holder.world
    site.models.fetch = lambda name: fetched.append(name) or fetch(name)

    history = np.concatenate(
        [*(outing(*SPOTS[city, :2], day=city) for city in range(CITIES)), stay((0, 900_000), 9)]
    )
    found = locate(await world.around(history), history)
    assert [each and each[0].atlas.places.ids[each[1]] for each in found] == [
        one.places.ids[row] if row >= 0 else None for row in one.locate(history)
    ]
    assert (await world.of_history(history)).atlas.locate(stay(SPOTS[-1, 0])) >= 0
    assert (await world.of_history(history, AREAS[2])).atlas.locate(stay(SPOTS[0, 0])) >= 0
    assert len(fetched) > CITIES  # so some were dropped

    fetched.clear()
    await world.in_area(AREAS[2])
    await queries.best_places(world, None, of_one.level_at(3), "interest", 10, keep_all)
    assert not fetched


async def test_a_history_in_two_regions_never_pushes_its_own_out_of_memory(site, one):
    sizes = sorted(each.size_bytes for each in site.world.manifest.regions)
    assert sizes[-1] < sizes[0] + sizes[1]
    holder = ModelHolder(site.models, Settings.model_construct(model_memory_mb=(sizes[-1] + 1) / 2**20))
    await holder.refresh()
    history = np.concatenate([outing(*SPOTS[1, :2], day=0), outing(*SPOTS[0, :2], day=1)])
    own = await holder.world.of_history(history)
    await across_regions(holder.world, own, own.guide.trail_of(history), history)
    assert await holder.world.of_history(history) is own


async def test_a_place_in_another_region_stays_in_a_history_however_long_that_grows(site, one):
    nowhere = [stay((0, 900_000 + 1_000 * (day % 2)), day) for day in range(1, MAX_VISITS + 2)]
    history = np.concatenate([stay(SPOTS[1, 0], 0), *nowhere, stay(SPOTS[0, 0], MAX_VISITS + 2)])
    own = await site.world.of_history(history)
    _, been = await across_regions(site.world, own, own.guide.trail_of(history), history)
    assert [region.atlas.places.ids[row] for region, row in been] == [
        one.places.ids[row] for row in one.locate(history[[-1, 0]])
    ]
