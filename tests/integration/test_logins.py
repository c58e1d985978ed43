"""Accounts that an app's login makes, and the log."""

import pytest

from tests.integration.phone import Phone
from tests.issuer import AUDIENCE, running_issuer
from wellworn.adapters.oidc.issuer import Issuer
from wellworn.adapters.oidc.logins import Logins
from wellworn.adapters.redis.users.accounts import Accounts
from wellworn.errors import Unavailable


async def test_nobody_is_let_in_until_the_log_could_bring_their_account_back(database):
    log = []

    async def away(_):
        raise Unavailable("Kafka is away")

    async def keep(entries):
        log.extend(entries)

    def process(send):
        return Logins(Issuer(issuer.url, [AUDIENCE]), Accounts(database), send)

    with running_issuer() as issuer:
        for _ in range(2):
            with pytest.raises(Unavailable):
                await process(away).sign_in(issuer.token("ana"))
        account = await process(keep).sign_in(issuer.token("ana"))
        assert await process(away).sign_in(issuer.token("ana")) == account

        await database.call("FLUSHALL")
        await Phone(database).record(*log)
        assert await process(keep).sign_in(issuer.token("ana")) == account
