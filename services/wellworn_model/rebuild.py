"""One build: the shares of the users who changed, the regions that they touched, and then the root."""

import asyncio
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import structlog

import wellworn
from wellworn.adapters.redis.database import Database
from wellworn.adapters.redis.model.catalogs import Catalogs
from wellworn.adapters.redis.model.maps import MapEntry, Maps
from wellworn.adapters.redis.model.models import Models, ModelState
from wellworn.adapters.redis.model.shares import Shares
from wellworn.adapters.redis.users.accounts import Account, Accounts
from wellworn.adapters.redis.users.histories import Histories
from wellworn.adapters.telemetry import metrics
from wellworn.core.catalog import Catalog
from wellworn.core.concurrency.background_thread import in_background
from wellworn.core.packing import pack
from wellworn.errors import Unavailable
from wellworn.mining.rules import MiningRules
from wellworn.regions.building.plan import RegionPlan, plan_regions
from wellworn.regions.building.shares import FOOTPRINT, CatalogPositions
from wellworn.regions.manifest import RegionEntry
from wellworn_model import jobs
from wellworn_model.last_models import LastModels, Selection, listings_of
from wellworn_model.share_summaries import ShareSummaries, accounts_with_stays

_STAYS_A_JOB, _USERS_A_JOB = 50_000, 500
_COUNTS_AT_ONCE = 50
_PUBLISH_EVERY_S = 60  # what is ready, so that a slow region holds up no other

_Order = TypeVar("_Order", bound=jobs.Order)
_Result = TypeVar("_Result")

log = structlog.get_logger(__name__)


class UnusableHistories(Exception):
    """The job's log says why."""


class Outcome(NamedTuple):
    failures: list[Exception]  # of single users and regions, which keep no others out of the model
    regions_built: int
    regions_withheld: int


class _Known(NamedTuple):
    """The catalog as of one revision."""

    revision: int
    catalog: Catalog
    positions: CatalogPositions
    fingerprint: str  # of the positions


