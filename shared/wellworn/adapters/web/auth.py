"""Who is calling, and for whom. Identity comes from the token, never from the URL alone."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from functools import lru_cache
from typing import Annotated, Any, Literal

import fastapi
import msgspec
from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPBearer

from wellworn.adapters.oidc.issuer import InvalidToken, Issuer
from wellworn.adapters.oidc.logins import Logins
from wellworn.adapters.redis.database import Database
from wellworn.adapters.redis.users.accounts import TOKEN_LENGTH, Account, Accounts, user_of_token
from wellworn.adapters.redis.users.profiles import TokenKind, hash_token
from wellworn.adapters.web.problems import RETRY_SOON
from wellworn.adapters.web.requests.declared_parameters import declared_parameters
from wellworn.adapters.web.requests.headers import authorization
from wellworn.adapters.web.requests.loopback import is_local
from wellworn.adapters.web.requests.parameters import Query, refuse_unknown, split_query
from wellworn.adapters.web.user_limits import RateLimiter
from wellworn.errors import InvalidInput, Unavailable
from wellworn.recording.events import SendEntries
from wellworn.settings import Settings

# While Redis is away, a token that it vouched for this recently still works.
_TRUSTED_FOR_S = 600
_CLAIMS_KEPT = 20_000

ACTING_FOR = "With the admin token: the user to act for"

Role = Literal["admin", "full", "send", "anonymous"]


class Identity(msgspec.Struct, frozen=True):
    role: Role
    account: Account | None  # None for the admin acting for nobody, and for the anonymous

    def required_account(self) -> Account:
        if self.account is None:
            raise InvalidInput("user: the admin token belongs to no traveller; name one with ?user=NAME")
        return self.account


class Authenticator:
    def __init__(self, database: Database, settings: Settings, send_entries: SendEntries) -> None:
        if settings.admin_token is None:
            raise InvalidInput("set WELLWORN_ADMIN_TOKEN to a secret of at least 16 characters")
        self._admin_token = settings.admin_token.get_secret_value().encode()
        self.public_aggregates = settings.public_aggregates
        self._accounts = Accounts(database)
        self._last_seen: dict[str, tuple[Account, float]] = {}
        self._will_forget: asyncio.TimerHandle | None = None
        self._rates = {"sending": RateLimiter(), "asking": RateLimiter()}
        self._logins: Logins | None = None
        if settings.oidc_issuer:
            issuer = Issuer(settings.oidc_issuer, settings.oidc_audience)
            self._logins = Logins(issuer, self._accounts, send_entries)

    async def identify(self, token: str | None, user: str | None, *, sending: bool = False) -> Identity:
        """`user` is the name given in the URL. Only when `sending` is a send-only token enough."""
        if not token:
            raise _unauthorised("send the header `Authorization: Bearer TOKEN`")
        if self._is_admins(token):
            return Identity("admin", None if user is None else await self._accounts.named(user))

        account: Account | None = None
        kind: TokenKind | None = None
        if len(token) == TOKEN_LENGTH and (claim := _claim_of(token)):
            account = await self._account(claim[0])
            kind = account.profile.kind_of_hash(claim[1]) if account else None
        elif self._logins:
            account, kind = await self._logged_in(self._logins, token), "full"
        if account is None or kind is None:
            raise _unauthorised("the token is not valid")
        if user is not None and user != account.name:
            raise HTTPException(403, "only the admin may act for another user")
        if kind == "send" and not sending:
            raise HTTPException(403, "this token can only send positions")
        if not self._rates["sending" if sending else "asking"].allows(account.id):
            # Some tracker apps delete a position on any 4xx.
            raise HTTPException(503 if sending else 429, "too many requests; slow down", RETRY_SOON)
        return Identity(kind, account)

    def still_accepts(self, token: str, account: Account) -> bool:
        """For an answer that stays open, given the account as it is now."""
        is_login = self._logins is not None and self._logins.known_user(token) == account.id
        return is_login or self._is_admins(token) or account.profile.kind_of(token) is not None

    def _is_admins(self, token: str) -> bool:
        return secrets.compare_digest(token.encode(errors="replace"), self._admin_token)

    async def _logged_in(self, logins: Logins, token: str) -> Account:
        if (user := logins.known_user(token)) and (account := await self._account(user)):
            return account
        try:
            account = await logins.sign_in(token)
        except InvalidToken as reason:
            raise _unauthorised(f"the token is not valid: {reason}") from None
        self._remember(account)
        return account

    async def _account(self, user: str) -> Account | None:
        try:
            account = await self._accounts.get(user)
        except Unavailable:
            known = self._last_seen.get(user)
            if known and time.monotonic() - known[1] < _TRUSTED_FOR_S:
                return known[0]
            raise
        if account:
            self._remember(account)
        else:
            self._last_seen.pop(user, None)
            self._forget_later()
        return account

    def _remember(self, account: Account) -> None:
        self._last_seen[account.id] = account, time.monotonic()
        self._forget_later()

    def _forget_later(self) -> None:
        if not self._will_forget:
            self._will_forget = asyncio.get_running_loop().call_later(_TRUSTED_FOR_S, self._forget_old)

    def _forget_old(self) -> None:
        """They are of no more use, and some have been deleted."""
        _claim_of.cache_clear()
        since, self._will_forget = time.monotonic() - _TRUSTED_FOR_S, None
        self._last_seen = {user: known for user, known in self._last_seen.items() if known[1] > since}
        if self._last_seen:
            self._forget_later()


@lru_cache(_CLAIMS_KEPT)
def _claim_of(token: str) -> tuple[str, bytes] | None:
    """Whose it says it is, and its hash. Neither says that it is valid."""
    return (user, hash_token(token)) if (user := user_of_token(token)) else None


def _unauthorised(detail: str) -> HTTPException:
    return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


def authenticator_of(request: Request) -> Authenticator:
    authenticator: Authenticator = request.scope["app"].state["authenticator"]
    return authenticator


def bearer(request: Request) -> str | None:
    scheme, token = authorization(request)
    return (token.strip() or None) if scheme == "bearer" else None


def is_signed_out(request: Request, account: Account) -> bool:
    """Whether the token of a request that was let in has since ended."""
    return not authenticator_of(request).still_accepts(bearer(request) or "", account)


# The access rules, for `route(access=...)`.


def caller(request: Request, query: Query) -> Awaitable[Identity]:
    """A user, or the admin with or without one."""
    return authenticator_of(request).identify(bearer(request), query.get("user"))


async def me(request: Request, query: Query) -> Account:
    return (await caller(request, query)).required_account()


async def sender(request: Request, query: Query) -> Account:
    """A send-only token is enough."""
    identity = await authenticator_of(request).identify(bearer(request), query.get("user"), sending=True)
    return identity.required_account()


async def asker(request: Request, query: Query) -> Identity:
    """Any token, or none if the operator has opened aggregate queries."""
    authenticator, token, user = authenticator_of(request), bearer(request), query.get("user")
    if token is None and user is None and authenticator.public_aggregates:
        return Identity("anonymous", None)
    return await authenticator.identify(token, user)


# The same rules as dependencies, for FastAPI's own routes.

_SCHEME = Depends(HTTPBearer(auto_error=False))  # only tells OpenAPI


def _dependency(rule: Callable[[Request, Query], Awaitable[object]]) -> Any:
    async def check(
        request: Request,
        _: Annotated[object, _SCHEME],
        user: Annotated[str | None, fastapi.Query(description=ACTING_FOR)] = None,
    ) -> object:
        allowed = await rule(request, {} if user is None else {"user": user})
        _refuse_unknown_parameters(request)
        return allowed

    return Depends(check)


async def _admin(request: Request, _: Annotated[object, _SCHEME]) -> None:
    if (await caller(request, {})).role != "admin":
        raise HTTPException(403, "this needs the admin token")


async def _only_admin(request: Request, scheme: Annotated[object, _SCHEME]) -> None:
    await _admin(request, scheme)
    _refuse_unknown_parameters(request)


def _refuse_unknown_parameters(request: Request) -> None:
    """Only after the access rule, so that a stranger learns nothing."""
    if query := request.scope["query_string"]:
        refuse_unknown(split_query(query), {"user", *declared_parameters(request)})


async def _local_or_admin(request: Request, scheme: Annotated[object, _SCHEME]) -> None:
    if not is_local(request):
        await _admin(request, scheme)


Caller = Annotated[Identity, _dependency(caller)]
Me = Annotated[Account, _dependency(me)]
ADMIN_ONLY = Depends(_only_admin)
LOCAL_OR_ADMIN = Depends(_local_or_admin)
AGGREGATE = _dependency(asker)
