"""One question's filters, put to one source at a time."""

import math
import sys
from functools import partial
from itertools import starmap

import numpy as np

from wellworn.core.arrays import Floats, Ints
from wellworn.finding.filters import (
    ALWAYS,
    WHEN_ASKED_FOR,
    Records,
    TermValues,
    admitted,
    area_terms,
    position_terms,
    weighed,
)
from wellworn.finding.found import Found
from wellworn.finding.indexes.place_tree import best_in_tree
from wellworn.finding.search.fits import shorter_queries
from wellworn.finding.search.matches import best_matches
from wellworn.finding.source import Source
from wellworn.finding.tastes import NO_TASTES, Tastes
from wellworn.finding.wanted import Opening, Position, Wanted
from wellworn.maps.city_map import MappedPlaces, Thing
from wellworn.maps.details import Description
from wellworn.maps.search import Query, query_of

_Arguments = tuple[Records, Floats, Ints, Ints, TermValues]
_NO_ROWS, _NO_TABLE = np.empty(0, np.int64), np.empty((0, 0), np.int64)


class PlaceFilter:
    __slots__ = ("_by_source", "_by_taste", "_new_only", "_tastes", "_wanted", "_way", "at", "opening")

    def __init__(
        self,
        wanted: Wanted,
        tastes: Tastes,
        *,
        by_taste: bool = False,
        new_only: bool = False,
        opening: Opening = Opening.ANY,
        start: Position | None = None,
        halving_m: float = math.inf,
    ) -> None:
        """Scores halve at `halving_m` from the `start`, which is also where the way to a place begins."""
        self._wanted, self._tastes, self._by_taste, self._new_only = wanted, tastes, by_taste, new_only
        self.opening = opening if wanted.open_at is None else Opening.NOT_CLOSED
        self.at = wanted.at if wanted.open_at is None else wanted.open_at
        self._way = start, halving_m
        self._by_source: dict[Source, _Arguments] = {}

    def passes_all(self, source: Source) -> bool:
        """Of those in the area."""
        wanted, tastes = self._wanted, self._tastes
        is_filtered = (
            wanted.categories or wanted.without or tastes.dismissed or (self._new_only and tastes.been)
        )
        return source.recommends_all and not is_filtered and not (self.opening and source.has_hours)

    def admit(self, source: Source, rows: Ints, most: int = sys.maxsize) -> Ints:
        """Indices into `rows`, the first `most` of them."""
        return admitted(*self._arguments(source), rows, most)

    def weigh(self, source: Source, rows: Ints) -> list[Found]:
        """Admitted rows, with the share of their scores that they keep."""
        records, weights, _, table, terms = self._arguments(source)
        return list(starmap(partial(Found, source), weighed(records, weights, table, terms, rows)))

    def best(self, source: Source, limit: int) -> list[Found]:
        """By their worth, with variety."""
        if source.is_empty:
            return []
        steps = source.day(self.at).steps if self.opening and source.has_hours else _NO_ROWS
        best = best_in_tree(*self._arguments(source), *source.tree, steps, limit)
        return list(starmap(partial(Found, source), best))

    def matches(self, source: Source, query: Query, limit: int) -> list[Found]:
        if source.is_empty:
            return []
        best = best_matches(*self._arguments(source), *source.search, *query, limit)
        return list(starmap(partial(Found, source), best))

    def _arguments(self, source: Source) -> _Arguments:
        """That the compiled functions all begin with."""
        if arguments := self._by_source.get(source):
            return arguments
        wanted, opening = self._wanted, int(self.opening) if source.has_hours else 0
        is_search = wanted.text is not None
        weights = (
            source.every_category
            if is_search and not wanted.categories
            else source.weights(wanted.categories)
        )
        without = _NO_ROWS
        if self._tastes is not NO_TASTES:
            own = self._tastes.within(source)
            without = own.been_or_dismissed if self._new_only else own.dismissed
            weights = weights * own.lifts if self._by_taste else weights
        if wanted.without:
            without = np.union1d(without, source.rows_of(wanted.without))
        shown = WHEN_ASKED_FOR if wanted.categories or is_search else ALWAYS
        terms = (*area_terms(wanted.area), *position_terms(*self._way), self.at, opening, wanted.level, shown)
        table = source.day(self.at).table if opening else _NO_TABLE
        arguments = self._by_source[source] = source.records, weights, without, table, terms
        return arguments


def warm_up() -> None:
    """Loads the compiled code, which the first request would else wait for."""
    source = Source.of_map(MappedPlaces.of([Thing("node/1", 0.0, 0.0, Description("A"))]))
    place_filter = PlaceFilter(Wanted(at=0), NO_TASTES)
    source.day(0)
    place_filter.best(source, 1)
    place_filter.weigh(source, place_filter.admit(source, _NO_ROWS))
    place_filter.matches(source, query_of("A"), 1)
    list(shorter_queries("some place", [source.lexicon]))
