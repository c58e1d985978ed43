"""From an issuer's token to its user's account, which is made on first use."""

import hashlib
import time
from contextlib import suppress

from cachetools import LRUCache

from wellworn.adapters.oidc.issuer import Claims, InvalidToken, Issuer
from wellworn.adapters.redis.users.accounts import Account, Accounts, new_user_id
from wellworn.adapters.redis.users.profiles import hash_token
from wellworn.errors import Conflict, NotFound
from wellworn.recording.events import Registration, SendEntries

_KEPT_TOKENS = 50_000


class Logins:
    def __init__(self, issuer: Issuer, accounts: Accounts, send_entries: SendEntries) -> None:
        self._issuer, self._accounts, self._send_entries = issuer, accounts, send_entries
        self._verified: LRUCache[bytes, tuple[str, Claims]] = LRUCache(_KEPT_TOKENS)

    def known_user(self, token: str) -> str | None:
        """Of a token that was verified before and still holds. The account may have been deleted since."""
        known = self._verified.get(hash_token(token))
        return known[0] if known and self._issuer.still_vouches_for(known[1]) else None

    async def sign_in(self, token: str) -> Account:
        claims = await self._issuer.verify(token)
        name = login_name(self._issuer.url, claims.subject)
        account = await self._named(name)
        # Otherwise a phone that was left running would make the account anew, and fill it again.
        if claims.issued_at <= await self._accounts.left_at(name):
            raise InvalidToken("its account has been deleted since; sign in again for a new one")
        if account is None:
            with suppress(Conflict):  # another request was quicker
                await self._accounts.create(_registration(new_user_id(), name, time.time()))
            account = await self._accounts.named(name)
        if not account.profile.self_registered:
            raise InvalidToken(f"the admin has given its name, {name}, to another user")
        if not await self._accounts.is_in_log(account.id):  # before anything of theirs is acknowledged
            await self._send_entries([_registration(account.id, name, account.profile.created_at)])
            await self._accounts.note_in_log(account.id)
        self._verified[hash_token(token)] = account.id, claims
        return account

    async def _named(self, name: str) -> Account | None:
        try:
            return await self._accounts.named(name)
        except NotFound:
            return None


def login_name(issuer: str, subject: str) -> str:
    """A subject may be an email address, and means somebody else at another issuer."""
    said = f"{issuer} {subject}".encode(errors="surrogatepass")
    return f"oidc-{hashlib.sha256(said).hexdigest()[:24]}"


def _registration(user: str, name: str, at: float) -> Registration:
    return Registration(user=user, at=at, name=name, token_hash=b"", self_registered=True)
