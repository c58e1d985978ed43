"""What one person's own visits and opinions say. It needs no crowd, and is never shared."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from wellworn.core.arrays import Floats, Ints
from wellworn.finding.found import Found
from wellworn.finding.source import Source, family_of
from wellworn.finding.wanted import Position
from wellworn.geo import in_space
from wellworn.mining.rules import PLACE_RADIUS_M

_LATEST = 300  # places that count towards taste
_SAVED = 2  # as so many visits
_DOUBT = 2  # visits to other kinds, added to everybody's
_FOR_FAMILY, _FOR_GROUP = 1.0, 0.25  # the most that a score gains
_KEPT_AFTER_DISMISSAL, _LEAST_KEPT = 0.85, 0.5


class Own(NamedTuple):
    """Tastes, in the numbers of one source."""

    lifts: Floats  # by category
    reasons: list[str | None]  # by category
    saved: Ints  # these rows ascend
    dismissed: Ints
    been_or_dismissed: Ints


class Tastes:
    """It holds no source, so that a replaced model is freed."""

    def __init__(
        self, been: Sequence[Found] = (), saved: Sequence[Found] = (), dismissed: Sequence[Found] = ()
    ) -> None:
        """Of distinct places, the latest first."""
        self.been, self.saved, self.dismissed = (
            frozenset(each.source.ids[each.row] for each in places) for places in (been, saved, dismissed)
        )
        latest = {each.atlas is None: each for each in reversed(been)}.values()  # of an atlas, and of a map
        self._latest = [(each.id, each.card.point_m, each.card.radius_m) for each in latest]
        self._families, self._groups = Counter[str | None](), Counter[str]()
        self._disliked = Counter(map(_family, dismissed))
        self._reasons: dict[str | None, str] = {}
        for places, weight, verb in ((saved, _SAVED, "saved"), (been[:_LATEST], 1, "have been to")):
            for place in places:
                details = place.source.details
                if details.recommended.item(place.row) and (family := _family(place)):
                    self._families[family] += weight
                    self._groups[place.kind.group] += weight * (place.kind.group != "other")
                    if family not in self._reasons and (name := details.name[place.row]):
                        self._reasons[family] = f"You {verb} {name}, a place of this kind"
        self._by_source = WeakKeyDictionary[Source, Own]()

    def at(self, position: Position) -> frozenset[str]:
        """The place that they were last at, if they are still there."""
        here_m = in_space(*position)
        return frozenset(
            id
            for id, point_m, radius_m in self._latest
            if math.dist(here_m, point_m) <= max(radius_m, PLACE_RADIUS_M)
        )

    def explained(self, found: list[Found]) -> list[Found]:
        """With the reason that taste gives, where it has one and they have no other."""
        for each in found if self._reasons else ():
            source = each.source
            if not each.own_reason:
                each.own_reason = self.within(source).reasons[source.details.category.item(each.row)]
        return found

    def within(self, source: Source) -> Own:
        if not (own := self._by_source.get(source)):
            details, total = source.details, self._families.total() + _DOUBT
            lifts, reasons = [], []
            for category, kind in zip(details.categories, details.kinds, strict=True):
                family = family_of(category, kind)
                liking = _FOR_FAMILY * self._families[family] + _FOR_GROUP * self._groups[kind.group]
                kept = max(_KEPT_AFTER_DISMISSAL ** self._disliked[family], _LEAST_KEPT) if family else 1
                lifts.append((1 + liking / total) * kept)
                is_liked = lifts[-1] > 1 + _FOR_GROUP
                reasons.append(self._reasons.get(family) if is_liked else None)
            rows = map(source.rows_of, (self.saved, self.dismissed, self.been | self.dismissed))
            own = self._by_source[source] = Own(np.array(lifts), reasons, *rows)
        return own


def _family(place: Found) -> str | None:
    details = place.source.details
    return family_of(details.categories[details.category.item(place.row)], place.kind)


NO_TASTES = Tastes()
