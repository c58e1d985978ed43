"""How far and how long a walk is, and which way it goes. Off the network, it is estimated."""

import math
import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from wellworn.core.arrays import Floats, Ints, Mask
from wellworn.maps.walking.costs import WALKING_M_PER_S
from wellworn.maps.walking.hierarchy import SCRATCH_ROWS, Hierarchy
from wellworn.maps.walking.joining import PER_DEGREE, Segments
from wellworn.maps.walking.labels import NO_LABELS, labels_of
from wellworn.maps.walking.search import DETOUR, SPOT, Doors, Spots, find_path, find_walks

__all__ = ["DETOUR", "NO_NETWORK", "WALKING_M_PER_S", "Doors", "Goals", "WalkingNetwork", "Walks"]


class Walks(NamedTuple):
    metres: Ints
    seconds: Ints
    estimated: Mask


class Goals(NamedTuple):
    """Positions that are often walked to. Each is joined to one network, when it is first asked for."""

    lat: Floats
    lon: Floats
    spots: Spots

    @classmethod
    def at(cls, lat: Floats, lon: Floats) -> Self:
        lat, lon = (np.require(each, np.float64, ["C", "W"]) for each in (lat, lon))
        return cls(lat, lon, np.zeros(len(lat), SPOT))


class _Scratch(threading.local):
    """Working memory, of which a search touches little and leaves it as it was."""

    rows = np.zeros((SCRATCH_ROWS, 0), np.int64)

    def for_nodes(self, count: int) -> Ints:
        if self.rows.shape[1] <= count:
            self.rows = np.zeros((SCRATCH_ROWS, count + 1), np.int64)
        return self.rows


_scratch = _Scratch()


@dataclass(frozen=True, eq=False)
class WalkingNetwork:
    """Any thread may ask. Two spots on it that no walk of two hours joins are estimated at that or more."""

    segments: Segments
    hierarchy: Hierarchy
    doors: Doors

    def walks_from(self, lat: float, lon: float, to_lat: Floats, to_lon: Floats) -> Walks:
        walks = self.walks_to(Goals.at(to_lat, to_lon), np.arange(len(to_lat)), lat, lon)[:, 0, :-1]
        return Walks(walks[0], walks[1], walks[2] > 0)

    def walks_between(self, lat: Floats, lon: Floats) -> Walks:
        count, (last_lat, last_lon) = len(lat), (lat[-1], lon[-1]) if len(lat) else (0, 0)
        walks = self.walks_to(Goals.at(lat, lon), np.arange(count - 1), last_lat, last_lon, count)[
            :, :, :count
        ]
        metres, seconds, estimated = walks + walks.transpose(0, 2, 1)
        return Walks(metres, seconds, estimated > 0)

    def walks_to(
        self, goals: Goals, rows: Ints, lat: float, lon: float, sources: int = 1, within_m: float = math.inf
    ) -> Ints:
        """As `find_walks`."""
        scratch = _scratch.for_nodes(len(self.segments.points))
        return find_walks(self._parts, scratch, *goals, rows, float(lat), float(lon), sources, within_m)

    def path(self, lat: float, lon: float, to_lat: float, to_lon: float) -> list[list[float]]:
        """Longitudes and latitudes, from door to door."""
        scratch, ends = (
            _scratch.for_nodes(len(self.segments.points)),
            np.array([[lat, lon], [to_lat, to_lon]], float),
        )
        points = find_path(
            self.segments, self.hierarchy, self.doors, NO_LABELS, scratch, np.zeros(2, SPOT), ends
        )
        path: list[list[float]] = (points[:, ::-1] / PER_DEGREE).tolist()
        return path

    @cached_property
    def _parts(self) -> tuple[tuple[Any, ...], ...]:
        """Numba tells the types of plain tuples sooner. Labels are large and soon made, so not stored."""
        labels = labels_of(self.hierarchy.starts, self.hierarchy.heads, self.hierarchy.costs)
        return tuple(self.segments), tuple(self.hierarchy), tuple(self.doors), tuple(labels)


def _none(dtype: type[np.generic], *columns: int) -> np.ndarray:
    return np.zeros((0, *columns), dtype)


NO_NETWORK = WalkingNetwork(
    Segments(
        _none(np.int32, 2),
        _none(np.int32, 2),
        _none(np.float32),
        _none(np.uint8),
        _none(np.int64),
        np.zeros(1, np.int64),
        _none(np.int32),
    ),
    Hierarchy(np.zeros(1, np.int32), _none(np.int32), _none(np.int64), _none(np.int32)),
    Doors(_none(np.int64), _none(np.int32, 3)),
)

# Loads the compiled code on import, so that no request waits for it.
NO_NETWORK.walks_between(np.zeros(1), np.zeros(1))
NO_NETWORK.path(0.0, 0.0, 0.0, 0.0)
