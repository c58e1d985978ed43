import gzip

import osmium
import pytest
import shapely

from tests.unit.formats.samples import SQUARE, collection, feature, osm_extract
from wellworn.core.catalog import CatalogPlace, Label
from wellworn.errors import InvalidInput
from wellworn.formats.catalogs.any_format import read_catalog
from wellworn.formats.sources import ReadOptions

OPERA = CatalogPlace("007", "Opéra, Café", "Music", 48.25, -16.5)


@pytest.mark.parametrize(
    "text",
    [
        'id,name,category,lat,lon\n007,"Opéra, Café",Music,48.25,-16.5\n',
        "\ufeffSights\n\nLongitude;Latitude;Type;Title;Place ID\n-16,5;48,25;Music; Opéra, Café ;007\n",
        "poiID;poiName;lat;long;theme\r\n007;Op%C3%A9ra,_Caf%C3%A9;48.25; -16.5;Music\r\n",
        collection(feature("Point", [-16.5, 48.25], "007", name="Opéra, Café", category="Music")),
        collection(feature("Point", [-16.5, 48.25, 170], 0, ID="007", Name="Opéra, Café", kind="Music")),
    ],
)
def test_a_catalog_gives_the_same_place_however_it_is_saved(save, text):
    catalog = read_catalog(save("catalog", text))
    assert (catalog.places, catalog.labels, catalog.skipped) == ([OPERA], [], {})


DETAILS = {"opening_hours": "Mo-Fr 09:00-17:00; Sa off", "website": "https://a.example/?b=1", "rank": 2.5}


@pytest.mark.parametrize(
    "text",
    [
        "id,lat,lon,opening_hours,website,image,rank\n"
        "1,1,2,Mo-Fr 09:00-17:00; Sa off,https://a.example/?b=1,http://a.example/1.jpg,2.5\n2,3,4,,,,\n",
        "ID;Lat;Lon;Opening hours;Website;Image URL;Rank\n"
        '1;1;2;"Mo-Fr 09:00-17:00; Sa off";a.example/?b=1;http://a.example/1.jpg;2,5\n2;3;4;;;;\n',
        collection(
            feature("Point", [2, 1], "1", image="http://a.example/1.jpg", **DETAILS),
            feature("Point", [4, 3], "2", rank=None),
        ),
    ],
)
def test_a_catalog_may_give_hours_a_website_an_image_and_a_rank(save, text):
    assert read_catalog(save("catalog", text)).places == [
        CatalogPlace("1", None, None, 1, 2, image="http://a.example/1.jpg", **DETAILS),
        CatalogPlace("2", None, None, 3, 4),
    ]


@pytest.mark.parametrize(
    "address",
    ["javascript:alert(1)", "data:text/html,x", "file:///etc/hosts", "//a.example", "front.jpg", "https://"],
)
def test_only_web_addresses_are_kept(save, address):
    catalog = read_catalog(save("a.csv", f'id,lat,lon,website,image\n1,1,2,"{address}","{address}"\n'))
    assert (catalog.places, catalog.unused.total()) == ([CatalogPlace("1", None, None, 1, 2)], 2)


@pytest.mark.parametrize(
    ("written", "address"),
    [
        ("https://a.example/, https://b.example/", "https://a.example/"),
        ("a.example;b.example", "https://a.example"),
        ("www.a.example?x=1", "https://www.a.example?x=1"),
        ("www.a.example:8080/x", "https://www.a.example:8080/x"),
        ("https://a.example/at,www.b.example;id=1", "https://a.example/at,www.b.example;id=1"),
    ],
)
def test_the_first_web_address_is_kept_as_people_write_it(save, written, address):
    assert (
        read_catalog(save("a.csv", f'id,lat,lon,website\n1,1,2,"{written}"\n')).places[0].website == address
    )


def test_a_long_address_is_never_kept_in_part(save):
    address = "https://a.example/" + "b" * 900
    assert read_catalog(save("a.csv", f"id,lat,lon,image\n1,1,2,{address}\n")).places[0].image == address
    catalog = read_catalog(save("a.geojson", collection(feature("Point", [2, 1], 1, image=address))))
    assert (catalog.places[0].image, catalog.unused) == (None, {"image": 1})


def test_ranks_may_have_spaces_or_three_decimals(save):
    places = read_catalog(save("a.csv", "id,lat,lon,rank\n1,1,2,12 500\n2,1,3,1.234\n3,1,4,0.5\n")).places
    assert [place.rank for place in places] == [12500, 1.234, 0.5]


def test_a_rank_that_is_no_number_is_left_out_and_counted(save):
    catalog = read_catalog(save("a.csv", "id,lat,lon,rank\n1,1,2,gold\n"))
    assert (catalog.places[0].rank, catalog.unused) == (None, {"rank": 1})


def test_only_the_flickr_layout_has_its_names_decoded(save):
    path = save("catalog.csv", "id,name,lat,lon\n1,100%25_Juice,1,2\n")
    assert read_catalog(path).places[0].name == "100%25_Juice"


def test_names_are_optional_and_ids_take_the_prefix(save):
    path = save("poi.csv", "poiID,poiCat,poiLon,poiLat\n0,Park,2,1\n")
    assert read_catalog(path, ReadOptions(id_prefix="wien-")).places == [
        CatalogPlace("wien-0", None, "Park", 1, 2)
    ]


