"""The compiled search for walks between spots, which lie beside the network or off it."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wellworn.core.arrays import Floats, Ints
from wellworn.core.compiled_geo import point_on_sphere
from wellworn.core.compiling import compiled
from wellworn.geo import EARTH_RADIUS_M
from wellworn.maps.walking.costs import (
    LONGEST_COST,
    LONGEST_WALK_S,
    UNREACHED,
    WALKING_M_PER_S,
    cost_of,
    metres_and_seconds,
    widened,
)
from wellworn.maps.walking.hierarchy import NO_NODE, Hierarchy, climb, forget, sweep_down, sweep_up, way_down
from wellworn.maps.walking.joining import (
    OFF_NETWORK,
    PER_DEGREE,
    Int32s,
    Segments,
    east_scale,
    foot_on,
    key_of,
    nearest_way,
)
from wellworn.maps.walking.labels import Labels

DETOUR = 1.3  # a walk's usual length, in straight lines

# A spot as it is joined: its door, its segment with both ends, and the costs of reaching those.
SPOT = np.dtype(
    [
        *((axis, np.float64) for axis in "xyz"),
        *((cost, np.int64) for cost in ("to_way", "to_first", "to_last")),
        *((field, np.int32) for field in ("lat", "lon", "segment", "first", "last", "is_joined")),
    ]
)
Spots = NDArray[np.void]


class Doors(NamedTuple):
    """Where the mapped places are entered and join the network, found by their own positions."""

    keys: Ints  # sorted
    joins: Int32s  # (places, 3): latitude, longitude and segment


@compiled(nogil=True, error_model="numpy")
def _join(segments: Segments, doors: Doors, spot: np.void, degrees_north: float, degrees_east: float) -> None:
    lat, lon = round(degrees_north * PER_DEGREE), round(degrees_east * PER_DEGREE)
    known = np.searchsorted(doors.keys, key_of(lat, lon))
    if known < len(doors.keys) and doors.keys[known] == key_of(lat, lon):
        lat, lon = widened(doors.joins[known, 0]), widened(doors.joins[known, 1])
        segment = widened(doors.joins[known, 2])
    else:
        segment = nearest_way(segments, lat, lon)[0] if len(segments.ends) else OFF_NETWORK
    spot["lat"], spot["lon"], spot["segment"], spot["is_joined"] = lat, lon, segment, True
    spot["x"], spot["y"], spot["z"] = point_on_sphere(
        math.radians(lat / PER_DEGREE), math.radians(lon / PER_DEGREE), EARTH_RADIUS_M
    )
    spot["first"] = spot["last"] = NO_NODE
    if segment != OFF_NETWORK:
        share, away_m, length_m = foot_on(segments.points, segments.ends, segment, lat, lon, east_scale(lat))
        seconds, to_way = segments.seconds[segment], cost_of(away_m, away_m / WALKING_M_PER_S)
        spot["first"], spot["last"] = segments.ends[segment, 0], segments.ends[segment, 1]
        spot["to_way"], spot["to_first"] = to_way, to_way + cost_of(share * length_m, share * seconds)
        spot["to_last"] = to_way + cost_of((1 - share) * length_m, (1 - share) * seconds)


@compiled(forceinline=True, error_model="numpy")
def _chord_m(a: np.void, b: np.void) -> float:
    return math.sqrt((a["x"] - b["x"]) ** 2 + (a["y"] - b["y"]) ** 2 + (a["z"] - b["z"]) ** 2)


@compiled(forceinline=True, error_model="numpy")
def _straight_m(a: np.void, b: np.void) -> float:
    return 2 * EARTH_RADIUS_M * math.asin(min(_chord_m(a, b) / (2 * EARTH_RADIUS_M), 1.0))


@compiled(forceinline=True, error_model="numpy")
def _direct_cost(a: np.void, b: np.void, straight_m: float) -> tuple[int, bool]:
    """Of a walk that passes no node, and whether it is straight: when that is less than reaching the ways."""
    to_ways = a["to_way"] + b["to_way"]
    if straight_m <= metres_and_seconds(to_ways)[0]:
        return cost_of(straight_m, straight_m / WALKING_M_PER_S), True
    if a["segment"] != b["segment"]:
        return UNREACHED, False
    return to_ways + abs(a["to_first"] - a["to_way"] - b["to_first"] + b["to_way"]), False


@compiled(nogil=True)
def _ends_of(spots: Spots) -> Ints:
    ends = np.empty(2 * len(spots), np.int64)
    for number, spot in enumerate(spots):
        ends[2 * number], ends[2 * number + 1] = spot["first"], spot["last"]
    return ends


@compiled(nogil=True)
def _costs_up(
    hierarchy: Hierarchy, labels: Labels, scratch: Ints, spot: np.void, places: Ints, count: int
) -> Ints:
    """From a spot whose ends have these places, to the `count` that are listed."""
    costs = np.full(count + 1, UNREACHED)
    if places[0]:
        costs[places[0]], costs[places[1]] = spot["to_first"], spot["to_last"]
    sweep_up(hierarchy, labels, scratch, costs)
    return costs


@compiled(nogil=True, error_model="numpy")
def find_walks(
    parts: tuple[tuple[Any, ...], ...],
    scratch: Ints,
    lat: Floats,
    lon: Floats,
    known: Spots,
    rows: Ints,
    last_lat: float,
    last_lon: float,
    sources: int,
    within_m: float,
) -> Ints:
    """The spots are those of the `rows` and one more. From each of the last few to all before it.

    Gives metres, seconds, and whether they are estimated, as they are for spots that are not `within_m`
    of the last. Spots are joined once, and kept in `known`.
    """
    segments, hierarchy, doors, labels = (
        Segments(*parts[0]),
        Hierarchy(*parts[1]),
        Doors(*parts[2]),
        Labels(*parts[3]),
    )
    spots = np.zeros(len(rows) + 1, SPOT)
    for number, row in enumerate(rows):
        if not known[row]["is_joined"]:
            _join(segments, doors, known[row], lat[row], lon[row])
        spots[number] = known[row]
    _join(segments, doors, spots[len(rows)], last_lat, last_lon)
    for spot in spots[:-1]:
        if _chord_m(spot, spots[-1]) > within_m:
            spot["segment"], spot["first"], spot["last"] = OFF_NETWORK, NO_NODE, NO_NODE
    walks, places = np.zeros((3, sources, len(spots)), np.int64), _ends_of(spots)
    listed = count = widened(0)
    for source in range(sources):
        last = len(spots) - sources + source
        count, listed = climb(hierarchy, labels, scratch, places[listed : 2 * last + 2], count), 2 * last + 2
        costs = _costs_up(hierarchy, labels, scratch, spots[last], places[2 * last :], count)
        sweep_down(hierarchy, labels, scratch, costs)
        for goal in range(last):
            a, b = spots[last], spots[goal]
            straight_m, are_joined = _straight_m(a, b), min(a["segment"], b["segment"]) != OFF_NETWORK
            cost = min(costs[places[2 * goal]] + b["to_first"], costs[places[2 * goal + 1]] + b["to_last"])
            cost = min(cost, _direct_cost(a, b, straight_m)[0])
            if are_joined and cost <= LONGEST_COST:
                walks[0, source, goal], walks[1, source, goal] = metres_and_seconds(cost)
            else:
                seconds = max(math.ceil(DETOUR * straight_m / WALKING_M_PER_S), LONGEST_WALK_S * are_joined)
                walks[0, source, goal], walks[1, source, goal] = int(DETOUR * straight_m), seconds
                walks[2, source, goal] = True
    forget(scratch, count)
    return walks


@compiled(nogil=True)
def find_path(
    segments: Segments,
    hierarchy: Hierarchy,
    doors: Doors,
    no_labels: Labels,
    scratch: Ints,
    spots: Spots,
    ends: Floats,
) -> Ints:
    """Between two positions. Labels know no ways, so it climbs to the very top from both."""
    a, b = spots[0], spots[1]
    for number, spot in enumerate(spots):
        _join(segments, doors, spot, ends[number, 0], ends[number, 1])
    places = _ends_of(spots)
    count = climb(hierarchy, no_labels, scratch, places, widened(0))
    there = _costs_up(hierarchy, no_labels, scratch, a, places, count)
    back = _costs_up(hierarchy, no_labels, scratch, b, places[2:], count)
    forget(scratch, count)
    top, (direct, is_straight) = 0, _direct_cost(a, b, _straight_m(a, b))
    for place in range(count + 1):
        top = place if there[place] + back[place] < there[top] + back[top] else top
    points, quickest = [(widened(a["lat"]), widened(a["lon"]))], min(there[top] + back[top], direct)
    if min(a["segment"], b["segment"]) != OFF_NETWORK and quickest <= LONGEST_COST and not is_straight:
        points.append(_foot(segments, a))
        if quickest < direct:
            for node in (
                way_down(hierarchy, scratch, there, top)[::-1] + way_down(hierarchy, scratch, back, top)[1:]
            ):
                points.append((widened(segments.points[node, 0]), widened(segments.points[node, 1])))
        points.append(_foot(segments, b))
    points.append((widened(b["lat"]), widened(b["lon"])))
    return np.array(points)


@compiled(nogil=True)
def _foot(segments: Segments, spot: np.void) -> tuple[int, int]:
    lat, lon = widened(spot["lat"]), widened(spot["lon"])
    share = foot_on(segments.points, segments.ends, widened(spot["segment"]), lat, lon, east_scale(lat))[0]
    a, b = segments.points[spot["first"]], segments.points[spot["last"]]
    return round((1 - share) * a[0] + share * b[0]), round((1 - share) * a[1] + share * b[1])
