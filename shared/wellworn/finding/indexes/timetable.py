"""When the places of one source are open. Most share their hours, so each schedule is worked out once."""

from datetime import datetime, timedelta

import numpy as np

from wellworn.core.arrays import Floats, Ints
from wellworn.core.times import DAY_S, HOUR_S
from wellworn.maps.details import Details
from wellworn.maps.hours import Locality, locality_at, open_spans, spans_between

# The columns of a day's table. The spans are pairs of times, and end with zeros.
SOURCE, UTC_OFFSET, FIRST_SPAN = range(3)
NOTHING, OWN_HOURS, USUAL_HOURS = range(3)  # that a row rests on
LONGEST_WAY_S = 5 * HOUR_S  # a table reaches an hour further than this into the next day

_MOST_SPANS = 10
_ZONE_CELLS_PER_DEGREE = 500  # about 200 m


class Timetable:
    def __init__(self, details: Details, lat: Floats, lon: Floats) -> None:
        self._hours = details.distinct_hours
        self._usual = list(dict.fromkeys(kind.usual_hours for kind in details.kinds))
        usual = np.array([self._usual.index(kind.usual_hours) for kind in details.kinds])[details.category]
        has_hours = (details.hours > 0) | np.array([bool(each) for each in self._usual])[usual]
        self._localities, locality = _localities(lat * has_hours, lon * has_hours)
        self._shape = len(self._hours), len(self._usual), max(len(self._localities), 1)
        keys = np.ravel_multi_index((details.hours, usual, locality), self._shape)
        self._keys, self.schedule_of = np.unique(keys, return_inverse=True)

    def _schedule(self, number: int) -> tuple[str | None, str | None, Locality]:
        rest, locality = divmod(self._keys.item(number), self._shape[2])
        hours, usual = divmod(rest, self._shape[1])
        return self._hours[hours] or None, self._usual[usual], self._localities[locality]

    def __len__(self) -> int:
        return len(self._keys)

    def table(self, start: int) -> Ints:
        """A row for each schedule, for the UTC day that starts then."""
        table = np.zeros((len(self), FIRST_SPAN + 2 * _MOST_SPANS), np.int64)
        end = start + DAY_S + LONGEST_WAY_S + HOUR_S
        for number in range(len(self)):
            hours, usual_hours, locality = self._schedule(number)
            day = locality.day_of(start + DAY_S // 2)
            is_known = open_spans(hours, locality, day) is not None
            source = OWN_HOURS if is_known else USUAL_HOURS if usual_hours else NOTHING
            spans = spans_between(hours, locality, start, end, usual_hours or "24/7")
            times = [time for span in spans or () if span[1] > start for time in span][: 2 * _MOST_SPANS]
            offset = (
                datetime(day.year, day.month, day.day, 12, tzinfo=locality.zone).utcoffset() or timedelta()
            )
            row = source, int(offset.total_seconds()), *times
            table[number, : len(row)] = row
        return table


def _localities(lat: Floats, lon: Floats) -> tuple[list[Locality], Ints]:
    """And each place's number among them. One look-up serves the places of a small cell."""
    cells = np.floor(lat * _ZONE_CELLS_PER_DEGREE) * 1e6 + np.floor(lon * _ZONE_CELLS_PER_DEGREE)
    _, firsts, cell = np.unique(cells, return_index=True, return_inverse=True)
    numbers: dict[Locality, int] = {}
    found = [
        numbers.setdefault(locality_at(lat=each_lat, lon=each_lon), len(numbers))
        for each_lat, each_lon in zip(lat[firsts].tolist(), lon[firsts].tolist(), strict=True)
    ]
    return list(numbers), np.array(found, np.int64)[cell]
