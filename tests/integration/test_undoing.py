"""Undoing an import leaves the history that there would be had it never been, on a real Redis."""

import random
import time
from unittest.mock import AsyncMock

import numpy as np
import pytest

from tests.integration.phone import CAFE, MUSEUM, PARK, Phone
from tests.integration.test_recording import noisy_days
from tests.tracks import DAY, HOUR, NOON, stay
from wellworn.adapters.redis.backup import backups
from wellworn.adapters.redis.users.account_deletion import delete_account
from wellworn.adapters.redis.users.accounts import Accounts
from wellworn.adapters.redis.users.histories import Histories
from wellworn.adapters.redis.users.store import RedisStore
from wellworn.geo import Circle
from wellworn.recording.events import Undoing
from wellworn.recording.journal import Journal
from wellworn.recording.recorder import Recorder
from wellworn.recording.restoring import reapply_journal
from wellworn.settings import Settings
from wellworn.simulation.phones import EVERY_MINUTE, SLEEPING
from wellworn.tracking.fixes import no_fixes
from wellworn.tracking.stays import CheckIn, check_in_stays


async def registered(database):
    made = Phone(database)
    await made.record(made.registration)
    return made


@pytest.fixture
async def phone(database):
    return await registered(database)


async def undo(phone, receipt):
    await phone.record(Undoing(user=phone.id, at=time.time(), receipt=receipt))


async def history(phone):
    days = [day.tobytes() async for day in Histories(phone.database).retained_fixes(phone.id, "")]
    minutes = await (await RedisStore(phone.database).track(phone.id, "")).minutes_by_day()
    return (await phone.stays()).tolist(), days, minutes


def shifted(fixes, by_s):
    moved = fixes.copy()
    moved["time"] += by_s
    return moved


def check_ins(hours):
    visits = [CheckIn("cafe", NOON + hour * HOUR) for hour in hours]
    return check_in_stays(visits, {"cafe": CAFE}).tobytes()


@pytest.mark.parametrize("seed", range(12))
async def test_whatever_overlaps_an_undone_import_is_as_if_it_had_never_been(database, phone, seed):
    draw, fixes = random.Random(seed), noisy_days(5, (EVERY_MINUTE, SLEEPING)[seed % 2])
    sent = []
    for receipt in draw.choices([None, "a", "b", "c"], k=7):
        start, stop = sorted(draw.sample(range(len(fixes)), 2))
        part = shifted(fixes[start:stop], draw.choice([0, 0, HOUR, -9 * HOUR, -6 * DAY]))
        sent.append((part, {"receipt": receipt, "packed_stays": check_ins(draw.sample(range(8), 3))}))
        await phone.send(part, **sent[-1][1])
    for receipt in draw.sample("abc", 3):
        await undo(phone, receipt)
        sent, twin = [each for each in sent if each[1]["receipt"] != receipt], await registered(database)
        for part, fields in sent:
            await twin.send(part, **fields)
        assert await history(phone) == await history(twin)


async def test_a_replay_brings_nothing_back_but_importing_again_does(phone):
    batch = phone.batch(noisy_days(2, EVERY_MINUTE), receipt="a", packed_stays=check_ins([1]))
    await phone.record(batch)
    whole = await history(phone)
    await undo(phone, "a")
    phone.recorder = phone.new_recorder()
    await phone.record(batch)
    assert await history(phone) == ([], [], {})
    await phone.send(batch.fixes, receipt="b", packed_stays=batch.packed_stays)
    await undo(phone, "a")
    assert await history(phone) == whole


async def test_a_phone_can_still_send_what_an_undone_import_had(phone):
    await phone.send(stay(NOON, 40, *CAFE), receipt="a")
    await undo(phone, "a")
    await phone.send(stay(NOON, 40, *CAFE))
    assert await phone.spots() == [CAFE]


@pytest.mark.parametrize("erased", [CAFE, PARK])
async def test_undoing_does_not_bring_back_erased_fixes_that_the_import_had_displaced(phone, erased):
    await phone.send(stay(NOON, 40, *PARK) + stay(NOON + HOUR, 40, *MUSEUM))
    await phone.send(stay(NOON, 40, *CAFE), receipt="a")
    await phone.record(phone.erasure(circle=Circle(*erased, 300)))
    await undo(phone, "a")
    assert await phone.spots() == [MUSEUM]


async def test_the_stay_that_an_import_continued_outlives_its_expired_day(phone):
    await phone.send(stay(NOON, 40, *CAFE))
    before, older = (await phone.stays()).tolist(), await phone.database.call("KEYS", "ww:*:day:*")
    await phone.send(stay(NOON + 13 * HOUR, 40, *PARK), receipt="a")
    await phone.database.call("DEL", *older, *(key.replace(b":day:", b":fixes:") for key in older))
    await undo(phone, "a")
    assert (await phone.stays()).tolist() == before


@pytest.mark.parametrize("has_expired", [False, True])
async def test_restoring_an_older_backup_leaves_an_import_undone(database, phone, tmp_path, has_expired):
    settings = Settings(journal_file=tmp_path / "journal")
    phone.recorder = Recorder(RedisStore(database), AsyncMock(), settings)
    await Accounts(database).restore(phone.registration)
    await phone.send(stay(NOON - 3 * DAY, 40, *MUSEUM) + stay(NOON - 3 * DAY + HOUR, 2, *CAFE))
    await phone.send(stay(NOON, 40, *PARK), receipt="a", packed_stays=check_ins([5]))
    made = await backups.back_up(database, tmp_path / "backup")
    await undo(phone, "a")
    stays, _, minutes = await history(phone)

    await backups.restore(database, tmp_path / "backup")
    if has_expired:
        await phone.expire_raw_fixes()
        await database.call("DEL", *await database.call("KEYS", "ww:*:receipt:*"))
    notes = Journal(settings.journal_file).read()
    await reapply_journal(RedisStore(database), notes, settings, made_at=made.made_at)
    assert (await history(phone))[::2] == (stays, minutes)
    assert await phone.spots() == [MUSEUM]


async def test_an_import_of_days_of_its_own_stores_no_second_copy_and_goes_with_its_user(database, phone):
    for part in np.array_split(noisy_days(2, EVERY_MINUTE), 5):
        await phone.send(part, receipt="a")
    await phone.send(no_fixes(), receipt="b", packed_stays=check_ins([1]))
    sizes = [
        await database.call("HSTRLEN", key, "givers") for key in await database.call("KEYS", "ww:*:day:*")
    ]
    assert 0 < max(sizes) < 20
    await delete_account(database, phone.id, remember_for_s=60)
    assert await database.call("KEYS", f"*{phone.id}*") == [f"ww:{{{phone.id}}}:departed".encode()]
