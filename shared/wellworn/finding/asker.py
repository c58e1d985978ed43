"""Whom a list is for."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import msgspec

from wellworn.finding.tastes import NO_TASTES, Tastes
from wellworn.finding.wanted import Position
from wellworn.recommending.guide import Guide
from wellworn.recommending.ranking import Ranking
from wellworn.recommending.trails import Trail
from wellworn.regions.region import Region
from wellworn.tracking.stays import Stays

Rankings = dict[object, Ranking]


class _Kept(NamedTuple):
    trail: Trail
    onward: Position | None
    up_to_there: Trail
    rankings: Rankings


class KeptRankings:
    """One user's. Most fixes change no trail, and so no ranking. They are freed with their model."""

    def __init__(self) -> None:
        self._by_guide = WeakKeyDictionary[Guide, dict[bool, _Kept]]()  # and by whether the trail goes on

    def of(self, guide: Guide, trail: Trail, onward: Position | None = None) -> tuple[Trail, Rankings]:
        """The trail as far as `onward`, and what has been worked out for it."""
        if (own := self._by_guide.get(guide)) is None:
            own = self._by_guide[guide] = {}
        if not (kept := own.get(onward is None)) or kept.trail is not trail or kept.onward != onward:
            up_to_there = guide.trail_to(trail, lat=onward.lat, lon=onward.lon) if onward else trail
            kept = own[onward is None] = _Kept(trail, onward, up_to_there, {})
        return kept.up_to_there, kept.rankings


class Asker(msgspec.Struct, gc=False):
    tastes: Tastes = NO_TASTES
    region: Region | None = None  # to rank in
    trail: Trail | None = None  # in that region
    start: Position | None = None  # where they are, or were last
    has_moved_on: bool = False  # the start is not where the trail ends
    seen_at: int | None = None  # at the start, if that was lately
    stays: Stays | None = None
    rankings: KeptRankings | None = None  # if the trail will come again
    unknown: Sequence[str] = ()  # ids that were given as the history, and name nothing

    @property
    def been(self) -> frozenset[str]:
        return self.tastes.been

    @property
    def saved(self) -> frozenset[str]:
        return self.tastes.saved

    @property
    def dismissed(self) -> frozenset[str]:
        return self.tastes.dismissed

    def trail_and_rankings(self) -> tuple[Trail, Rankings]:
        """The trail up to the start, and what has been worked out for it."""
        assert self.region
        assert self.trail
        kept = self.rankings or KeptRankings()
        return kept.of(self.region.guide, self.trail, self.start if self.has_moved_on else None)


NOBODY = Asker()
