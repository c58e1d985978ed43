"""What an OpenStreetMap extract's things become."""

import os

import pytest
import shapely

from tests import made_up_town as town
from tests.made_up_town import mapped, write_town
from tests.unit.finding.asking import Guide
from wellworn.core.packing import pack
from wellworn.errors import InvalidInput
from wellworn.formats.catalogs.extract import read_map
from wellworn.formats.catalogs.osm.categories import sort_of
from wellworn.geo import Box, Circle
from wellworn.maps.city_map import unpack_map
from wellworn.maps.details import Mark


@pytest.fixture
def read(tmp_path):
    return lambda *things, **options: read_map(
        write_town(tmp_path / "town.osm", things, streets=False, **options)
    )


@pytest.fixture(scope="module")
def city(tmp_path_factory):
    return unpack_map(pack(read_map(write_town(tmp_path_factory.mktemp("town") / "town.osm"))))


def described(city, thing):
    row = city.places.row_of(thing.id)
    assert row >= 0
    return city.places.details[row]


def use_of(city, thing):
    if city.places.row_of(thing.id) >= 0:
        return "recommended" if described(city, thing).recommended else "searched"
    return "label" if city.labels.row_of(thing.id) >= 0 else "nothing"


def test_a_place_keeps_its_names_hours_website_and_picture(city):
    museum = described(city, town.MUSEUM)
    assert (museum.name, museum.names, museum.aliases) == ("Museo Civico", {"en": "Town Museum"}, ("MuCi",))
    assert (museum.category, museum.opening_hours) == ("museum", "Tu-Su 10:00-18:00")
    assert museum.website == "https://museo.example/"
    assert museum.image == "https://commons.wikimedia.org/wiki/Special:FilePath/Museo_civico.jpg?width=640"
    assert described(city, town.CATHEDRAL).names["zh"] == "瓦尔芬塔主教座堂"
    assert described(city, town.TRATTORIA).cuisine == "italian, pizza"
    assert city.places.area_m2[city.places.row_of(town.MUSEUM.id)] == pytest.approx(2500, rel=0.01)


def test_only_names_in_languages_are_taken_for_names(read):
    tags = {"name__etymology": "A saint", "name__zh-Hant": "塔", "name__etymology__wikidata": "Q1"}
    tower = mapped(1, 0, 0, "Old\tTower ", tourism="attraction", alt_name="Keep; Old Tower;Donjon", **tags)
    found = described(read(tower), tower)
    assert (found.name, found.names, found.aliases) == ("Old Tower", {"zh-Hant": "塔"}, ("Keep", "Donjon"))


