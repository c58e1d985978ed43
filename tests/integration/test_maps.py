"""Maps in a real Redis: newer editions, overlaps, unloading, the bound on memory, and backups."""

from dataclasses import replace
from itertools import product

import msgspec
import pytest

from tests import made_up_town as town
from tests.made_up_town import mapped, write_town
from wellworn.adapters.redis import keys
from wellworn.adapters.redis.backup import backups
from wellworn.adapters.redis.model.catalogs import Catalogs
from wellworn.adapters.redis.model.maps import Maps
from wellworn.core.catalog import Catalog, CatalogPlace, Label
from wellworn.core.packing import pack
from wellworn.errors import Conflict, InvalidInput, NotFound
from wellworn.formats.catalogs.extract import read_map
from wellworn_query.loaded.map_holder import MapHolder

CAFES = {
    (x, y): mapped(1 + 10 * x + y, 100 * x + y, 100 * y + x, f"Cafe {x} {y}", amenity="cafe")
    for x, y in product(range(20), range(10))
}


@pytest.fixture
def holder(database):
    return MapHolder(Maps(database), 2**30)


@pytest.fixture
def load(holder, tmp_path):
    async def load(name, things=town.TOWN, **options):
        city = read_map(write_town(tmp_path / "town.osm", things, streets=False, **options))
        entry, replaced = await holder.load(name, memoryview(pack(city)))
        return entry.name, [each.name for each in replaced]

    return load


async def served(database):
    """The names that another query process answers with, doubles and all."""
    other = MapHolder(Maps(database), 2**30)
    await other.refresh()
    return sorted(each.places.details.name[row] for each in other.maps for row in each.places.within(None))


def names(things):
    return sorted(thing.name for thing in things)


async def test_a_newer_extract_replaces_the_older_under_any_name(database, load, holder):
    await load("january", town.RECOMMENDED)
    revision = await Catalogs(database).revision()
    renamed = replace(town.CAFE, tags=town.CAFE.tags | {"name": "Caffè Nuovo"})
    # The viewpoint was the easternmost, so the bounds shrink as well.
    newer = [
        renamed,
        *(each for each in town.RECOMMENDED if each not in (town.CAFE, town.BAR, town.VIEWPOINT)),
    ]

    assert await load("june", newer) == ("june", ["january"])

    assert await served(database) == names(newer)
    assert holder.find(town.BAR.id) is None
    assert await Maps(database).positions([town.BAR.id, town.CAFE.id]) == {town.CAFE.id: town.CAFE.position()}
    assert await Catalogs(database).revision() > revision


async def test_an_id_leads_to_the_same_place_as_later_extracts_draw_it(database, load):
    async def leads_to(thing):
        await (other := MapHolder(Maps(database), 2**30)).refresh()
        found = other.find(thing.id)
        return found and found[0].places.ids[found[1]]

    museum, branch = mapped(901, 50, 50, "Musée", tourism="museum"), mapped(902, 250, 50, "Beans", shop="tea")
    other_branch, sold = mapped(903, 270, 50, "Beans", shop="tea"), mapped(904, 450, 50, "Rex", amenity="bar")
    moved, square = mapped(905, 650, 50, "Ada", amenity="bar"), mapped(906, 850, 50, "Centre", place="square")
    await load("first", [*CAFES.values(), museum, branch, other_branch, sold, moved, square])
    building = mapped(911, 70, 50, "MUSEE", 40, tourism="museum")
    strangers = [mapped(914, 450, 50, "Lux", amenity="bar"), mapped(915, 650, 450, "Ada", amenity="bar")]
    strangers += [other_branch, mapped(916, 850, 50, "Centre", railway="station")]

    await load("second", [*CAFES.values(), building, *strangers])
    assert await leads_to(museum) == building.id
    assert [await leads_to(each) for each in (branch, sold, moved, square)] == [None] * 4

    renamed = mapped(921, 70, 50, "Kunsthalle", 40, tourism="gallery", old_name="Musée")
    await load("third", [*CAFES.values(), renamed])
    assert [await leads_to(museum), await leads_to(building)] == [renamed.id] * 2
    assert await Maps(database).positions([museum.id]) == {museum.id: pytest.approx(renamed.position())}


