"""The steps of a build, as functions that any executor can run, several at once.

Each takes one small order and gives one small result. Stays and models pass between it and Redis alone.
It may be run twice, and what it stores counts only once the builder publishes a manifest that names it.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, wraps
from typing import NamedTuple, TypeVar

import structlog
from msgspec import structs
from msgspec.msgpack import encode
from threadpoolctl import threadpool_limits

from wellworn.adapters.redis.database import Database, open_database
from wellworn.adapters.redis.model.maps import MapEntry, Maps
from wellworn.adapters.redis.model.models import Models
from wellworn.adapters.redis.model.shares import Shares
from wellworn.adapters.redis.users.accounts import Account
from wellworn.adapters.redis.users.histories import Histories
from wellworn.core.packing import pack, unpack_as
from wellworn.core.traveller import Traveller
from wellworn.mining.atlas import Atlas
from wellworn.mining.rules import MiningRules
from wellworn.model import Model, build_model, pack_model, unpack_atlas
from wellworn.recommending.recommender import fit_without_visits
from wellworn.regions.building import region_step, root_step
from wellworn.regions.building.contribution import Contribution
from wellworn.regions.building.excerpts import only_places
from wellworn.regions.building.plan import RegionPlan
from wellworn.regions.building.shares import CatalogPositions, Share, make_shares
from wellworn.regions.directory import Directory
from wellworn.regions.manifest import WITHHELD, Manifest, RegionEntry, Totals
from wellworn.tracking.stays import no_stays
from wellworn_model.last_models import listings_of
from wellworn_model.share_summaries import Summary, terms_of

_ALLOWED_S = 600
_ALLOWED_S_PER_STAY = 0.002  # over thirty times what a shared stay was measured to take
_SHARES_AT_ONCE, _PARTS_AT_ONCE = 10, 8  # Redis serves nobody else meanwhile

log = structlog.get_logger(__name__)


@dataclass(frozen=True, kw_only=True)
class Order:
    redis_url: str = field(repr=False)
    rules: MiningRules
    stays: int = 0  # about how many it concerns


@dataclass(frozen=True, kw_only=True)
class SharesOrder(Order):
    accounts: list[Account]
    admitted: list[int] | None  # each one's `Summary.admitted`; None to take in their new stays
    recipe: str
    catalog: CatalogPositions
    catalog_fingerprint: str


@dataclass(frozen=True, kw_only=True)
class RegionOrder(Order):
    plan: RegionPlan
    maps: list[MapEntry]


@dataclass(frozen=True, kw_only=True)
class RootOrder(Order):
    regions: list[RegionEntry]
    withheld: list[RegionEntry]


class Joined(NamedTuple):
    manifest: Manifest
    directory: str


_Order = TypeVar("_Order", bound=Order)
_Result = TypeVar("_Result")


def allowed_s(order: Order) -> float:
    """The processor time after which a job has surely hung."""
    return _ALLOWED_S + _ALLOWED_S_PER_STAY * order.stays


@cache
def _use_one_thread() -> None:
    threadpool_limits(1)  # BLAS would spin on every core


def _job(work: Callable[[_Order, Database], Awaitable[_Result]]) -> Callable[[_Order], _Result]:
    @wraps(work)
    def run(order: _Order) -> _Result:
        async def connected() -> _Result:
            async with open_database(order.redis_url) as database:
                return await work(order, database)

        _use_one_thread()
        return asyncio.run(connected())

    return run


@_job
async def make_user_shares(order: SharesOrder, database: Database) -> dict[str, Summary]:
    """Any user can cause a build. Unless it is told to take in new stays, it only drops deleted ones, or
    they could watch somebody's outing move the counts, one place after another.
    """
    shares, inputs = Shares(database), []
    for number, account in enumerate(order.accounts):
        # They may be newer than the revision, which only means that the share is made once more.
        stays, admitted = await Histories(database).stays(account.id), account.revision
        if order.admitted is not None:
            (before,), admitted = await shares.contents([account.id]), order.admitted[number]
            stays = unpack_as(Share, before, "a share").admitted(stays) if before else no_stays()
        catalog = order.catalog_fingerprint if stays["place"].any() else None
        summary = Summary(account.revision, admitted, terms_of(account, order.recipe), catalog, b"")
        inputs.append((account.as_traveller(stays), summary))

    made = _shares_from(inputs, order)
    for start in range(0, len(made), _SHARES_AT_ONCE):
        some = made[start : start + _SHARES_AT_ONCE]
        await asyncio.gather(
            *(shares.store(user, encode(summary), pack(share)) for user, summary, share in some)
        )
    summaries = {user: summary for user, summary, _ in made}
    for account in order.accounts:
        if account.id not in summaries:
            await shares.drop(account.id)  # which may hold what they have deleted since
    return summaries


def _shares_from(
    inputs: list[tuple[Traveller, Summary]], order: SharesOrder
) -> list[tuple[str, Summary, Share]]:
    """A history that cannot be worked out is left out, and keeps no other out."""
    try:
        made = make_shares([traveller for traveller, _ in inputs], order.catalog, order.rules)
        return [
            (traveller.id, structs.replace(summary, footprint=footprint.tobytes()), share)
            for (traveller, summary), (share, footprint) in zip(inputs, made, strict=True)
        ]
    except Exception:
        if len(inputs) > 1:
            return [made for one in inputs for made in _shares_from([one], order)]
        log.exception("cannot work out a user's share of the model")
        return []


@_job
async def build_region(order: RegionOrder, database: Database) -> RegionEntry:
    models, plan = Models(database), order.plan
    shares = [share async for share in _shares_of(plan.users, Shares(database))]
    # Looked up only now, as they may have been withheld, under new names, while this job waited.
    published = await listings_of(models, (await models.state()).version)
    names = [each.name for each in published if each.overlaps(plan.cells)]
    previous = [atlas for name in names if (atlas := await _readable(models, name))]
    maps = [await Maps(database).open(entry) for entry in order.maps]
    model, part = region_step.build_region(plan, shares, previous, maps, order.rules, int(time.time()))
    packed = pack_model(model)
    return RegionEntry(
        name=await models.store(packed),
        size_bytes=len(packed),
        inputs=plan.inputs,
        contribution=await models.store(pack(part)),
        cells=plan.cells,
        bounds=part.bounds,
    )


@_job
async def join_regions(order: RootOrder, database: Database) -> Joined:
    models, now = Models(database), int(time.time())
    parts = [
        unpack_as(Contribution, await models.fetch(each.contribution), "a region") for each in order.regions
    ]
    if len(parts) == 1:
        (root,) = regions = order.regions
        totals, directories = replace(parts[0].totals, built_at=now), [parts[0].directory]
    else:
        if parts:
            model, totals, scales = root_step.build_root(parts, now)
        else:
            totals, scales = Totals.of(model := build_model([], rules=order.rules, now=now)), []
        root = RegionEntry(await models.store(packed := pack_model(model)), len(packed))
        regions = [
            replace(listing, scale=scale, ceilings=scale.of_ceilings(part.ceilings))
            for listing, part, scale in zip(order.regions, parts, scales, strict=True)
        ]
        directories = [root_step.directory_of_root(model.atlas), *(part.directory for part in parts)]
    if len(regions) == 1:
        regions = [root := replace(root, scale=None, ceilings={})]
    withheld = [each if each.is_withheld else await _withheld(models, each, now) for each in order.withheld]
    if withheld and totals.missing:
        totals = replace(totals, missing=WITHHELD)
    manifest = Manifest(root, tuple(regions), totals, tuple(withheld))
    return Joined(manifest, await models.store(pack(Directory.joined(directories))))


async def _withheld(models: Models, listing: RegionEntry, now: int) -> RegionEntry:
    """Its sequences, experts and recommenders go, and its travellers' part in the root."""
    atlas = only_places(await _readable(models, listing.name) or build_model([]).atlas)
    packed = pack_model(Model(atlas, fit_without_visits(atlas), now, 0, 0))
    return RegionEntry(
        await models.store(packed), len(packed), "withheld", cells=listing.cells, is_withheld=True
    )


async def _shares_of(users: Sequence[str], shares: Shares) -> AsyncIterator[tuple[str, Share]]:
    for start in range(0, len(users), _SHARES_AT_ONCE):
        some = users[start : start + _SHARES_AT_ONCE]
        for user, content in zip(some, await shares.contents(some), strict=True):
            if content:  # or they have left, and the next build plans without them
                yield user, unpack_as(Share, content, "a share")


async def _readable(models: Models, name: str) -> Atlas | None:
    """A damaged model costs its successor the place ids, and must not stop every build from then on."""
    try:
        if not await models.holds(name):
            return None
        return unpack_atlas(await models.fetch(name, parts_at_once=_PARTS_AT_ONCE))
    except (ValueError, KeyError):
        log.warning("cannot read the last model, so discovered places may get new ids")
        return None
