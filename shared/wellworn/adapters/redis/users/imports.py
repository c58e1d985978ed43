"""Each user's recent imports: what they added, and how they ended."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from wellworn.adapters.redis import keys
from wellworn.adapters.redis.database import Command, Database
from wellworn.core.times import DAY_S
from wellworn.recording.receipts import DIGEST_BYTES, OTHERS, Given, digest_of

_KINDS = ("fixes", "stays", "visits")
_OWNED, _REPEATED = b"owned:", b"repeated:"


@dataclass(frozen=True)
class StoredImport:
    receipt: str
    at: float
    added: int
    report: bytes | None  # of an upload
    is_undone: bool


def listing_writes(user: str, receipt: str, *, at: float, expires_at: float) -> Iterator[Command]:
    """To follow any write to a receipt. It is listed for as long as it may exist."""
    expires_at = int(max(expires_at, time.time() + DAY_S))
    yield "EXPIREAT", keys.receipt(user, receipt), expires_at
    if receipt != OTHERS:
        listed = keys.imports(user)
        yield "ZADD", listed, "NX", at, receipt
        yield "ZREMRANGEBYSCORE", listed, "-inf", at - 2 * (expires_at - time.time())
        yield "EXPIREAT", listed, expires_at


def given_writes(user: str, receipt: str, given: Given) -> Iterator[Command]:
    for prefix, digests in ((_OWNED, given.owned), (_REPEATED, given.repeated)):
        if packed := b"".join(digests):
            yield "HSET", keys.receipt(user, receipt), prefix + digest_of(packed), packed


def undone_writes(user: str, receipt: str, shares: Mapping[str, Given], expires_at: int) -> Iterator[Command]:
    yield "HSET", keys.receipt(user, receipt), "undone", 1
    yield from listing_writes(user, receipt, at=time.time(), expires_at=expires_at)
    for heir, share in shares.items():
        yield from given_writes(user, heir, share)


class Imports:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def receipts(self, user: str) -> list[str]:
        """Oldest first."""
        return [name.decode() for name in await self._database.call("ZRANGE", keys.imports(user), 0, -1)]

    async def began_at(self, user: str, receipt: str) -> float | None:
        at = await self._database.call("ZSCORE", keys.imports(user), receipt)
        return None if at is None else float(at)

    async def recent(self, user: str, *, since: float, limit: int) -> list[StoredImport]:
        """Newest first."""
        names = await self._database.call(
            "ZREVRANGEBYSCORE", keys.imports(user), "+inf", since, "LIMIT", 0, limit
        )
        found = []
        for receipt in map(bytes.decode, names):
            at, (report, undone, *counts) = await self._database.call_all(
                [
                    ("ZSCORE", keys.imports(user), receipt),
                    ("HMGET", keys.receipt(user, receipt), "report", "undone", *_KINDS),
                ]
            )
            added = sum(int(count or 0) for count in counts)
            found.append(StoredImport(receipt, float(at or since), added, report, bool(undone)))
        return found

    async def report(self, user: str, receipt: str, report: bytes, *, at: float, lasts_s: float) -> None:
        writes: list[Command] = [("HSET", keys.receipt(user, receipt), "report", report)]
        writes += listing_writes(user, receipt, at=at, expires_at=time.time() + lasts_s)
        await self._database.write_while(keys.account(user), writes)

    async def tally(self, user: str, receipt: str) -> dict[str, int]:
        """What the batches that carried `receipt` added, by kind."""
        counts = await self._database.call("HMGET", keys.receipt(user, receipt), *_KINDS)
        return {kind: int(count) for kind, count in zip(_KINDS, counts, strict=True) if count}

    async def given(self, user: str, receipt: str) -> Given:
        """Nothing, once the import is undone."""
        fields = await self._database.call("HGETALL", keys.receipt(user, receipt))

        def digests(prefix: bytes) -> frozenset[bytes]:
            packed = b"".join(value for name, value in fields.items() if name.startswith(prefix))
            return frozenset(packed[at : at + DIGEST_BYTES] for at in range(0, len(packed), DIGEST_BYTES))

        return Given() if b"undone" in fields else Given(digests(_OWNED), digests(_REPEATED))

    async def all_keys(self, user: str) -> list[str]:
        return [
            keys.imports(user),
            *(keys.receipt(user, name) for name in (OTHERS, *await self.receipts(user))),
        ]
