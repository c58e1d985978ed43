"""Tiny PMTiles archives, written by libraries that share no code with the map's reader."""

import gzip

import mapbox_vector_tile
from pmtiles.tile import Compression, TileType, zxy_to_tileid
from pmtiles.writer import write
from shapely import LineString, Point, box

ZOOM = 13


def street_tile():
    """In the layers of Protomaps: land with a park, a road across the middle, and sea along the south."""

    def layer(name, *features):
        return {
            "name": name,
            "features": [{"geometry": shape, "properties": tags} for shape, tags in features],
        }

    avenue = LineString([(0, 2048), (4096, 2048)])
    park = box(512, 2560, 1536, 3584).difference(box(896, 2944, 1152, 3200))
    return gzip.compress(
        mapbox_vector_tile.encode(
            [
                layer("earth", (box(0, 512, 4096, 4096), {"kind": "earth"})),
                layer("landuse", (park, {"kind": "park", "sort_rank": 189, "area": 0.5})),
                layer("roads", (avenue, {"kind": "major_road", "name": "Long Avenue", "is_bridge": False})),
                layer("places", (Point(3000, 3000), {"kind": "neighbourhood", "name": "São Tomé"})),
            ]
        )
    )


def write_archive(path, tile, columns, rows, tile_type=TileType.MVT, compression=Compression.GZIP):
    bounds = dict.fromkeys(("min_lon_e7", "min_lat_e7", "max_lon_e7", "max_lat_e7"), 0)
    centre = dict.fromkeys(("center_zoom", "center_lon_e7", "center_lat_e7"), 0)
    with write(path) as writer:
        for number in sorted(zxy_to_tileid(ZOOM, x, y) for x in columns for y in rows):
            writer.write_tile(number, tile)
        writer.finalize({"tile_type": tile_type, "tile_compression": compression, **bounds, **centre}, {})
    return path
