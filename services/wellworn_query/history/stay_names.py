"""The places and names of one user's stays, from the model and from the maps. Only that user sees them."""

from typing import Any, NamedTuple
from weakref import ref

import numpy as np

from wellworn.core.arrays import Floats
from wellworn.core.concurrency.large_work import sized_for
from wellworn.core.times import HOUR_S, MINUTE_S
from wellworn.finding.finder import Finder
from wellworn.geo import distance_m
from wellworn.mining.identity.explaining import Explainer
from wellworn.mining.identity.own_stays import at_beds, things_at
from wellworn.regions.region import Region
from wellworn.regions.world import locate
from wellworn.tracking.stays import OPEN, STAY, Stays

_COST_IN_ROWS = 100  # of explaining a stay, beside reconciling one
_FEW = 8
_AT_ITS_DOOR_M = 30.0
_GROUPS_WITH_BEDS = ("lodging", "transport")

Record = tuple[Any, ...]  # the fields of `STAY`


class StayName(NamedTuple):
    place: str | None = None
    name: str | None = None  # a block of flats or an office has a name, and is no place


class _Mapped(NamedTuple):
    at_bed: bool
    named: StayName


_UNNAMED = StayName()


class StayNames:
    """What the maps say outlasts a change of model, as it takes far longer to work out."""

    def __init__(self, beds: Floats) -> None:
        self.beds = beds  # as `beds_of` gives them
        self._explainer: ref[Explainer] | None = None
        self._mapped: dict[Record, _Mapped] = {}
        self._last: tuple[object, list[StayName]] = None, []  # a phone at rest asks the same again

    def __len__(self) -> int:
        return len(self._mapped)

    async def of(self, finder: Finder, stays: Stays) -> list[StayName]:
        return await self.of_records(finder, stays.tolist())

    async def of_records(self, finder: Finder, stays: list[Record]) -> list[StayName]:
        asked = ref(finder), [_rounded(*stay) if stay[-1] & OPEN else stay for stay in stays]
        if asked == self._last[0]:
            return self._last[1]
        names = await self._named_anew(finder, asked[1])
        if len(names) <= _FEW:
            self._last = asked, names
        return names

    async def _named_anew(self, finder: Finder, keys: list[Record]) -> list[StayName]:
        explainer = finder.explainer
        if self._explainer != (by_now := ref(explainer) if explainer else None):
            self._explainer, self._mapped = by_now, {}
        mapped = self._mapped
        if new := [key for key in keys if key not in mapped]:
            cost = len(new) * (_COST_IN_ROWS if explainer else 1) + len(self.beds)
            found = await sized_for(cost, _from_maps, explainer, np.array(new, STAY), self.beds)
            mapped.update(zip(new, found, strict=True))
        return await _with_the_model(finder, np.array(keys, STAY), [mapped[key] for key in keys])


def _rounded(arrived: int, left: int, lat: float, lon: float, _fixes: int, *rest: int) -> Record:
    """So that a stay in progress is not explained anew with every fix."""
    step_s = (5 if left - arrived < HOUR_S else 20) * MINUTE_S
    return arrived, left - (left - arrived) % step_s, round(lat * 1e4) / 1e4, round(lon * 1e4) / 1e4, 0, *rest


def _from_maps(explainer: Explainer | None, stays: Stays, beds: Floats) -> list[_Mapped]:
    at_bed = at_beds(stays, beds)
    if not explainer:
        return [_Mapped(each, _UNNAMED) for each in at_bed.tolist()]
    things, found = explainer.things, things_at(explainer, stays, at_bed).tolist()
    named = {
        thing: StayName(things.id(thing))
        if thing < things.place_count
        else StayName(name=things.site(thing).name)
        for thing in set(found) - {-1}
    }
    return [
        _Mapped(each, named.get(thing, _UNNAMED)) for each, thing in zip(at_bed.tolist(), found, strict=True)
    ]


async def _with_the_model(finder: Finder, stays: Stays, mapped: list[_Mapped]) -> list[StayName]:
    # The finder has the operator's names, and finds nothing that is hidden.
    shown: dict[str | None, StayName] = {}
    for id in {each.named.place for each in mapped} - {None}:
        found = await finder.find(str(id))
        shown[id] = StayName(found.id, found.description.name) if found else _UNNAMED
    located, names = locate(await finder.world.around(stays), stays), []
    for index, ((at_bed, by_map), place) in enumerate(zip(mapped, located, strict=True)):
        by_map = shown.get(by_map.place, by_map)
        if place and _prevails(*place, stays, index, at_bed, by_map):
            places = place[0].atlas.places
            by_map = StayName(places.ids[place[1]], places.names[place[1]])
        names.append(by_map)
    return names


def _prevails(region: Region, row: int, stays: Stays, index: int, at_bed: bool, by_map: StayName) -> bool:
    """A place of the model takes in stays from all around, so the map may know a nearer door."""
    places = region.atlas.places
    if at_bed:
        if by_map.name or region.atlas.details.kind(row).group not in _GROUPS_WITH_BEDS:
            return False
    elif places.is_catalog[row] or by_map.place in (None, places.ids[row]):
        return True
    _, _, lat, lon, _, _, _, checked_in_at, *_ = stays.item(index)
    return (
        not checked_in_at and distance_m(lat, lon, places.lat[row], places.lon[row]).item() <= _AT_ITS_DOOR_M
    )