USES = [
    ("recommended", {"amenity": "cafe", "building": "house"}),
    ("recommended", {"tourism": "museum", "building": "house"}),
    ("recommended", {"tourism": "attraction", "building": "apartments", "wikidata": "Q1"}),
    ("recommended", {"historic": "ruins", "abandoned": "yes"}),
    ("recommended", {"landuse": "cemetery", "tourism": "attraction"}),
    ("recommended", {"amenity": "restaurant", "access": "customers"}),
    ("recommended", {"man_made": "tower", "tourism": "viewpoint"}),
    ("recommended", {"amenity": "theatre", "end_date": "1880"}),
    ("recommended", {"leisure": "water_park", "tourism": "attraction"}),
    ("recommended", {"leisure": "park", "amenity": "toilets"}),
    ("searched", {"leisure": "water_park"}),
    ("searched", {"leisure": "park", "sport": "swimming"}),
    ("searched", {"amenity": "parking"}),
    ("nothing", {"amenity": "parking", "access": "private"}),
    ("nothing", {"amenity": "toilets", "access": "customers"}),
    ("searched", {"amenity": "pharmacy"}),
    ("searched", {"amenity": "school", "wikidata": "Q1", "historic": "yes"}),
    ("searched", {"amenity": "hospital"}),
    ("searched", {"railway": "station", "tourism": "attraction"}),
    ("searched", {"tourism": "hotel", "historic": "castle"}),
    ("searched", {"shop": "car_repair"}),
    ("searched", {"landuse": "cemetery"}),
    ("searched", {"man_made": "tower"}),
    ("searched", {"amenity": "embassy"}),
    ("searched", {"office": "diplomatic", "historic": "castle", "tourism": "attraction", "wikidata": "Q1"}),
    ("searched", {"historic": "castle", "tourism": "attraction", "wikidata": "Q1", "access": "private"}),
    ("label", {"office": "company", "historic": "building", "wikidata": "Q1"}),
    ("label", {"building": "apartments", "historic": "yes", "heritage": "2"}),
    ("searched", {"historic": "castle", "access": "private"}),
    ("label", {"historic": "manor", "access": "private"}),
    ("label", {"amenity": "restaurant", "access": "private"}),
    ("label", {"amenity": "kindergarten"}),
    ("label", {"tourism": "attraction", "attraction": "animal"}),
    ("label", {"place": "suburb"}),
    ("label", {"building": "church", "disused:amenity": "place_of_worship"}),
    ("nothing", {"building": "house", "historic": "yes", "wikidata": "Q1"}),
    ("nothing", {"tourism": "apartment"}),
    ("nothing", {"amenity": "social_facility", "building": "yes"}),
    ("nothing", {"amenity": "bench"}),
    ("nothing", {"tourism": "information", "information": "board"}),
    ("nothing", {"historic": "memorial", "memorial": "plaque"}),
    ("nothing", {"leisure": "garden", "access": "private"}),
    ("nothing", {"amenity": "cafe", "disused": "yes"}),
    ("nothing", {"disused:amenity": "cafe"}),
    ("nothing", {"tourism": "museum", "opening_hours": "closed"}),
    ("nothing", {"tourism": "museum", "end_date": "2019-05"}),
    ("nothing", {"shop": "vacant"}),
]


def test_things_are_recommended_only_if_a_visitor_would_go_and_may_enter(read):
    things = [mapped(n, 500 * n, 0, f"Thing {n}", **tags) for n, (_, tags) in enumerate(USES, 1)]
    city = read(*things)
    assert [(use_of(city, thing), tags) for thing, (_, tags) in zip(things, USES, strict=True)] == USES


def test_toilets_and_the_like_need_no_name_and_are_found_as_people_ask_for_them(read):
    amenities = ("toilets", "atm", "drinking_water", "taxi", "pharmacy", "parking", "cafe", "bench")
    things = [mapped(n, 100 * n, 0, "", 8 * (n == 1), amenity=each) for n, each in enumerate(amenities, 1)]
    for each in things:
        del each.tags["name"]
    city = read(town.MUSEUM, *things)
    assert [use_of(city, each) for each in things] == ["searched"] * 5 + ["nothing"] * 3
    assert described(city, things[0]).name == "Toilets"
    guide = Guide(city)
    for text, thing in zip(("wc", "cash machine", "water", "taxi", "farmacia"), things, strict=False):
        assert guide.ids("places", q=text) == [thing.id]


def test_a_diet_is_found_as_a_cuisine_is(read):
    tags = {"cuisine": "pizza", "diet__vegan": "yes", "diet__halal": "no"}
    place = mapped(1, 0, 0, "Da Anna", amenity="restaurant", **tags)
    guide = Guide(read(place))
    found = [guide.ids("places", q=text) for text in ("vegan", "pizzeria", "halal")]
    assert found == [[place.id], [place.id], []]


def test_hours_and_a_website_do_not_put_a_far_pharmacy_before_a_near_one(read):
    far = mapped(1, 800, 0, "Far", amenity="pharmacy", opening_hours="24/7", website="https://far.example")
    near = mapped(2, 100, 0, "Near", amenity="pharmacy")
    lat, lon = town.CENTRE
    assert Guide(read(far, near)).ids("places", q="pharmacy", lat=lat, lon=lon) == [near.id, far.id]


