import random
import time
from dataclasses import replace
from datetime import datetime

import pytest

from tests import made_up_town as town
from tests.unit.finding.asking import HERE, NOON, Guide, map_of, thing
from wellworn.core.catalog import Catalog, CatalogPlace, PlaceEdit
from wellworn.core.times import DAY_S
from wellworn.core.traveller import Traveller
from wellworn.finding.edited_maps import with_edits
from wellworn.finding.place_filter import PlaceFilter
from wellworn.finding.source import Source
from wellworn.finding.tastes import NO_TASTES
from wellworn.finding.wanted import Wanted
from wellworn.geo import Box, distance_m
from wellworn.maps.city_map import Thing
from wellworn.maps.details import Description
from wellworn.maps.hours import is_open, locality_at
from wellworn.maps.kinds import kind_of
from wellworn.model import build_model
from wellworn.tracking.stays import CheckIn, check_in_stays

HOURS = [None, "24/7", "Mo-Fr 09:00-17:00", "18:00-02:00", "06:00-13:00,15:00-19:30", "nonsense", "Tu off"]
KINDS = ["museum", "cafe", "bar", "park", "artwork", "restaurant", "pharmacy"]


@pytest.fixture(scope="module")
def things():
    rng = random.Random(1)
    return [
        thing(
            f"node/{number}",
            *(
                rng.gauss(0, 900),
                rng.gauss(0, 900),
                category := rng.choice(KINDS),
                round(rng.uniform(0.02, 0.9), 1),
            ),
            opening_hours=rng.choice(HOURS),
            recommended=kind_of(category).recommended,
        )
        for number in range(500)
    ]


@pytest.fixture(scope="module")
def city(things):
    return Guide(map_of(*things))


def test_a_good_place_close_by_beats_a_better_one_far_off():
    guide = Guide(
        map_of(thing("far", 8000, prominence=1), thing("near", 400, category="church", prominence=0.3))
    )
    assert guide.nearby() == ["near", "far"]
    assert guide.ids("places") == ["far", "near"]


def test_the_cathedral_comes_before_one_more_statue():
    statues = [thing(f"statue {each}", category="artwork", prominence=0.5) for each in range(9)]
    guide = Guide(map_of(*statues, thing("cathedral", category="cathedral", prominence=0.4)))
    assert guide.ids("places")[1] == guide.nearby()[1] == "cathedral"


@pytest.mark.parametrize(
    ("hours", "time", "is_offered"),
    [
        ("10:00-18:00", "16:00", True),
        ("10:00-18:00", "17:35", False),  # the walk takes 20 minutes, and leaves five
        ("10:00-18:00", "09:50", True),
        ("10:00-18:00", "09:00", False),
        (None, "12:00", True),
        (None, "03:00", False),
        ("ask at the door", "03:00", False),
        ("24/7", "03:00", True),
    ],
)
@pytest.mark.parametrize("path", ["nearby", "next"])
def test_a_place_is_offered_only_if_there_will_be_time_to_see_it(path, hours, time, is_offered):
    guide = Guide(map_of(thing("museum", 1200, opening_hours=hours)))
    assert bool(guide.ids(path, at=f"2026-06-02T{time}+02:00", **HERE)) == is_offered


@pytest.mark.parametrize("time", ["00:10", "03:00", "05:40", "12:00", "16:45", "22:20"])
def test_nearby_gives_what_a_look_at_every_place_would(city, things, time):
    at, locality = datetime.fromisoformat(f"2026-06-02T{time}+02:00"), locality_at(**HERE)
    surely, possibly = set(), set()
    for each in things:
        kind, soonest_s = (
            kind_of(each.description.category),
            distance_m(*town.CENTRE, each.lat, each.lon) / 1.3,
        )
        stay_s = min(max(kind.visit_min * 30, 600), 2700) + int(0.3 * soonest_s)
        asked = locality, int(at.timestamp() + soonest_s)
        margins = [
            next(
                known
                for hours in (each.description.opening_hours, kind.usual_hours, "24/7")
                if (known := is_open(hours, *asked, stay_s + spare_s)) is not None
            )
            for spare_s in (-3, 3)
        ]
        for ids, is_in_time in zip((possibly, surely), margins, strict=True):
            ids.update([each.id] * (kind.recommended and is_in_time))
    assert len(surely) > 40
    assert surely <= set(city.nearby(at.isoformat(), limit=1000)) <= possibly


def test_open_at_leaves_out_only_what_is_known_to_be_closed(city, things):
    at, locality = datetime.fromisoformat("2026-06-02T03:00+02:00"), locality_at(**HERE)
    found = city.places("places", category="food", open_at=at.isoformat(), limit=1000)
    food = [each for each in things if kind_of(each.description.category).group == "food"]
    not_closed = [
        each
        for each in food
        if is_open(each.description.opening_hours, locality, int(at.timestamp())) is not False
    ]
    assert {each["id"] for each in found} == {each.id for each in not_closed}
    assert [each["open"] for each in found[:3]] == [True] * 3


