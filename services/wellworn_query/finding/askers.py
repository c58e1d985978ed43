"""What is known of a caller: where they have been, what they think of places, and where they are."""

import time
from typing import NamedTuple
from weakref import ReferenceType, ref

from cachetools import FIFOCache

from wellworn.adapters.redis.accounts import Account
from wellworn.adapters.web.auth import Identity
from wellworn.core.opinions import NO_OPINIONS, Opinions
from wellworn.errors import InvalidInput
from wellworn.finding.asker import NOBODY, Asker
from wellworn.finding.finder import Finder, source_of
from wellworn.finding.found import Found
from wellworn.finding.tastes import NO_TASTES, Tastes
from wellworn.finding.wanted import Position
from wellworn.geo import Area
from wellworn.mining.places.tree import FINEST
from wellworn.recommending.trails import NO_PLACE, Located, Trail
from wellworn.regions.region import Region
from wellworn.regions.tastes import across_regions, trail_through
from wellworn.tracking.fixes import FRESH_S, LatestFix
from wellworn.tracking.stays import Stays
from wellworn_query.context import Context

MAX_IDS = 1000

_KEPT_USERS = 5_000
_SAME_TIME_S = 90  # a stay that lasted until so shortly before the latest fix still says where the phone is
_DECIMALS = 4  # about 10 m: a phone at rest then keeps its ranking


class _Known(NamedTuple):
    finder: ReferenceType[Finder]
    opinions: Opinions
    located: Located | None
    tastes: Tastes
    trails: tuple[Trail, Trail] | None  # in one region, and with the tastes of the others if there are any


_known: FIFOCache[tuple[str, bool, int], _Known] = FIFOCache(_KEPT_USERS)


def split_ids(given: list[str] | None, parameter: str) -> list[str]:
    ids = [id for each in given or () for id in each.split(",", MAX_IDS) if id]
    if len(ids) > MAX_IDS:
        raise InvalidInput(f"{parameter}: give at most {MAX_IDS:,} ids")
    return ids


async def opinions_of(context: Context, finder: Finder, account: Account | None) -> Asker:
    """For a list that no history shapes."""
    if account is None or not account.profile.lists_stamp:
        return NOBODY
    return Asker((await _known_of(context, finder, account)).tastes)


async def asker_of(
    context: Context,
    finder: Finder,
    caller: Identity,
    visited: list[str] | None = None,
    *,
    area: Area | None = None,
    position: Position | None = None,
    is_live: bool = False,
) -> Asker:
    """From the places in `visited`, or else the caller's own stays; the admin has none.

    They start at the `position`, or else if `is_live` at the phone, or else where their history ends.
    """
    if visited is not None or not (account := caller.account):
        return await _as_given(context, finder, caller.account, split_ids(visited, "visited"), area, position)
    region, trail, stays = await context.timelines.trail_in(account, finder.world, area)
    start, seen_at, has_moved_on = _end_of(region, trail), None, False
    left = stays["left"].item(-1) if len(stays) else 0
    if position is None and (is_live or not left):
        if account.fixed_at - left > _SAME_TIME_S and (fix := await latest_fix(context, account)):
            position, seen_at = Position(fix.lat, fix.lon), fix.time
        elif time.time() - left < FRESH_S:
            seen_at, has_moved_on = left, trail.located.ends_at_no_place
    if position:
        start, has_moved_on = Position(round(position.lat, _DECIMALS), round(position.lon, _DECIMALS)), True
        if area is None and (there := await finder.world.at(*start)) is not region:
            region, trail = there, await context.timelines.trail(account, there.guide)
    known = await _known_of(context, finder, account, (region, trail, stays))
    return Asker(
        known.tastes, region, known.trails[1] if known.trails else trail, start, has_moved_on, seen_at, stays
    )


async def latest_fix(context: Context, account: Account) -> LatestFix | None:
    """If it is fresh."""
    since = int(time.time()) - FRESH_S
    return await context.histories.latest_fix(account.id, since) if account.fixed_at >= since else None


def finest(found: Found, parameter: str) -> Found:
    if found.card.level != FINEST:
        raise InvalidInput(
            f"{parameter}: {found.id!r} is a whole region; name a place in it, from /v1/places"
        )
    return found


async def _as_given(
    context: Context,
    finder: Finder,
    account: Account | None,
    ids: list[str],
    area: Area | None,
    position: Position | None,
) -> Asker:
    """Any rebuild may take a place away, and the rest of the history still holds."""
    places = {id: await finder.find(id) for id in dict.fromkeys(ids)}
    been = [finest(found, "visited") for id in ids if (found := places[id])]
    opinions = await context.opinions.of(account)
    latest_first = list({each.id: each for each in reversed(been)}.values())
    tastes = Tastes(latest_first, *await _held(finder, opinions)) if been or opinions.all else NO_TASTES
    unknown = [id for id, found in places.items() if not found]
    if not (start := position or (been and Position(been[-1].lat, been[-1].lon))):
        return Asker(tastes, unknown=unknown)
    is_off_trail = position is not None or been[-1].atlas is None
    own = await (finder.world.at(*start) if is_off_trail else finder.world.holding(been[-1].id))
    region = await finder.world.ranking_in(own, area)
    trail = trail_through(region, [(each.model, each.row) for each in been if each.model])
    return Asker(tastes, region, trail, start, is_off_trail, unknown=unknown, is_kept=False)


def _end_of(region: Region, trail: Trail) -> Position | None:
    located = trail.located
    if not len(located.place):
        return None
    if (place := located.place.item(-1)) == NO_PLACE:
        return Position(located.lat.item(-1), located.lon.item(-1))
    return Position(region.atlas.places.lat.item(place), region.atlas.places.lon.item(place))


async def _known_of(
    context: Context, finder: Finder, account: Account, history: tuple[Region, Trail, Stays] | None = None
) -> _Known:
    """Tastes are worked out again only for a new stay, opinion, model or map."""
    opinions = await context.opinions.of(account) if account.profile.lists_stamp else NO_OPINIONS
    key, located = (account.id, history is None, id(finder)), history[1].located if history else None
    known = _known.get(key)
    if known and known.finder() is finder and known.opinions is opinions and known.located is located:
        if history and known.trails and known.trails[0] is not (trail := history[1]):  # its last stay moved
            kinds, usual = known.trails[1].kinds, known.trails[1].usual_elsewhere
            widened = trail._replace(kinds=kinds, usual_elsewhere=usual)
            known = _known[key] = known._replace(trails=(trail, widened))
        return known
    been, trails = [], None
    if history:
        region, trail, stays = history
        widened, places = await across_regions(finder.world, region, trail, stays)
        been = [Found(source_of(each), row) for each, row in places]
        ids = {each.source.ids[each.row] for each in been}
        been = [each for each in await finder.mapped_places_of(stays) if each.id not in ids] + been
        trails = None if widened is trail else (trail, widened)
    tastes = Tastes(been, *await _held(finder, opinions)) if been or opinions.all else NO_TASTES
    known = _known[key] = _Known(ref(finder), opinions, located, tastes, trails)
    return known


async def _held(finder: Finder, opinions: Opinions) -> tuple[list[Found], list[Found]]:
    """The saved and the dismissed. Of two ids that have become one place, the later opinion holds."""
    latest: dict[str, tuple[str, Found]] = {}
    for each in opinions.all:
        if found := await finder.find(each.id):
            latest.setdefault(found.id, (each.opinion, found))
    saved, dismissed = (
        [found for held, found in latest.values() if held == kind] for kind in ("saved", "dismissed")
    )
    return saved, dismissed
