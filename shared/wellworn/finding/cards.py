"""All that an answer says of a place whoever asks, in one piece, so that showing it takes one look-up."""

from collections import Counter, OrderedDict
from collections.abc import Sequence
from functools import cached_property
from itertools import count

import msgspec
import numpy as np
from msgspec.structs import astuple

from wellworn.core.arrays import Floats
from wellworn.core.columns import Texts
from wellworn.geo import in_space
from wellworn.maps.details import Description, Details, Mark
from wellworn.maps.hours import Locality, locality_at
from wellworn.maps.hours_display import Hours
from wellworn.mining.places.tree import FINEST, Places
from wellworn.mining.queries import by_visitors
from wellworn.tracking.fixes import E7

OSM_KINDS = "node/", "way/", "relation/"
_KEPT_CARDS = 30_000
_SAMPLED_ROWS, _SAME_NAMES = 500, 0.8
_BY_MARK = {
    Mark.RANKED: "Listed in this guide's catalog",
    Mark.WORLD_HERITAGE: "On the World Heritage List",
    Mark.ATTRACTION | Mark.WIKIPEDIA: "An attraction with its own Wikipedia article",
    Mark.HERITAGE | Mark.WIKIPEDIA: "A heritage site with its own Wikipedia article",
    Mark.WIKIPEDIA: "Has its own Wikipedia article",
    Mark.HERITAGE: "A listed heritage site",
    Mark.ATTRACTION: "Marked on the map as an attraction",
}
_BY_MARKS = [
    next((text for wanted, text in _BY_MARK.items() if marks & wanted.value == wanted.value), None)
    for marks in range(256)
]


class Card(Description, frozen=True, array_like=True, kw_only=True):
    id: str
    coordinates: tuple[float, float]  # as GeoJSON has them
    point_m: tuple[float, float, float]
    radius_m: float
    group: str
    level: int
    visitors: int
    is_mapped: bool  # or named after what is, so that it needs OpenStreetMap's credit
    hours: int  # in `Cards.hours`
    standing: str  # the reason that holds for anybody. Without visitors, it never speaks of a crowd.


_unpacked = msgspec.msgpack.Decoder(Card).decode


class Cards(OrderedDict[int, Card]):
    """By row. Each is made when it is first needed, and the latest are kept."""

    def __init__(
        self,
        ids: Texts | Sequence[str],
        details: Details,
        lat: Floats,
        lon: Floats,
        radius_m: Floats,
        crowds: Places | None,
    ) -> None:
        self._ids, self._details, self._crowds = ids, details, crowds
        self._lat, self._lon, self._radius_m = lat, lon, radius_m
        self.hours: dict[int, Hours] = {}
        self._numbers: dict[tuple[str | None, Locality], int] = {}
        self._next_number = count()  # unlike a length, it is safe beside the planner's thread
        self._packed: list[bytes] = []

    def __missing__(self, row: int) -> Card:
        if self._packed:
            return _unpacked(self._packed[row])
        if len(self) >= _KEPT_CARDS:
            self.popitem(last=False)  # to free them all at once would hold up every request
        card = self[row] = self._made(row)
        return card

    def pack_all(self) -> None:
        """For a map, most of whose places are shown too seldom to be kept. It makes each far quicker."""
        self._packed = list(map(msgspec.msgpack.Encoder().encode, map(self._made, range(len(self._details)))))

    def _made(self, row: int) -> Card:
        id, description, crowds = self._ids[row], self._details[row], self._crowds
        lat, lon = self._lat.item(row), self._lon.item(row)
        if description.names and description.name and self._local_language:
            description.names.setdefault(self._local_language, description.name)
        hours = description.opening_hours, locality_at(lat=lat, lon=lon)
        if (number := self._numbers.setdefault(hours, next(self._next_number))) not in self.hours:
            self.hours[number] = Hours(*hours)
        visitors, standing = crowds.visitors.item(row) if crowds else 0, _BY_MARKS[description.marks]
        if crowds and (visitors or not standing):
            standing = by_visitors(crowds, row)
        return Card(
            *astuple(description),
            id=id,
            coordinates=(round(lon * E7) / E7, round(lat * E7) / E7),
            point_m=in_space(lat, lon),
            radius_m=self._radius_m.item(row),
            group=self._details.kind(row).group,
            level=crowds.level.item(row) if crowds else FINEST,
            visitors=visitors,
            is_mapped=not crowds or id.startswith(OSM_KINDS) or not crowds.is_catalog.item(row),
            hours=number,
            standing=standing or "Found on the map",
        )

    @cached_property
    def _local_language(self) -> str | None:
        """Maps seldom repeat a name under its own language, whose readers would then get their second."""
        named, same = Counter[str](), Counter[str]()
        for number in np.flatnonzero(np.diff(self._details.other_names.starts))[:_SAMPLED_ROWS].tolist():
            description = self._details[number]
            named.update(description.names.keys())
            same.update(language for language, name in description.names.items() if name == description.name)
        return next(
            (each for each, count in same.most_common() if count > _SAME_NAMES * (named[each] + 1)), None
        )
