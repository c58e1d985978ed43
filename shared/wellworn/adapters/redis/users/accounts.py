"""Users, their tokens and their choices."""

import asyncio
import hashlib
import re
import secrets
import time
import unicodedata

import msgspec

from wellworn.adapters.redis import keys
from wellworn.adapters.redis.database import Command, Database
from wellworn.adapters.redis.users.profiles import Lists, Profile, amended
from wellworn.core.names import MAX_NAME_LENGTH
from wellworn.core.opinions import NO_OPINIONS, Opinions
from wellworn.core.traveller import Traveller
from wellworn.errors import Conflict, NotFound
from wellworn.geo import EARTH_RADIUS_M, Circle
from wellworn.mining.rules import NEWCOMER_S
from wellworn.recording.events import Amendment, Registration
from wellworn.tracking.stays import Stays

# A token begins with its user's id, so one read checks it.
_TOKEN = re.compile(r"ww([0-9a-f]{16})[0-9a-f]{32}")
TOKEN_LENGTH = 50
_READ_BY_EVERY_REQUEST = ("revision", "profile", "growth", "fixed_at")
_EVERYWHERE = Circle(0, 0, 4 * EARTH_RADIUS_M)

_CREATE = """
if redis.call('EXISTS', KEYS[1], KEYS[2]) == 0 then redis.call('HSET', KEYS[1], unpack(ARGV)) end
return redis.call('EXISTS', KEYS[1])
"""
RELEASE_NAME = (
    "if redis.call('HGET', KEYS[1], ARGV[1]) == ARGV[2] then redis.call('HDEL', KEYS[1], ARGV[1]) end"
)


_PROFILE, _LISTS = msgspec.msgpack.Decoder(Profile), msgspec.msgpack.Decoder(Lists)


class Account(msgspec.Struct, frozen=True):
    id: str  # random, so that a new user with an old name inherits nothing
    revision: int  # rises whenever the user's stays change
    profile: Profile
    growth: bytes  # how they changed: see `wellworn.tracking.growth`
    fixed_at: int = 0  # the time of the last fix that was fresh when it came

    @property
    def name(self) -> str:
        return self.profile.name

    @property
    def counts_from(self) -> float | None:
        """When a newcomer's stays will begin to count. None for everybody else."""
        of_age_at = self.profile.created_at + NEWCOMER_S
        return of_age_at if self.profile.self_registered and time.time() < of_age_at else None

    @property
    def counts(self) -> bool:
        """Whether their stays may reach the shared model. Time alone can change this."""
        return self.profile.shares and self.counts_from is None

    def as_traveller(self, stays: Stays) -> Traveller:
        """One who does not count adds nothing to the model, but their home is still guarded from guests."""
        profile, counts = self.profile, self.counts
        zones = profile.private_zones if counts else (_EVERYWHERE,)
        return Traveller(self.id, self.name, stays, profile.listed and counts, zones)


def new_user_id() -> str:
    return secrets.token_hex(8)


def new_token(user: str) -> str:
    return f"ww{user}{secrets.token_hex(16)}"


def user_of_token(token: str) -> str | None:
    """The user whom a token claims to belong to."""
    return match[1] if (match := _TOKEN.fullmatch(token)) else None


def _stamp(packed: bytes) -> bytes:
    return hashlib.sha256(packed).digest()[:8]


