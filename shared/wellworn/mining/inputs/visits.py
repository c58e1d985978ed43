"""A visit is a stay or check-in at a place."""

from dataclasses import dataclass

import numpy as np

from wellworn.core.arrays import Floats, Ints
from wellworn.core.groups import run_starts


@dataclass(frozen=True)
class Visits:
    """Parallel columns, sorted by user and then time. Within a trip, neighbours are at different places."""

    user: Ints  # index of the traveller
    place: Ints  # index into the atlas's places, of the finest level unless made by `to_regions`
    trip: Ints  # never decreases, and no two users share one
    arrived: Ints
    left: Ints
    utc_offset_s: Ints

    def __len__(self) -> int:
        return len(self.place)

    def pairs_within(self, steps: int) -> tuple[Ints, Ints]:
        """The earlier and later rows of visits to two places in one trip. Nearer pairs come first."""
        apart = range(1, steps + 1)
        starts = [np.flatnonzero(self.trip[step:] == self.trip[:-step]) for step in apart]
        earlier = np.concatenate(starts)
        later = earlier + np.repeat(apart, [len(rows) for rows in starts])
        differ = self.place[earlier] != self.place[later]
        return earlier[differ], later[differ]

    def to_regions(self, region_of: Ints) -> "Visits":
        """The same trips on a coarser level, where a run of visits within one region is one visit."""
        region = region_of[self.place]
        firsts = np.flatnonzero(run_starts(self.trip, region))
        return Visits(
            user=self.user[firsts],
            place=region[firsts],
            trip=self.trip[firsts],
            arrived=self.arrived[firsts],
            left=np.maximum.reduceat(self.left, firsts),
            utc_offset_s=self.utc_offset_s[firsts],
        )

    def with_users(self, new_index: Ints) -> "Visits":
        """The same visits with the users numbered anew."""
        order = np.argsort(new_index[self.user], kind="stable")
        return Visits(
            user=new_index[self.user[order]],
            place=self.place[order],
            trip=np.cumsum(run_starts(self.trip[order])) - 1,
            arrived=self.arrived[order],
            left=self.left[order],
            utc_offset_s=self.utc_offset_s[order],
        )


@dataclass(frozen=True)
class Elsewhere:
    """The stays that may enter the shared model but are at no place. Sorted by user and then time."""

    user: Ints
    arrived: Ints
    lat: Floats
    lon: Floats
