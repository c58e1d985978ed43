"""Describes a change to a user's stays as an event, and as the writes that store it."""

from collections.abc import Iterator

import numpy as np

from wellworn.events import EventStay, EventTrip, Recut, TripsChanged
from wellworn.storage import keys
from wellworn.storage.database import Command
from wellworn.storage.histories import Histories
from wellworn.tracking.records import join_records
from wellworn.tracking.stays import OPEN, Stays
from wellworn.tracking.timeline import reconcile
from wellworn.tracking.trips import TRIP_GAP_S, trip_numbers


async def describe(
    histories: Histories, user: str, revision: int, *, removed: list[bytes], added: list[bytes]
) -> TripsChanged:
    before, after = list(map(EventStay.unpacked, removed)), list(map(EventStay.unpacked, added))
    grew = len(before) == len(after) == 1 and before[0].arrived == after[0].arrived and after[0].flags & OPEN
    recut = None if grew else await _recut(histories, user, removed, added)
    return TripsChanged(user=user, revision=revision, removed=before, added=after, recut=recut)


def stay_writes(change: TripsChanged, *, removed: list[bytes], added: list[bytes]) -> Iterator[Command]:
    user = change.user
    for record in removed:
        yield "ZREM", keys.stays(user), record
    for stay, record in zip(change.added, added, strict=True):
        yield "ZADD", keys.stays(user), stay.arrived, record


async def _recut(histories: Histories, user: str, removed: list[bytes], added: list[bytes]) -> Recut:
    """The trips near a change, reading only as much of the history as holds them whole."""
    changed = join_records([*removed, *added])
    since, until = int(changed["arrived"].min()) - TRIP_GAP_S, int(changed["left"].max()) + TRIP_GAP_S
    neighbours = 16
    while True:
        earlier, within, later = await histories.around(user, since, until, neighbours)
        trips = _trips(
            reconcile(join_records({*earlier, *within, *later}.difference(removed).union(added))).stays
        )
        near = [trip for trip in trips if trip.ended >= since and trip.started <= until]
        cut_short_before = len(earlier) == neighbours and trips[0] in near
        cut_short_after = len(later) == neighbours and trips[-1] in near
        if not (cut_short_before or cut_short_after):
            return Recut(since, until, near)
        neighbours *= 4


def _trips(timeline: Stays) -> list[EventTrip]:
    groups = np.split(timeline, np.flatnonzero(np.diff(trip_numbers(timeline))) + 1) if len(timeline) else []
    return [EventTrip(int(stays["arrived"][0]), int(stays["left"].max()), len(stays)) for stays in groups]
