"""Promise 5 under replay, expiry and resending, on a real Redis."""

import time
from unittest.mock import AsyncMock

import numpy as np
import pytest
from msgspec.structs import replace

from tests.integration.phone import CAFE, MUSEUM, PARK, Phone
from tests.integration.test_recording import noisy_days
from tests.tracks import DAY, HOUR, MINUTE, NOON, stay, tour
from wellworn.adapters.redis import keys
from wellworn.adapters.redis.backup import backups
from wellworn.adapters.redis.users.histories import Histories
from wellworn.adapters.redis.users.store import RedisStore
from wellworn.geo import Circle
from wellworn.recording.erasing_stays import erasure_of
from wellworn.recording.journal import Journal
from wellworn.recording.recorder import Recorder
from wellworn.recording.restoring import reapply_journal
from wellworn.settings import Settings
from wellworn.simulation.phones import EVERY_MINUTE, SLEEPING
from wellworn.tracking.breaks import is_break
from wellworn.tracking.listing import Listing
from wellworn.tracking.stays import READY_MADE, STAY, CheckIn, StayRules, check_in_stays


@pytest.fixture
async def phone(database):
    made = Phone(database)
    await made.record(made.registration)
    return made


async def erasure_by_id(phone, row):
    listing = Listing(await phone.stays(), StayRules())
    (id,) = listing.ids(np.array([row]))
    return erasure_of(listing, id, StayRules(), phone.id, time.time())


async def let_ten_days_pass(phone):
    await phone.expire_raw_fixes()
    await phone.database.call("DEL", keys.erasures(phone.id))
    phone.recorder = phone.new_recorder()


async def raw_fixes(phone):
    return [day async for day in Histories(phone.database).retained_fixes(phone.id, "")]


@pytest.mark.parametrize("sampling", [EVERY_MINUTE, SLEEPING], ids=["minutely", "sleeping"])
@pytest.mark.parametrize("erased", ["while retained", "once expired"])
async def test_a_phone_that_resends_weeks_later_brings_nothing_back(phone, erased, sampling):
    fixes = noisy_days(4, sampling)
    await phone.send(fixes)
    whole = await phone.spots()
    if erased == "once expired":
        await phone.expire_raw_fixes()
    for arrived in (await phone.stays())["arrived"][[2, 3, 5, 9]].tolist():
        await phone.record(phone.erasure(arrived + 1, arrived + 2))
    expected = (await phone.stays()).tolist()
    assert len(expected) == len(whole) - 4

    await let_ten_days_pass(phone)
    await phone.send(fixes)
    assert (await phone.stays()).tolist() == expected


async def test_the_way_between_erased_stays_does_not_come_back_either(phone):
    fixes = tour(NOON, [CAFE, MUSEUM, PARK])
    await phone.send(fixes)
    await phone.expire_raw_fixes()
    await phone.record(phone.erasure())
    await let_ten_days_pass(phone)
    for fix in fixes:
        await phone.send([fix])
    assert (await phone.spots(), await raw_fixes(phone)) == ([], [])

    await phone.expire_raw_fixes()
    await phone.send(fixes, receipt="an-import")
    assert await phone.spots() == [CAFE, MUSEUM, PARK]


async def test_a_check_in_goes_alone_and_comes_back_only_by_a_later_import(phone):
    visits = [CheckIn("bar", NOON + MINUTE), CheckIn("shop", NOON + MINUTE)]
    packed = check_in_stays(visits, {"bar": CAFE, "shop": CAFE}).tobytes()
    batch = phone.batch(tour(NOON, [CAFE]), packed_stays=packed, receipt="an-import")
    await phone.record(batch)
    erasure = await erasure_by_id(phone, 1)
    await phone.record(erasure)
    expected = (await phone.stays()).tolist()
    assert len(expected) == 2

    await phone.record(batch, erasure)
    await let_ten_days_pass(phone)
    await phone.record(replace(batch, at=time.time(), receipt=None))
    assert (await phone.stays()).tolist() == expected
    await phone.record(replace(batch, at=time.time()))
    assert len(await phone.stays()) == 3


@pytest.mark.parametrize("row", range(3))
async def test_of_a_stay_that_a_late_lunch_split_only_the_named_part_goes(phone, row):
    await phone.send(stay(NOON - 4 * HOUR, 480, *CAFE) + stay(NOON + 5 * HOUR, 30, *PARK))
    await phone.record(
        replace(phone.batch(stay(NOON, 40, *MUSEUM) + stay(NOON + 3 * DAY, 30, *PARK)), device="watch")
    )
    before = Listing(await phone.stays(), StayRules()).stays[["arrived", "left"]].tolist()
    assert await phone.spots() == [CAFE, MUSEUM, CAFE, PARK, PARK]
    await phone.record(await erasure_by_id(phone, row))
    after = Listing(await phone.stays(), StayRules()).stays[["arrived", "left"]].tolist()
    assert after == before[:row] + before[row + 1 :]


