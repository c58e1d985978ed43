"""A visit is a stay or check-in at a place."""

from dataclasses import dataclass

from wellworn.arrays import Ints


@dataclass(frozen=True)
class Visits:
    """Parallel columns, sorted by user and then time. Within a trip, neighbours are at different places."""

    user: Ints  # index of the traveller
    place: Ints  # index into the atlas's places, always of the finest level
    trip: Ints  # never decreases, and no two users share one
    arrived: Ints
    left: Ints
    utc_offset_s: Ints

    def __len__(self) -> int:
        return len(self.place)
