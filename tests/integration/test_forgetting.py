"""What a user deletes leaves a query process's memory, though they never ask that process again."""

import asyncio
import time
from weakref import ref

import pytest
from fastapi import HTTPException

from tests.integration.phone import CAFE, MUSEUM, Phone
from tests.tracks import NOON, tour
from wellworn.adapters.redis.model.models import Models
from wellworn.adapters.redis.users.accounts import Accounts, new_token
from wellworn.adapters.redis.users.histories import Histories
from wellworn.adapters.web.auth import Authenticator
from wellworn.core.opinions import Opinion
from wellworn.recording.events import AccountDeletion, Amendment, Erasure
from wellworn.settings import Settings
from wellworn.tracking.stays import StayRules
from wellworn_query.history.forgetting import Forgetting
from wellworn_query.history.opinions import KnownOpinions
from wellworn_query.history.timelines import Timelines


async def test_deleted_accounts_and_stays_are_forgotten_and_others_are_not(database):
    accounts = Accounts(database)
    timelines, opinions = Timelines(Histories(database), StayRules()), KnownOpinions(accounts)
    leaver, eraser, keeper = phones = [Phone(database) for _ in range(3)]
    held = []
    for phone in phones:
        await phone.record(phone.registration)
        await phone.send(tour(NOON, [CAFE, MUSEUM]))
        await phone.record(Amendment(user=phone.id, at=time.time(), opinions=(Opinion("pub", "saved", 1),)))
        held.append(ref(await timelines.current(account := await accounts.get(phone.id))))
        assert (await opinions.of(account)).all

    await leaver.record(AccountDeletion(user=leaver.id, at=time.time()))
    await eraser.record(Erasure(user=eraser.id, at=time.time(), since=0, until=NOON + 600))
    assert all(history() for history in held)
    await Forgetting(accounts, Models(database), timelines, opinions).look()

    assert [history() is not None for history in held] == [False, False, True]
    assert set(opinions.users()) == {eraser.id, keeper.id}


async def test_neither_the_recorder_nor_the_token_check_keeps_a_deleted_account(database, monkeypatch):
    def kept():
        return [phone.id in each for each in (phone.recorder._adder._known, authenticator._last_seen)]

    monkeypatch.setattr("wellworn.adapters.web.auth._TRUSTED_FOR_S", 0.05)
    phone = Phone(database)
    authenticator = Authenticator(database, Settings(admin_token="a" * 16), None)
    await phone.record(phone.registration)
    await phone.send([(int(time.time()), *CAFE)])
    with pytest.raises(HTTPException):
        await authenticator.identify(new_token(phone.id), None)
    assert all(kept())

    await phone.record(AccountDeletion(user=phone.id, at=time.time()))
    async with asyncio.timeout(30):
        while any(kept()):
            await asyncio.sleep(0.1)
