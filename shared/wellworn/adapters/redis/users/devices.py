"""When each of a user's devices last reported, and what it sent that could not be used."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import msgspec

from wellworn.adapters.redis import keys
from wellworn.adapters.redis.database import Command, Database

MAX_DEVICES = 200


@dataclass(frozen=True)
class Device:
    name: str
    app: str
    reported_at: float
    rejected: dict[str, int]


def last_heard_write(user: str, device: str, *, app: str, at: float) -> Command:
    return "HSET", keys.devices(user), device, msgspec.json.encode((app, at))


class Devices:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def has_room_for(self, user: str, device: str) -> bool:
        is_known, count = await self._database.call_all(
            [("HEXISTS", keys.devices(user), device), ("HLEN", keys.devices(user))]
        )
        return bool(is_known or count < MAX_DEVICES)

    async def note(self, user: str, device: str, *, app: str, at: float, rejected: Counter[str]) -> None:
        """Records a report that brought no fixes, or some that were set aside."""
        writes = [last_heard_write(user, device, app=app, at=at)]
        for reason, count in rejected.items():
            writes.append(("HINCRBY", keys.rejections(user), f"{reason}:{device}", count))
        await self._database.write_while(keys.account(user), writes)

    async def of(self, user: str) -> list[Device]:
        reports, rejections = await self._database.call_all(
            [("HGETALL", keys.devices(user)), ("HGETALL", keys.rejections(user))]
        )
        rejected: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for field, count in rejections.items():
            reason, device = field.decode().split(":", 1)
            rejected[device][reason] = int(count)
        devices = []
        for name, report in sorted(reports.items()):
            app, at = msgspec.json.decode(report, type=tuple[str, float])
            devices.append(Device(name.decode(), app, at, rejected[name.decode()]))
        return devices