def test_places_without_ids_get_ones_that_do_not_depend_on_row_order(save):
    rows = ["Kiosk,1,2\n", "Kiosk,3,4\n"]
    forward, backward = (
        read_catalog(save("catalog.csv", "name,lat,lon\n" + "".join(order))).places
        for order in (rows, rows[::-1])
    )
    assert forward == backward[::-1]
    assert forward[0].id != forward[1].id


def test_bad_and_repeated_rows_are_counted(save):
    catalog = read_catalog(save("catalog.csv", "id,lat,lon\n1,1,2\n1,1,2\n2,,\n3,95,2\n,1,2\n4,0,0\n"))
    assert [place.id for place in catalog.places] == ["1"]
    assert catalog.skipped == dict.fromkeys(
        ["repeated", "no_position", "impossible_position", "no_id", "null_island"], 1
    )


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "id,lat,lon\n1,1,2\n1,1.01,2\n", "'1' is used for two spots 1,112 m apart"),
        ("a.geojson", collection(feature("Point", [1, 2], 1), feature("Point", [2, 1], 1)), "two spots"),
        ("a.csv", 'id,lat,lon,rank\n1,1,2,"1,200"\n', "may mark thousands or decimals"),
        ("a.csv", "id;lat;lon;rank\n1;1;2;12.500\n2;3;4;900\n", "may mark thousands or decimals"),
        ("a.csv", "id,name\n1,Opera\n", "needs lat, lon"),
        ("a.csv", "id,lat,lon\n1,151,-33\n", "1 impossible position"),
        ("a.json", '{"places": []}', "no GeoJSON features"),
        ("a.osm", "<osm><node", "not a whole"),
        ("a.pdf", "%PDF\0", "is not CSV"),
    ],
)
def test_a_catalog_that_cannot_be_trusted_is_refused_whole(save, name, text, message):
    with pytest.raises(InvalidInput, match=message):
        read_catalog(save(name, text))


def test_a_polygon_is_a_label_with_a_simplified_outline(save):
    catalog = read_catalog(
        save("parks.geojson", collection(feature("Polygon", [SQUARE], "p", name="Prater")))
    )
    (label,) = catalog.labels
    assert (label.id, label.name, catalog.places) == ("p", "Prater", [])
    assert (label.lat, label.lon) == pytest.approx((48.005, 16.005))
    outline = shapely.from_wkb(label.outline)
    assert outline.equals(shapely.box(16, 48, 16.01, 48.01))
    assert shapely.get_num_coordinates(outline) == 5


def test_overtures_places_are_labels_unless_closed_doubtful_or_homes(save):
    def place(name, category="art_museum", **more):
        return feature(
            "Point", [2, 1], name, names={"primary": name}, categories={"primary": category}, **more
        )

    text = collection(
        place("Albertina", confidence=0.9),
        place("Rumour", confidence=0.2),
        place("Gone", operating_status="permanently_closed"),
        place("Flats", "apartments"),
    )
    catalog = read_catalog(save("overture.geojson", text))
    assert (catalog.places, catalog.labels) == ([], [Label("Albertina", "Albertina", "art museum", 1, 2)])
    assert catalog.skipped == {"not_a_destination": 3}


def test_openstreetmap_as_geojson_gives_labels_but_an_operators_own_points_stay_places(save):
    text = collection(
        feature("Point", [2, 1], "node/5", name="Sperl", amenity="cafe"),
        feature("Point", [2, 1], "node/6", name="Stop", highway="bus_stop"),
        feature("Point", [2, 1], "node/7", name="Garage", amenity="parking"),
        feature("Point", [4, 3], "mine", name="Hawelka", amenity="cafe"),
    )
    catalog = read_catalog(save("export.geojson", text))
    assert catalog.labels == [Label("node/5", "Sperl", "cafe", 1, 2)]
    assert catalog.places == [CatalogPlace("mine", "Hawelka", "cafe", 3, 4)]


@pytest.fixture(params=["xml", "gz", "osm.pbf", "osm.bz2"])
def extract(request, save, tmp_path):
    if request.param == "gz":
        return save("city.osm.gz", gzip.compress(osm_extract().encode()))
    xml = save("city.osm", osm_extract())
    if request.param == "xml":
        return xml.rename(tmp_path / "map")
    with osmium.SimpleWriter(tmp_path / f"city.{request.param}") as writer:
        osmium.apply(xml, writer)
    return tmp_path / f"city.{request.param}"


def test_an_extract_gives_a_map_however_it_is_saved(extract):
    catalog = read_catalog(extract)
    ((name, city_map),) = catalog.maps.items()
    assert (name in ("city", "map"), catalog.places, catalog.labels) == (True, [], [])
    found = [each.label(row) for each in (city_map.places, city_map.labels) for row in range(len(each))]
    assert {label.id: (label.name, label.category) for label in found} == {
        "node/11": ("Würstel & Co", "fast food"),
        "node/12": ("Dom", "place of worship"),
        "node/13": ("Thalia", "bookshop"),
        "node/14": ("Wieden", "suburb"),
        "way/2": ("Albertina", "museum"),
        "relation/1": ("Prater", "park"),
    }


def test_an_area_keeps_its_hole_and_is_placed_outside_it(extract):
    (city_map,) = read_catalog(extract).maps.values()
    park = city_map.places.label(city_map.places.row_of("relation/1"))
    outline = shapely.from_wkb(park.outline)
    assert shapely.contains_xy(outline, park.lon, park.lat)
    assert not shapely.contains_xy(outline, 16.005, 48.005)
