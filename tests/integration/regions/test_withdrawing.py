"""A last model outlasts any failure, but not with what was withdrawn from it."""

import asyncio
import time
from dataclasses import replace

import pytest

from tests.integration.regions.site import counts_in
from tests.integration.regions.test_building import SPOTS, TOWNS, ids_by_spot, townspeople
from tests.unit.mining.town import around, atlas_of, number_people_from, position
from wellworn.adapters.redis import keys
from wellworn.adapters.redis.model.shares import Shares
from wellworn.adapters.redis.users.store import RedisStore
from wellworn.adapters.telemetry import troubles
from wellworn.errors import Unavailable
from wellworn.recording.events import AccountDeletion, Amendment, Erasure
from wellworn.recording.recorder import Recorder
from wellworn.regions.manifest import WITHHELD
from wellworn.settings import Settings
from wellworn_model import jobs, rebuild
from wellworn_query.loaded.model_holder import ModelHolder

SHORT_LIMIT_S = 0.05


@pytest.fixture
async def people(site):
    """Six in each of three towns. The first town has a seventh, and then fails to build."""
    number_people_from(0)  # which sets their days, all before any deletion
    people = townspeople()
    people[0] = replace(people[0], name="Perpetua", listed=True)
    await site.put(*people)
    await site.build()
    await site.put(newcomer := townspeople(TOWNS[:1])[0])
    site.fails = lambda order: isinstance(order, jobs.RegionOrder) and newcomer.id in order.plan.users
    await site.build()
    return people


async def record(site, entry):
    async def send_nothing(_):
        pass

    await Recorder(RedisStore(site.database), send_nothing, Settings()).record_all([entry])


async def visitors(site):
    regions = [await site.world.at(*position(town[0])) for town in TOWNS]
    return [
        each.atlas.places.visitors[each.atlas.within(around(town[0], 50))].sum()
        for each, town in zip(regions, TOWNS, strict=True)
    ]


@pytest.mark.parametrize(
    "withdrawal",
    [
        lambda user: AccountDeletion(user=user, at=2e9),
        lambda user: Erasure(user=user, at=2e9, since=0, until=2**31),
        lambda user: Amendment(user=user, at=2e9, shares=False),
    ],
)
async def test_a_failing_region_with_withdrawn_data_leaves_service_and_returns_with_its_ids(
    site, people, withdrawal
):
    ids = await ids_by_spot(site, SPOTS)
    await record(site, withdrawal(people[0].id))
    await site.build(admits=False)
    assert await visitors(site) == [6, 6, 6]
    assert (await site.models.state()).owed_since

    site.restart(patience_s=0)
    for _ in range(2):
        assert (await site.build(admits=False)).regions_withheld == 1
        assert await site.published() == counts_in(atlas_of(people[6:]))
        assert not (await site.models.state()).owed_since
    await site.models.drop_before(site.holder.version)
    async for key in site.database.keys_matching(keys.model_parts("*")):
        assert not any(b"Perpetua" in part for part in await site.database.call("HVALS", key))

    site.fails = lambda _: False
    assert not (await site.build(admits=False)).regions_withheld
    assert (await visitors(site), await ids_by_spot(site, SPOTS)) == ([6, 6, 6], ids)


def delay_regions(site, monkeypatch, wait):
    """None fails any more, but each begins only after `wait`. The others are published meanwhile."""
    site.fails, build_region = lambda _: False, site.rebuild._region

    async def later(*arguments):
        await wait()
        return await build_region(*arguments)

    monkeypatch.setattr(rebuild, "_PUBLISH_EVERY_S", 0.02)
    monkeypatch.setattr(site.rebuild, "_region", later)


async def test_a_region_that_is_merely_being_built_stays_in_service_after_a_long_rest(
    site, people, monkeypatch
):
    seen = []

    async def watch():
        for _ in range(10):
            await asyncio.sleep(0.02)
            await site.holder.refresh()
            seen.append((await visitors(site))[0])

    await record(site, AccountDeletion(user=people[0].id, at=2e9))
    await site.database.call("HSET", keys.MODEL_STATE, "owed_since", time.time() - 601)
    delay_regions(site, monkeypatch, watch)
    await site.build(admits=False)
    assert set(seen) == {6}


