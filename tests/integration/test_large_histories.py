"""Histories at the edge of what is allowed, on a real Redis."""

import pytest

from tests.integration.phone import CAFE, MUSEUM, PARK, Phone, packed
from tests.tracks import DAY, NOON, tour
from wellworn.storage.accounts import Accounts
from wellworn.tracking.stays import StayRules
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
    door = intake.Intake(database, phone.recorder.record_all, caught_up=None, rules=StayRules())

    async def send(start):
        fixes = packed(tour(start, [CAFE, MUSEUM, PARK]))
        return await door.take(account, intake.Report(fixes=fixes), app="api")

    size = (await send(NOON)).accepted
    assert await send(NOON + 2 * DAY) == intake.Outcome(0, {"history_full": size})
    lone = intake.Report(fixes=packed([(NOON + 2 * DAY, *CAFE)]))
    assert await door.take(account, lone, app="api") == intake.Outcome(0, {"history_full": 1})
    await phone.record(phone.erasure(until=NOON + DAY))
    assert await send(NOON + 2 * DAY) == intake.Outcome(size, {})
