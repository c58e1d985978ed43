"""The places of one region's atlas or of one map, in the one form that lists are made from."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property, partial
from typing import Literal, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from wellworn.core.arrays import Floats, Ints
from wellworn.core.columns import Texts
from wellworn.core.concurrency.background_thread import in_background
from wellworn.core.times import DAY_S, MINUTE_S
from wellworn.finding.cards import OSM_KINDS, Cards
from wellworn.finding.filters import ALWAYS, LEAST_WORTH, LOOSELY_KNOWN, NEVER, PLACE, WHEN_ASKED_FOR, Records
from wellworn.finding.indexes.place_tree import PlaceTree, steps_open_in
from wellworn.finding.indexes.timetable import Timetable
from wellworn.finding.search.fits import Lexicon
from wellworn.finding.search.matches import Searched, searched
from wellworn.geo import EARTH_RADIUS_M, unit_vectors
from wellworn.maps.city_map import CityMap, MappedPlaces
from wellworn.maps.details import Details, Mark
from wellworn.maps.kinds import KINDS, Kind
from wellworn.maps.search import words_of
from wellworn.maps.walking.network import Goals, WalkingNetwork
from wellworn.mining.atlas import Atlas
from wellworn.mining.indexes.id_index import IdIndex
from wellworn.mining.places.tree import FINEST
from wellworn.model import Model
from wellworn.tracking.stays import name_key

PEOPLE_OF_PROMINENCE = 15  # so many visitors are worth as much as the highest prominence

_INSIDE_SHARE = 0.7  # of the radius of a circle as large as an outline
_SHORTEST_VISIT_S = 10 * MINUTE_S, 45 * MINUTE_S  # half of the usual visit, within these
_KEPT_CATEGORIES, _KEPT_DAYS = 100, 16


class Day(NamedTuple):
    table: Ints  # see `Timetable`
    steps: Ints  # see `steps_open_in`


class Source:
    """Its indexes are made when they are first needed."""

    def __init__(
        self,
        ids: Texts | Sequence[str],
        id_index: IdIndex,
        details: Details,
        lat: Floats,
        lon: Floats,
        radius_m: Floats,
        atlas: Atlas | None = None,
        model: Model | None = None,
    ) -> None:
        self.ids, self.id_index, self.details = ids, id_index, details
        self.lat, self.lon, self._radius_m = lat, lon, radius_m
        self.atlas, self.model = atlas, model
        self.cards = Cards(ids, details, lat, lon, radius_m, atlas.places if atlas else None)
        self.has_prior = atlas is None or bool((details.marks & Mark.RANKED).any())
        self.has_hours = len(details.distinct_hours) > 1 or any(kind.usual_hours for kind in details.kinds)
        self.is_empty = not len(details) or (atlas is not None and not atlas.places.finest_count)
        self.recommends_all = bool(details.recommended.all())
        # By method, level and row.
        self.standings = defaultdict[tuple[str, int], dict[int, tuple[float, str]]](dict)
        self._days: dict[int, Day] = {}
        self._preparing = asyncio.Lock()
        self._weights: dict[frozenset[str] | None, Floats] = {}
        self._goals = WeakKeyDictionary[WalkingNetwork, Goals]()
        self._shadows = WeakKeyDictionary[Source, dict[int, int]]()

    @classmethod
    def of_region(cls, atlas: Atlas, model: Model | None = None) -> Self:
        places = atlas.places
        return cls(
            places.ids, places.id_index, atlas.details, places.lat, places.lon, places.radius_m, atlas, model
        )

    @classmethod
    def of_map(cls, places: MappedPlaces) -> Self:
        radius_m = np.sqrt(places.area_m2 / math.pi).round().astype(np.float64)
        return cls(places.ids, places.id_index, places.details, places.lat, places.lon, radius_m)

    @classmethod
    def prepared(cls, city_map: CityMap) -> Self:
        """With all that its first requests would else wait for. That takes seconds for a large map."""
        source, network = cls.of_map(city_map.places), city_map.walking
        source.cards.pack_all()
        network.walks_to(source.goals_on(network), np.arange(len(source.lat)), 0, 0)
        source.day(int(time.time()))
        source.search  # noqa: B018
        return source

    def rows_of(self, ids: Collection[str]) -> Ints:
        """In ascending order, without those that it lacks."""
        rows = np.unique(self.id_index.rows_of(np.array([name_key(id) for id in ids], np.uint64)))
        return rows[rows >= 0]

    def shadowing(self, mapped: "Source") -> dict[int, int]:
        """For each place of a map that has a row here too, that row."""
        if (shadows := self._shadows.get(mapped)) is None:
            rows = mapped.id_index.rows_of(self.id_index.keys)
            pairs = zip(rows[rows >= 0].tolist(), self.id_index.rows[rows >= 0].tolist(), strict=True)
            shadows = self._shadows[mapped] = dict(pairs)
        return shadows

    def goals_on(self, network: WalkingNetwork) -> Goals:
        if (goals := self._goals.get(network)) is None:
            goals = self._goals[network] = Goals.at(self.lat, self.lon)
        return goals

    def weights(self, categories: frozenset[str] | None) -> Floats:
        """By category: 1 for those that are asked for, or without any for those that are recommended."""
        if (weights := self._weights.get(categories)) is None:
            if len(self._weights) == _KEPT_CATEGORIES:
                self._weights.clear()
            details = self.details
            if categories is None:
                is_wanted = np.bincount(details.category, details.recommended, len(details.categories)) > 0
            else:
                pairs = zip(self.category_names, details.kinds, strict=True)
                is_wanted = np.array([any(_is_of(*pair, each) for each in categories) for pair in pairs])
            weights = self._weights[categories] = is_wanted.astype(float)
        return weights

    def day(self, at: int) -> Day:
        if not (day := self._days.get(number := at // DAY_S)):
            table = self.timetable.table(number * DAY_S)
            day = Day(table, steps_open_in(self.tree.nodes, self.records, table, number * DAY_S))
            today, days = time.time() // DAY_S, [*self._days.items(), (number, day)]
            for hours in list(self.cards.hours.values()) if 0 <= number - today <= 1 else ():
                hours.prepare(number * DAY_S, (number + 1) * DAY_S)
            days.sort(key=lambda each: 0 <= each[0] - today <= 1)  # most ask for these two, so they stay
            self._days = dict(days[-_KEPT_DAYS:])
        return day

    async def prepare(self, index: Literal["tree", "search"], at: int | None = None) -> None:
        """With the hours of that day. In a thread, as a large city's take seconds."""
        if index not in self.__dict__:
            async with self._preparing:
                await in_background(partial(getattr, self, index))
        if at is not None and self.has_hours and at // DAY_S not in self._days:
            async with self._preparing:
                await in_background(partial(self.day, at))

    def withhold(self, rows: Ints) -> None:
        """These are in no list, and all others are again."""
        shown = np.where(self.details.recommended, ALWAYS, WHEN_ASKED_FOR)
        shown[rows] = NEVER
        self.records["shown"] = shown

    @cached_property
    def category_names(self) -> list[str]:
        return [" ".join(words_of(category or "")) for category in self.details.categories]

    @cached_property
    def every_category(self) -> Floats:
        return np.ones(len(self.details.categories))

    @cached_property
    def timetable(self) -> Timetable:
        return Timetable(self.details, self.lat, self.lon)

    @cached_property
    def records(self) -> Records:
        details, records = self.details, np.zeros(len(self.details), PLACE)
        records["x"], records["y"], records["z"] = unit_vectors(self.lat, self.lon).T * EARTH_RADIUS_M
        records["lat"], records["lon"], records["category"] = self.lat, self.lon, details.category
        records["radius_m"], records["schedule"] = self._radius_m * _INSIDE_SHARE, self.timetable.schedule_of
        half_visit_s = np.array([kind.visit_min * MINUTE_S // 2 for kind in details.kinds])
        records["shortest_visit_s"] = half_visit_s.clip(*_SHORTEST_VISIT_S)[details.category]
        records["shown"] = np.where(details.recommended, ALWAYS, WHEN_ASKED_FOR)
        records["worth"], records["level"] = np.maximum(details.prominence, LEAST_WORTH), FINEST
        if self.atlas:
            places = self.atlas.places
            records["worth"] = np.maximum(records["worth"], _worth_of_crowds(places.visitors))
            records["level"], records["busy_hours"] = (
                places.level,
                (places.busy_hours > 0) @ (1 << np.arange(24)),
            )
            listed = np.flatnonzero(places.is_catalog & (places.visitors > 0)).tolist()
            rows = [row for row in listed if not self.ids[row].startswith(OSM_KINDS)]
            records["busy_hours"][rows] |= LOOSELY_KNOWN
        return records

    @cached_property
    def tree(self) -> PlaceTree:
        numbers: dict[str | None, int] = {None: 0}  # places of no category are not more of the same
        kinds = zip(self.details.categories, self.details.kinds, strict=True)
        return PlaceTree.of(
            self.records, np.array([numbers.setdefault(family_of(*pair), len(numbers)) for pair in kinds])
        )

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon.of(self.details.search)

    @cached_property
    def search(self) -> Searched:
        return searched(self.records, self.lexicon)


def family_of(category: str | None, kind: Kind) -> str | None:
    """A catalog's own word that no kind has is a family by itself."""
    return category if kind.family == "other" else kind.family


def _is_of(category: str, kind: Kind, asked: str) -> bool:
    """A catalog's "Italian Restaurant" is a restaurant, but a theme park is no park."""
    if asked in (category, kind.group):
        return True
    return category not in KINDS and KINDS.get(asked) is kind and f" {asked}" in f" {category}"


def _worth_of_crowds(visitors: NDArray[np.int64]) -> Floats:
    """It grows ever more slowly, so that no crowd outweighs every distance."""
    share = visitors / PEOPLE_OF_PROMINENCE
    return np.where(share <= 1, share, 1 + np.log(np.maximum(share, 1)) / 2)
