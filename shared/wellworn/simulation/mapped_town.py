"""A town made from a map. Its travellers see the famous sights, and love a few obscure places."""

from collections.abc import Sequence
from datetime import date, timedelta
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import shapely

from wellworn.core.arrays import Floats, Ints
from wellworn.core.times import HOUR_S
from wellworn.errors import InvalidInput
from wellworn.geo import Circle
from wellworn.maps.city_map import CityMap, MappedPlaces
from wellworn.maps.hours import Locality, locality_at, spans_between
from wellworn.maps.kinds import FACILITIES, GROUPS
from wellworn.simulation.plane import Plane, Positions, scatter
from wellworn.simulation.town import Destination, Town

_REACH_M = 3_500.0
_APART_M = 230.0  # nearer ones would be one stay
_FAMOUS, _FAVOURITES, _OTHERS = 14, 4, 30
_KNOWN_OTHERWISE = 0.25
_LEAST_VISIT_MIN, _LEAST_DWELL_MIN = 15, 35  # usual for its kind; and simulated
_ROAM_M, _WIDE_M2, _CORNERS = 12.0, 20_000.0, 3
_SPANS = 3
_USUAL_HOURS = "08:00-22:00"
_BEDS_CLEAR_M = (300.0, 210.0, 100.0, 0.0)  # of the destinations: the most that the town has room for
_LEAST_HOMES, _LEAST_HOTELS = 20, 2

_THEME_OF_FAMILY = {"museum": "museum", "stage": "museum", "worship": "church", "viewpoint": "viewpoint"}
_THEME_OF_FAMILY |= dict.fromkeys(("animals", "amusement", "stadium", "pastime"), "family")
_THEME_OF_GROUP = {"sights": "monument", "outdoors": "park"}


class Crowd(NamedTuple):
    """The share of them who know a place, and its pull on those."""

    know_famous: tuple[float, float]  # the most and the least famous
    famous_pull: tuple[float, float]
    know_favourites: float
    favourite_pull: float


SIGHTSEERS = Crowd((1.0, 0.4), (4.0, 1.0), 0.55, 1.5)
LOCALS = Crowd((0.65, 0.4), (1.0, 1.0), 0.97, 4.0)