@pytest.mark.parametrize("path", ["places", "recommendations", "next", "nearby"])
@pytest.mark.parametrize(
    "asked", [{}, {"q": "node"}, {"q": "cafe"}, {"category": "sights,bar"}, {"open_at": NOON}]
)
def test_pages_neither_repeat_nor_skip(city, path, asked):
    asked = asked | HERE | {"radius_m": 1500} | ({} if path == "places" else {"at": NOON})
    whole = city.places(path, **asked, limit=42)
    assert [
        each for offset in range(0, 42, 7) for each in city.places(path, **asked, limit=7, offset=offset)
    ] == whole
    assert len({each["id"] for each in whole}) == 42
    assert sorted((each["score"] for each in whole), reverse=True) == [each["score"] for each in whole]


def test_a_box_holds_exactly_its_places(city, things):
    (south, west), (north, east) = town.position(-900, -100), town.position(1500, 300)
    box = Box(west=east, south=south, east=west, north=north)
    for edges in (box, replace(box, west=west, east=east)):  # the first goes round the world
        inside = {
            each.id for each in things if each.description.recommended and edges.contains(each.lat, each.lon)
        }
        assert (
            set(city.ids("places", bbox=f"{edges.west},{south},{edges.east},{north}", limit=1000)) == inside
        )


def catalog_guide(places):
    return Guide(model=build_model([], Catalog(tuple(places))))


def test_a_wider_search_of_a_catalog_never_returns_less():
    guide = catalog_guide(
        CatalogPlace(f"p{each}", "P", None, *town.position(each * 7, 0)) for each in range(120)
    )
    found = [set(guide.ids("places", **HERE, radius_m=radius_m, limit=1000)) for radius_m in (300, 500, 5000)]
    assert found[0] < found[1] < found[2]
    assert len(found[2]) == 120


def test_a_catalogs_ranks_do_the_job_of_a_map():
    guide = catalog_guide(
        CatalogPlace(id, id, None, *town.CENTRE, rank=rank) for id, rank in (("a", 1), ("b", 9), ("c", None))
    )
    assert guide.ids("places") == guide.ids("recommendations") == guide.nearby() == ["b", "a", "c"]
    assert guide.places("places")[0]["reason"] == "Listed in this guide's catalog"


def test_one_visit_shapes_taste_without_a_crowd():
    guide = Guide(
        map_of(
            thing("park", 100, category="park", prominence=0.5),
            thing("gallery", -100, category="gallery", prominence=0.42),
            thing("Old Museum", 0, 200),
        )
    )
    assert guide.nearby(exclude="Old Museum") == ["park", "gallery"]
    for path in ("recommendations", "next", "nearby"):
        first, _ = guide.places(path, visited="Old Museum", at=NOON, **HERE)
        assert (first["id"], first["reason"]) == (
            "gallery",
            "You have been to Old Museum, a place of this kind",
        )


@pytest.mark.parametrize(("people", "leader"), [(5, town.CATHEDRAL), (30, town.TRATTORIA)])
def test_visits_overtake_the_map_as_they_come(town_map, people, leader):
    positions, travellers = {town.TRATTORIA.id: town.TRATTORIA.position()}, []
    for person in range(people):
        time = int(datetime.fromisoformat(NOON).timestamp()) - person * 86_400 + 1800
        stays = check_in_stays([CheckIn(town.TRATTORIA.id, time, time + 3600)], positions)
        travellers.append(Traveller(f"{person}", f"{person}", stays))
    guide = Guide(town_map, build_model(travellers, maps=[town_map]))
    for path, asked in (
        ("places", {}),
        ("recommendations", HERE),
        ("next", HERE | {"at": NOON}),
        ("nearby", HERE | {"at": NOON}),
    ):
        found = guide.places(path, **asked, limit=100)
        assert found[0]["id"] == leader.id, path
        assert [each["visitors"] for each in found if each["id"] == town.TRATTORIA.id] == [people]
    assert [each["visitors"] for each in guide.places("places", q="trattoria")] == [people]


def test_a_place_that_is_mapped_twice_keeps_both_ids_when_it_is_renamed():
    twice = Thing("way/1", *town.CENTRE, Description("Old", "museum"), other_ids=("node/1",))
    guide = Guide(map_of(twice), edits=[PlaceEdit("way/1", *town.CENTRE, name="New")])
    place = guide.get("places/node/1")
    assert (place["id"], place["properties"]["name"]) == ("way/1", "New")
    assert guide.ids("places", exclude="node/1") == []


def test_a_place_is_hidden_only_once_the_finder_with_that_edit_is_served():
    city_map = map_of(thing("node/1"), thing("node/2", east_m=900))
    source = Source.of_map(city_map.places)
    edited = with_edits(city_map, source, [PlaceEdit("node/1", *town.CENTRE, hidden=True)], ())

    def listed():
        return {each.id for each in PlaceFilter(Wanted(at=0), NO_TASTES).best(source, 10)}

    assert listed() == {"node/1", "node/2"}
    edited.take_effect()
    assert listed() == {"node/2"}


def test_questions_about_other_days_never_cost_everybody_todays_hours():
    source, now = Source.of_map(map_of(thing("node/1")).places), int(time.time()) + DAY_S
    kept = source.day(now)
    for days in range(2, 50):
        source.day(now + days * DAY_S)
    assert source.day(now) is kept
