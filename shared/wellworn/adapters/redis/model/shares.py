"""Each user's share of the model. It follows from their stays, so no backup holds it."""

from collections.abc import Sequence

from wellworn.adapters.redis import keys
from wellworn.adapters.redis.database import Database


class Shares:
    def __init__(self, database: Database) -> None:
        self._database = database.even_when_full()  # only a new share drops what was deleted

    async def summaries(self, users: Sequence[str]) -> list[bytes | None]:
        return await self._database.call_all([("HGET", keys.share(user), "summary") for user in users])

    async def contents(self, users: Sequence[str]) -> list[bytes | None]:
        return await self._database.call_all([("HGET", keys.share(user), "content") for user in users])

    async def store(self, user: str, summary: bytes, content: bytes) -> None:
        """Unless the user has left meanwhile."""
        write = "HSET", keys.share(user), "summary", summary, "content", content
        await self._database.write_while(keys.account(user), [write])

    async def drop(self, user: str) -> None:
        await self._database.call("HDEL", keys.share(user), "summary", "content")

    async def note_withdrawal(self, user: str, nudge: int) -> None:
        await self._database.write_while(
            keys.account(user), [("HSET", keys.share(user), "withdrawal", nudge)]
        )

    async def last_withdrawal(self, users: Sequence[str]) -> int:
        """The last nudge that any of them caused, by deleting something or changing a choice."""
        nudges = await self._database.call_all([("HGET", keys.share(user), "withdrawal") for user in users])
        return max((int(each or 0) for each in nudges), default=0)