async def test_a_deleted_lunch_stays_out_of_a_working_day_that_goes_on(phone):
    await phone.send(tour(NOON - DAY, [PARK]) + stay(NOON - 4 * HOUR, 600, *CAFE))
    await phone.record(
        replace(phone.batch(stay(NOON, 40, *MUSEUM) + stay(NOON - 3 * DAY, 30, *PARK)), device="watch")
    )
    await phone.send(stay(NOON + 7 * HOUR, 30, *PARK))
    assert await phone.spots() == [PARK, PARK, CAFE, MUSEUM, CAFE, PARK]
    await phone.record(await erasure_by_id(phone, 3))
    await phone.send(stay(NOON + 6 * HOUR + MINUTE, 10, *CAFE))
    assert await phone.spots() == [PARK, PARK, CAFE, CAFE, PARK]


async def test_a_stay_goes_with_the_fixes_of_it_that_were_still_in_the_log(phone):
    first = phone.batch(tour(NOON - DAY, [PARK]) + stay(NOON, 30, *CAFE))
    await phone.record(first)
    waiting = phone.batch(tour(NOON + 31 * MINUTE, [CAFE, MUSEUM]))
    erasure = await erasure_by_id(phone, 1)
    await phone.recorder.record_all([erasure], ahead_of_log=True)
    for _ in range(2):
        await phone.record(first, waiting, erasure)
        assert await phone.spots() == [PARK, MUSEUM]


async def test_a_stay_goes_with_fixes_in_the_log_that_begin_it_earlier(phone):
    first, waiting = phone.batch(stay(NOON, 30, *CAFE)), phone.batch(stay(NOON - 10 * MINUTE, 60, *CAFE))
    await phone.record(first)
    erasure = await erasure_by_id(phone, 0)
    await phone.recorder.record_all([erasure], ahead_of_log=True)
    for _ in range(2):
        await phone.record(first, waiting, erasure)
        track = await RedisStore(phone.database).track(phone.id, "")
        assert is_break(await track.fixes(NOON // DAY)).all()


async def test_a_stay_that_was_still_in_the_log_goes_whole_and_for_good(phone):
    fixes = tour(NOON, [CAFE, MUSEUM, PARK], minutes=120)
    waiting, erasure = phone.batch(fixes), phone.erasure(NOON + 3 * HOUR, NOON + 3 * HOUR + MINUTE)
    await phone.recorder.record_all([erasure], ahead_of_log=True)
    await phone.record(waiting, erasure)
    await phone.send(fixes)
    assert await phone.spots() == [CAFE, PARK]


def ready_made(arrived, left, spot):
    return np.array([(arrived, left, *spot, 0, 0, 7, 0, 0, READY_MADE)], STAY).tobytes()


@pytest.mark.parametrize("sent_as", ["fixes", "a stay"])
@pytest.mark.parametrize("by", ["span", "moment", "area"])
async def test_a_watch_that_reports_late_brings_no_deleted_stay_back(phone, by, sent_as):
    fixes, arrived = tour(NOON, [CAFE, MUSEUM, PARK], minutes=50), NOON + HOUR
    await phone.send(fixes)
    named = {
        "span": {"since": arrived - MINUTE, "until": arrived + 51 * MINUTE},
        "moment": {"since": arrived + 3 * MINUTE, "until": arrived + 4 * MINUTE},
        "area": {"circle": Circle(*MUSEUM, 150)},
    }
    await phone.record(phone.erasure(**named[by]))
    if sent_as == "fixes":
        late = phone.batch([(at + 7, lat + 0.0002, lon) for at, lat, lon in fixes])
    else:
        late = replace(phone.batch(fixes), packed_stays=ready_made(arrived, arrived + 48 * MINUTE, MUSEUM))
    await phone.record(replace(late, device="watch"))
    assert await phone.spots() == [CAFE, PARK]

    await phone.record(replace(phone.batch(tour(NOON + DAY, [MUSEUM])), device="watch"))
    assert await phone.spots() == [CAFE, PARK, MUSEUM]


@pytest.mark.parametrize("rows", [[1], [2], [3], [4], [3, 1], [2, 2]])
async def test_a_restore_deletes_only_the_deleted_pieces_of_an_imported_stay(phone, tmp_path, rows):
    database, settings = phone.database, Settings(journal_file=tmp_path / "journal")
    phone.recorder = Recorder(RedisStore(database), AsyncMock(), settings)
    errands = tour(NOON - DAY, [PARK]) + tour(NOON, [MUSEUM], minutes=40)
    day = ready_made(NOON - 5 * HOUR, NOON + 6 * HOUR, CAFE) + ready_made(NOON + DAY, NOON + DAY + HOUR, PARK)
    day += ready_made(NOON + 2 * DAY, NOON + 2 * DAY + HOUR, MUSEUM)
    await phone.send(errands, packed_stays=day, receipt="an-import")
    assert await phone.spots() == [PARK, CAFE, MUSEUM, CAFE, PARK, MUSEUM]
    made_at = (await backups.back_up(database, tmp_path / "backup")).made_at
    for row in rows:
        await phone.record(await erasure_by_id(phone, row))
    expected = (await phone.stays()).tolist()
    assert len(await phone.spots()) == 6 - len(rows)

    await backups.restore(database, tmp_path / "backup")
    for _ in range(2):
        notes = Journal(settings.journal_file).read()
        await reapply_journal(RedisStore(database), notes, settings, made_at=made_at)
        assert (await phone.stays()).tolist() == expected
