"""Regions are built apart and only when they change, and add up to one model of everything."""

import asyncio
from dataclasses import replace

import numpy as np
import pytest

from tests.integration.regions.site import counts_in
from tests.unit.mining.town import (
    around,
    atlas_of,
    catalog_of,
    check_in,
    crowd,
    nights,
    outing,
    person,
    position,
    stay,
)
from tests.unit.recommending.city import City
from wellworn.adapters.redis import keys, parts
from wellworn.adapters.redis.backup import backups
from wellworn.adapters.redis.model.catalogs import Catalogs
from wellworn.adapters.redis.model.shares import Shares
from wellworn.core.catalog import Catalog, PlaceEdit
from wellworn.core.packing import unpack_as
from wellworn.errors import Unavailable
from wellworn.geo import Circle, distance_m, lat_lon
from wellworn.model import build_model, pack_model
from wellworn.regions.building import cells
from wellworn.regions.building.shares import Share
from wellworn.settings import Settings
from wellworn_model import rebuild
from wellworn_model.builder import Builder
from wellworn_model.jobs import RegionOrder, SharesOrder
from wellworn_query.loaded.model_holder import ModelHolder

TOWNS = [[(200_000 * town + 400 * number, 0) for number in range(4)] for town in range(3)]
SPOTS = [spot for town in TOWNS for spot in town]


def townspeople(towns=TOWNS, **choices):
    return [each for town in towns for each in crowd(6, outing(*town), **choices)]


async def ids_by_spot(site, spots):
    regions = [await site.world.at(*position(spot)) for spot in spots]
    rows = [region.atlas.locate(stay(spot)).item() for region, spot in zip(regions, spots, strict=True)]
    return [
        region.atlas.places.ids[row] if row >= 0 else None for region, row in zip(regions, rows, strict=True)
    ]