def test_a_church_comes_before_a_vast_reserve_that_nothing_is_said_of(read):
    reserve = mapped(1, 0, 0, "Reserve", 2000, leisure="nature_reserve")
    church = mapped(2, 3000, 0, "Church", 20, building="church")
    assert list(read(reserve, church).places.ids) == [church.id, reserve.id]


def test_a_statue_is_part_of_its_park_and_nothing_in_a_zoo_is_recommended(city, read):
    places = city.places
    assert places.ids[places.part_of[places.row_of(town.STATUE.id)]] == town.PARK.id
    assert places.part_of[places.row_of(town.PARK.id)] == -1
    zoo, kiosk = mapped(1, 0, 0, "Zoo", 400, tourism="zoo"), mapped(2, 9, 9, "Kiosk", amenity="cafe")
    with_zoo = read(zoo, kiosk)
    assert (use_of(with_zoo, zoo), use_of(with_zoo, kiosk)) == ("recommended", "searched")


def test_a_node_and_its_building_are_one_place_with_what_both_say(read):
    node = mapped(1, 5, 5, "Town Museum", tourism="museum", opening_hours="10:00-17:00")
    building = mapped(2, 0, 0, "Town museum", 40, building="yes", wikidata="Q7")
    city = read(node, building)
    assert (list(city.places.ids), len(city.labels), city.places.row_of(building.id)) == ([node.id], 0, 0)
    museum = described(city, node)
    assert (museum.opening_hours, museum.marks) == ("10:00-17:00", Mark.WIKIDATA)
    assert shapely.contains_xy(shapely.from_wkb(city.places.outlines[0]), *building.position()[::-1])


@pytest.mark.parametrize(
    ("first", "second", "apart_m", "places"),
    [
        ({"railway": "station"}, {"railway": "station", "station": "subway"}, 200, 1),
        ({"railway": "station"}, {"railway": "station"}, 900, 2),
        ({"railway": "station"}, {"place": "square"}, 20, 2),
        ({"historic": "castle"}, {"tourism": "museum"}, 30, 1),
        ({"tourism": "attraction"}, {"building": "church"}, 30, 1),
        ({"tourism": "hotel"}, {"amenity": "restaurant"}, 5, 2),
        ({"amenity": "cafe"}, {"amenity": "cafe"}, 60, 2),
        ({"amenity": "library"}, {"amenity": "library"}, 60, 1),
        ({"tourism": "museum", "wikidata": "Q1"}, {"tourism": "museum", "wikidata": "Q2"}, 30, 2),
    ],
)
def test_namesakes_are_one_place_only_if_alike_and_close(read, first, second, apart_m, places):
    city = read(mapped(1, 0, 0, "Central", **first), mapped(2, apart_m, 0, "Central", **second))
    assert len(city.places) == places


def test_a_square_in_pieces_is_one_place_of_their_whole_size(read):
    city = read(*(mapped(n, 60 * n, 0, "Piazza", 50, highway="pedestrian", area="yes") for n in range(1, 13)))
    assert city.places.area_m2.tolist() == [pytest.approx(12 * 2500, rel=0.01)]


def test_a_sight_that_is_drawn_as_a_line_is_a_place(tmp_path):
    path = write_town(tmp_path / "town.osm")
    street = '<tag k="name" v="Via 7"/>'
    path.write_text(
        path.read_text("utf-8").replace(street, f'{street}<tag k="tourism" v="attraction"/>'), "utf-8"
    )
    places = read_map(path).places
    row = list(places.details.name).index("Via 7")
    assert (places.lat[row], places.lon[row]) == pytest.approx(town.CENTRE)


def test_the_cathedral_and_museum_come_before_a_statue_and_the_independent_before_the_chain(city):
    ids = list(city.places.ids)
    assert set(ids[:3]) == {town.CATHEDRAL.id, town.MUSEUM.id, town.CASTLE.id}
    assert ids.index(town.PARK.id) < ids.index(town.STATUE.id)
    assert ids.index(town.TRATTORIA.id) < ids.index(town.CAFE.id) < ids.index(town.CHAIN.id)
    assert all(0 < each <= 1 for each in city.places.details.prominence)