def town_of(city_map: CityMap, *, seed: int = 1, crowd: Crowd = SIGHTSEERS) -> Town:
    places, rng, plane = city_map.places, np.random.default_rng(seed), plane_of(city_map)
    rows = places.within(Circle(plane.lat, plane.lon, _REACH_M))
    rows = rows[places.details.recommended[rows] & (places.part_of[rows] < 0)]
    is_worth_a_stay = np.array([kind.visit_min >= _LEAST_VISIT_MIN for kind in places.details.kinds])
    rows = rows[is_worth_a_stay[places.details.category[rows]]]
    if not len(rows):
        raise InvalidInput("the extract has no sights or venues for travellers to visit; try a larger one")
    taken: list[complex] = []

    def spaced(candidates: Ints, most: int) -> list[int]:
        chosen: list[int] = []
        for row, position in zip(candidates.tolist(), _positions(places, candidates, plane), strict=True):
            if len(chosen) < most and all(abs(position - other) >= _APART_M for other in taken):
                chosen.append(row)
                taken.append(position)
        return chosen

    # The most prominent come first, so a small town has room for favourites before the lesser sights.
    famous = spaced(rows[: len(rows) // 10 + 1], _FAMOUS // 2)
    obscure = rows[len(rows) // 5 :]
    is_food = places.details.group[obscure] == GROUPS.index("food")
    favourites = spaced(np.r_[rng.permutation(obscure[is_food]), obscure[~is_food]], _FAVOURITES)
    famous += spaced(rows[: len(rows) // 5], _FAMOUS - len(famous))
    others = spaced(rng.permutation(rows), _OTHERS)
    most, least = np.transpose([crowd.know_famous, crowd.famous_pull])
    draws = dict(zip(famous, np.linspace(most, least, len(famous)).tolist(), strict=True))
    draws |= dict.fromkeys(favourites, (crowd.know_favourites, crowd.favourite_pull))
    draws |= dict.fromkeys(others, (_KNOWN_OTHERWISE, 1.0))
    destinations = [
        destination_at(places, row, plane, rng)._replace(known_to=share, pull=pull)
        for row, (share, pull) in draws.items()
    ]
    hours = [hours_of(places, row) for row in draws]
    return town_with(city_map, destinations, hours, favourites=[places.ids[row] for row in favourites])


def town_with(
    city_map: CityMap,
    destinations: Sequence[Destination],
    hours: Sequence[str],
    favourites: Sequence[str] = (),
) -> Town:
    """`hours` are those of the destinations, in OpenStreetMap's syntax."""
    places, plane = city_map.places, plane_of(city_map)
    locality, sights = locality_at(lat=plane.lat, lon=plane.lon), np.array([d.position for d in destinations])
    rows = places.within(Circle(plane.lat, plane.lon, _REACH_M))
    # Shops and the like stand on land and in streets, as homes must. Toilets may be in a park.
    is_facility = np.array([category in FACILITIES for category in places.details.categories])
    rows = rows[~is_facility[places.details.category[rows]]]
    doors = _positions(places, rows, plane)
    is_hotel = places.details.group[rows] == GROUPS.index("lodging")
    homes = _clear_of(sights, doors[~is_hotel] if (~is_hotel).any() else doors, _LEAST_HOMES)
    hotels = _clear_of(sights, doors[is_hotel], _LEAST_HOTELS) if is_hotel.any() else homes

    def bed(rng: np.random.Generator, in_hotel: bool) -> complex:
        return complex(rng.choice(hotels) if in_hotel else rng.choice(homes) + 15 * scatter(rng, 1)[0])

    hours_on = lru_cache(64)(partial(_hours_on, tuple(hours), locality))
    return Town(
        plane, locality.zone, tuple(destinations), hours_on, bed, (), city_map.walking, tuple(favourites)
    )


def plane_of(city_map: CityMap) -> Plane:
    return Plane(city_map.view.lat, city_map.view.lon)


def destination_at(places: MappedPlaces, row: int, plane: Plane, rng: np.random.Generator) -> Destination:
    kind, corners = places.details.kind(row), []
    if places.area_m2[row] >= _WIDE_M2:
        outline = shapely.from_wkb(places.outlines[row])
        lon, lat = rng.uniform(outline.bounds[:2], outline.bounds[2:], (50, 2)).T
        inside = shapely.contains_xy(outline, lon, lat)
        corners = plane.positions_at(lat[inside], lon[inside])[:_CORNERS].tolist()
    return Destination(
        id=places.ids[row],
        theme=_THEME_OF_FAMILY.get(kind.family) or _THEME_OF_GROUP.get(kind.group, kind.group),
        position=_positions(places, np.array([row]), plane).item(),
        pull=1.0,
        dwell_min=max(kind.visit_min, _LEAST_DWELL_MIN),
        roam_m=_ROAM_M + min(np.sqrt(places.area_m2.item(row)) / 3, 40),
        corners=tuple(corners),
    )


def hours_of(places: MappedPlaces, row: int) -> str:
    """Its own if they can be read, though nobody visits a sight in the small hours because it is open."""
    own, usual = places.details[row].opening_hours, places.details.kind(row).usual_hours or _USUAL_HOURS
    locality = locality_at(lat=places.lat.item(row), lon=places.lon.item(row))
    noon = locality.start_of(date(2025, 6, 4)) + 12 * HOUR_S
    spans = spans_between(own, locality, noon, noon + 7 * 24 * HOUR_S)
    return own if own and spans is not None and len(spans) != 1 else usual


def _positions(places: MappedPlaces, rows: Ints, plane: Plane) -> Positions:
    return plane.positions_at(places.lat[rows], places.lon[rows])


def _clear_of(sights: Positions, beds: Positions, least: int) -> Positions:
    apart_m = np.abs(beds[:, None] - sights).min(axis=1)
    return next((beds[apart_m >= m] for m in _BEDS_CLEAR_M if np.sum(apart_m >= m) >= least), beds)


def _hours_on(hours: tuple[str, ...], locality: Locality, day: date) -> Floats:
    midnight, end = locality.start_of(day), locality.start_of(day + timedelta(1))
    table = np.zeros((len(hours), _SPANS, 2))
    for row, each in zip(table, hours, strict=True):
        spans = [span for span in spans_between(each, locality, midnight, end) or () if span[0] < end]
        row[: len(spans)] = (np.reshape(spans[:_SPANS], (-1, 2)) - midnight) / HOUR_S
    return table