async def test_overlapping_extracts_give_no_doubles_and_unloading_one_leaves_the_other_whole(
    database, load, holder
):
    west = [cafe for (x, _), cafe in CAFES.items() if x < 14]
    closed = CAFES[10, 5]
    east = [cafe for (x, _), cafe in CAFES.items() if x >= 6 and cafe != closed]
    await load("west", west)

    assert await load("east", east) == ("east", [])
    assert await served(database) == names(cafe for cafe in CAFES.values() if cafe != closed)

    await holder.unload("east")
    assert await served(database) == names(west)
    with pytest.raises(NotFound):
        await holder.unload("east")


async def test_a_part_of_a_map_does_not_replace_the_whole_even_under_its_name(database, load):
    await load("map", CAFES.values())
    assert await load("map", [cafe for (x, _), cafe in CAFES.items() if x < 5]) == ("map-2", [])
    assert await served(database) == names(CAFES.values())


async def test_a_map_that_surrounds_another_without_covering_it_takes_nothing_away(database, load, holder):
    inner = [cafe for (x, y), cafe in CAFES.items() if 7 <= x < 13 and 2 <= y < 8]
    await load("enclave", inner)
    await load("country", [cafe for cafe in CAFES.values() if cafe not in inner])
    assert await served(database) == names(CAFES.values())
    assert holder.at(*CAFES[10, 5].position()) is holder.find(CAFES[10, 5].id)[0]


async def test_cities_that_were_saved_under_one_name_are_both_kept(load, holder):
    await load("map")
    elsewhere = [replace(each, number=each.number + 100) for each in town.TOWN]
    assert await load("map", elsewhere, centre=(10, 20)) == ("map-2", [])
    assert [holder.at(10, 20), holder.at(*town.CENTRE)] == holder.maps
    assert holder.at(0, 0) is None


async def test_a_map_that_would_not_fit_is_refused_but_a_newer_edition_is_not(load, holder):
    await load("town")
    holder.max_bytes = holder.entries[0].size_bytes + 1000
    with pytest.raises(InvalidInput, match="WELLWORN_MAPS_MAX_MIB"):
        await load("cafes", CAFES.values(), centre=(10, 20))
    assert await load("town") == ("town", ["town"])


async def test_of_two_loads_at_once_the_later_is_told_to_try_again(database, load, holder):
    await load("town")
    with pytest.raises(Conflict):
        await Maps(database).add("other", holder.maps[0], pack(holder.maps[0]), beside=())
    assert len([key async for key in database.keys_matching("*:map:*:parts")]) == 1


@pytest.mark.parametrize("body", [b"", b"not a map", pack({"places": 1})])
async def test_what_is_no_map_is_refused(holder, body):
    with pytest.raises(InvalidInput, match="not a map"):
        await holder.load("junk", memoryview(body))


async def test_a_backup_brings_the_maps_back(database, load, holder, tmp_path):
    await load("town", town.RECOMMENDED)
    assert await backups.holds_data(database)
    await backups.back_up(database, tmp_path / "backup")
    await holder.unload("town")

    await backups.restore(database, tmp_path / "backup")

    assert await served(database) == names(town.RECOMMENDED)
    assert await Maps(database).positions([town.BAR.id]) == {town.BAR.id: town.BAR.position()}


async def test_places_and_labels_of_format_1_are_read_beside_a_map(database, load):
    record = {"id": "node/1", "name": "Quay", "category": "cafe", "lat": 1.0, "lon": 2.0}
    await database.call("HSET", keys.CATALOG_PLACES, "node/1", msgspec.msgpack.encode(record))
    await database.call(
        "HSET", keys.CATALOG_LABELS, "node/1", msgspec.msgpack.encode(record | {"outline": None})
    )
    await load("town")
    assert await Catalogs(database).load() == Catalog((CatalogPlace(**record),), (Label(**record),))
