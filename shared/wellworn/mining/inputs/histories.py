"""Everybody's timelines as one table, less what must never reach the shared model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from wellworn.core.arrays import Ints, Mask
from wellworn.core.groups import run_starts
from wellworn.core.times import DAY_S
from wellworn.core.traveller import Traveller
from wellworn.mining.inputs.copies import counted_once
from wellworn.mining.inputs.homes import Homes
from wellworn.mining.inputs.routine import find_routine
from wellworn.mining.inputs.visits import Visits
from wellworn.mining.rules import MiningRules
from wellworn.tracking.packed_stays import join_records, packed
from wellworn.tracking.stays import CHECK_IN, STAY, Stays, has_flag, no_stays
from wellworn.tracking.timeline import Timeline, reconcile
from wellworn.tracking.trips import trip_numbers

_STAYS_AT_ONCE = 25_000  # bounds the memory for daily totals, and keeps them in the processor's cache
_LONGER_THAN_ANY_HISTORY_S = 2**23 * DAY_S
# Unlike a timeline's stays these may overlap, so the calendar does not bound the days that they cover.
_MAX_LEFT_BEHIND = 2_000  # a user's latest; a device that lies at home makes about one a day


@dataclass(frozen=True)
class StayTable:
    """Parallel columns, sorted by user and then time."""

    stays: Stays
    user: Ints
    shared: Mask  # may enter the shared model
    left: Ints  # when a stay ends as a visit, which is before a night that is only inferred
    trip: Ints  # on the whole timeline. It never decreases, and no two users share one.

    @classmethod
    def of_one(cls, timeline: Stays) -> Self:
        """All of one person's timeline, with nothing left out."""
        user, shared = np.zeros(len(timeline), dtype=np.int64), np.ones(len(timeline), dtype=bool)
        return cls(timeline, user, shared, timeline["left"], trip_numbers(timeline))

    def visits(self, place: Ints) -> Visits:
        """The visits made, given each stay's place or -1.

        Trips are cut twice: on the whole timeline, where nights end them, and again on the visits
        alone, so that stays which were left out cannot bridge the days between two visits.
        """
        rows = np.flatnonzero(place >= 0)
        stays, user, place = self.stays.take(rows), self.user[rows], place[rows]
        trip = np.cumsum(run_starts(self.trip[rows], _trips(stays, user))) - 1

        # A visit lasts to the end of its first unbroken run of records: time spent elsewhere is no part.
        runs = np.flatnonzero(run_starts(trip, place, rows - np.arange(len(rows))))
        left = np.maximum.reduceat(self.left[rows], runs)
        is_new = run_starts(trip[runs], place[runs])
        firsts = runs[is_new]
        return Visits(
            user=user[firsts],
            place=place[firsts],
            trip=trip[firsts],
            arrived=stays["arrived"][firsts],
            left=left[is_new],
            utc_offset_s=stays["utc_offset_s"][firsts].astype(np.int64),
        )


class OwnHistory(NamedTuple):
    """What one person's stays and choices say by themselves. The columns are those of `StayTable`."""

    stays: Stays
    shared: Mask
    left: Ints
    trip: Ints
    homes: Homes


def gather(travellers: Sequence[Traveller], rules: MiningRules) -> tuple[StayTable, Homes]:
    """The histories, and the homes that no place may give away."""
    return pool(list(own_histories(travellers, rules)), rules)


def own_histories(travellers: Iterable[Traveller], rules: MiningRules) -> Iterator[OwnHistory]:
    """A home in a private zone, or one known only from a device left there, is protected like any other."""
    waiting: list[tuple[Traveller, Timeline]] = []
    stays = 0
    for traveller in travellers:
        waiting.append((traveller, reconcile(traveller.stays, rules.stays)))
        if (stays := stays + len(traveller.stays)) >= _STAYS_AT_ONCE:
            yield from _without_routine(waiting, rules)
            waiting, stays = [], 0
    yield from _without_routine(waiting, rules)


def pool(histories: Sequence[OwnHistory], rules: MiningRules) -> tuple[StayTable, Homes]:
    """Users are numbered in the given order. A recording that several of them hold counts once."""
    if not histories:
        return StayTable.of_one(no_stays()), Homes()
    stays = join_records(packed(each.stays) for each in histories)
    people = np.arange(len(histories))
    user = np.repeat(people, [len(each.stays) for each in histories])
    shared, left, trip = (np.concatenate(column) for column in list(zip(*histories, strict=True))[1:-1])
    homes = Homes(*map(np.concatenate, zip(*(each.homes for each in histories), strict=True)))
    owner = np.repeat(people, [len(each.homes.owner) for each in histories])
    if rules.drop_routine:
        tracked = np.flatnonzero(~has_flag(stays, CHECK_IN))
        spans = stays if len(tracked) == len(stays) else stays.take(tracked)
        shared[tracked] = counted_once(spans, user[tracked], shared[tracked])
    return StayTable(stays, user, shared, left, np.cumsum(run_starts(user, trip))), homes._replace(
        owner=owner
    )


def _without_routine(people: list[tuple[Traveller, Timeline]], rules: MiningRules) -> Iterator[OwnHistory]:
    tracked = [np.flatnonzero(~has_flag(timeline.stays, CHECK_IN)) for _, timeline in people]
    spans = [
        timeline.stays.take(rows).tobytes() + timeline.left_behind[-_MAX_LEFT_BEHIND:].tobytes()
        for (_, timeline), rows in zip(people, tracked, strict=True)
    ]
    user = np.repeat(np.arange(len(spans)), [len(each) // STAY.itemsize for each in spans])
    routine = find_routine(join_records(spans), user) if rules.drop_routine and len(user) else None
    for number, ((traveller, (stays, _)), rows) in enumerate(zip(people, tracked, strict=True)):
        shared, left, homes = np.ones(len(stays), dtype=bool), stays["left"].copy(), Homes()
        for zone in traveller.private_zones:
            shared &= ~zone.contains(stays["lat"], stays["lon"])
        if routine:
            own = slice(first := int(user.searchsorted(number)), first + len(rows))
            shared[rows] &= ~routine.stays[own]
            left[rows] = routine.left[own]
            if len(beds := np.flatnonzero(routine.homes.owner == number)):
                homes = routine.homes.only(beds)._replace(owner=0 * beds)
        yield OwnHistory(stays, shared, left, trip_numbers(stays), homes)


def _trips(stays: Stays, user: Ints) -> Ints:
    """Numbers every user's trips in one call, by laying their timelines end to end, whole days apart."""
    if not user.any():
        return trip_numbers(stays)
    in_line = stays.copy()
    in_line["arrived"] += user * _LONGER_THAN_ANY_HISTORY_S
    in_line["left"] += user * _LONGER_THAN_ANY_HISTORY_S
    in_line["trip"] ^= np.where(stays["trip"], user, 0).astype(np.uint64)  # two users may use one name
    return np.cumsum(run_starts(user, trip_numbers(in_line)))
