"""The parameters of a plan, and what they name."""

import time
from datetime import UTC, datetime
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, field

from wellworn.adapters.web.requests.parameters import Parameters
from wellworn.core.times import MINUTE_S, zone_at
from wellworn.errors import InvalidInput
from wellworn.finding.finder import Finder
from wellworn.finding.found import Found
from wellworn.geo import Circle
from wellworn.planning.notices import Impossible, Notice, Remedy, allow
from wellworn.planning.surroundings import Named
from wellworn.planning.wishes import MAX_DAYS, MAX_MINUTES, MAX_MINUTES_A_DAY, MAX_STOPS, Meal, Spot, Wish
from wellworn.recommending.neighbourhoods import REACH_M
from wellworn_query.finding.askers import finest, split_ids
from wellworn_query.finding.languages import Language
from wellworn_query.finding.listing import Visited

_MOST_ADDED = 5
_USUAL_DAY_MIN = 480
_FIRST_YEAR, _LAST_YEAR = 1902, 9988  # in which opening hours can be read
_YEARS_S = range(
    *(int(datetime(year, 1, 1, tzinfo=UTC).timestamp()) for year in (_FIRST_YEAR, _LAST_YEAR + 1))
)


class Edited(NamedTuple):
    days: list[list[tuple[Found, Meal | None]]]
    swap: Found | None
    warnings: list[Notice]


