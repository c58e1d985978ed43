"""A tree of boxes for each group of places, in which a box knows the highest worth that it holds.

Opening the most promising box first gives the places in order of score, at a cost that follows the length
of a list and not the size of the city. Boxes lie in a plane that touches the earth among the places. No
distance is longer there than in space, so their promises hold for the whole world.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from wellworn.core.arrays import Floats, Ints
from wellworn.core.compiling import compiled
from wellworn.core.groups import run_starts
from wellworn.finding.filters import Records, Terms, closeness_at
from wellworn.geo import lat_lon, unit_vectors

_NODE = np.dtype(
    [
        *((field, np.float32) for field in ("west", "east", "south", "north", "worth")),
        *((field, np.int32) for field in ("group", "first", "children")),  # a leaf's first is its row
    ]
)
_ROUNDING_M = 0.5  # of a position in 32 bits
_CHILDREN = 8  # a power of two

Sight = tuple[float, float, float, float, float, float]


class Forest(NamedTuple):
    nodes: Records  # children come before their parents, and last a root for each group, of worth 0 if empty
    plane: Floats  # east, north and up in space, and then the least and the most that a place is up
    queue: Ints  # room for the nodes that wait. Compiled code that uses it must keep the interpreter's lock.

    @classmethod
    def of(cls, places: Records, worth: Floats, rows: Ints, group: Ints, groups: int) -> Self:
        """A place may be in several groups: `rows` and `group` are parallel."""
        points = np.column_stack([places[axis] for axis in "xyz"])
        lat, lon = lat_lon(points.sum(axis=0))
        axes = unit_vectors(np.array([0, lat + 90, lat]), [lon + 90, lon, lon])
        east, north, up = axes @ points.T
        order = _in_tiles(group, east[rows], north[rows])
        level, rows = np.zeros(len(rows), _NODE), rows[order]
        reach_m = places["radius_m"][rows] + _ROUNDING_M
        level["west"], level["east"] = east[rows] - reach_m, east[rows] + reach_m
        level["south"], level["north"] = north[rows] - reach_m, north[rows] + reach_m
        level["worth"], level["group"], level["first"] = worth[rows], group[order], rows
        levels, roots, count = [], np.zeros(groups, _NODE), 0
        while len(level):
            begins = run_starts(level["group"])
            is_root = begins & np.append(begins[1:], True)
            roots[level["group"][is_root]] = level[is_root]
            levels.append(level[~is_root])
            level, count = _parents(levels[-1], count), count + len(levels[-1])
        plane = np.append(axes, [up.min(initial=math.inf), up.max(initial=-math.inf)])
        return cls(
            np.concatenate([*levels, roots]), plane, np.empty(count + 3 * groups + len(places) + 2, np.int64)
        )


def _in_tiles(group: Ints, east: Floats, north: Floats) -> Ints:
    """An order by group, in which each half, quarter and so on of a group lies close together."""
    order = np.argsort(group, kind="stable")
    within, sizes = _numbers_within(group[order]), np.bincount(group)
    size = 1 << int(sizes.max(initial=1) - 1).bit_length()
    while size > _CHILDREN:
        large = np.flatnonzero(sizes[group[order]] > size // 2)
        own, begins = order[large], within[large] % size == 0
        tile, starts, sides = begins.cumsum() - 1, np.flatnonzero(begins), np.array([east[own], north[own]])
        lengths = np.maximum.reduceat(sides, starts, axis=1) - np.minimum.reduceat(sides, starts, axis=1)
        along = np.where((lengths[0] > lengths[1])[tile], *sides)
        order[large], size = own[np.argsort(tile * 2.0**24 + along)], size // 2
    return order


def _numbers_within(ascending: Ints) -> Ints:
    """Of each item, among its equals."""
    return np.arange(len(ascending)) - ascending.searchsorted(ascending)


def _parents(children: Records, first: int) -> Records:
    starts = np.flatnonzero(_numbers_within(children["group"]) % _CHILDREN == 0)
    parents = np.zeros(len(starts), _NODE)
    for field in ("west", "east", "south", "north", "worth", "group"):
        outermost = np.minimum if field in ("west", "south") else np.maximum
        parents[field] = outermost.reduceat(children[field], starts)
    parents["first"], parents["children"] = first + starts, np.diff(starts, append=len(children))
    return parents


@compiled(forceinline=True)
def sight_of(plane: Floats, terms: Terms) -> Sight:
    """The position and the area's centre in the plane, how far above or below a place may be, and how
    far it is to the area's farthest edge.
    """
    x, y, z = terms.x - terms.area_x, terms.y - terms.area_y, terms.z - terms.area_z
    up = _along(plane, 6, terms.x, terms.y, terms.z)
    return (
        _along(plane, 0, terms.x, terms.y, terms.z),
        _along(plane, 3, terms.x, terms.y, terms.z),
        _along(plane, 0, terms.area_x, terms.area_y, terms.area_z),
        _along(plane, 3, terms.area_x, terms.area_y, terms.area_z),
        max(up - plane[9], plane[10] - up),
        math.sqrt(x * x + y * y + z * z) + terms.area_m,
    )


@compiled(forceinline=True)
def _along(plane: Floats, axis: int, x: float, y: float, z: float) -> float:
    return float(plane[axis] * x + plane[axis + 1] * y + plane[axis + 2] * z)


@compiled(forceinline=True, fastmath={"nnan"})
def _squared_gap(node: np.void, east: float, north: float) -> float:
    across = max(node["west"] - east, east - node["east"], 0.0)
    along = max(node["south"] - north, north - node["north"], 0.0)
    return float(across * across + along * along)


@compiled(forceinline=True, fastmath={"nnan"})
def gaps_m(node: np.void, sight: Sight) -> tuple[float, float]:
    """The least and the most, from the position to a place in the box."""
    across = max(node["east"] - sight[0], sight[0] - node["west"])
    along = max(node["north"] - sight[1], sight[1] - node["south"])
    most_m = math.sqrt(across * across + along * along + sight[4] * sight[4])
    return math.sqrt(_squared_gap(node, sight[0], sight[1])), min(most_m, sight[5])


@compiled(forceinline=True, error_model="numpy")
def promise_of(node: np.void, sight: Sight, terms: Terms) -> float:
    """The most that worth and distance give a place of the area in the box."""
    is_in_area = _squared_gap(node, sight[2], sight[3]) <= terms.area_m * terms.area_m
    return float(node["worth"] * closeness_at(gaps_m(node, sight)[0], terms) * is_in_area)
