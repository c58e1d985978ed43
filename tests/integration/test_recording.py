"""Promises 1 and 2, on a real Redis."""

import asyncio
import time

import msgspec
import numpy as np
import pytest

from tests.integration.phone import CAFE, MUSEUM, PARK, Phone, packed
from tests.tracks import DAY, HOUR, NOON, stay, tour
from wellworn.adapters.kafka import Incoming
from wellworn.adapters.redis.topics.offsets import Offsets
from wellworn.adapters.redis.users.accounts import Accounts
from wellworn.adapters.redis.users.histories import Histories
from wellworn.errors import Unavailable
from wellworn.geo import Circle
from wellworn.recording.direct_writer import DirectWriter
from wellworn.recording.events import AccountDeletion, encode_entries
from wellworn.simulation import simulate_day
from wellworn.simulation.phones import EVERY_MINUTE, SLEEPING, SPARSE
from wellworn.tracking.detector import detect_stays
from wellworn.tracking.fixes import in_order, pack_fixes
from wellworn.tracking.packed_stays import join_records
from wellworn_trips.topic_recorder import TopicRecorder


@pytest.fixture
async def phone(database):
    made = Phone(database)
    await made.record(made.registration)
    return made


def noisy_days(seed, sampling=EVERY_MINUTE):
    """With a day missing, and some seconds reported twice from different spots."""
    days = [NOON // DAY + number for number in (0, 1, 2, 4, 5)]
    fixes = np.concatenate([simulate_day(seed, day, seed=seed, sampling=sampling)[0] for day in days])
    rivals = fixes[::17].copy()
    rivals["lat_e7"] += np.random.default_rng(seed).integers(-40_000, 40_000, len(rivals), dtype=np.int32)
    return np.concatenate([fixes, rivals])


def disordered(fixes, random):
    """Runs and scattered handfuls, some of them twice, in any order."""
    scattered = random.random(len(fixes)) < random.choice([0, 0.02, 0.5])
    runs, rest = fixes[~scattered], random.permutation(fixes[scattered])
    batches = [*np.split(runs, np.sort(random.integers(0, len(runs), 25))), *np.array_split(rest, 8)]
    batches += [batches[number] for number in random.integers(0, len(batches), 6)]
    return [batches[number] for number in random.permutation(len(batches))]


@pytest.mark.parametrize("sampling", [EVERY_MINUTE, SPARSE, SLEEPING], ids=["minutely", "sparse", "sleeping"])
@pytest.mark.parametrize("seed", range(12))
async def test_order_batching_and_repeats_do_not_change_the_stays(phone, seed, sampling):
    fixes = noisy_days(seed, sampling)
    for batch in disordered(fixes, np.random.default_rng(seed)):
        await phone.send(batch)

    expected = detect_stays(fixes)
    assert len(expected) > 5
    assert (await phone.stays()).tolist() == expected.tolist()


async def test_writers_that_race_lose_nothing(phone):
    fixes = noisy_days(3)
    batches = disordered(fixes, np.random.default_rng(3))
    await asyncio.gather(*(phone.new_recorder().record_all([phone.batch(batch)]) for batch in batches))
    assert (await phone.stays()).tolist() == detect_stays(fixes).tolist()


async def test_batches_that_arrive_together_share_one_write(phone):
    fixes = tour(NOON, [CAFE, MUSEUM])
    await phone.record(*(phone.batch([fix]) for fix in reversed(fixes)))
    assert (await phone.spots(), len(phone.events)) == ([CAFE, MUSEUM], 1)


async def test_many_phones_live_fixes_give_the_stays_and_events_of_each_alone(phone, database):
    """Across midnight, with repeats, and with another writer that puts the recorder's memory out of date."""
    phones = [phone, *(Phone(database) for _ in range(69))]
    tracks = [in_order(noisy_days(seed % 5))[1200 + seed :][:330] for seed in range(len(phones))]
    await phone.record(*(each.registration for each in phones))
    for start in range(0, 330, 2):
        batches = [each.batch(track[start : start + 2]) for each, track in zip(phones, tracks, strict=True)]
        if start % 14 == 0:
            await phone.new_recorder().record_all(batches[::3])
        await phone.record(*batches)

    for each, track in zip(phones, tracks, strict=True):
        assert (await each.stays()).tolist() == detect_stays(track).tolist()
        kept = [day.tobytes() async for day in Histories(database).retained_fixes(each.id, "")]
        assert b"".join(kept) == track.tobytes()
        revisions = {event.revision for event in phone.events if event.user == each.id}
        assert revisions == set(range(1, (await Accounts(database).get(each.id)).revision + 1))


async def test_a_replay_publishes_that_a_stay_grew(phone):
    await phone.send(stay(NOON, 30, *CAFE))
    phone.broker_is_away, batch = True, phone.batch([(NOON + 40 * 60, *CAFE)])
    with pytest.raises(Unavailable):
        await phone.record(batch)

    phone.broker_is_away = False
    await phone.record(batch)
    assert [(event.revision, event.added[0].left) for event in phone.events[1:]] == [(2, NOON + 40 * 60)]


async def test_one_users_concurrent_requests_share_a_write(phone):
    turns = DirectWriter(phone.recorder)
    await asyncio.gather(*(turns.record([phone.batch([fix])]) for fix in tour(NOON, [CAFE, MUSEUM])))
    assert (await phone.spots(), len(phone.events)) == ([CAFE, MUSEUM], 1)


async def test_a_live_fix_and_its_users_other_entries_are_never_written_at_once(phone, monkeypatch):
    under_way, most, record_all = [], [], phone.recorder.record_all

    async def watched(entries):
        under_way.append(entries)
        most.append(len(under_way))
        await record_all(entries)
        under_way.pop()

    monkeypatch.setattr(phone.recorder, "record_all", watched)
    writer, fixes = DirectWriter(phone.recorder), tour(NOON, [CAFE, MUSEUM])
    for sent in ([fixes[:1], fixes[1:30]], [fixes[30:-1], fixes[-1:]]):
        await asyncio.gather(*(writer.record([phone.batch(each)]) for each in sent))
    assert (await phone.spots(), max(most)) == ([CAFE, MUSEUM], 1)


async def test_concurrent_users_live_fixes_share_a_step_that_no_bad_one_fails(phone, database, monkeypatch):
    phones, steps, record_all = [phone, Phone(database), Phone(database)], [], phone.recorder.record_all
    await phone.record(*(each.registration for each in phones))
    batches = [each.batch(stay(NOON, 30, *CAFE)[::5]) for each in phones]

    async def failing_on_the_last(entries):
        steps.append(entries)
        if batches[-1] in entries:
            raise OverflowError
        await record_all(entries)

    monkeypatch.setattr(phone.recorder, "record_all", failing_on_the_last)
    writer = DirectWriter(phone.recorder)
    outcomes = await asyncio.gather(*(writer.record([batch]) for batch in batches), return_exceptions=True)
    assert (steps[0], [bool(failure) for failure in outcomes]) == (batches, [False, False, True])
    assert [await each.spots() for each in phones] == [[CAFE], [CAFE], []]


async def test_a_step_skips_only_its_poison_records(phone, database):
    fixes = tour(NOON, [CAFE, MUSEUM])
    values = [encode_entries([phone.batch([fix])]) for fix in fixes]
    values[3:3] = [b"noise", encode_entries([phone.batch([(2**40, *PARK)])])]
    offsets = Offsets(database, "cluster", "fixes")
    await TopicRecorder(phone.recorder, offsets).take(
        [Incoming(0, at, value, 1) for at, value in enumerate(values)]
    )
    assert (await phone.stays()).tolist() == detect_stays(packed(fixes)).tolist()
    assert await offsets.read() == {0: len(values)}


async def test_writers_that_take_turns_notice_each_other(phone):
    fixes, recorders = tour(NOON, [CAFE, MUSEUM, PARK]), [phone.new_recorder(), phone.new_recorder()]
    for number, fix in enumerate(fixes):
        await recorders[number // 3 % 2].record_all([phone.batch([fix])])
    assert (await phone.stays()).tolist() == detect_stays(packed(fixes)).tolist()


async def test_the_events_add_up_to_the_stored_stays(phone):
    for batch in disordered(noisy_days(5), np.random.default_rng(5)):
        await phone.send(batch)

    assert [event.revision for event in phone.events] == list(range(1, len(phone.events) + 1))
    held = set()
    for event in phone.events:
        assert held >= set(event.removed)
        held = held - set(event.removed) | set(event.added)
    assert sorted(join_records(stay.packed() for stay in held).tolist()) == (await phone.stays()).tolist()


async def test_an_event_names_the_trips_that_it_recuts(phone):
    await phone.send(tour(NOON, [CAFE, MUSEUM]))
    await phone.send(tour(NOON + 3 * DAY, [PARK]))
    await phone.send(tour(NOON + 2 * HOUR, [(51.6, -0.1)]))
    assert [[trip.stays for trip in event.recut.trips] for event in phone.events] == [[2], [1], [3]]


async def test_a_replay_publishes_what_a_failure_left_in_the_outbox(phone):
    batch = phone.batch(tour(NOON, [CAFE]))
    phone.broker_is_away = True
    with pytest.raises(Unavailable):
        await phone.record(batch)
    assert (await phone.spots(), phone.events) == ([CAFE], [])

    phone.broker_is_away = False
    await phone.record(batch)
    await phone.record(batch)
    assert [event.revision for event in phone.events] == [1]


async def test_raw_fixes_are_kept_for_a_week_and_stays_for_good(phone, database):
    await phone.send(tour(NOON, [CAFE]))
    lifetimes = {
        key.split(b":")[2]: await database.call("TTL", key)
        for key in await database.call("KEYS", f"*{phone.id}*")
    }
    assert 7 * DAY - 60 < lifetimes[b"fixes"] < 7 * DAY + 15 * 60
    assert lifetimes[b"day"] == pytest.approx(lifetimes[b"fixes"], abs=2)
    assert lifetimes[b"stays"] == -1


async def test_fixes_sent_again_after_they_expired_change_nothing(phone):
    fixes = noisy_days(7)
    await phone.send(fixes)
    before, events = await phone.stays(), len(phone.events)
    await phone.expire_raw_fixes()

    for batch in disordered(fixes, np.random.default_rng(7)):
        await phone.send(batch)
    assert ((await phone.stays()).tolist(), len(phone.events)) == (before.tolist(), events)


async def test_new_fixes_in_an_expired_span_join_the_stays_that_exist(phone):
    await phone.send(tour(NOON, [CAFE]) + tour(NOON + 6 * HOUR, [PARK]))
    before = await phone.spots()
    await phone.expire_raw_fixes()
    await phone.send(tour(NOON - 2 * HOUR, [MUSEUM]))
    assert await phone.spots() == [MUSEUM, *before]


async def test_a_lunch_that_arrives_after_the_days_fixes_expired_splits_the_stay_around_it(phone):
    await phone.send(stay(NOON - 3 * HOUR, 170, *MUSEUM) + stay(NOON + HOUR, 240, *MUSEUM))
    await phone.expire_raw_fixes()
    await phone.send(stay(NOON, 40, *CAFE))
    assert await phone.spots() == [MUSEUM, CAFE, MUSEUM]


async def test_a_stay_outlives_the_raw_fixes_that_began_it(phone, database):
    await phone.send(stay(NOON, 2 * 24 * 60, *CAFE))
    first_day = NOON // DAY
    for kind in ("day", "fixes"):
        await database.call("DEL", f"ww:{{{phone.id}}}:{kind}:0:{first_day}")
    await phone.send([(NOON + DAY + 30, *CAFE), (NOON + 2 * DAY + 60, *CAFE)])
    assert (await phone.stays())[["arrived", "left"]].tolist() == [(NOON, NOON + 2 * DAY + 60)]


async def test_a_phone_parked_for_a_month_moves_no_more_bytes_a_fix_than_on_its_first_day(phone, database):
    async def traffic_of_appending(at):
        def moved(stats):
            return stats["total_net_input_bytes"] + stats["total_net_output_bytes"]

        before = moved(await database.call("INFO", "stats"))
        for second in range(at, at + 100):
            await phone.send([(second, *CAFE)])
        return moved(await database.call("INFO", "stats")) - before

    def every_second(start, end):
        at = np.arange(start, end)
        return pack_fixes(time=at, lat=np.full(len(at), CAFE[0]), lon=np.full(len(at), CAFE[1]))[0]

    start = NOON - DAY
    await phone.send(every_second(start, start + HOUR))
    early = await traffic_of_appending(start + HOUR)
    await phone.send(every_second(start + HOUR + 100, start + 30 * DAY))
    assert await traffic_of_appending(start + 30 * DAY) < 1.1 * early
    assert (await phone.stays())["fixes"].tolist() == [30 * DAY + 100]


@pytest.mark.parametrize("by", ["time", "area"])
async def test_an_erased_stay_comes_back_only_by_a_later_import(phone, by):
    fixes = tour(NOON, [CAFE, MUSEUM, PARK])
    batch = phone.batch(fixes)
    erasure = (
        phone.erasure(NOON + 50 * 60, NOON + 55 * 60)
        if by == "time"
        else phone.erasure(circle=Circle(*MUSEUM, 100))
    )
    await phone.record(batch, erasure)
    assert await phone.spots() == [CAFE, PARK]

    await phone.record(batch, erasure, phone.batch(fixes))
    assert await phone.spots() == [CAFE, PARK]

    await phone.send(fixes, receipt="again")
    await phone.record(erasure)
    assert await phone.spots() == [CAFE, MUSEUM, PARK]


async def test_an_erasure_elsewhere_in_time_does_not_disturb_a_stream(phone):
    fixes = noisy_days(2)
    for batch in disordered(fixes, np.random.default_rng(2)):
        await phone.record(phone.batch(batch), phone.erasure(1_000_000_000, 1_000_100_000))
    assert (await phone.stays()).tolist() == detect_stays(fixes).tolist()


@pytest.mark.parametrize("sampling", [EVERY_MINUTE, SLEEPING], ids=["minutely", "sleeping"])
async def test_erasing_one_stay_leaves_the_others_and_their_fixes_as_they_were(phone, database, sampling):
    fixes = in_order(noisy_days(4, sampling))
    await phone.send(fixes)
    expected = (await phone.stays()).tolist()
    for arrived, left, *_ in [expected.pop(number) for number in (9, 5, 2)]:
        await phone.record(phone.erasure(arrived + 1, arrived + 2))
        fixes = fixes[(fixes["time"] < arrived) | (fixes["time"] > left)]
    assert (await phone.stays()).tolist() == expected
    assert (
        b"".join([day.tobytes() async for day in Histories(database).retained_fixes(phone.id, "")])
        == fixes.tobytes()
    )
    assert all([await database.call("TTL", key) > 0 for key in await database.call("KEYS", "*:fixes:*")])


async def test_a_late_fix_does_not_make_the_hole_a_stay(phone):
    await phone.send(
        stay(NOON, 10, *CAFE) + stay(NOON + 15 * 60, 180, *MUSEUM) + stay(NOON + 200 * 60, 10, *CAFE)
    )
    await phone.record(phone.erasure(circle=Circle(*MUSEUM, 100)))
    await phone.send([(NOON + 30, *CAFE), (NOON + 211 * 60, *CAFE)])
    assert await phone.spots() == []


async def test_an_erasure_also_covers_batches_that_were_still_in_the_log(phone):
    waiting = phone.batch(tour(NOON, [CAFE, MUSEUM, PARK]))
    erasure = phone.erasure(circle=Circle(*MUSEUM, 100))
    await phone.recorder.record_all([erasure], ahead_of_log=True)
    await phone.record(waiting, erasure)
    assert await phone.spots() == [CAFE, PARK]


async def test_a_departed_user_leaves_nothing_and_no_replay_brings_them_back(phone, database):
    batch = phone.batch(tour(NOON, [CAFE, MUSEUM]))
    await phone.record(batch, AccountDeletion(user=phone.id, at=time.time()))
    await phone.record(phone.registration, batch)

    assert await database.call("KEYS", f"*{phone.id}*") == [f"ww:{{{phone.id}}}:departed".encode()]
    assert await Accounts(database).all() == []


@pytest.mark.parametrize("receipt", [None, "an-import"])
async def test_batches_on_either_side_of_an_erasure_are_not_joined(phone, receipt):
    await phone.send(stay(NOON - DAY, 30, *PARK))
    before = phone.batch(stay(NOON, 30, *CAFE), receipt=receipt)
    erasure = phone.erasure(since=NOON - HOUR)
    after = phone.batch(stay(NOON + 2 * DAY, 30, *MUSEUM), receipt=receipt)
    await phone.record(erasure)
    await phone.record(before, after)
    assert await phone.spots() == [PARK, MUSEUM]


async def test_batches_of_devices_that_take_turns_share_a_write_for_each_device(phone):
    fixes = stay(NOON, 60, *CAFE, every_s=10)
    batches = [msgspec.structs.replace(phone.batch([fix]), device=str(n % 3)) for n, fix in enumerate(fixes)]
    await phone.record(*batches)
    assert [event.revision for event in phone.events] == [1, 2, 3]
    assert sum((await phone.stays())["fixes"]) == len(fixes)
