"""One user's entries, applied straight to a real Redis."""

import time

from wellworn.adapters.redis.users.accounts import new_user_id
from wellworn.adapters.redis.users.histories import Histories
from wellworn.adapters.redis.users.store import RedisStore
from wellworn.errors import Unavailable
from wellworn.recording.events import Batch, Erasure, Registration, decode_change
from wellworn.recording.recorder import Recorder
from wellworn.settings import Settings
from wellworn.tracking.fixes import pack_fixes
from wellworn.tracking.timeline import reconcile

CAFE, MUSEUM, PARK = (51.50, -0.10), (51.52, -0.10), (51.52, -0.14)


def packed(rows):
    at, lat, lon = zip(*rows, strict=True)
    return pack_fixes(time=at, lat=lat, lon=lon)[0]


class Phone:
    def __init__(self, database):
        self.database, self.id, self.events = database, new_user_id(), []
        self.registration = Registration(user=self.id, at=time.time(), name=self.id, token_hash=b"hash")
        self.broker_is_away = False
        self.recorder = self.new_recorder()

    def new_recorder(self):
        async def send_changes(changes):
            if self.broker_is_away:
                raise Unavailable("away")
            self.events += (decode_change(event) for _, event in changes)

        return Recorder(RedisStore(self.database), send_changes, Settings())

    def batch(self, fixes, **fields):
        fixes = packed(fixes) if isinstance(fixes, list) else fixes
        return Batch(
            user=self.id, at=time.time(), device="", app="api", packed_fixes=fixes.tobytes(), **fields
        )

    async def record(self, *entries):
        await self.recorder.record_all(entries)

    async def send(self, fixes, **fields):
        await self.record(self.batch(fixes, **fields))

    async def stays(self):
        return await Histories(self.database).stays(self.id)

    async def spots(self):
        return [(round(s["lat"], 2), round(s["lon"], 2)) for s in reconcile(await self.stays()).stays]

    async def expire_raw_fixes(self):
        for kind in ("day", "fixes"):
            for key in await self.database.call("KEYS", f"ww:{{{self.id}}}:{kind}:*"):
                await self.database.call("DEL", key)

    def erasure(self, since=0, until=None, **area):
        return Erasure(user=self.id, at=time.time(), since=since, until=until or int(time.time()), **area)
