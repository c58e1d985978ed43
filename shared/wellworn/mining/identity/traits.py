"""What may be expected of each mapped thing: how many it draws, where they stand, for how long, and when."""

from collections.abc import Callable
from datetime import date
from functools import lru_cache

import numpy as np

from wellworn.core.arrays import Floats, Ints, Mask
from wellworn.core.times import HOUR_S
from wellworn.maps.hours import Locality, locality_at, open_spans
from wellworn.maps.kinds import FACILITIES, Kind, kind_of
from wellworn.mining.identity.things import LARGE_M2, Things

SETTLEMENTS = {"city", "town", "village", "borough", "suburb", "quarter", "neighbourhood", "hamlet"}

_DWELLINGS = {"residence", "named building"}
_WORK = {"school", "college", "kindergarten", "embassy", "office", "workplace", "public building"}
_PRIVATE = {
    *_WORK,
    "residence",
    "police",
    "prison",
    "fire station",
    "hospital",
    "clinic",
    "doctors",
    "dentist",
}

# How many come to one that nobody has heard of, beside a restaurant.
_DRAW: dict[str, float] = {"station": 12, "airport": 30, "mall": 3, "market": 3, "stadium": 3, "museum": 2}
_DRAW |= {"animals": 4, "amusement": 4, "beach": 3, "statue": 0.3, "shop": 0.4, "errand": 0.3, "car": 0.2}
_DRAW |= {"castle": 2, "health": 0.3}
_DRAW_OF_WORK, _DRAW_OF_ONE_OFFICE, _DRAW_OF_OTHER_LABELS = 1.5, 0.7, 0.05
_FAME = 4.0  # the most prominent draws e to this power times more
_ROOM_M2 = 600.0  # the draw grows with the root of an outline's area, from this

_PIN_M, _WIDE_PIN_M = 10.0, 50.0  # from a pin to where its visitors are; wide things have one pin for acres
_WIDE = {"station", "airport", "park", "beach", "nature", "harbour", "square", "mall", "stadium", "animals"}

_WORK_HOURS, _WORK_MIN = "08:00-18:00", 120
_WHEN_CLOSED, _AT_ODD_HOURS = 0.1, 0.3  # by its own hours; by those of its kind
_SAMPLE_DAYS = date(2025, 1, 15), date(2025, 1, 18), date(2025, 7, 16), date(2025, 7, 19)

_ITSELF_ANYWHERE = {"museum", "animals", "amusement", "stage", "station", "casino", "stadium"}
_UNDER_ONE_ROOF = {"mall", "market", "museum", "castle", "animals", "amusement", "station", "airport"}


def is_private(category: str | None) -> bool:
    """Whether a crowd there is nobody else's business."""
    return category in _PRIVATE


class Traits:
    """Columns, by the numbers of `Things`."""

    def __init__(self, things: Things) -> None:
        self._things, names = things, things.categories
        kinds = [kind_of(name) for name in names]

        def where(holds: Callable[[str, Kind], bool]) -> Mask:
            return np.array(list(map(holds, names, kinds)), dtype=bool)[things.category]

        is_place, is_work = np.arange(len(things)) < things.place_count, where(lambda name, _: name in _WORK)
        self.may_explain = where(lambda name, _: name not in SETTLEMENTS and name not in FACILITIES)
        self.is_private = where(lambda name, _: is_private(name))
        self.is_sight = is_place & where(lambda _, kind: kind.recommended or kind.group == "transport")
        self.has_beds = where(lambda name, kind: kind.group == "lodging" or name in (*_DWELLINGS, "hospital"))
        self.has_roof = where(lambda _, kind: kind.family in _UNDER_ONE_ROOF)
        self.is_itself = is_place & where(lambda _, kind: kind.family in _ITSELF_ANYWHERE)
        is_venue = where(lambda _, kind: kind.group not in ("sights", "outdoors", "shopping"))
        self.is_venue = is_work | (is_place & is_venue)

        is_wide = where(lambda _, kind: kind.family in _WIDE) & (things.area_m2 < LARGE_M2)
        self.pin_m: Floats = np.where(is_wide, _WIDE_PIN_M, _PIN_M)
        self.size: Floats = np.sqrt(np.maximum(things.area_m2 / _ROOM_M2, 1))
        of_kind = np.array([_DRAW.get(kind.family, 1.0) for kind in kinds])[things.category]
        of_work = np.where(things.area_m2 > 0, _DRAW_OF_WORK, _DRAW_OF_ONE_OFFICE)
        self.draw: Floats = np.select([is_work, is_place], [of_work, of_kind], _DRAW_OF_OTHER_LABELS)
        self.draw *= np.exp(_FAME * things.prominence) * self.size
        # People linger at what is famous or large.
        usual_min = np.where(is_work, _WORK_MIN, np.array([k.visit_min for k in kinds])[things.category])
        self.visit_min: Floats = usual_min * (1 + things.prominence) * self.size**0.15
        self._usual_hours = [_WORK_HOURS if name in _WORK else kind_of(name).usual_hours for name in names]

    def hours_fit(self, numbers: Ints) -> Floats:
        """Shape (things, 24): the logarithm of how likely a stay is in each local hour."""
        things = self._things
        lats, lons = (np.round(axis[numbers], 1).tolist() for axis in (things.lat, things.lon))
        rows = [
            _hours_fit(things.opening_hours(thing), self._usual_hours[category], lat, lon)
            for thing, category, lat, lon in zip(
                numbers.tolist(), things.category[numbers].tolist(), lats, lons, strict=True
            )
        ]
        return np.reshape(rows, (-1, 24))


@lru_cache(50_000)
def _hours_fit(own: str | None, usual: str | None, lat: float, lon: float) -> Floats:
    locality = locality_at(lat=lat, lon=lon)
    for hours, when_closed in ((own, _WHEN_CLOSED), (usual, _AT_ODD_HOURS)):
        if (is_open := _ever_open(hours, locality)).any():
            return np.where(is_open, 0, np.log(when_closed))
    return np.zeros(24)


def _ever_open(hours: str | None, locality: Locality) -> Mask:
    is_open = np.zeros(24, dtype=bool)
    for day in _SAMPLE_DAYS:
        midnight = locality.start_of(day)
        for opens, closes in open_spans(hours, locality, day) or ():
            is_open[(opens - midnight) // HOUR_S : -((midnight - closes) // HOUR_S)] = True
    return is_open
