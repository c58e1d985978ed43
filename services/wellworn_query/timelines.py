"""The callers' histories as they are now, so that a stay counts before the next rebuild."""

from collections import OrderedDict
from dataclasses import dataclass
from weakref import ref

from wellworn.arrays import Ints
from wellworn.mining.atlas import Atlas
from wellworn.storage.accounts import Account
from wellworn.storage.histories import Histories
from wellworn.tracking.stays import Stays
from wellworn.tracking.timeline import reconcile
from wellworn.web.threads import sized_for

_KEPT_BYTES = 128 << 20
_OVERHEAD_BYTES = 800  # of the objects around one user's arrays


@dataclass(slots=True)
class _Known:
    revision: int
    timeline: Stays
    atlas: ref[Atlas]  # that numbers the places; weak, so that a replaced model is freed
    places: Ints

    @property
    def size_bytes(self) -> int:
        return _OVERHEAD_BYTES + self.timeline.nbytes + self.places.nbytes


class Timelines:
    """Keeps those of the latest callers. After a swap, a timeline is only matched to the new places."""

    def __init__(self, histories: Histories, kept_bytes: int = _KEPT_BYTES) -> None:
        self._histories, self._spare_bytes = histories, kept_bytes
        self._known: OrderedDict[str, _Known] = OrderedDict()

    async def places_visited(self, account: Account, atlas: Atlas) -> Ints:
        known = self._known.get(account.id)
        if known is None or known.revision != account.revision:
            stays = await self._histories.stays(account.id)
            timeline = (await sized_for(len(stays), reconcile, stays)).stays
        elif known.atlas() is atlas:
            self._known.move_to_end(account.id)
            return known.places
        else:
            timeline = known.timeline
        places = await sized_for(len(timeline), atlas.places_visited, timeline)
        self._keep(account.id, _Known(account.revision, timeline, ref(atlas), places))
        return places

    def _keep(self, user: str, known: _Known) -> None:
        if replaced := self._known.pop(user, None):
            self._spare_bytes += replaced.size_bytes
        self._known[user] = known
        self._spare_bytes -= known.size_bytes
        while self._spare_bytes < 0:
            self._spare_bytes += self._known.popitem(last=False)[1].size_bytes
