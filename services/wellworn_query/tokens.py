"""Issues tokens: a new user's first, replacements, and one for each further device."""

import time
from collections.abc import Awaitable, Callable

from wellworn.adapters.redis.database import Database
from wellworn.adapters.redis.users.account_deletion import delete_account
from wellworn.adapters.redis.users.accounts import Account, Accounts, new_token, new_user_id
from wellworn.adapters.redis.users.profiles import MAX_FULL_TOKENS, TokenKind, hash_token
from wellworn.core.names import valid_name
from wellworn.errors import Conflict, Unavailable
from wellworn.recording.events import Amendment, Entry, FullToken, Registration

Submit = Callable[[Entry], Awaitable[None]]

MAX_SEND_TOKENS = 100
_ABANDONED_FOR_S = 3600


class Tokens:
    def __init__(self, database: Database, submit: Submit) -> None:
        self._database, self._accounts, self._submit = database, Accounts(database), submit

    async def register(self, name: str) -> tuple[str, str]:
        """The name as stored, and the user's token."""
        user = new_user_id()
        token = new_token(user)
        registration = Registration(
            user=user, at=time.time(), name=valid_name(name), token_hash=hash_token(token)
        )
        await self._accounts.create(registration)  # first, because it settles who gets the name
        try:
            await self._submit(registration)
        except Unavailable:
            await delete_account(self._database, user, remember_for_s=_ABANDONED_FOR_S)
            raise
        return registration.name, token

    async def replace_token(self, account: Account, kind: TokenKind) -> str:
        """Every earlier token of that kind stops working."""
        token = new_token(account.id)
        hashed = hash_token(token)
        full, send = (hashed, None) if kind == "full" else (None, (hashed,))
        await self._submit(
            Amendment(user=account.id, at=time.time(), token_hash=full, send_token_hashes=send)
        )
        return token

    async def add_full_token(self, account: Account, label: str) -> tuple[str, str]:
        """The token and its id."""
        if len(account.profile.full_tokens) >= MAX_FULL_TOKENS:
            raise Conflict(f"there are {MAX_FULL_TOKENS} full tokens already; revoke one first")
        token = new_token(account.id)
        added = FullToken(hash_token(token), time.time(), label)
        await self._submit(Amendment(user=account.id, at=added.at, one_more_token=added))
        return token, added.id

    async def add_send_token(self, account: Account) -> str:
        """For one more phone. The others must keep working: some apps discard what is refused."""
        if len(account.profile.send_token_hashes) >= MAX_SEND_TOKENS:
            raise Conflict(
                f"there are {MAX_SEND_TOKENS} send-only tokens already; replace them all with "
                "`wellworn user token --send-only` or POST /v1/me/token?kind=send"
            )
        token = new_token(account.id)
        await self._submit(
            Amendment(user=account.id, at=time.time(), one_more_send_token_hash=hash_token(token))
        )
        return token
