"""What a user deletes leaves a query process's memory, though they never ask that process again."""

import time
from weakref import ref

from msgspec.structs import replace

from tests.integration.phone import CAFE, MUSEUM, Phone
from tests.tracks import NOON, tour
from wellworn.adapters.redis.accounts import Accounts
from wellworn.adapters.redis.histories import Histories
from wellworn.adapters.redis.models import Models
from wellworn.core.opinions import Opinion
from wellworn.recording.events import Amendment, Departure, Erasure
from wellworn.tracking.stays import StayRules
from wellworn_query.forgetting import Forgetting
from wellworn_query.opinions import KnownOpinions
from wellworn_query.timelines import Timelines


async def test_deleted_accounts_and_stays_are_forgotten_and_others_are_not(database):
    accounts = Accounts(database)
    timelines, opinions = Timelines(Histories(database), StayRules()), KnownOpinions(accounts)
    leaver, eraser, keeper = phones = [Phone(database) for _ in range(3)]
    held = []
    for phone in phones:
        await accounts.create(replace(phone.registration, name=phone.id))
        await phone.send(tour(NOON, [CAFE, MUSEUM]))
        await phone.record(Amendment(user=phone.id, at=time.time(), opinions=(Opinion("pub", "saved", 1),)))
        held.append(ref(await timelines.current(account := await accounts.get(phone.id))))
        assert (await opinions.of(account)).all

    await leaver.record(Departure(user=leaver.id, at=time.time()))
    await eraser.record(Erasure(user=eraser.id, at=time.time(), since=0, until=NOON + 600))
    assert all(history() for history in held)
    await Forgetting(accounts, Models(database), timelines, opinions).look()

    assert [history() is not None for history in held] == [False, False, True]
    assert set(opinions.users()) == {eraser.id, keeper.id}