def test_a_known_square_comes_before_a_theatre_and_a_museums_building_before_its_rooms(read):
    def known(number, size_m, **tags):
        fame = {"wikidata": f"Q{number}", "wikipedia": "en:It", "name__ja": "名", "name__ru": "Имя"}
        return mapped(number, 400 * number, 0, f"Thing {number}", size_m, **fame, **tags)

    details = {"website": "https://example.org", "opening_hours": "10:00-18:00", "phone": "1"}
    things = [known(1, 20, tourism="museum"), known(2, 0, tourism="museum", **details)]
    things += [known(3, 80, place="square"), known(4, 55, amenity="theatre", **details)]
    assert list(read(*things).places.ids) == [each.id for each in things]


def test_a_branch_gains_nothing_from_the_fame_of_its_chain(read):
    fame = {"wikidata": "Q1", "wikipedia": "en:Beans", "name__ja": "豆", "name__ru": "Бобы"}
    branches = [mapped(n, 400 * n, 0, "Beans", amenity="cafe", **fame) for n in (1, 2, 3)]
    city = read(*branches, own := mapped(4, 0, 0, "Anna's", amenity="cafe"))
    assert city.places.ids[0] == own.id
    assert described(city, branches[0]).marks == Mark.CHAIN


def test_a_language_that_every_place_has_is_no_sign_of_fame(read):
    def prominence(**tags):
        parks = [mapped(n, 400 * n, 0, f"Park {n}", leisure="park", **tags) for n in range(1, 60)]
        return described(read(*parks), parks[0]).prominence

    assert prominence(name__sv="Parken") == prominence()


def test_a_map_opens_on_its_sights_and_not_on_an_outlier(read):
    city = read(*town.TOWN, mapped(99, 40_000, 0, "Far Castle", historic="castle", wikidata="Q9"))
    assert Circle(*town.CENTRE, 400).contains(city.view.lat, city.view.lon)
    assert 14 <= city.view.zoom <= 17


def test_a_map_across_the_antimeridian_has_narrow_bounds(read):
    city = read(town.CAFE, town.BAR, town.BAKERY, centre=(-16.8, 180))
    assert city.bounds.west > 179.99 > -179.99 > city.bounds.east
    assert (city.holds(-16.8, -179.999), city.holds(-16.8, 0)) == (True, False)
    assert (city.reaches(Box(170, -20, 180, 0)), city.reaches(Box(-170, -20, 170, 0))) == (True, False)


def test_a_continent_is_refused_unread_with_what_to_do(tmp_path):
    (path := tmp_path / "europe.osm.pbf").write_bytes(b"\0\0\0\x0d\x0a\x09OSMHeader")
    os.truncate(path, 301_000_000)
    with pytest.raises(InvalidInput, match=r"has 301 MB.*osmium extract"):
        read_map(path)


def test_an_extract_without_places_says_so(read):
    with pytest.raises(InvalidInput, match="has no named sights or venues"):
        read(town.BENCH)


def test_monacos_best_are_what_a_visitor_expects(datasets):
    places = read_map(datasets / "maps/monaco.osm.pbf").places
    best = [
        name for name, shown in zip(places.details.name, places.details.recommended, strict=True) if shown
    ]
    assert set(best[:3]) == {
        "Palais Princier de Monaco",
        "Cathédrale Notre-Dame-Immaculée",
        "Musée Océanographique",
    }
    assert {"Casino de Monte Carlo", "Jardin Exotique"} <= set(best[:10])
    assert not any(word in name for name in best for word in ("Ambassade", "Consulat", "Pharmacie"))


def test_a_shops_kind_is_in_plain_words():
    kinds = [sort_of({"shop": each, "name": "A"}).category for each in ("doityourself", "shoes", "toys")]
    assert kinds == ["hardware shop", "shoe shop", "toy shop"]
