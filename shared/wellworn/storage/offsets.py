"""How far the trips service has got. Kept beside the data, so that a restored Redis catches up."""

from collections.abc import Sequence

from wellworn.storage import keys
from wellworn.storage.database import Database

_ADVANCE = """
for at = 1, #ARGV, 3 do
  local stored = tonumber(redis.call('HGET', KEYS[1], ARGV[at]) or 0)
  if stored < tonumber(ARGV[at + 1]) then return 0 end
  if stored < tonumber(ARGV[at + 2]) then redis.call('HSET', KEYS[1], ARGV[at], ARGV[at + 2]) end
end
return 1
"""


class Offsets:
    def __init__(self, database: Database, cluster: str, topic: str) -> None:
        self._database, self._key = database, keys.offsets(cluster, topic)

    async def read(self) -> dict[int, int]:
        """By partition, the first offset not yet processed."""
        stored = await self._database.call("HGETALL", self._key)
        return {int(partition): int(offset) for partition, offset in stored.items()}

    async def advance(self, done: Sequence[tuple[int, range]]) -> bool:
        """Past each (partition, offsets). False at the first whose earlier records are not known as done."""
        bounds = (number for partition, run in done for number in (partition, run.start, run.stop))
        return bool(await self._database.call("EVAL", _ADVANCE, 1, self._key, *bounds))

    async def reset(self, partition: int, offset: int) -> None:
        await self._database.call("HSET", self._key, partition, offset)
