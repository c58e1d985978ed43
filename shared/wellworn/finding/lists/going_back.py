"""What somebody does at this time of day says more than what is usual for a kind of place."""

import numpy as np
from msgspec.structs import replace

from wellworn.core.arrays import Ints
from wellworn.core.times import DAY_S, HOUR_S
from wellworn.finding.place_filter import PlaceFilter
from wellworn.finding.source import Source
from wellworn.finding.tastes import Tastes
from wellworn.finding.wanted import Opening, Wanted
from wellworn.maps.kinds import GROUPS
from wellworn.recommending.blend.candidates import union
from wellworn.recommending.guide import Admit
from wellworn.recommending.trails import MAX_VISITS, Trail

_EARLIER_S, _LATER_S = 2 * HOUR_S, 4 * HOUR_S
_EVERY_KIND = frozenset(GROUPS)


def with_own_habits(admit: Admit, source: Source, wanted: Wanted, tastes: Tastes, trail: Trail) -> Admit:
    """Also admits one's own office, or a cafe before its kind's hours, unless it is known to be closed."""
    arrived, visited = trail.located.arrived[-MAX_VISITS:], trail.located.visited[-MAX_VISITS:]
    if not len(arrived):
        return admit
    is_own = np.zeros(len(source.lat), dtype=bool)
    is_own[visited[(arrived - wanted.at + _EARLIER_S) % DAY_S <= _EARLIER_S + _LATER_S]] = True
    of_any_kind = replace(wanted, categories=wanted.categories or _EVERY_KIND)
    place_filter = PlaceFilter(of_any_kind, tastes, opening=Opening.NOT_CLOSED)

    def admit_own_too(rows: Ints, most: int) -> Ints:
        own = np.flatnonzero(is_own[rows])
        return union(admit(rows, most), own[place_filter.admit(source, rows[own], most)])[:most]

    return admit_own_too
