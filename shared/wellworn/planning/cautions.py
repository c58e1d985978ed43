"""What a traveller should be told about a plan that has been timed."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta
from itertools import pairwise

from wellworn.core.times import DAY_S, HOUR_S, MINUTE_S
from wellworn.planning.notices import Notice, Remedy, allow, begin_at, length, when
from wellworn.planning.opening import first_fit, opening_of
from wellworn.planning.outing import Day, Outing
from wellworn.planning.solver import END, START
from wellworn.planning.timetable import Stop
from wellworn.planning.wishes import MAX_MINUTES_A_DAY

_LONG_WAIT_S, _FREE_BEFORE_A_MEAL_S = 45 * MINUTE_S, 150 * MINUTE_S
_MORNING, _NOON, _AFTERNOON = time(9), time(12), time(15)
_LONG_WAY_S = 3 * HOUR_S
_MUCH_LEFT_S = 2 * HOUR_S
_DAYS_AHEAD, _DAYS_AHEAD_IF_NAMED = 15, 370
_IS_CLOSED = {"listed": "is closed", "visits": "has hardly any visitors", "kind": "is probably closed"}
_OPENS = {"listed": "It opens", "visits": "People come from", "kind": "Such places usually open"}


def cautions(outing: Outing, days: list[list[Stop]], was_chosen: bool) -> Iterator[Notice]:
    visited = {outing.places[stop.place].id for stops in days for stop in stops if stop.dwell_s}
    for day, stops in zip(outing.days, days, strict=True):
        for position, stop in enumerate(stops):
            place = outing.places[stop.place]
            if (stop.role == "stop" or place.is_worth_a_visit) and place.id not in visited:
                visited.add(place.id)
                notice = closed(outing, stop.place, stop.arrival, day, is_named=stop.role != "stop")
                if not was_chosen and (position > 1 or day.number > 1):
                    notice.remedies = []  # the stops before it would still come first
                yield notice
        yield from _waits(outing, day, stops)
        yield from _long_ways(outing, day, stops)
        if outing.wish.minutes and (over_s := stops[-1].departure - day.deadline) > 0:
            minutes = outing.wish.minutes - (-over_s // MINUTE_S)
            message = f"{_day_name(outing, day)} takes {length(over_s)} more than you allowed."
            yield Notice(
                "overrun", message, [allow(minutes)] * (minutes <= outing.wish.most_minutes), day=day.number
            )
        if was_chosen:
            yield from _gaps(outing, day, stops)


def closed(outing: Outing, index: int, at: int, day: Day, is_named: bool = True) -> Notice:
    """Says when the place can next be visited, and offers to begin in time for that."""
    place, dwell_s, zone = outing.places[index], outing.dwell_s[index], outing.zone
    spans, source = opening_of(place, today := outing.locality.day_of(at), _DAYS_AHEAD)
    if is_named and first_fit(spans, at, dwell_s) is None:  # it may be closed for the season
        spans = opening_of(place, today, _DAYS_AHEAD_IF_NAMED).spans
    until = next((closes for opens, closes in spans if opens <= at < closes), None)
    if until is None:
        message = f"{place.name} {_IS_CLOSED[source]} {when(at, zone)}."
    else:
        verb = "closes" if source == "listed" else "probably closes"
        message = f"{place.name} {verb} {when(until, zone)}, too soon for a visit."
    opens, remedies = first_fit(spans, max(at, until or at), dwell_s), []
    if opens is None:
        message += f" It does not open within {'a year' if is_named else 'two weeks'}."
    else:
        message += f" {_OPENS[source]} {when(opens, zone).removeprefix('at ' * (source == 'visits'))}."
        way_s = 0 if index == START else day.start_visit_s + outing.legs.seconds.item(START, index)
        begins = _on_a_quarter(opens - way_s, up=index == START)
        remedies = [begin_at(begins if opens - begins < day.deadline - day.begins else opens, zone)]
    return Notice("closed", message, remedies, place.id, day.number)


def next_morning(outing: Outing) -> int | None:
    """None if the plan begins at a good hour as it is."""
    begins = datetime.fromtimestamp(outing.wish.at, outing.zone)
    if _MORNING <= begins.time() < (_AFTERNOON if len(outing.days) == 1 else _NOON):
        return None
    date = begins.date() + timedelta(begins.time() > _MORNING)
    return int(datetime.combine(date, _MORNING, outing.zone).timestamp())


def in_the_morning(outing: Outing) -> list[Remedy]:
    morning = next_morning(outing)
    return [] if morning is None else [begin_at(morning, outing.zone)]


def with_rides(outing: Outing) -> list[Remedy]:
    return [] if outing.wish.may_ride else [Remedy("Allow rides", {"mode": None})]


def _waits(outing: Outing, day: Day, stops: list[Stop]) -> Iterator[Notice]:
    for position, stop in enumerate(stops):
        is_a_night = outing.has_nights and outing.wish.minutes and position > 1
        if stop.wait_s > (_FREE_BEFORE_A_MEAL_S if stop.meal else _LONG_WAIT_S) and not is_a_night:
            place = outing.places[stop.place]
            what = f"{stop.meal} at {place.name}" if stop.meal else place.name
            message = (
                f"There is a wait of {length(stop.wait_s)} before {what}, {when(stop.arrival, outing.zone)}."
            )
            later = [begin_at(_on_a_quarter(day.begins + stop.wait_s), outing.zone)]
            remedies = later if position == 1 and day.number == 1 else in_the_morning(outing)
            yield Notice("long_wait", message, remedies, place.id, day.number)


def _long_ways(outing: Outing, day: Day, stops: list[Stop]) -> Iterator[Notice]:
    for before, stop in pairwise(stops):
        if outing.legs.seconds.item(before.place, stop.place) > _LONG_WAY_S:
            place, km = outing.places[stop.place], outing.legs.metres.item(before.place, stop.place) / 1000
            message = (
                f"The way to {place.name or 'the end'} is about {km:,.0f} km, so its time is a rough guess."
            )
            yield Notice("long_way", message, with_rides(outing), place.id, day.number)


def _gaps(outing: Outing, day: Day, stops: list[Stop]) -> Iterator[Notice]:
    for meal in outing.meals_of(day):
        if all(stop.meal != meal for stop in stops):
            message = f"{_day_name(outing, day)} has no {meal}: no place that is open for it fits in."
            yield Notice("no_meal", message, day=day.number)
    if outing.wish.meals and (outing.wish.minutes or 0) > MAX_MINUTES_A_DAY:
        days = -((day.begins - day.deadline) // DAY_S)
        remedy = Remedy(f"Make it {days} days", {"days": str(days), "minutes": None, "stops": None})
        message = "The plan has only one lunch and one dinner. A plan of several days has them on each."
        yield Notice("no_meal", message, [remedy], day=day.number)
    left_s = day.deadline - stops[-1].departure
    if (
        outing.wish.minutes
        and not outing.wish.stops
        and left_s > max(_MUCH_LEFT_S, (day.deadline - day.begins) / 3)
    ):
        cause = (
            "its end closes"
            if day.end_spans
            and first_fit(day.end_spans, day.deadline - outing.dwell_s[END], outing.dwell_s[END]) is None
            else "little else is open within reach"
        )
        message = f"{_day_name(outing, day)} ends {length(left_s)} early, as {cause}."
        yield Notice("little_open", message, in_the_morning(outing), day=day.number)


def _day_name(outing: Outing, day: Day) -> str:
    return f"Day {day.number}" if len(outing.days) > 1 else "The plan"


def _on_a_quarter(time: int, up: bool = False) -> int:
    quarter_s = 15 * MINUTE_S
    return (time + up * (quarter_s - 1)) // quarter_s * quarter_s
