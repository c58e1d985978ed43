"""Screens what a device sent and hands it on. Every route of this service ends here."""

import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated

import numpy as np
from fastapi import Depends, Request

from wellworn import metrics
from wellworn.errors import Unavailable
from wellworn.events import Batch, SendEntries
from wellworn.storage.accounts import Account
from wellworn.storage.catalogs import Catalogs
from wellworn.storage.database import Database
from wellworn.storage.devices import Devices
from wellworn.storage.histories import Histories
from wellworn.storage.models import Models
from wellworn.tracking.fixes import CLOCK_SLACK_S, Fixes, no_fixes, screen_fixes
from wellworn.tracking.screening import EARLIEST_CHECK_IN, screen_stays
from wellworn.tracking.stays import (
    CHECK_IN,
    INFERRED,
    READY_MADE,
    CheckIn,
    Stays,
    check_in_stays,
    has_flag,
    no_stays,
    with_local_time,
)
from wellworn.web.threads import sized_for

MAX_DEVICE_LENGTH = 100
MAX_STAYS = 200_000  # ten a day for 55 years. Every reader of a history is linear in it.
UNKNOWN_PLACE = "unknown_place"

# Far below Kafka's limit on a record, and small enough for a worker to buffer hundreds.
_FIXES_PER_RECORD = 10_000
_STAYS_PER_RECORD = 2_000
_DEVICES_REMEMBERED = 500_000

_accepted_from = cache(metrics.FIXES_ACCEPTED.labels)


@dataclass(frozen=True)
class Report:
    """What one device said, decoded but not yet screened."""

    device: str = ""
    fixes: Fixes = field(default_factory=cache(no_fixes))
    stays: Stays = field(default_factory=cache(no_stays))
    check_ins: Sequence[CheckIn] = ()
    unusable: Counter[str] = field(default_factory=Counter)  # what could not even be decoded, by reason


@dataclass(frozen=True)
class Outcome:
    accepted: int
    rejected: dict[str, int]


class Intake:
    def __init__(
        self, database: Database, send: SendEntries, caught_up: Callable[[], Awaitable[None]]
    ) -> None:
        """`caught_up` returns once all that was sent before the call has been recorded."""
        self._send, self.caught_up = send, caught_up
        self._catalogs, self._models = Catalogs(database), Models(database)
        self._devices, self.histories = Devices(database), Histories(database)
        self._admitted: set[tuple[str, str]] = set()

    async def take(
        self, account: Account, report: Report, *, app: str, receipt: str | None = None
    ) -> Outcome:
        """Returns only once what it accepts is durable; raises `Unavailable` otherwise."""
        now, device = time.time(), report.device[:MAX_DEVICE_LENGTH]
        rows = len(report.fixes) + len(report.stays) + len(report.check_ins)
        if device and not await self._admits(account.id, device):
            device, report = "", Report(unusable=Counter(too_many_devices=rows or 1))
        elif rows > 1 and await self._is_full(account):
            report = Report(unusable=Counter(history_full=rows))
        fixes, rejected = screen_fixes(report.fixes, now=now)
        if report.unusable:
            rejected.update(report.unusable)
        stays = report.stays
        if len(stays) or report.check_ins:
            given = await sized_for(len(stays), _ready_made, stays, now, rejected)
            stays = np.concatenate([given, await self._checked_in(report.check_ins, now, rejected)])
            stays = stays[stays["arrived"].argsort()]  # so that each write touches a short span

        parts = [
            (fixes[at : at + _FIXES_PER_RECORD].tobytes(), b"")
            for at in range(0, len(fixes), _FIXES_PER_RECORD)
        ]
        parts += [
            (b"", stays[at : at + _STAYS_PER_RECORD].tobytes())
            for at in range(0, len(stays), _STAYS_PER_RECORD)
        ]
        if parts:
            await self._send(
                [
                    Batch(
                        user=account.id,
                        device=device,
                        app=app,
                        at=now,
                        packed_fixes=packed_fixes,
                        packed_stays=packed_stays,
                        receipt=receipt,
                    )
                    for packed_fixes, packed_stays in parts
                ]
            )
        if rejected or not parts:
            with suppress(Unavailable):  # only a note: the sender must not retry what is already durable
                await self._devices.note(account.id, device, app=app, at=now, rejected=rejected)

        _accepted_from(app).inc(len(fixes))
        for reason, count in rejected.items():
            metrics.FIXES_REJECTED.labels(app, reason).inc(count)
        return Outcome(accepted=len(fixes) + len(stays), rejected=dict(rejected))

    async def _is_full(self, account: Account) -> bool:
        with suppress(Unavailable):
            return await self.histories.count(account.id) >= MAX_STAYS
        return False

    async def _admits(self, user: str, device: str) -> bool:
        if (user, device) not in self._admitted:
            with suppress(Unavailable):  # with Kafka, fixes are accepted while Redis is away
                if not await self._devices.has_room_for(user, device):
                    return False
                if len(self._admitted) >= _DEVICES_REMEMBERED:
                    self._admitted.clear()
                self._admitted.add((user, device))
        return True

    async def _checked_in(self, check_ins: Sequence[CheckIn], now: float, rejected: Counter[str]) -> Stays:
        named = list({visit.place for visit in check_ins})
        positions = {
            place.id: (place.lat, place.lon) for place in (await self._catalogs.find(named)).values()
        }
        positions |= await self._models.positions([place for place in named if place not in positions])
        usable = []
        for visit in check_ins:
            until = visit.time if visit.until is None else visit.until
            if visit.place not in positions:
                rejected[UNKNOWN_PLACE] += 1
            elif visit.time < EARLIEST_CHECK_IN:
                rejected["clock_in_past"] += 1
            elif max(visit.time, until) > now + CLOCK_SLACK_S:
                rejected["clock_in_future"] += 1
            elif until < visit.time:
                rejected["ends_before_it_begins"] += 1
            else:
                usable.append(visit)
        return await sized_for(len(usable), check_in_stays, usable, positions)


def _ready_made(stays: Stays, now: float, rejected: Counter[str]) -> Stays:
    """Local time and flags are never taken on the sender's word."""
    kept, reasons = screen_stays(stays, now=now)
    rejected.update(reasons)
    is_check_in = has_flag(kept, CHECK_IN)
    kept["flags"] = np.where(is_check_in, CHECK_IN, kept["flags"] & INFERRED | READY_MADE)
    kept["place"][~is_check_in] = 0
    return with_local_time(kept)


async def _intake_of(request: Request) -> Intake:
    intake: Intake = request.app.state.intake
    return intake


TheIntake = Annotated[Intake, Depends(_intake_of)]
