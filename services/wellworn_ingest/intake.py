"""Screens what a device sent and hands it on. Every route of this service ends here."""

import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Self

import numpy as np
from fastapi import Request
from msgspec import Struct, field
from msgspec.structs import replace

from wellworn.adapters.redis.database import Database
from wellworn.adapters.redis.model.catalogs import Catalogs
from wellworn.adapters.redis.model.maps import Maps
from wellworn.adapters.redis.model.models import Models
from wellworn.adapters.redis.users.accounts import Account, Accounts
from wellworn.adapters.redis.users.devices import Devices
from wellworn.adapters.redis.users.histories import Histories
from wellworn.adapters.redis.users.imports import Imports
from wellworn.adapters.telemetry import metrics
from wellworn.core.concurrency.large_work import sized_for
from wellworn.core.privacy_choices import PrivacyChoices
from wellworn.core.times import DAY_S
from wellworn.errors import Unavailable
from wellworn.mining.places.hiding import hidden_by
from wellworn.mining.places.sites import Site
from wellworn.recording.events import Batch, Parcel, SendEntries
from wellworn.settings import Settings
from wellworn.tracking.breaks import breaks_at
from wellworn.tracking.fixes import FIX, Fixes, no_fixes, no_reasons
from wellworn.tracking.sanity_checks import screen_check_ins, screen_fixes, screen_stays
from wellworn.tracking.stays import (
    CHECK_IN,
    INFERRED,
    READY_MADE,
    SEEN_SHIFT,
    STAY,
    CheckIn,
    Stays,
    check_in_stays,
    has_flag,
    no_stays,
    with_local_time,
)
from wellworn_ingest.choices import adopting
from wellworn_ingest.import_history import ImportHistory
from wellworn_ingest.quotas import Quotas

MAX_DEVICE_LENGTH = 100

# Far below Kafka's limit on a record, and small enough for a worker to buffer hundreds.
_FIXES_PER_RECORD = 10_000
_STAYS_PER_RECORD = 2_000


class Report(Struct, gc=False):
    """What one device said, decoded but not yet screened."""

    device: str = ""
    fixes: Fixes = no_fixes()
    stays: Stays = no_stays()
    check_ins: Sequence[CheckIn] = ()
    unusable: Counter[str] = field(default_factory=no_reasons)  # what could not even be decoded, by reason
    breaks: Sequence[int] = ()  # these two come from an export
    choices: PrivacyChoices | None = None

    @classmethod
    def of(cls, parcel: Parcel) -> Self:
        fixes, stays = np.frombuffer(parcel.packed_fixes, FIX), np.frombuffer(parcel.packed_stays, STAY)
        return cls(
            parcel.device, fixes, stays, parcel.check_ins, breaks=parcel.breaks, choices=parcel.choices
        )


class Outcome(Struct, gc=False):
    accepted: int
    rejected: dict[str, int]