class Rebuild:
    def __init__(
        self,
        database: Database,
        redis_url: str,
        rules: MiningRules,
        executor: Executor,
        at_once: int,
        *,
        patience_s: float,
    ) -> None:
        """It hands the executor `at_once` jobs, and the root's on top of those.

        A region that is not ready keeps its last model, but with withdrawn data only for `patience_s`.
        """
        self._accounts, self._histories = Accounts(database), Histories(database)
        self._catalogs, self._maps, self._models = Catalogs(database), Maps(database), Models(database)
        self._executor, self._turns, self._rules = executor, asyncio.Semaphore(at_once), rules
        self._common: dict[str, Any] = {"redis_url": redis_url, "rules": rules}
        self._recipe = repr((_digest_of_code(), rules))
        self._known: _Known | None = None
        self._trusts_kept = True  # the regions of earlier builds
        self._version = 0  # the last that was published or seen here
        self.summaries = ShareSummaries(Shares(database))
        self._last_models = LastModels(self._models, self.summaries, patience_s)

    async def run(self, state: ModelState, *, admits: bool) -> Outcome:
        """Only a build that `admits` takes in new stays. All apply deletions, choices and the catalog."""
        if state.version != self._version:  # another service has been at work, or Redis lost writes
            self.summaries.by_user.clear()
            self._version, self._known = state.version, None
        began = time.time()
        known, maps = await self._catalog(), await self._maps.listed()
        accounts = await accounts_with_stays(self._accounts)
        await self.summaries.follow(accounts)
        due = []
        for account in accounts:
            if self.summaries.is_due(account, self._recipe, known.fingerprint, admits=admits):
                due.append(account)
            await asyncio.sleep(0)  # embedded, this loop answers the queries too
        batches = await self._batches(due)
        sharing = (self._share(*batch, known, admits=admits) for batch in batches)
        left_out = 0
        for result in await asyncio.gather(*sharing, return_exceptions=True):
            if isinstance(result, BaseException):
                raise result  # regions without those users would lose their places, and the ids of them
            left_out += result

        plans = await in_background(partial(self._plan, known.catalog, maps))
        outcome = await self._build(state, plans, maps, began)
        if left_out:
            outcome.failures.append(UnusableHistories(f"the histories of {left_out} users"))
        return outcome

    def _plan(self, catalog: Catalog, maps: list[MapEntry]) -> list[RegionPlan]:
        summaries, bounds = self.summaries.by_user, {entry.version: entry.bounds for entry in maps}
        footprints = {user: np.frombuffer(each.footprint, FOOTPRINT) for user, each in summaries.items()}
        return plan_regions(footprints, catalog, bounds, self._rules, self._recipe)

    async def _catalog(self) -> _Known:
        revision = await self._catalogs.revision()
        if self._known is None or self._known.revision != revision:
            catalog = await self._catalogs.load()
            positions = await in_background(partial(CatalogPositions.of, catalog.places))
            self._known = _Known(revision, catalog, positions, sha256(pack(positions)).hexdigest()[:16])
        return self._known

    async def _batches(self, accounts: Sequence[Account]) -> list[tuple[list[Account], int]]:
        """With the number of their stays."""
        batches: list[tuple[list[Account], int]] = []
        batch, stays = [], 0
        for start in range(0, len(accounts), _COUNTS_AT_ONCE):
            page = accounts[start : start + _COUNTS_AT_ONCE]
            counts = await asyncio.gather(*(self._histories.count(each.id) for each in page))
            for account, count in zip(page, counts, strict=True):
                batch.append(account)
                stays += count
                if stays >= _STAYS_A_JOB or len(batch) == _USERS_A_JOB or account is accounts[-1]:
                    batches.append((batch, stays))
                    batch, stays = [], 0
        return batches

    async def _share(self, accounts: list[Account], stays: int, known: _Known, *, admits: bool) -> int:
        """Gives the number of users whose shares could not be made."""
        order = jobs.SharesOrder(
            **self._common,
            stays=stays,
            accounts=accounts,
            admitted=None if admits else [self.summaries.by_user[each.id].admitted for each in accounts],
            recipe=self._recipe,
            catalog=known.positions,
            catalog_fingerprint=known.fingerprint,
        )
        self.summaries.note(accounts, made := await self._in_turn(jobs.make_user_shares, order))
        return len(accounts) - len(made)

    async def _build(
        self, state: ModelState, plans: list[RegionPlan], maps: list[MapEntry], began: float
    ) -> Outcome:
        before = await listings_of(self._models, state.version)
        usable = {
            each.inputs: each
            for each in before
            if self._trusts_kept and await self._models.holds(*each.pieces)
        }
        ready = {plan.inputs: usable[plan.inputs] for plan in plans if plan.inputs in usable}
        running = {
            asyncio.create_task(self._region(plan, maps)) for plan in plans if plan.inputs not in ready
        }
        failures, built, inputs, withheld = [], 0, state.inputs, 0
        is_asked_for = state.requested > state.answered
        try:
            while True:
                done, running = (
                    await asyncio.wait(running, timeout=_PUBLISH_EVERY_S) if running else (set(), running)
                )
                for task in done:
                    try:
                        listing = task.result()
                        ready[listing.inputs] = listing
                        built += 1
                    except Unavailable:
                        raise
                    except Exception as error:
                        failures.append(error)
                if running:
                    await self._models.keep_staged([name for each in ready.values() for name in each.pieces])
                since = began if running else 0
                if selection := await self._last_models.select(
                    state, plans, ready, before, running_since=since
                ):
                    if selection.fingerprint != inputs or (is_asked_for and len(ready) == len(plans)):
                        await self._publish(selection, began)
                        before = await listings_of(self._models, self._version)  # the replaced ones expire
                    inputs, withheld = selection.fingerprint, len(selection.withheld)
                    if selection.is_settled:
                        await self._models.settle(state.nudges, counted_at=began)
                if not running:
                    metrics.FAILED_REGIONS.set(len(failures))
                    return Outcome(failures, built, withheld)
        finally:
            for task in running:
                task.cancel()

    async def _region(self, plan: RegionPlan, maps: list[MapEntry]) -> RegionEntry:
        order = jobs.RegionOrder(
            **self._common,
            stays=plan.shared_stays,
            plan=plan,
            maps=[entry for entry in maps if entry.version in plan.maps],
        )
        return await self._in_turn(jobs.build_region, order)

    async def _publish(self, selection: Selection, began: float) -> None:
        order = jobs.RootOrder(
            **self._common, regions=(regions := selection.served), withheld=selection.withheld
        )
        try:
            manifest, directory = await asyncio.wrap_future(self._executor.submit(jobs.join_regions, order))
        except (ValueError, KeyError):  # one of them cannot be read, so the next build makes them all again
            self._trusts_kept = False
            raise
        self._trusts_kept = True
        self._version = await self._models.publish(
            pack(manifest),
            pieces=manifest.pieces,
            directory=directory,
            inputs=selection.fingerprint,
            after=self._version,
            shows_something=not manifest.totals.missing,
        )
        metrics.BUILDS.labels("published").inc()
        metrics.BUILD_SECONDS.set(took_s := time.time() - began)
        log.info("published a model", version=self._version, regions=len(regions), seconds=round(took_s, 2))

    async def _in_turn(self, job: Callable[[_Order], _Result], order: _Order) -> _Result:
        async with self._turns:
            return await asyncio.wrap_future(self._executor.submit(job, order))


@cache
def _digest_of_code() -> str:
    """Other code may learn something else, or store it in another shape, so nothing of its making is kept."""
    library, digest = Path(wellworn.__file__).parent, sha256()
    for file in sorted(library.rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()
