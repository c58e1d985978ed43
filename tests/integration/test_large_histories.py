"""Histories at the edge of what is allowed, on a real Redis."""

import pytest

from tests.integration.phone import CAFE, MUSEUM, PARK, Phone, packed
from tests.tracks import DAY, NOON, tour
from wellworn.adapters.redis.users.accounts import Accounts
from wellworn.settings import Settings
from wellworn_ingest import intake, quotas


@pytest.fixture
async def phone(database):
    made = Phone(database)
    await made.record(made.registration)
    return made


async def test_a_write_may_rely_on_more_keys_than_lua_can_unpack(database):
    """One late fix does, before a stay of 25 years. A refusal would be retried for ever."""
    days = [f"{{user}}:{number}" for number in range(9_000)]
    await database.call("MSET", *(item for day in days for item in (day, 1)))
    await database.call("HSET", "{user}", "writes", 0)
    assert await database.write_if("{user}", "writes", 0, [("DEL", days[-1])], days)
    assert not await database.write_if("{user}", "writes", 0, [], days)


async def test_a_full_history_takes_no_fix_until_some_of_it_is_deleted(database, phone, monkeypatch):
    monkeypatch.setattr(quotas, "MAX_STAYS", 3)
    account = await Accounts(database).get(phone.id)
    door = intake.Intake(database, phone.recorder.record_all, caught_up=None, settings=Settings())

    async def send(start):
        fixes = packed(tour(start, [CAFE, MUSEUM, PARK]))
        return await door.take(account, intake.Report(fixes=fixes), app="api")

    size = (await send(NOON)).accepted
    assert await send(NOON + 2 * DAY) == intake.Outcome(0, {"history_full": size})
    lone = intake.Report(fixes=packed([(NOON + 2 * DAY, *CAFE)]))
    assert await door.take(account, lone, app="api") == intake.Outcome(0, {"history_full": 1})
    await phone.record(phone.erasure(until=NOON + DAY))
    assert await send(NOON + 2 * DAY) == intake.Outcome(size, {})


async def test_a_phone_that_sends_without_end_is_refused_until_its_fixes_expire(database, phone, monkeypatch):
    monkeypatch.setattr(quotas, "MAX_RETAINED_FIXES", 1000)
    monkeypatch.setattr(quotas, "_REFUSAL_HOLDS_S", 0)
    account = await Accounts(database).get(phone.id)
    door = intake.Intake(database, phone.recorder.record_all, caught_up=None, settings=Settings())

    async def send(start, count):
        fixes = packed([(start + second, *CAFE) for second in range(count)])
        return await door.take(account, intake.Report(f"phone {start % 2}", fixes), app="api")

    for _ in range(3):  # repeats take no room
        assert await send(NOON, 800) == intake.Outcome(800, {})
    outcomes = [await send(NOON + 1000 + number, 1) for number in range(300)]
    assert 80 <= sum(outcome.accepted for outcome in outcomes) <= 200
    assert outcomes[-1] == intake.Outcome(0, {"too_many_fixes": 1})
    assert await send(NOON + DAY, 500) == intake.Outcome(0, {"too_many_fixes": 500})
    await phone.expire_raw_fixes()
    assert await send(NOON + DAY, 500) == intake.Outcome(500, {})
