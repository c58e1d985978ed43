"""The share of suggestions that a visit followed."""

import asyncio
import time

import pytest

from tests.integration.phone import CAFE, MUSEUM, PARK, Phone
from tests.tracks import tour
from wellworn.adapters.redis.reports import SPANS, Activity
from wellworn.adapters.redis.users.accounts import Accounts
from wellworn.adapters.telemetry.metrics import REGISTRY, SUGGESTIONS_JUDGED, name_of
from wellworn.recording.events import AccountDeletion
from wellworn_query.monitoring.follow_ups import FollowUps
from wellworn_query.monitoring.traffic import Suggestions, traffic_of


def judged():
    name = "wellworn_suggestions_judged_total"
    return [REGISTRY.get_sample_value(name, {"outcome": each}) or 0 for each in ("followed", "not_followed")]


async def signed_up(database):
    phone = Phone(database)
    await phone.record(phone.registration)
    return phone, await Accounts(database).get(phone.id)


async def until(condition):
    async with asyncio.timeout(10):
        while not await condition():
            await asyncio.sleep(0.02)


@pytest.mark.parametrize(
    ("spot", "after_s", "expected"), [(MUSEUM, 600, [1, 0]), (PARK, 600, [0, 1]), (MUSEUM, -7200, [0, 1])]
)
async def test_an_answer_counts_once_and_as_followed_only_by_a_later_stay_there(
    database, spot, after_s, expected
):
    phone, account = await signed_up(database)
    await phone.send(tour(int(time.time()) + after_s, [spot]))
    before = judged()
    for process in (FollowUps(database, judged_after_s=0.1), FollowUps(database, judged_after_s=0.1)):
        for _ in range(3):
            process.note(account, [CAFE, MUSEUM])

    async def is_judged():
        return judged() != before

    await until(is_judged)
    assert [now - was for now, was in zip(judged(), before, strict=True)] == expected
    assert await database.call("KEYS", "*suggested") == []


async def test_what_was_suggested_goes_with_the_account(database):
    phone, account = await signed_up(database)
    FollowUps(database).note(account, [CAFE])
    await until(lambda: database.call("KEYS", "*suggested"))
    await phone.record(AccountDeletion(user=phone.id, at=time.time()))
    assert await database.call("KEYS", f"*{phone.id}*") == [f"ww:{{{phone.id}}}:departed".encode()]


async def test_what_was_suggested_goes_with_deleted_stays(database):
    phone, account = await signed_up(database)
    await phone.send(tour(int(time.time()) - 7200, [CAFE]))
    FollowUps(database).note(account, [CAFE])
    await until(lambda: database.call("KEYS", "*suggested"))
    await phone.record(phone.erasure())
    assert await database.call("KEYS", "*suggested") == []


def test_the_operator_gets_the_totals_of_a_span():
    name, slots = name_of(SUGGESTIONS_JUDGED), SPANS["15m"].slots_until(0)[:2]
    activity = [
        Activity({(name, "followed"): 2, (name, "not_followed"): 3}),
        Activity({(name, "followed"): 1}),
    ]
    assert traffic_of(slots, activity).suggestions == Suggestions(judged=6, followed=3)
