"""The one list of suggestions that is being watched for each user. It expires, and goes with the account."""

from msgspec import msgpack

from wellworn.adapters.redis import keys
from wellworn.adapters.redis.database import Database

Spots = list[tuple[float, float]]  # latitudes and longitudes

_WATCH = """
if redis.call('EXISTS', KEYS[1]) == 0 then return 0 end
if redis.call('SET', KEYS[2], ARGV[1], 'NX', 'PX', ARGV[2]) then return -1 end
return redis.call('PTTL', KEYS[2])
"""


class Suggestions:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def watch(self, user: str, spots: Spots, *, lasts_s: float) -> float | None:
        """None if these are now watched, and otherwise the seconds until others can be."""
        names, packed = (keys.account(user), keys.suggested(user)), msgpack.encode(spots)
        wait_ms = await self._database.call("EVAL", _WATCH, 2, *names, packed, int(lasts_s * 1000))
        return None if wait_ms == -1 else wait_ms / 1000

    async def take(self, user: str) -> Spots:
        packed, _ = await self._database.call_all([(verb, keys.suggested(user)) for verb in ("GET", "DEL")])
        return msgpack.decode(packed, type=Spots) if packed else []