class Asked(Parameters, kw_only=True):
    start: Annotated[str, Meta(description="A place's id, or `lat,lon`")] = field(name="from")
    end: Annotated[str | None, Meta(description="The same for a round trip; without it, anywhere")] = field(
        name="to", default=None
    )
    at: Annotated[datetime | None, Meta(description="The first arrival; without it, as soon as may be")] = (
        None
    )
    local_at: Annotated[
        str | None, Meta(description="In place of `at`: the clock at the start, such as 2027-05-01T09:00")
    ] = None
    minutes: (
        Annotated[
            int, Meta(ge=1, le=MAX_MINUTES, description="From a day's first arrival to its last departure")
        ]
        | None
    ) = None
    stops: Annotated[int, Meta(ge=1, le=MAX_STOPS, description="Of each day. Both ends count")] | None = None
    days: Annotated[int, Meta(ge=1, le=MAX_DAYS)] = 1
    via: Annotated[list[str] | None, Meta(description="Ids that must be in it, with commas between")] = None
    exclude: Annotated[list[str] | None, Meta(description="Ids that must not, with commas between")] = None
    category: Annotated[str | None, Meta(description="Categories or groups, with commas between")] = None
    mode: Literal["any", "walk"] = "any"
    meals: Annotated[bool, Meta(description="Adds lunch and dinner where a day spans their hours")] = False
    order: Annotated[
        list[str] | None,
        Meta(description="Once for each day: the ids between its ends, to be timed as they are"),
    ] = None
    lunch: Annotated[list[str] | None, Meta(description="The ids in `order` that are lunches")] = None
    dinner: Annotated[list[str] | None, Meta(description="The ids in `order` that are dinners")] = None
    swap: Annotated[str | None, Meta(description="An id in `order`, to put another place instead of")] = None
    visited: Visited = None
    lang: Language = None
    format: Literal["geojson", "gpx", "ics"] = "geojson"

    async def named(self, finder: Finder) -> Named:
        ids, most = split_ids(self.via, "via"), MAX_STOPS if self.order is None else _MOST_ADDED
        if len(ids) > most:
            raise InvalidInput(f"via: give at most {most} ids{' with order' * (self.order is not None)}")
        start = await _place_or_spot(finder, self.start, "from")
        end = await _place_or_spot(finder, self.end, "to") if self.end else None
        return Named(start, end, [finest(await finder.place(id), "via") for id in ids])

    async def wish(self, finder: Finder, named: Named) -> Wish:
        days = self.days if self.order is None else len(self.order)
        if days > 1 and (self.minutes or 0) > MAX_MINUTES_A_DAY:
            message = "In a plan of several days, each lasts 24 hours at most."
            raise Impossible(Notice("conflict", message, [allow(_USUAL_DAY_MIN)]))
        without = frozenset(each.id for each in await finder.find_all(split_ids(self.exclude, "exclude")))
        if both := next((each for each in named.via if each.id in without), None):
            message = f"{both.description.name or both.id} is both a must-see and left out."
            others = ",".join(sorted(without - {both.id})) or None
            raise Impossible(
                Notice("conflict", message, [Remedy("Keep it in", {"exclude": others})], both.id)
            )
        stops, minutes = self.stops, self.minutes
        if self.order is not None:
            stops = 1 + bool(named.end) + max(len(split_ids([day], "order")) for day in self.order)
        elif days > 1 and not (stops or minutes):
            minutes = _USUAL_DAY_MIN
        return Wish(
            at=self._begins(named.start),
            may_begin_later=not (self.at or self.local_at),
            stops=stops,
            minutes=minutes,
            days=days,
            meals=self.meals and self.order is None,
            may_ride=self.mode != "walk",
            categories=await finder.categories(
                self.category, Circle(named.start.lat, named.start.lon, REACH_M)
            ),
            without=without,
        )

    async def edited(self, finder: Finder, named: Named) -> Edited | None:
        """A plan that was kept may name a place that has gone since, and the rest of it still holds."""
        if self.order is None:
            if self.swap or self.lunch or self.dinner:
                raise InvalidInput("order: swap, lunch and dinner speak of its stops, so give it too")
            return None
        ids = [split_ids([day], "order") for day in self.order]
        if len(ids) > MAX_DAYS or max(map(len, ids)) + 1 + bool(named.end) > MAX_STOPS:
            raise InvalidInput(f"order: give at most {MAX_DAYS} days, of {MAX_STOPS} stops with their ends")
        meals: dict[str, Meal] = dict.fromkeys(split_ids(self.lunch, "lunch"), "lunch")
        meals |= dict.fromkeys(split_ids(self.dinner, "dinner"), "dinner")
        edited = Edited([[] for _ in ids], None, [])
        taken = {end.id for end in (named.start, named.end) if isinstance(end, Found)}
        for day, (of_day, stops) in enumerate(zip(ids, edited.days, strict=True), 1):
            for id in of_day:
                if not (found := await finder.find(id)):
                    edited.warnings.append(
                        Notice("gone", "A place that no longer exists was left out.", [], id, day)
                    )
                elif finest(found, "order").id in taken:
                    message = f"{found.description.name or id} was in the plan twice, and is kept once."
                    edited.warnings.append(Notice("twice", message, [], found.id, day))
                else:
                    taken.add(found.id)
                    stops.append((found, meals.get(id)))
        if self.swap and all(self.swap not in day for day in ids):
            raise InvalidInput("swap: give one of the ids in order")
        return edited._replace(swap=await finder.find(self.swap) if self.swap else None)

    def _begins(self, start: Found | Spot) -> int:
        if self.at and self.local_at:
            raise InvalidInput("local_at: give either this or at, but not both")
        if self.local_at:
            at = _wall_clock(self.local_at).replace(tzinfo=zone_at(lat=start.lat, lon=start.lon)).timestamp()
        else:
            at = self.at.timestamp() if self.at else (time.time() // MINUTE_S + 1) * MINUTE_S
        if int(at) not in _YEARS_S:
            name = "local_at" if self.local_at else "at"
            raise InvalidInput(f"{name}: a plan must begin within the years {_FIRST_YEAR} to {_LAST_YEAR}")
        return int(at)


def _wall_clock(written: str) -> datetime:
    try:
        if "T" in written and (clock := datetime.fromisoformat(written)).tzinfo is None:
            return clock
    except ValueError:
        pass
    raise InvalidInput("local_at: give a date and a time with no zone, such as 2027-05-01T09:00")


async def _place_or_spot(finder: Finder, given: str, parameter: str) -> Found | Spot:
    """No id has a comma. No message repeats a spot."""
    if "," not in given:
        return finest(await finder.place(given), parameter)
    try:
        lat, lon = map(float, given.split(","))
        if abs(lat) <= 90 and abs(lon) <= 180:
            return Spot(lat, lon)
    except ValueError:
        pass
    raise InvalidInput(f"{parameter}: give a place's id, or a spot as lat,lon within ±90 and ±180")