class Intake:
    def __init__(
        self,
        database: Database,
        send: SendEntries,
        caught_up: Callable[[], Awaitable[None]],
        settings: Settings,
    ) -> None:
        """`caught_up` returns once all that was sent before the call has been recorded."""
        self._send, self.caught_up, self.rules = send, caught_up, settings.stay_rules
        self._catalogs, self._maps, self._models = Catalogs(database), Maps(database), Models(database)
        self._devices, self.histories = Devices(database), Histories(database)
        self._quotas = Quotas(self._devices, self.histories)
        self.accounts = Accounts(database)
        self.imports = ImportHistory(Imports(database), send, caught_up, settings.raw_retention_days * DAY_S)

    async def take(
        self, account: Account, report: Report, *, app: str, receipt: str | None = None
    ) -> Outcome:
        """Returns only once what it accepts is durable; raises `Unavailable` otherwise."""
        now, user, device = time.time(), account.id, report.device[:MAX_DEVICE_LENGTH]
        if report.choices:
            await self._adopt(user, report.choices)
        raw = len(report.fixes) + len(report.breaks)
        rows = raw + len(report.stays) + len(report.check_ins)
        if device and not await self._quotas.admits_device(user, device):
            device, report = "", Report(unusable=Counter(too_many_devices=rows or 1))
        elif rows and not await self._quotas.admits_rows(user, rows):
            report = Report(unusable=Counter(history_full=rows))
        elif raw and not await self._quotas.admits_fixes(user, raw):
            unusable = report.unusable + Counter(too_many_fixes=raw)
            report = replace(report, fixes=no_fixes(), breaks=(), unusable=unusable)
        fixes, rejected = screen_fixes(report.fixes, now=now)
        if report.unusable:
            rejected.update(report.unusable)

        batch = partial(Batch, user=user, device=device, app=app, at=now, receipt=receipt)
        batches, accepted = (
            [batch(packed_fixes=part) for part in _packed(fixes, _FIXES_PER_RECORD)],
            len(fixes),
        )
        if report.breaks:
            breaks = _packed(breaks_at(report.breaks, now=now), _FIXES_PER_RECORD)
            batches[:0] = [batch(packed_fixes=part) for part in breaks]
        if len(report.stays) or report.check_ins:
            stays = await self._screened_stays(report, now, rejected)
            batches += [batch(packed_stays=part) for part in _packed(stays, _STAYS_PER_RECORD)]
            accepted += len(stays)
        if batches:
            await self._send(batches)
        if rejected or not (batches or report.choices):
            with suppress(Unavailable):  # only a note: the sender must not retry what is already durable
                await self._devices.note(user, device, app=app, at=now, rejected=rejected)
            for reason, count in rejected.items():
                metrics.FIXES_REJECTED.labels(app, reason).inc(count)
        metrics.FIXES_ACCEPTED.counts[app,] += len(fixes)
        return Outcome(accepted, dict(rejected))

    async def _adopt(self, user: str, choices: PrivacyChoices) -> None:
        if current := await self.accounts.get(user):
            _, opinions = await self.accounts.opinions(user)
            await self._send([adopting(current, opinions, choices)])
            await self.caught_up()  # so that they hold before the stays come

    async def _screened_stays(self, report: Report, now: float, rejected: Counter[str]) -> Stays:
        """By arrival, so that each write touches a short span."""
        given = await sized_for(len(report.stays), _ready_made, report.stays, now, rejected)
        stays = np.concatenate([given, await self._checked_in(report.check_ins, now, rejected)])
        return stays.take(stays["arrived"].argsort())

    async def _checked_in(self, check_ins: Sequence[CheckIn], now: float, rejected: Counter[str]) -> Stays:
        named = list({visit.place for visit in check_ins})
        listed = {place.id: (place.lat, place.lon) for place in (await self._catalogs.find(named)).values()}
        mapped = await self._mapped([id for id in named if id not in listed])
        modelled = await self._models.positions(named)  # None for a hidden place, which is as unknown as any
        positions = {id: position for id, position in (mapped | listed | modelled).items() if position}
        usable, reasons = screen_check_ins(check_ins, positions, now=now)
        rejected.update(reasons)
        return await sized_for(len(usable), check_in_stays, usable, positions)

    async def _mapped(self, ids: Sequence[str]) -> dict[str, tuple[float, float]]:
        """Without those that the operator hides."""
        found = await self._maps.positions(ids)
        edits = [edit for edit in await self._catalogs.edits() if edit.hidden] if found else []
        sites = [Site(id, *position) for id, position in found.items()]
        on_grounds = hidden_by([edit.ground for edit in edits if edit.ground], sites)
        hidden = {edit.id for edit in edits} | {sites[index].id for each in on_grounds for index in each}
        return {id: position for id, position in found.items() if id not in hidden}


def _packed(rows: Fixes | Stays, most: int) -> list[bytes]:
    if 0 < len(rows) <= most:
        return [rows.tobytes()]
    return [rows[start : start + most].tobytes() for start in range(0, len(rows), most)]


def _ready_made(stays: Stays, now: float, rejected: Counter[str]) -> Stays:
    """Local time and flags, but for those of a silence, are never taken on the sender's word."""
    kept, reasons = screen_stays(stays, now=now)
    rejected.update(reasons)
    kept = kept.copy()
    is_check_in = has_flag(kept, CHECK_IN)
    seen = kept["flags"] >> SEEN_SHIFT << SEEN_SHIFT  # as an export tells it
    silence = np.where(has_flag(kept, INFERRED), INFERRED | seen, 0)
    kept["flags"] = np.where(is_check_in, CHECK_IN, silence | READY_MADE)
    kept["place"][~is_check_in] = 0
    return with_local_time(kept)


def intake_of(request: Request) -> Intake:
    intake: Intake = request.scope["app"].state["intake"]
    return intake
