"""How far the trips service has got. Kept beside the data, so that a restored Redis catches up."""

from wellworn.storage import keys
from wellworn.storage.database import Database

_ADVANCE = """
local stored = tonumber(redis.call('HGET', KEYS[1], ARGV[1]) or 0)
if stored < tonumber(ARGV[2]) then return 0 end
if stored < tonumber(ARGV[3]) then redis.call('HSET', KEYS[1], ARGV[1], ARGV[3]) end
return 1
"""


class Offsets:
    def __init__(self, database: Database, cluster: str, topic: str) -> None:
        self._database, self._key = database, keys.offsets(cluster, topic)

    async def read(self) -> dict[int, int]:
        """By partition, the first offset not yet processed."""
        stored = await self._database.call("HGETALL", self._key)
        return {int(partition): int(offset) for partition, offset in stored.items()}

    async def advance(self, partition: int, done: range) -> bool:
        """False, and no change, if records before `done` are not known to be processed."""
        return bool(
            await self._database.call("EVAL", _ADVANCE, 1, self._key, partition, done.start, done.stop)
        )

    async def reset(self, partition: int, offset: int) -> None:
        await self._database.call("HSET", self._key, partition, offset)