async def test_a_region_that_is_withheld_while_its_job_waits_keeps_its_ids(site, people, monkeypatch):
    async def until_withheld_and_dropped():
        while (await visitors(site))[0]:
            await asyncio.sleep(0.02)
            await site.holder.refresh()
        await site.models.drop_before(site.holder.version)
        await asyncio.sleep(0.1)  # for some more rounds of publishing

    ids = await ids_by_spot(site, SPOTS)
    await record(site, AccountDeletion(user=people[0].id, at=2e9))
    site.restart(patience_s=0)
    delay_regions(site, monkeypatch, until_withheld_and_dropped)
    assert not (await asyncio.wait_for(site.build(admits=False), 60)).failures
    assert await ids_by_spot(site, SPOTS) == ids


async def upgrade(site, monkeypatch):
    """To code that cannot read what any region gave to the root."""
    for each in site.world.manifest.regions:
        await site.database.call("HSET", keys.model_parts(each.contribution), 0, "another shape")
    monkeypatch.setattr(rebuild, "_digest_of_code", lambda: "other")
    site.restart()


async def test_a_slow_build_after_an_upgrade_leaves_the_last_version_in_service(site, people, monkeypatch):
    waits_s, seen = iter([0, 0, 0.3]), []

    async def watch():
        await asyncio.sleep(next(waits_s))
        await site.holder.refresh()
        seen.append(await visitors(site))

    await upgrade(site, monkeypatch)
    delay_regions(site, monkeypatch, watch)
    assert (await site.build()).regions_built == 3
    assert (seen[-1], await visitors(site)) == ([6, 6, 6], [7, 6, 6])


async def test_a_region_that_fails_after_an_upgrade_does_not_hold_up_the_others(site, people, monkeypatch):
    await upgrade(site, monkeypatch)
    assert (await site.build()).regions_withheld == 1
    assert await visitors(site) == [0, 6, 6]


async def test_a_failing_region_outlasts_deletions_elsewhere_but_not_a_hidden_place(site, people):
    site.restart(patience_s=0)
    await record(site, AccountDeletion(user=people[-1].id, at=2e9))
    await site.build(admits=False)
    assert await visitors(site) == [6, 6, 5]
    assert not (await site.models.state()).owed_since
    await site.models.nudge(hid=True)
    await site.build(admits=False)
    assert await visitors(site) == [0, 6, 5]


async def test_a_history_that_cannot_be_worked_out_leaves_no_old_share(site, people, monkeypatch):
    monkeypatch.setattr(jobs, "make_shares", lambda *_: 1 / 0)
    await site.put(replace(people[-1], stays=people[-1].stays[1:]))
    await site.build(admits=False)
    assert await visitors(site) == [6, 6, 5]
    assert await Shares(site.database).contents([people[-1].id]) == [None]


@pytest.mark.parametrize("failure", ["no build", "no root", "unreadable", "no redis"])
async def test_no_model_is_served_past_the_limit_whatever_fails(site, monkeypatch, failure):
    await site.put(*(people := townspeople(TOWNS[:1])))
    await site.build()
    site.holder = ModelHolder(site.models, Settings(deletion_limit_s=SHORT_LIMIT_S))
    await site.holder.refresh()
    await asyncio.sleep(SHORT_LIMIT_S)
    await site.holder.refresh()
    assert await visitors(site) == [6, 0, 0]

    async def away():
        raise Unavailable("Redis is away")

    await record(site, AccountDeletion(user=people[-1].id, at=2e9))
    with monkeypatch.context() as broken:
        if failure == "unreadable":
            broken.setattr(site.holder, "_open", lambda _: 1 / 0)
        elif failure == "no root":
            broken.setattr(site, "fails", lambda order: isinstance(order, jobs.RootOrder))
        if failure in ("unreadable", "no root"):
            await asyncio.gather(site.build(admits=False), return_exceptions=True)
        await site.holder.refresh()
        if failure == "no redis":
            broken.setattr(site.models, "state", away)
        await asyncio.sleep(SHORT_LIMIT_S)
        await asyncio.gather(site.holder.refresh(), return_exceptions=True)
        assert (await visitors(site), site.world.totals.missing) == ([0, 0, 0], WITHHELD)
        assert "model_withheld" in [each.kind for each in troubles.current()]

    await site.models.request_build()
    await site.build()
    assert await visitors(site) == [5, 0, 0]
    assert "model_withheld" not in [each.kind for each in troubles.current()]


async def test_a_region_is_answered_from_even_if_redis_drops_it_before_the_swap(site, people):
    holder = ModelHolder(site.models, Settings.model_construct(model_memory_mb=1e-6))
    await holder.refresh()
    await site.put(*townspeople(TOWNS[1:2]))
    for each in people[-2:]:
        await site.remove(each.id)
    await site.build()
    await site.models.drop_before(site.holder.version)
    site.holder = holder
    assert await visitors(site) == [6, 12, 0]
