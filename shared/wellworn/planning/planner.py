"""Makes a plan, or times one that a traveller has put in order."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from wellworn.core.times import DAY_S, MINUTE_S
from wellworn.finding.found import Found
from wellworn.planning.candidates import Pool, gather
from wellworn.planning.cautions import cautions, next_morning
from wellworn.planning.choosing import best_order, choose, is_complete
from wellworn.planning.editing import with_added, with_swapped
from wellworn.planning.legs import Legs
from wellworn.planning.notices import Notice, begin_at, when
from wellworn.planning.opening import first_fit, opening_of
from wellworn.planning.outing import Outing
from wellworn.planning.refusals import check_counts, refusal
from wellworn.planning.solver import END, START
from wellworn.planning.surroundings import Named, Surroundings
from wellworn.planning.timetable import Call, Order, Stop, time_day
from wellworn.planning.wishes import Meal, Wish

_STEP_S, _DAYS_AHEAD, _BEARABLE_WAIT_S = 5 * MINUTE_S, 7, 20 * MINUTE_S


class Plan(NamedTuple):
    outing: Outing
    days: list[list[Stop]]
    warnings: list[Notice]


def plan_itinerary(
    wish: Wish, named: Named, around: Surroundings, around_for: Callable[[Wish], Surroundings] | None = None
) -> Plan:
    """Raises `Impossible`. The same arguments always give the same plan.

    `around_for` gives what another wish would find, so that a remedy is tried as it would be asked for.
    """
    outing = _outing(wish, gather(wish, named, around), around)
    via = outing.pool.indices_of(named.via)
    check_counts(outing, via)
    if plan := _in_good_time(outing, via) if wish.may_begin_later else _best(outing, via):
        return plan

    def fits_in(minutes: int) -> bool:
        longer = replace(wish, minutes=minutes)
        there = around_for(longer) if around_for else around
        pool = gather(longer, named, there)
        return best_order(_outing(longer, pool, there), pool.indices_of(named.via)) is not None

    raise refusal(outing, via, fits_in)


def _in_good_time(outing: Outing, via: Sequence[int]) -> Plan | None:
    """Now, or later if the places are closed."""
    wish = outing.wish
    if outing.pool.follows_crowd and not wish.meals:
        order = choose(outing, via, "best at any hour")
        if is_complete(outing, via, order) and (at := _soonest_start(outing, order[0])):
            timed = _timed(outing.but(at=at), order)
            if all(stop.dwell_s for stop in timed.days[0] if stop.role == "stop"):
                return _later(timed, wish)
    if (morning := next_morning(outing)) is not None:
        plan = _best(outing, via) if wish.days == 1 else None  # or every day would begin as late
        if plan and not any(warning.code in ("long_wait", "little_open") for warning in plan.warnings):
            return plan
        if plan := _best(outing.but(at=morning), via):
            return _later(plan, wish)
    return _best(outing, via)


def time_itinerary(
    wish: Wish,
    named: Named,
    around: Surroundings,
    days: Sequence[Sequence[tuple[Found, Meal | None]]],
    swap: Found | None = None,
) -> Plan:
    """Keeps these stops in this order. Adds those of `named.via`, and puts another in the place of `swap`."""
    everything = named._replace(via=[*(found for stops in days for found, _ in stops), *named.via])
    pool = gather(wish, everything, around)
    outing, warnings = _outing(wish, pool, around), []
    order = [
        [Call(index, meal) for found, meal in stops for index in pool.indices_of([found])] for stops in days
    ]
    for place in pool.indices_of(named.via):
        if all(call.place != place for calls in order for call in calls):
            order = with_added(outing, order, place)
    for place in pool.indices_of([swap] if swap else []):
        if swapped := with_swapped(outing, order, place):
            order = swapped
        else:
            message = f"No other place fits in instead of {pool.places[place].name}."
            warnings.append(Notice("no_swap", message, place=pool.places[place].id))
    plan = _timed(outing, order, was_chosen=False)
    return plan._replace(warnings=warnings + plan.warnings)


def _outing(wish: Wish, pool: Pool, around: Surroundings) -> Outing:
    return Outing(wish, pool, Legs(pool.places, around, wish.may_ride))


def _best(outing: Outing, via: Sequence[int]) -> Plan | None:
    return None if (order := best_order(outing, via)) is None else _timed(outing, order)


def _timed(outing: Outing, order: Order, was_chosen: bool = True) -> Plan:
    days = [time_day(outing, day, calls) for day, calls in zip(outing.days, order, strict=True)]
    return Plan(outing, days, list(cautions(outing, days, was_chosen)))


def _later(plan: Plan, wish: Wish) -> Plan:
    at, zone = plan.outing.wish.at, plan.outing.zone
    if at == wish.at:
        return plan
    message = f"The plan begins {when(at, zone)}, when its places are open."
    return plan._replace(
        warnings=[Notice("starts_later", message, [begin_at(wish.at, zone)]), *plan.warnings]
    )


def _soonest_start(outing: Outing, calls: list[Call]) -> int | None:
    """Within a week, at which all are open in their turn with hardly any waiting, or else with the least."""
    now, places, today = outing.wish.at, outing.places, outing.locality.day_of(outing.wish.at)
    visits, elapsed_s = [], 0  # each with its spans, its length, and how long after the start it would begin
    for before, place in pairwise([START, START, *(call.place for call in calls), *[END] * outing.has_end]):
        elapsed_s += outing.legs.seconds.item(before, place)
        if place > END or (places[place].is_worth_a_visit and not (place == END and outing.is_round_trip)):
            spans = opening_of(places[place], today, _DAYS_AHEAD + 2).spans
            visits.append((spans, outing.dwell_s[place], elapsed_s))
            elapsed_s += outing.dwell_s[place]

    def waiting_s(at: int) -> float:
        waited_s = 0
        for spans, dwell_s, after_s in visits:
            begins = first_fit(spans, at + after_s + waited_s, dwell_s)
            if begins is None or (begins > at and not after_s):
                return math.inf
            waited_s = begins - at - after_s
        return max(waited_s, _BEARABLE_WAIT_S)

    # The soonest is now, or has some visit begin as its place opens.
    starts = {-((after_s - opens) // _STEP_S) * _STEP_S for spans, _, after_s in visits for opens, _ in spans}
    best_s, best = math.inf, None
    for at in (now, *sorted(at for at in starts if now < at < now + _DAYS_AHEAD * DAY_S)):
        if best_s > _BEARABLE_WAIT_S and (wait_s := waiting_s(at)) < best_s:
            best_s, best = wait_s, at
    return best