class Accounts:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def get(self, user: str) -> Account | None:
        reading = self._database.read_fields(keys.account(user), _READ_BY_EVERY_REQUEST)
        revision, profile, growth, fixed_at = await reading
        return (
            Account(user, int(revision), _PROFILE.decode(profile), growth or b"", int(fixed_at or 0))
            if profile
            else None
        )

    async def named(self, name: str) -> Account:
        if account := await self._holder(unicodedata.normalize("NFC", name)):
            return account
        raise NotFound(f"there is no user named {name[:MAX_NAME_LENGTH]!r}")

    async def all(self) -> list[Account]:
        """By name. Read a page at a time, so that other requests are served in between."""
        accounts: dict[str, Account] = {}
        cursor = 0
        while True:
            cursor, page = await self._database.call("HSCAN", keys.USERS, cursor, "COUNT", 100)
            found = await asyncio.gather(*(self.get(user.decode()) for user in page.values()))
            accounts |= {account.name: account for account in found if account}
            if not cursor:
                return [accounts[name] for name in sorted(accounts)]

    async def create(self, registration: Registration) -> None:
        """The account comes before its name: a crash in between leaves a record that nobody can reach."""
        user, name = registration.user, registration.name
        await self._insert(registration)
        while not await self._database.call("HSETNX", keys.USERS, name, user):
            holder = await self._database.call("HGET", keys.USERS, name)
            if holder == user.encode():
                return
            if holder and await self.get(holder.decode()):
                await self._database.call("DEL", keys.account(user))
                raise Conflict(
                    f"a user named {name!r} exists already; `wellworn user token` gives a new token"
                )
            await self._database.call("EVAL", RELEASE_NAME, 1, keys.USERS, name, holder or "")

    async def restore(self, registration: Registration) -> None:
        """Replays a registration. The name's last holder may have yet to be deleted, on another partition."""
        if await self._insert(registration):
            holder = await self._holder(registration.name)
            if holder is None or holder.profile.created_at < registration.at:
                await self._database.call("HSET", keys.USERS, registration.name, registration.user)

    async def amend(self, amendment: Amendment) -> None:
        key = keys.account(amendment.user)
        while True:
            stored, packed = await self._database.call("HMGET", key, "profile", "lists")
            if stored is None:
                return
            held = _LISTS.decode(packed) if packed else Lists()
            profile, lists = amended(_PROFILE.decode(stored), held, amendment)
            writes: list[Command] = []
            if lists != held:
                writes.append(("HSET", key, "lists", packed := msgspec.msgpack.encode(lists)))
                profile = msgspec.structs.replace(profile, lists_stamp=_stamp(packed))
            writes.append(("HSET", key, "profile", msgspec.msgpack.encode(profile)))
            if await self._database.write_if(key, "profile", stored, writes):
                return

    async def opinions(self, user: str) -> tuple[bytes, Opinions]:
        """With the `lists_stamp` that they belong to."""
        if not (packed := await self._database.call("HGET", keys.account(user), "lists")):
            return b"", NO_OPINIONS
        return _stamp(packed), Opinions(opinion for _, opinion in _LISTS.decode(packed).opinions.values())

    async def is_in_log(self, user: str) -> bool:
        """Whether a self-registered user's registration is known to have joined the log."""
        return bool(await self._database.call("HEXISTS", keys.account(user), "in_log"))

    async def note_in_log(self, user: str) -> None:
        await self._database.write_while(keys.account(user), [("HSET", keys.account(user), "in_log", 1)])

    async def left_at(self, name: str) -> float:
        """When the self-registered user of that name deleted their account, or 0 unless that was lately."""
        return float(await self._database.call("GET", keys.name_left(name)) or 0)

    async def _holder(self, name: str) -> Account | None:
        user = await self._database.call("HGET", keys.USERS, name.encode(errors="replace"))
        return await self.get(user.decode()) if user else None

    async def _insert(self, registration: Registration) -> bool:
        """Whether the account exists afterwards, which it does unless it has been deleted."""
        user = registration.user
        profile = Profile(
            name=registration.name,
            token_hash=registration.token_hash,
            self_registered=registration.self_registered,
            set_at={"name": registration.at},
        )
        fields = ("writes", 0, "revision", 0, "profile", msgspec.msgpack.encode(profile))
        return bool(
            await self._database.call("EVAL", _CREATE, 2, keys.account(user), keys.departed(user), *fields)
        )