def with_more(traveller, more):
    more, own = more.copy(), traveller.stays
    for end in ("arrived", "left"):
        more[end] += (own["arrived"].min() // 86_400 - 20_000) * 86_400 if len(own) else 0
    return replace(traveller, stays=np.concatenate([own, more]))


def changed(traveller, random):
    spot, own = SPOTS[random.integers(len(SPOTS))], traveller.stays
    match random.integers(5):
        case 0:
            return replace(traveller, stays=own[random.random(len(own)) < 0.6])
        case 1:
            return replace(traveller, private_zones=(around(spot, 100),)[: random.integers(2)])
    tablet = nights(spot, 4)
    tablet["track"] = 1
    added = [
        nights(spot, 3),
        tablet,
        check_in("gone", spot, day=11),
        stay(spot, 12 + random.integers(9), hours=7),
    ]
    return with_more(traveller, added[random.integers(len(added))])


@pytest.mark.parametrize("seed", range(2))
async def test_any_series_of_changes_gives_what_one_build_from_nothing_does(site, seed):
    random, seen = np.random.default_rng(seed), set()

    def newcomer():
        trips = [TOWNS[0], TOWNS[1], TOWNS[2], [*TOWNS[0][2:], *TOWNS[1][:2]]]
        return person(
            outing(*TOWNS[0], day=5),
            *(outing(*trip, day=day) for day, trip in enumerate(trips) if random.random() < 0.6),
        )

    await site.put(*(newcomer() for _ in range(11)))
    for step in range(7):
        people = list(site.people.values())
        await site.put(*(changed(people[index], random) for index in random.integers(len(people), size=2)))
        await site.remove(people[random.integers(len(people))].id)
        await site.put(newcomer() if step % 3 else replace(people[0], id=f"copy{step}", name=f"copy{step}"))
        if step == 3:
            site.restart()
        assert not (await site.build()).failures
        published = await site.published()
        assert published == counts_in(atlas_of(list(site.people.values())))
        seen.add(repr(published))
    assert len(seen) > 3
    assert len(site.world.manifest.regions) > 1


@pytest.mark.parametrize("is_cut", [False, True])
async def test_a_town_on_a_border_has_the_same_places_and_shows_no_home(site, monkeypatch, is_cut):
    """Each town lies across a corner of cells. When cut, every cell is a region."""
    if is_cut:
        monkeypatch.setattr(cells, "MOST_STAYS", 0)
        monkeypatch.setattr(cells, "_CENTRES_APART_M", 1_000)
    random, spots, home = np.random.default_rng(0), [(0, 0), (300, 0), (-300, 0), (0, 300)], (0, -300)
    starts = random.normal(size=(2, 3))
    corners = (
        cells.centres_of(cells.cells_of(starts / np.linalg.norm(starts, axis=1)[:, None])) + 4_000 / 6_371_009
    )
    origins = [*np.transpose(lat_lon(corners)).tolist(), (0, 180), (0, 90)]
    for origin in origins:
        guests = [
            person(outing(*(np.array([*spots, home]) + random.normal(0, 20, (5, 2))), origin=origin))
            for _ in range(6)
        ]
        await site.put(*guests, person(*(stay((0, -440), day, 23, 7, origin) for day in range(20))))
    await site.build()
    places, expected = (await site.published())[0], counts_in(atlas_of(list(site.people.values())))[0]
    finest = {key: value for key, value in places.items() if key[0] == 3}
    assert finest == {key: value for key, value in expected.items() if key[0] == 3}
    assert len(finest) == len(spots) * len(origins)
    for origin in origins:
        assert all(distance_m(*key[1:], *position(home, origin)) > 150 for key in finest)
    if is_cut:
        assert len(site.world.manifest.regions) > len(origins)
    else:
        assert places == expected


async def test_what_is_learned_does_not_depend_on_the_ids_that_users_drew(site):
    city = City.scattered("ABCDEFGHIJKLMN").add_wanderers(60)
    people = sorted(city.travellers, key=lambda each: each.name)
    await Catalogs(site.database).add(city.catalog)
    await site.put(*(replace(each, id=f"{99 - index:07}") for index, each in enumerate(people)))
    await site.build()
    learned = (await site.world.holding("A")).model.recommender.blends
    for horizon, blend in build_model(people, city.catalog).recommender.blends.items():
        assert learned[horizon].overall == pytest.approx(blend.overall, abs=1e-4)


async def test_one_new_stay_costs_one_user_and_one_region(site):
    wanderer = person(*(outing(*town, day=day) for day, town in enumerate(TOWNS)))
    await site.put(wanderer, *townspeople())
    assert (await site.build()).regions_built == 3
    untouched = (await site.world.at(*position(TOWNS[0][0]))).model

    await site.put(with_more(wanderer, stay(TOWNS[1][0], day=9)))
    site.restart()
    assert (await site.build()).regions_built == 1
    assert [
        each.id for order in site.orders if isinstance(order, SharesOrder) for each in order.accounts
    ] == [wanderer.id]
    assert (await site.world.at(*position(TOWNS[0][0]))).model is untouched
    await site.build()
    assert not site.orders


async def test_a_build_that_a_user_causes_drops_what_was_deleted_and_admits_nothing(site):
    eraser, other, *_ = people = townspeople(TOWNS[:2])
    await site.put(*people)
    await site.build()
    await site.put(replace(eraser, stays=eraser.stays[1:]), with_more(other, outing(*TOWNS[1], day=3)))
    await site.put(person(outing(*TOWNS[1])))
    site.restart()
    assert (await site.build(admits=False)).regions_built == 1
    assert await site.published() == counts_in(atlas_of([site.people[eraser.id], *people[1:]]))
    await site.build()
    assert await site.published() == counts_in(atlas_of(list(site.people.values())))


async def test_a_build_that_a_user_causes_keeps_no_time_that_was_cut_from_a_stay(site, database):
    await site.put(one := person(outing(*TOWNS[0])))
    await site.build()
    stays = one.stays.copy()
    stays["left"][:2] += -60, 60
    await site.put(replace(one, stays=stays))
    await site.build(admits=False)
    share = unpack_as(Share, (await Shares(database).contents([one.id]))[0], "a share")
    assert share.admitted(one.stays)["left"].tolist() == [stays["left"][0], *one.stays["left"][1:]]


async def test_whoever_leaves_is_in_nothing_that_is_stored(site, database):
    leaver = person(outing(*TOWNS[0], *TOWNS[1]), name="Perpetua", listed=True)
    await site.put(leaver, *townspeople())
    await site.build()

    async def traces():
        found = [key async for key in database.keys_matching(keys.share(leaver.id))]
        async for key in database.keys_matching(keys.model_parts("*")):
            found += [key for part in await database.call("HVALS", key) if b"Perpetua" in part]
        return found

    assert len(await traces()) > 3
    await site.remove(leaver.id)
    await site.build(admits=False)
    await site.models.drop_before(site.holder.version)
    assert not await traces()
    assert await site.models.holds(*(name for each in site.world.manifest.listings for name in each.pieces))


async def test_ids_last_while_regions_merge_and_split(site):
    await site.put(*townspeople(TOWNS[:2]))
    await site.build()
    before = await ids_by_spot(site, SPOTS[:8])
    cities = (await site.world.root()).atlas.places.ids

    await site.put(*(bridge := crowd(5, outing(*((40_000 * step, 0) for step in range(1, 5))))))
    await site.build()
    assert len(site.world.manifest.regions) == 1
    assert await ids_by_spot(site, SPOTS[:8]) == before
    assert all([await site.world.find(id) for id in cities])

    await site.remove(bridge[0].id)
    await site.build()
    assert len(site.world.manifest.regions) == 2
    assert await ids_by_spot(site, SPOTS[:8]) == before
    assert (await site.world.root()).atlas.places.ids == cities


async def test_a_whole_model_hands_its_ids_and_hidden_places_to_the_regions(site, database):
    people = townspeople()
    moved = [replace(each, stays=each.stays.copy()) for each in people]
    for each in moved:
        each.stays["lat"] += 0.0003  # so that ids made anew would differ
    atlas = (first := build_model(moved)).atlas
    ids = [atlas.places.ids[row] for row in atlas.locate(outing(*SPOTS))]
    catalog = Catalog(
        edits=(
            PlaceEdit(ids[0], *position(SPOTS[0]), hidden=True),
            PlaceEdit(ids[5], *position(SPOTS[5]), "Quay"),
        )
    )
    await Catalogs(database).add(catalog)
    await site.models.publish(pack_model(build_model(moved, catalog, previous=first)), inputs="", after=0)
    await site.put(*people)

    site.fails = lambda order: isinstance(order, RegionOrder) and people[-1].id in order.plan.users
    await site.build()
    assert site.holder.version == 1
    site.fails = lambda _: False
    await site.build()
    assert await ids_by_spot(site, SPOTS) == [None, *ids[1:]]
    region, row = await site.world.place(ids[5])
    assert region.atlas.places.names[row] == "Quay"
    assert set((await site.world.root()).atlas.places.ids) == set(atlas.places.ids[-4:])
    assert await site.models.positions(ids[:2]) == {
        ids[0]: None,
        ids[1]: pytest.approx(position(SPOTS[1]), abs=1e-4),
    }


@pytest.mark.parametrize("is_slow", [False, True])
async def test_a_region_that_fails_or_is_slow_keeps_its_last_model_and_holds_up_no_other(
    site, monkeypatch, is_slow
):
    async def visitors():
        return [(await site.world.at(*position(town[0]))).atlas.places.visitors.item(0) for town in TOWNS]

    await site.put(*townspeople())
    await site.build()
    await site.put(*(newcomers := townspeople()))

    def is_first(plan):
        return newcomers[0].id in plan.users

    if is_slow:
        monkeypatch.setattr(rebuild, "_PUBLISH_EVERY_S", 0.05)
        build_region = site.rebuild._region

        async def after_the_others(plan, *arguments):
            while is_first(plan) and await visitors() != [6, 12, 12]:
                await asyncio.sleep(0.01)
                await site.holder.refresh()
            return await build_region(plan, *arguments)

        monkeypatch.setattr(site.rebuild, "_region", after_the_others)
    else:
        site.fails = lambda order: isinstance(order, RegionOrder) and is_first(order.plan)
        assert len((await site.build()).failures) == 1
        assert await visitors() == [6, 12, 12]
        site.fails = lambda _: False
    assert not (await asyncio.wait_for(site.build(admits=is_slow), 60)).failures
    assert await visitors() == [12, 12, 12]


async def test_a_region_that_fails_keeps_no_other_out_of_the_first_model(site):
    await site.put(*(people := townspeople()))
    site.fails = lambda order: isinstance(order, RegionOrder) and people[0].id in order.plan.users
    assert len((await site.build()).failures) == 1
    assert await site.published() == counts_in(atlas_of(people[6:]))


async def test_files_are_scrubbed_again_once_a_failed_build_succeeds_even_after_a_restart(site, database):
    await site.models.answer(0, error="MemoryError")
    builder = Builder(database, Settings())
    builder._rebuild = site.rebuild
    for _ in range(2):
        await builder._attempt(await site.models.state(), full=True)
        assert (await site.models.state()).erasures == 1


async def test_a_model_that_loses_parts_while_it_is_written_is_not_published(site, database, monkeypatch):
    async def stage_and_lose(database, write):
        await stage(database, write)
        await database.call("HDEL", write[1], 0)

    await site.put(*townspeople(TOWNS[:1]))
    stage = parts.stage
    monkeypatch.setattr(parts, "stage", stage_and_lose)
    with pytest.raises(Unavailable, match="dropped"):
        await site.build()
    assert not (await site.models.state()).version


async def test_check_ins_follow_a_catalog_place_that_is_moved_to_another_region(site, database):
    await Catalogs(database).add(catalog_of(museum=TOWNS[0][0]))
    await site.put(*crowd(6, check_in("museum", TOWNS[0][0])))
    await site.build()
    await Catalogs(database).add(catalog_of(museum=TOWNS[2][0]), move=True)
    await site.build(admits=False)
    region, row = await site.world.place("museum")
    assert region.atlas.places.visitors[row] == 6
    assert site.world.totals.places_by_level[3] == 1
    assert not len(region.atlas.within(Circle(*position(TOWNS[0][0]), 10_000)))


async def test_a_restored_backup_answers_at_once_and_builds_on(site, database, tmp_path):
    await site.put(*townspeople())
    await site.build()
    before, ids = await site.published(), await ids_by_spot(site, SPOTS)
    await backups.back_up(database, tmp_path / "backup")
    await backups.restore(database, tmp_path / "backup")
    site.holder = ModelHolder(site.models, Settings())
    await site.holder.refresh()
    assert await site.published() == before
    site.restart()
    await site.build()
    assert (await site.published(), await ids_by_spot(site, SPOTS)) == (before, ids)


@pytest.mark.parametrize("damaged", [b"x", b"not a model", bytes(100)])
async def test_a_damaged_model_does_not_stop_the_next_build(site, damaged):
    await site.models.publish(damaged, inputs="", after=0)
    await site.put(*townspeople(TOWNS[:1]))
    await site.build()
    assert site.world.totals.travellers == 6


async def test_what_other_code_built_or_what_cannot_be_read_is_built_again(site, database, monkeypatch):
    await site.put(*townspeople(TOWNS[:1]))
    await site.build()
    ids = await ids_by_spot(site, TOWNS[0])
    monkeypatch.setattr(rebuild, "_digest_of_code", lambda: "other")
    site.restart()
    assert (await site.build()).regions_built == 1

    await database.call("HSET", keys.model_parts(site.world.manifest.root.contribution), 0, "damaged")
    await site.models.request_build()
    with pytest.raises(ValueError, match=r"MessagePack|truncated"):
        await site.build()
    assert (await site.build()).regions_built == 1
    assert await ids_by_spot(site, TOWNS[0]) == ids
