"""Why no plan can be made, and the nearest request for which one can."""

from collections.abc import Callable, Sequence

from wellworn.core.times import MINUTE_S
from wellworn.maps.hours import Span
from wellworn.planning.cautions import closed, in_the_morning, with_rides
from wellworn.planning.choosing import choose, is_complete
from wellworn.planning.notices import Impossible, Notice, Remedy, allow, when
from wellworn.planning.opening import first_fit
from wellworn.planning.outing import Outing
from wellworn.planning.solver import END
from wellworn.planning.timetable import time_day
from wellworn.planning.wishes import MAX_DAYS, MAX_STOPS

_TRIES, _TRIES_OF_MINUTES = 3, 6


def check_counts(outing: Outing, via: Sequence[int]) -> None:
    wish, ends = outing.wish, 1 + outing.has_end
    fewest = ends + outing.goes_nowhere
    if via and (needed := ends - (-len(via) // wish.days)) > (wish.stops or MAX_STOPS):
        message = f"The places that must be seen make {needed} stops with the ends, which is too many."
        raise Impossible(Notice("conflict", message, [_with_stops(needed)] * (needed <= MAX_STOPS)))
    if wish.stops is not None and wish.stops < fewest:
        message = f"Both ends count as stops, so this plan takes from {fewest} to {MAX_STOPS}."
        raise Impossible(Notice("conflict", message, [_with_stops(fewest)]))
    others = sum(
        not place.is_only_for_meals or index in via
        for index, place in enumerate(outing.places)
        if index > END
    )
    if (most := ends + others // wish.days + len(outing.meals_of(outing.days[0]))) < (wish.stops or fewest):
        message = f"There are places within reach for {most} stops at most{' a day' * (wish.days > 1)}."
        message = message if most > ends else "There are too few places within reach to make a plan."
        raise Impossible(
            Notice("too_few_places", message, [_with_stops(most)] * (most >= fewest) + _wider(outing))
        )


def refusal(outing: Outing, via: Sequence[int], fits_in: Callable[[int], bool]) -> Impossible:
    """For a request whose best plan lacks something that it asked for. `fits_in` tries other `minutes`."""
    for place in via:
        if not _is_open(outing, place, outing.openings[place].spans):
            notice = closed(outing, place, outing.wish.at, outing.days[0])
            notice.remedies.append(_without(outing, via, place))
            return Impossible(notice)
    others = [
        index for index, place in enumerate(outing.places) if index > END and not place.is_only_for_meals
    ]
    if (
        not via
        and _ends_fit(outing)
        and not any(_is_open(outing, place, outing.good_spans(place)) for place in others)
    ):
        message = f"Nothing within reach is open {when(outing.wish.at, outing.zone)}."
        return Impossible(Notice("nothing_open", message, in_the_morning(outing) + _wider(outing)))

    remedies = in_the_morning(outing) + with_rides(outing)
    if via and _ends_fit(outing):
        kept = {call.place for calls in choose(outing, via, may_miss_end=True) for call in calls}
        remedies += [_without(outing, via, place) for place in via if place not in kept][:_TRIES]
        remedies += [Remedy("Add a day", {"days": str(outing.wish.days + 1)})] * (
            1 < outing.wish.days < min(len(via), MAX_DAYS)
        )
    if outing.wish.minutes and (minutes := _minutes_needed(outing, via, fits_in)):
        stops = outing.wish.stops or (1 + outing.has_end + outing.goes_nowhere)
        what = f"the quickest {stops} stops found take"
        if stops <= 1 + outing.has_end + len(via):
            what = "the places that must be seen take" if via else "the ends alone take"
        message = f"That is too short: {what} {minutes} minutes, visits included."
        return Impossible(Notice("too_short", message, [allow(minutes), *remedies]))
    what = "places that must be seen" if via else "stops"
    message = f"There is no way to fit all the {what} into their opening hours and the time."
    return Impossible(Notice("too_short", message, remedies))


def _minutes_needed(outing: Outing, via: Sequence[int], fits_in: Callable[[int], bool]) -> int | None:
    """A number that has been tried. Candidates, mealtimes and visits to the ends come and go with it."""
    assert outing.wish.minutes
    most = outing.wish.most_minutes
    roomy = outing.but(minutes=min(most, max(2 * outing.wish.minutes, 16 * 60)), meals=False)
    if not is_complete(roomy, via, order := choose(roomy, via, "quickest", may_miss_end=True)):
        roomy = outing.but(minutes=most, meals=False)
        order = choose(roomy, via, "quickest", may_miss_end=True)
    length_s = max(
        time_day(roomy, day, calls)[-1].departure - day.begins
        for day, calls in zip(roomy.days, order, strict=True)
    )
    minutes = max(-(-length_s // MINUTE_S), outing.wish.minutes + 1)
    for _ in range(_TRIES_OF_MINUTES if is_complete(roomy, via, order) else 0):
        if minutes <= most and fits_in(minutes):
            return minutes
        minutes += minutes // 10 + 1
    return None


def _is_open(outing: Outing, place: int, spans: Sequence[Span]) -> bool:
    """On some day of the plan, at a time when a visit could begin."""
    begins = (first_fit(spans, day.begins, outing.dwell_s[place]) for day in outing.days)
    return any(
        time is not None and time < day.deadline for time, day in zip(begins, outing.days, strict=True)
    )


def _ends_fit(outing: Outing) -> bool:
    return all(time_day(outing, day, [])[-1].departure <= day.deadline for day in outing.days)


def _with_stops(stops: int) -> Remedy:
    return Remedy(f"Make it {stops} stops", {"stops": str(stops)})


def _without(outing: Outing, via: Sequence[int], place: int) -> Remedy:
    others = ",".join(str(outing.places[each].id) for each in via if each != place)
    return Remedy(f"Leave out {outing.places[place].name}", {"via": others or None})


def _wider(outing: Outing) -> list[Remedy]:
    return [Remedy("Allow all kinds of place", {"category": None})] * bool(outing.wish.categories)
