"""The days of a plan, and when each place may be visited in them. Choosing and timing both read it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from wellworn.core.times import DAY_S, HOUR_S, MINUTE_S
from wellworn.maps.hours import Span
from wellworn.planning.candidates import Pool
from wellworn.planning.legs import Legs
from wellworn.planning.opening import WAKING_HOURS, daily_spans, first_fit, opening_of, overlaps
from wellworn.planning.solver import END, START
from wellworn.planning.wishes import Meal, Wish

_MEALTIMES: dict[Meal, str] = {"lunch": "12:00-13:45", "dinner": "19:00-20:45"}  # when they begin
_TO_A_MEAL_S, _ROOM_FOR_A_MEAL_S = 15 * MINUTE_S, 90 * MINUTE_S
_LONGEST_DAY_S = 16 * HOUR_S
_STOPS_A_DAY = 5  # at least, when only their number is given
_SHORTEST_VISIT_S = 5 * MINUTE_S
# A bar may be open for breakfast, but that is not what a visitor goes there for.
_BEST_AT_USUAL_HOURS, _NIGHTLIFE_HOURS = frozenset({"restaurant", "cafe"}), "17:00-05:00"


class Day(NamedTuple):
    number: int
    begins: int
    deadline: int
    start_visit_s: int = 0
    end_spans: Sequence[Span] = ()  # in which the end is visited; none if it is only arrived at


class Outing:
    def __init__(self, wish: Wish, pool: Pool, legs: Legs) -> None:
        self.wish, self.pool, self.legs = wish, pool, legs
        places = pool.places
        self.places, self.has_end = places, pool.has_end
        self.locality = places[START].locality
        self.zone = self.locality.zone
        first = datetime.fromtimestamp(wish.at, self.zone)
        length_s = (
            wish.minutes * MINUTE_S if wish.minutes else (1 + (wish.stops or 0) // _STOPS_A_DAY) * DAY_S
        )
        if wish.days > 1 and not wish.minutes:
            length_s = _LONGEST_DAY_S
        begins = [wish.at, *(int((first + timedelta(day)).timestamp()) for day in range(1, wish.days))]
        self._dates = self.locality.day_of(wish.at), wish.days + length_s // DAY_S + 1
        self.has_nights = length_s > _LONGEST_DAY_S
        self._good_spans: dict[tuple[int, Meal | None], Sequence[Span]] = {}
        self.openings = [opening_of(place, *self._dates) for place in places]
        self.dwell_s = [
            _within_longest(place.dwell_s, opening.spans)
            for place, opening in zip(places, self.openings, strict=True)
        ]
        self.days = [Day(number, time, time + length_s) for number, time in enumerate(begins, 1)]
        self._visit_ends()

    def but(self, **changes: Any) -> "Outing":
        return Outing(replace(self.wish, **changes), self.pool, self.legs)

    @property
    def is_round_trip(self) -> bool:
        start, end = self.places[START], self.places[END]
        return self.has_end and (start.id, start.lat, start.lon) == (end.id, end.lat, end.lon)

    @property
    def goes_nowhere(self) -> bool:
        """With its ends alone."""
        return self.is_round_trip or (not self.has_end and self.places[START].id is None)

    def meals_of(self, day: Day) -> dict[Meal, int]:
        """Those whose hours the day spans, each with the first time at which it may begin."""
        ends = day.deadline if self.wish.minutes else day.begins + (self.wish.stops or _STOPS_A_DAY) * HOUR_S
        if not self.wish.meals or ends <= day.begins + _TO_A_MEAL_S + _ROOM_FOR_A_MEAL_S:
            return {}
        room = [(day.begins + _TO_A_MEAL_S, ends - _ROOM_FOR_A_MEAL_S + 1)]
        times = {meal: overlaps(self._daily(hours), room) for meal, hours in _MEALTIMES.items()}
        return {meal: spans[0][0] for meal, spans in times.items() if spans}

    def good_spans(self, place: int, meal: Meal | None = None) -> Sequence[Span]:
        """When it is open and a visitor would want to go. Some may lie outside the day."""
        if (spans := self._good_spans.get((place, meal))) is None:
            spans = self._good_spans[place, meal] = self._find_good_spans(place, meal)
        return spans

    def _find_good_spans(self, place: int, meal: Meal | None) -> Sequence[Span]:
        spans: Sequence[Span] = self.openings[place].spans
        kind = self.places[place].kind
        if meal:
            length_s = self.dwell_s[place] + MINUTE_S
            # Without `minutes` a day has no end, but a meal that was missed is not had tomorrow.
            day, hours_s = self.days[-1], (self.wish.stops or 0) * HOUR_S
            until = day.deadline if self.wish.minutes else day.begins + max(hours_s, _LONGEST_DAY_S)
            times = self._daily(_MEALTIMES[meal])
            return overlaps(spans, [(first, last + length_s) for first, last in times if first <= until])
        is_listed = self.openings[place].source == "listed"
        # Busy hours are those of the whole year, so they too say nothing of a winter's dusk.
        needs_daylight = kind.needs_daylight and (is_listed or not self.pool.follows_crowd)
        if needs_daylight or (is_listed and kind.family in _BEST_AT_USUAL_HOURS):
            spans = overlaps(spans, self._daily(kind.usual_hours or WAKING_HOURS))
        elif is_listed and kind.family in ("bar", "club"):
            spans = overlaps(spans, self._daily(_NIGHTLIFE_HOURS))
        if self.has_nights:  # whoever sets out late is up for a while, and then sleeps like anybody
            spans = overlaps(spans, self._awake())
        return spans

    def spans(self, place: int, day: Day, meal: Meal | None = None) -> Sequence[Span]:
        """For a place that the traveller has named: its good times if the day has any, or else all."""
        good, dwell_s = self.good_spans(place, meal), self.dwell_s[place]
        begins = first_fit(good, day.begins, dwell_s)
        return good if begins is not None and begins + dwell_s <= day.deadline else self.openings[place].spans

    def _daily(self, hours: str) -> Sequence[Span]:
        return daily_spans(hours, self.locality, *self._dates)

    def _awake(self) -> list[Span]:
        day = self.days[0]
        until, awake = day.begins + 4 * HOUR_S, self._daily(WAKING_HOURS)
        until = max([until, *(closes for opens, closes in awake if opens <= until)])
        return [(day.begins, until + MINUTE_S), *(span for span in awake if span[0] > until + MINUTE_S)]

    def _visit_ends(self) -> None:
        """Each end is visited once: the start on the first day that it can be, and the end on the last."""
        if self.places[START].is_worth_a_visit:
            for index, day in enumerate(self.days):
                until = next((b for a, b in self.openings[START].spans if a <= day.begins < b), day.begins)
                visit_s = min(self.dwell_s[START], (until - day.begins) // MINUTE_S * MINUTE_S - MINUTE_S)
                if 2 * visit_s >= self.dwell_s[START]:
                    self.days[index] = day._replace(start_visit_s=visit_s)
                    break
        is_seen = self.is_round_trip and any(day.start_visit_s for day in self.days)
        if self.has_end and self.places[END].is_worth_a_visit and not is_seen:
            for index, day in reversed(list(enumerate(self.days))):
                earliest = day.begins + day.start_visit_s + self.legs.seconds.item(START, END)
                last = day.deadline if self.wish.minutes else earliest + DAY_S // 2
                spans = [span for span in self.openings[END].spans if span[0] < last]
                begins = first_fit(spans, earliest, self.dwell_s[END])
                if begins is not None and (begins == earliest or begins + self.dwell_s[END] <= day.deadline):
                    self.days[index] = day._replace(end_spans=spans)
                    break


def _within_longest(dwell_s: int, spans: Sequence[Span]) -> int:
    """A visit is no longer than the place is ever open."""
    longest_s = max((closes - opens for opens, closes in spans), default=DAY_S)
    if dwell_s < longest_s:
        return dwell_s
    return max((longest_s - 1) // _SHORTEST_VISIT_S, 1) * _SHORTEST_VISIT_S
