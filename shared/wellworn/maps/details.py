"""What is known of places besides their visits, whether from a map or from a catalog."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntFlag, auto
from functools import cached_property
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from wellworn.core.arrays import Floats, Mask
from wellworn.core.columns import Blobs, Texts
from wellworn.maps.kinds import GROUPS, Kind, kind_of
from wellworn.maps.search import Named, SearchIndex


class Mark(IntFlag):
    """Facts behind a place's prominence, which a reason may state."""

    WIKIPEDIA = auto()  # an article is about this very place
    WIKIDATA = auto()
    HERITAGE = auto()  # listed or protected
    WORLD_HERITAGE = auto()
    ATTRACTION = auto()  # mapped as one for tourists
    CHAIN = auto()
    RANKED = auto()  # by a catalog's `rank`


class Description(msgspec.Struct, frozen=True, gc=False):
    """One row of `Details`."""

    name: str | None = None
    category: str | None = None
    names: dict[str, str] = {}  # by language
    aliases: tuple[str, ...] = ()  # short, official and other names, only to be found by
    cuisine: str | None = None
    opening_hours: str | None = None  # as given, so it may not parse
    website: str | None = None
    image: str | None = None
    prominence: float = 0.0
    marks: int = 0
    recommended: bool = True  # or else it is only found when asked for


_OTHER_NAMES = msgspec.msgpack.Decoder(tuple[dict[str, str], tuple[str, ...]])


@dataclass(frozen=True)
class Details:
    """A row for each place. Categories and hours repeat, so rows hold their numbers; 0 stands for none."""

    name: Texts
    other_names: Blobs
    categories: tuple[str | None, ...]
    category: NDArray[np.int32]
    group: NDArray[np.uint8]  # in `GROUPS`
    cuisine: Texts
    distinct_hours: Texts
    hours: NDArray[np.int32]
    website: Texts
    image: Texts
    prominence: Floats  # from 0 to 1, on one scale for all maps and catalogs
    marks: NDArray[np.uint8]
    recommended: Mask
    search: SearchIndex

    @classmethod
    def of(cls, rows: Sequence[Description]) -> Self:
        categories, category = _numbered([row.category for row in rows])
        distinct_hours, hours = _numbered([row.opening_hours for row in rows])
        groups = np.array([GROUPS.index(kind_of(each).group) for each in categories], np.uint8)
        prominence = np.array([row.prominence for row in rows], np.float64)
        return cls(
            name=Texts.of(row.name for row in rows),
            other_names=Blobs.of(
                msgspec.msgpack.encode((row.names, row.aliases)) if row.names or row.aliases else None
                for row in rows
            ),
            categories=categories,
            category=category,
            group=groups[category],
            cuisine=Texts.of(row.cuisine for row in rows),
            distinct_hours=Texts.of(distinct_hours),
            hours=hours,
            website=Texts.of(row.website for row in rows),
            image=Texts.of(row.image for row in rows),
            prominence=prominence,
            marks=np.array([row.marks for row in rows], np.uint8),
            recommended=np.array([row.recommended for row in rows], np.bool_),
            search=SearchIndex.of(map(_named, rows)),
        )

    def __len__(self) -> int:
        return len(self.category)

    def __getitem__(self, row: int) -> Description:
        names, aliases = _OTHER_NAMES.decode(packed) if (packed := self.other_names[row]) else ({}, ())
        return Description(
            name=self.name[row] or None,
            category=self.categories[self.category.item(row)],
            names=names,
            aliases=aliases,
            cuisine=self.cuisine[row] or None,
            opening_hours=self.distinct_hours[self.hours.item(row)] or None,
            website=self.website[row] or None,
            image=self.image[row] or None,
            prominence=self.prominence.item(row),
            marks=self.marks.item(row),
            recommended=self.recommended.item(row),
        )

    @cached_property
    def kinds(self) -> tuple[Kind, ...]:
        """Parallel to `categories`."""
        return tuple(map(kind_of, self.categories))

    def kind(self, row: int) -> Kind:
        kind: Kind = self.kinds[self.category[row]]
        return kind


def _named(row: Description) -> Named:
    return Named(filter(None, (row.name, *row.names.values(), *row.aliases)), row.category, row.cuisine)


def _numbered(texts: list[str | None]) -> tuple[tuple[str | None, ...], NDArray[np.int32]]:
    numbers: dict[str | None, int] = {None: 0}
    rows = np.array([numbers.setdefault(text or None, len(numbers)) for text in texts], np.int32)
    return tuple(numbers), rows
