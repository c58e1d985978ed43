"""Looks up what a plan needs, and leaves the long work to be done elsewhere."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from wellworn.finding.asker import Asker
from wellworn.finding.finder import Finder, source_of
from wellworn.finding.wanted import Position
from wellworn.geo import Circle, distance_m
from wellworn.maps.walking.network import NO_NETWORK, WalkingNetwork
from wellworn.planning.planner import plan_itinerary, time_itinerary
from wellworn.planning.route_likelihood import Crowd
from wellworn.planning.surroundings import Surroundings, look_around
from wellworn.recommending.neighbourhoods import REACH_M
from wellworn_query.finding.languages import Languages, name_in
from wellworn_query.plans.answers import answer_of
from wellworn_query.plans.asking import Asked


async def prepare(
    finder: Finder, asked: Asked, languages: Languages, asker_in: Callable[[Circle], Awaitable[Asker]]
) -> Callable[[], dict[str, Any]]:
    """What it returns makes the answer, in any thread. Either may raise `Impossible`."""
    named = await asked.named(finder)
    edited, wish = await asked.edited(finder, named), await asked.wish(finder, named)
    start = Position(named.start.lat, named.start.lon)
    area, region = Circle(*start, REACH_M), await finder.world.at(*start)
    who = await asker_in(area)
    crowd = Crowd.of(region.guide, who.trail if who.region is region else None)
    name_of = partial(name_in, languages=languages)
    known = Surroundings(_network(finder, start), who.tastes, source_of(region), crowd, name_of)
    view = await finder.view(area)

    def make() -> dict[str, Any]:
        if edited is None:
            around_for = partial(look_around, view, named=named, known=known)
            plan = plan_itinerary(wish, named, around_for(wish), around_for)
        else:
            around = look_around(view, wish, named, known, edited.swap) if edited.swap else known
            plan = time_itinerary(wish, named, around, edited.days, edited.swap)
            plan.warnings[:0] = edited.warnings
        notes = {"unknown_places": who.unknown} if who.unknown else {}
        return answer_of(plan, finder, languages, who.saved) | notes

    return make


def _network(finder: Finder, start: Position) -> WalkingNetwork:
    """That at the start, or else the nearest: a day out may begin at a hotel beyond the map's edge."""
    if (network := finder.walking_at(start)) is not NO_NETWORK or not finder.maps:
        return network
    maps = (each.city_map for each in finder.maps)
    return min(maps, key=lambda each: float(distance_m(*start, each.view.lat, each.view.lon))).walking
