"""What is known of a caller: where they have been, what they think of places, and where they are."""

import time

from wellworn.adapters.redis.users.accounts import Account
from wellworn.adapters.web.auth import Identity
from wellworn.core.concurrency.request_steps import next_step
from wellworn.core.opinions import NO_OPINIONS
from wellworn.errors import InvalidInput
from wellworn.finding.asker import NOBODY, Asker
from wellworn.finding.finder import Finder
from wellworn.finding.found import Found
from wellworn.finding.wanted import Position
from wellworn.geo import Area
from wellworn.mining.places.tree import FINEST
from wellworn.recommending.trails import NO_PLACE, Trail
from wellworn.regions.region import Region
from wellworn.regions.tastes import trail_through
from wellworn.tracking.fixes import FRESH_S, LatestFix
from wellworn_query.context import Context
from wellworn_query.finding.known_tastes import tastes_of

MAX_IDS = 1000

_SAME_TIME_S = 90  # a stay that lasted until so shortly before the latest fix still says where the phone is
_DECIMALS = 4  # about 10 m: a phone at rest then keeps its ranking


def split_ids(given: list[str] | None, parameter: str) -> list[str]:
    ids = [id for each in given or () for id in each.split(",", MAX_IDS) if id]
    if len(ids) > MAX_IDS:
        raise InvalidInput(f"{parameter}: give at most {MAX_IDS:,} ids")
    return ids


async def opinions_of(context: Context, finder: Finder, account: Account | None) -> Asker:
    """For a list that no history shapes."""
    if account is None or not account.profile.lists_stamp:
        return NOBODY
    return Asker(await context.opinions.tastes_of(account, finder))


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
    region, trail, history = await context.timelines.trail_in(account, finder.world, area)
    await next_step()
    stays = history.stays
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
    opinions = await context.opinions.of(account) if account.profile.lists_stamp else NO_OPINIONS
    tastes, trail = await history.tastes.of(finder, opinions, region, trail, stays)
    return Asker(tastes, region, trail, start, has_moved_on, seen_at, stays, history.rankings)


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
    tastes = await tastes_of(finder, latest_first, opinions)
    unknown = [id for id, found in places.items() if not found]
    if not (start := position or (been and Position(been[-1].lat, been[-1].lon))):
        return Asker(tastes, unknown=unknown)
    is_off_trail = position is not None or been[-1].atlas is None
    own = await (finder.world.at(*start) if is_off_trail else finder.world.holding(been[-1].id))
    region = await finder.world.ranking_in(own, area)
    trail = trail_through(region, [(each.model, each.row) for each in been if each.model])
    return Asker(tastes, region, trail, start, is_off_trail, unknown=unknown)


def _end_of(region: Region, trail: Trail) -> Position | None:
    located = trail.located
    if not len(located.place):
        return None
    if (place := located.place.item(-1)) == NO_PLACE:
        return Position(located.lat.item(-1), located.lon.item(-1))
    return Position(region.atlas.places.lat.item(place), region.atlas.places.lon.item(place))
