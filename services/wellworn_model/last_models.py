"""Which regions a version holds: those that are ready, and the last models of the others."""

import time
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

import structlog

from wellworn.adapters.redis.model.models import Models, ModelState
from wellworn.core.packing import unpack_as
from wellworn.regions.building.contribution import Contribution
from wellworn.regions.building.plan import RegionPlan
from wellworn.regions.manifest import Manifest, RegionEntry
from wellworn_model.share_summaries import ShareSummaries

log = structlog.get_logger(__name__)


class Selection(NamedTuple):
    served: list[RegionEntry]
    withheld: list[RegionEntry]
    is_settled: bool  # nothing that was withdrawn is served

    @property
    def fingerprint(self) -> str:
        return sha256(repr(([each.name for each in self.served], len(self.withheld))).encode()).hexdigest()


async def listings_of(models: Models, version: int) -> Sequence[RegionEntry]:
    """A whole model, as format 1 has, is one region without cells."""
    if not await models.holds(version):
        return []
    if not await models.directory_of(version):
        return [RegionEntry(str(version))]
    try:
        manifest = unpack_as(Manifest, await models.fetch(version), "the published model")
        return [*manifest.regions, *manifest.withheld]
    except (ValueError, KeyError):
        log.warning("cannot read the last model, so discovered places may get new ids")
        return []


class LastModels:
    def __init__(self, models: Models, summaries: ShareSummaries, patience_s: float) -> None:
        """One that may show withdrawn data is served only for `patience_s` after the withdrawal."""
        self._models, self._summaries, self._patience_s = models, summaries, patience_s

    async def select(
        self,
        state: ModelState,
        plans: list[RegionPlan],
        ready: dict[str, RegionEntry],
        before: Sequence[RegionEntry],
        *,
        running_since: float,
    ) -> Selection | None:
        """None if nothing can be published until more is ready. `ready` goes by the plans' `inputs`.

        Regions that are still being built get the whole patience. `running_since` is 0 if there are none.
        """
        regions = _in_service(plans, ready, before)
        # A model of format 1 cannot be served in part, and a withheld one not at all.
        may_be_part = state.version != state.withheld if state.version else bool(regions)
        if len(ready) < len(plans) and not (may_be_part and all(each.inputs for each in regions)):
            return None
        kept = [each for each in regions if each.inputs not in ready and not each.is_withheld]
        stale, unreadable = set[str](), set[str]()
        for each in kept:
            if (users := await self._users_of(each)) is None:
                unreadable.add(each.name)
            elif await self._any_withdrawal(users, state):
                stale.add(each.name)
        is_overdue = time.time() > max(state.owed_since, running_since) + self._patience_s
        if unreadable and running_since and not (state.owed_since and is_overdue):
            return None
        dropped = unreadable | stale if is_overdue else unreadable
        served, withheld = list[RegionEntry](), list[RegionEntry]()
        for each in regions:
            (withheld if each.is_withheld or each.name in dropped else served).append(each)
        return Selection(served, withheld, is_overdue or not stale)

    async def _users_of(self, listing: RegionEntry) -> list[str] | None:
        """None if the root cannot be built with it, as it is damaged or other code gave it another shape."""
        try:
            part = unpack_as(Contribution, await self._models.fetch(listing.contribution), "a region")
        except (ValueError, KeyError):
            return None
        return [user for user, _ in part.users]

    async def _any_withdrawal(self, users: list[str], state: ModelState) -> bool:
        if not state.owed_since:
            return False
        is_hiding = state.last_hiding > state.settled
        return is_hiding or await self._summaries.any_withdrew(users, after=state.settled)


def _in_service(
    plans: list[RegionPlan], ready: dict[str, RegionEntry], before: Sequence[RegionEntry]
) -> list[RegionEntry]:
    """A region that is not ready keeps the models that held its cells, and so do any that share those."""
    waiting, kept = [plan.cells for plan in plans if plan.inputs not in ready], list[RegionEntry]()
    new, old = list(ready.values()), list(before)
    while waiting:
        cells = waiting.pop()
        for listing in [each for each in old if each.overlaps(cells)]:
            kept.append(listing)
            old = [each for each in old if each is not listing]
            waiting += [each.cells for each in new if listing.overlaps(each.cells)]
            new = [each for each in new if not listing.overlaps(each.cells)]
    return sorted(new + kept, key=lambda each: each.cells[:1].tolist())
