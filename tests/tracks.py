"""Small tracks for tests, as (time, lat, lon) tuples."""

import time

MINUTE, HOUR, DAY = 60, 3600, 86_400
DEGREE_M = 111_195

# Noon in Greenwich, a month ago: the tests' places lie near its meridian, so their days stay days.
NOON = (int(time.time()) // DAY - 30) * DAY + 12 * HOUR


def stay(start, minutes, lat, lon, every_s=MINUTE):
    return [(at, lat, lon) for at in range(start, start + minutes * MINUTE + 1, every_s)]


def tour(start, spots, minutes=30):
    """A stay at each (lat, lon), with ten minutes on the road in between."""
    fixes = []
    for (lat, lon), (to_lat, to_lon) in zip(
        spots, [*spots[1:], (spots[-1][0] + 0.05, spots[-1][1])], strict=True
    ):
        fixes += stay(start, minutes, lat, lon)
        start += minutes * MINUTE
        fixes += [
            (start + step * MINUTE, lat + (to_lat - lat) * share, lon + (to_lon - lon) * share)
            for step in range(1, 10)
            for share in [0.25 + step / 20]
        ]
        start += 10 * MINUTE
    return fixes
