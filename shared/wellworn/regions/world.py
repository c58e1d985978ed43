"""One version of the model, and the regions that a question needs. Any of them may have to be loaded."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Self

import numpy as np

from wellworn.core.arrays import Floats, Ints, Mask
from wellworn.errors import NotFound
from wellworn.geo import Area, Box, Circle, distance_m
from wellworn.mining.indexes.boxes import boxes_meeting
from wellworn.mining.places.tree import CITY, FINEST
from wellworn.model import Model
from wellworn.recommending.neighbourhoods import REACH_M
from wellworn.recommending.trails import MAX_VISITS
from wellworn.regions.directory import Directory
from wellworn.regions.manifest import Manifest, RegionEntry, Totals
from wellworn.regions.region import Region
from wellworn.tracking.stays import Stays, name_key

Open = Callable[[RegionEntry], Awaitable[Region]]

_NOWHERE = Box(np.nan, np.nan, np.nan, np.nan)
_NEAR_M = 10_000.0  # more than rounding a position to a tenth of a degree moves it


class World:
    """Take one for a request and keep it, so that a swap never shows halfway."""

    def __init__(
        self, manifest: Manifest, directory: Directory | None, open: Open, room_bytes: float = np.inf
    ) -> None:
        """A world of one region needs no directory. `room_bytes` is for the regions of one history."""
        self._room_bytes = room_bytes
        self.manifest, self.totals, self.open = manifest, manifest.totals, open
        self._directory, self._regions = directory, manifest.regions
        self._is_one = len(self._regions) < 2
        boxes = [each.bounds or _NOWHERE for each in self._regions]
        self._bounds = np.array([(box.west, box.south, box.east, box.north) for box in boxes]).reshape(-1, 4)

    @classmethod
    def of(cls, model: Model) -> Self:
        """With one model for everywhere."""
        region, listing = Region(model), RegionEntry("")

        async def open(_: RegionEntry) -> Region:
            return region

        return cls(Manifest(listing, (listing,), Totals.of(model)), None, open)

    async def root(self) -> Region:
        """It has the cities, and the sequences between regions. Its finest places are only their stops."""
        return await self.open(self.manifest.root)

    def listed_in(self, area: Area | None, level: int = FINEST) -> Sequence[RegionEntry]:
        """The regions that may have places of this level there. Never empty: the root stands in."""
        if self._is_one or level <= CITY:
            return (self.manifest.root,)
        if area is None:
            return self._regions
        return [self._regions[each] for each in boxes_meeting(self._bounds, area)] or (self.manifest.root,)

    async def in_area(self, area: Area | None) -> list[Region]:
        """All at once. Where they may be many, open `listed_in` one by one."""
        return [await self.open(listing) for listing in self.listed_in(area)]

    async def at(self, lat: float, lon: float) -> Region:
        """The region of the nearest place within reach. Without one, any that has nothing there."""
        if len(regions := await self.in_area(Circle(lat, lon, REACH_M))) == 1:
            return regions[0]
        return min(regions, key=lambda region: _nearest_m(region, lat, lon))

    async def outward_from(self, lat: float, lon: float, area: Area | None = None) -> AsyncIterator[Region]:
        """The regions of an area, the nearest first, each loaded only once it is asked for."""
        listings = self.listed_in(area)
        boxes = [listing.bounds or _NOWHERE for listing in listings]
        lats = [min(max(lat, box.south), box.north) for box in boxes]
        lons = [min(max(lon, box.west), box.east) for box in boxes]
        for index in np.argsort(distance_m(lat, lon, lats, lons), kind="stable").tolist():
            yield await self.open(listings[index])

    async def holding(self, id: str) -> Region:
        """The region that shows or hides the place. Without one, any that has no such place."""
        return await self.open(self._listing_with(id))

    def _listing_with(self, id: str) -> RegionEntry:
        number = 0 if self._is_one else self._numbers(np.array([name_key(id)], dtype=np.uint64)).item()
        return self._regions[number - 1] if number else self.manifest.root

    async def place(self, id: str) -> tuple[Region, int]:
        """Its region and its row there, or `NotFound`."""
        region = await self.holding(id)
        return region, region.atlas.places.index(id)

    async def find(self, id: str) -> tuple[Region, int] | None:
        try:
            return await self.place(id)
        except NotFound:
            return None

    async def around(self, stays: Stays) -> list[Region]:
        """The regions that any of these stays or check-ins may have a place in."""
        if self._is_one:
            return [await self.root()]
        numbers = set((self._numbers(stays["place"]) - 1).tolist()) - {-1} if stays["place"].any() else set()
        numbers.update(self._near(stays))
        return [await self.open(self._regions[number]) for number in sorted(numbers)]

    async def beyond(self, own: Region, stays: Stays) -> list[tuple[Region, Mask]]:
        """The other regions that these stays are near, and which are. The latest, as far as there is room."""
        places = own.atlas.places
        held = self._listing_with(places.ids[0]) if places.finest_count else self.manifest.root
        found, room_bytes = [], self._room_bytes - held.size_bytes
        for number, is_near in () if self._is_one else self._near(stays).items():
            if (listing := self._regions[number]) is held:
                continue
            if (room_bytes := room_bytes - listing.size_bytes) < 0:
                break
            found.append((await self.open(listing), is_near))
        return found

    def _near(self, stays: Stays) -> dict[int, Mask]:
        """By the index of a region, the latest first."""
        spots, near = stays["lat"].round(1) + 1j * stays["lon"].round(1), dict[int, list[complex]]()
        for spot in dict.fromkeys(spots[::-1].tolist()):
            for number in boxes_meeting(self._bounds, Circle(spot.real, spot.imag, _NEAR_M)):
                near.setdefault(number, []).append(spot)
        return {number: np.isin(spots, own) for number, own in near.items()}

    async def of_history(self, timeline: Stays, area: Area | None = None) -> Region:
        """The region to rank in: where the traveller is, or was last, unless the area is somewhere else."""
        if self._is_one:
            return await self.root()
        if area is not None and len(listings := self.listed_in(area)) == 1:
            return await self.open(listings[0])
        return await self.ranking_in(await self._last_region(timeline), area)

    async def ranking_in(self, own: Region | None, area: Area | None) -> Region:
        """One's own region if the area has any of its places, or else that with the area's most visited."""
        if own and (area is None or len(own.atlas.within(area))):
            return own
        if area is None:
            return await self.root()
        best, most = await self.root(), -1
        for listing in self.listed_in(area):
            atlas = (region := await self.open(listing)).atlas
            if (visitors := atlas.places.visitors[atlas.within(area)].max(initial=-1)) > most:
                best, most = region, visitors
        return best

    async def _last_region(self, timeline: Stays) -> Region | None:
        if not len(timeline):
            return None
        _, _, lat, lon, *_ = timeline.item(-1)
        if len(near := boxes_meeting(self._bounds, Circle(lat, lon, _NEAR_M))) == 1:
            return await self.open(self._regions[near[0]])  # as nearly always
        if _nearest_m(region := await self.at(lat, lon), lat, lon) <= REACH_M:
            return region
        for count in (50, MAX_VISITS):  # so that older regions are seldom loaded
            stays = timeline[-count:]
            if latest := next(filter(None, reversed(locate(await self.around(stays), stays))), None):
                return latest[0]
        return None

    def _numbers(self, keys: np.ndarray) -> Ints:
        """Into the manifest's `listings`. The root's also stands for none."""
        assert self._directory
        rows = self._directory.index.rows_of(keys)
        return np.where(rows < 0, 0, self._directory.region.take(rows, mode="clip"))


def locate(regions: Sequence[Region], stays: Stays) -> list[tuple[Region, int] | None]:
    """The finest place of each stay, given the regions `around` them."""
    found: list[tuple[Region, int] | None] = [None] * len(stays)
    least_m = np.full(len(stays), np.inf)
    for region in regions:
        place = region.atlas.locate(stays)
        rows = np.flatnonzero(place >= 0)
        if len(regions) > 1:  # a stay on a border may have a place on either side
            apart_m = _apart_m(region, place[rows], stays["lat"][rows], stays["lon"][rows])
            apart_m[region.atlas.places.id_index.rows_of(stays["place"][rows]) >= 0] = -1
            is_nearer = apart_m < least_m[rows]
            rows = rows[is_nearer]
            least_m[rows] = apart_m[is_nearer]
        for row, each in zip(rows.tolist(), place[rows].tolist(), strict=True):
            found[row] = region, each
    return found


def _nearest_m(region: Region, lat: float, lon: float) -> float:
    places = region.atlas.visited_within(Circle(lat, lon, REACH_M))
    return float(_apart_m(region, places, lat, lon).min(initial=np.inf))


def _apart_m(region: Region, places: Ints, lat: Floats | float, lon: Floats | float) -> Floats:
    return distance_m(region.atlas.places.lat[places], region.atlas.places.lon[places], lat, lon)
