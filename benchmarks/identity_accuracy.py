"""How often a crowd gets the right identity: python -m benchmarks.identity_accuracy EXTRACT [SEED SEEDS]

Simulated travellers with noisy phones visit things drawn from the map, offices and schools among them, and
spots that it lacks. Each has its true door some way off its pin, and its own length of visit.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

from tests.simulated_crowds import travellers_in
from wellworn.core.catalog import Catalog
from wellworn.core.traveller import Traveller
from wellworn.formats.catalogs.extract import read_map
from wellworn.maps.city_map import CityMap
from wellworn.mining.atlas import Atlas
from wellworn.mining.build import mine
from wellworn.mining.identity.explaining import Explainer
from wellworn.mining.identity.own_stays import at_beds, beds_of, things_at
from wellworn.mining.identity.things import Things
from wellworn.mining.identity.traits import SETTLEMENTS, is_private
from wellworn.simulation.mapped_town import destination_at, hours_of, plane_of, town_with
from wellworn.simulation.plane import scatter
from wellworn.simulation.town import Town
from wellworn.tracking.stays import STAY, Stays

_EACH = {"well known": 4, "any venue": 7, "office or school": 2, "unmapped": 2}
_APART_M, _DOOR_M = 260.0, 12.0
_PEOPLE, _DAYS = 24, 3
_RULES = ("nearest", "outline, else nearest", "Wellworn")


def planted(city_map: CityMap, seed: int) -> tuple[Town, list[str]]:
    """The town, and the sort of each of its destinations."""
    rng, plane, places, labels = (
        np.random.default_rng(seed),
        plane_of(city_map),
        city_map.places,
        city_map.labels,
    )
    private = [
        (table, row)
        for table in (places, labels)
        for row in range(len(table))
        if is_private(category := table.details[row].category) and category != "residence"
    ]
    # Nobody stays twenty minutes at a statue, and what stands in a sight counts for the sight.
    visitable = [
        (places, row)
        for row in range(len(places))
        if (places.details.recommended[row] or places.details.kind(row).family == "station")
        and places.details.kind(row).visit_min >= 15
        and places.part_of[row] < 0
    ]
    pools = dict(zip(_EACH, (visitable[: len(visitable) // 8], visitable, private, visitable), strict=True))
    destinations, hours, sorts = [], [], []
    for sort in rng.permutation([sort for sort, count in _EACH.items() for _ in range(count)]).tolist():
        for index in rng.permutation(len(pools[sort]))[:50].tolist():
            table, row = pools[sort][index]
            to, when = destination_at(table, row, plane, rng), hours_of(table, row)
            door = to.position + _DOOR_M * scatter(rng, 1).item()
            if sort == "office or school":
                to, when = to._replace(dwell_min=100), "08:00-18:00"
            if sort == "unmapped":
                to, door = to._replace(id="", corners=(), roam_m=12), door + 70 * scatter(rng, 1).item()
            if all(abs(door - other.position) >= _APART_M for other in destinations):
                dwell_min, known_to = to.dwell_min * rng.lognormal(0, 0.3), rng.uniform(0.3, 0.9)
                destinations.append(to._replace(position=door, dwell_min=dwell_min, known_to=known_to))
                hours.append(when)
                sorts.append(sort)
                break
    return town_with(city_map, destinations, hours), sorts


def _stays_at(town: Town) -> Stays:
    stays = np.zeros(len(town.destinations), STAY)
    doors = np.array([to.corners[0] if to.corners else to.position for to in town.destinations])
    stays["lat"], stays["lon"] = town.plane.lat_lon_of(doors)
    return stays


def _names(atlas: Atlas, stays: Stays) -> list[str | None]:
    """None where nothing is claimed."""
    places = atlas.places
    return [places.names[row] if row >= 0 and places.categories[row] else None for row in atlas.locate(stays)]


def _own_stays(explainer: Explainer, town: Town, travellers: list[Traveller], tally: Counter[str]) -> None:
    things = explainer.things
    for traveller in travellers:
        stays = traveller.stays
        at_bed = at_beds(stays, beds_of(stays))
        apart_m = np.abs(town.plane.positions_at(stays["lat"], stays["lon"])[:, None] - town.positions)
        for thing, metres in zip(things_at(explainer, stays, at_bed).tolist(), apart_m, strict=True):
            if metres.min() < 100 and (true := town.destinations[metres.argmin()].id):
                tally["unnamed" if thing < 0 else "right" if things.id(thing) == true else "wrong"] += 1


def measure(city_map: CityMap, seeds: range) -> None:
    tables = city_map.places, city_map.labels
    name_of = {id: name for table in tables for id, name in zip(table.ids, table.details.name, strict=True)}
    outlined = [city_map.places.label(row) for row in range(len(city_map.places))]
    outlined = [label for label in outlined if label.category not in SETTLEMENTS]
    pins = [type(label)(label.id, label.name, label.category, label.lat, label.lon) for label in outlined]
    tally, own, steady = Counter(), Counter(), Counter()
    for seed in seeds:
        town, sorts = planted(city_map, seed)
        travellers, doors = travellers_in(town, people=_PEOPLE, days=_DAYS, seed=seed), _stays_at(town)
        atlases = [mine(travellers, Catalog(labels=tuple(labels))).atlas for labels in (pins, outlined)]
        atlases.append(mine(travellers, maps=[city_map]).atlas)
        found = np.flatnonzero(atlases[0].locate(doors) >= 0).tolist()
        for rule, atlas in zip(_RULES, atlases, strict=True):
            names, is_shown = _names(atlas, doors), atlas.locate(doors) >= 0
            for index in found:
                sort, name = sorts[index], names[index]
                right = name == name_of.get(town.destinations[index].id)
                if sort == "office or school":
                    right = right or not is_shown[index]
                tally[rule, sort, "right" if right else "wrong" if name else "no name"] += 1
        steady["withheld"] += sum(
            not is_shown[index] and sorts[index] != "office or school" for index in found
        )
        more = travellers_in(town, people=_PEOPLE * 5 // 4, days=_DAYS, seed=seed)
        later = _names(mine(more, previous=atlases[-1], maps=[city_map]).atlas, doors)
        steady.update(was == now for was, now in zip(names, later, strict=True) if was)
        _own_stays(Explainer(Things([city_map])), town, travellers, own)

    def shares(counts: list[int]) -> str:
        return " / ".join(f"{count / max(sum(counts), 1):.0%}" for count in counts)

    outcomes = "right", "wrong", "no name"
    print(f"| Crowd at | Crowds | {' | '.join(_RULES)} |\n|{'---|' * (2 + len(_RULES))}")
    for sort in _EACH:
        counts = [[tally[rule, sort, outcome] for outcome in outcomes] for rule in _RULES]
        print(f"| {sort} | {sum(counts[0])} | {' | '.join(map(shares, counts))} |")
    print(f"\nEach is {' / '.join(outcomes)}.")
    print(
        f"Identities kept when a quarter more people come: {steady[True]} of {steady[True] + steady[False]}"
    )
    print(f"Other crowds that were withheld as if at an office: {steady['withheld']}")
    print(f"Single stays, of {own.total():,}: {shares([own['right'], own['wrong'], own['unnamed']])}")


if __name__ == "__main__":
    first, count = map(int, sys.argv[2:] or (2000, 40))
    measure(read_map(Path(sys.argv[1])), range(first, first + count))
