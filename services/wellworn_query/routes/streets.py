"""The tiles under the map: from the operator's archive, or drawn from the loaded extracts."""

from typing import Annotated, Any

from fastapi import APIRouter, Path, Response

from wellworn.errors import NotFound
from wellworn.maps.city_map import CREDIT
from wellworn.maps.tiles.drawing import MAX_ZOOM, MIN_ZOOM
from wellworn_query.context import Context
from wellworn_query.dependencies import TheContext
from wellworn_query.tiles.pmtiles_archive import GZIPPED_VECTORS, open_archive

router = APIRouter(include_in_schema=False)

_TileNumber = Annotated[int, Path(ge=0)]


@router.get("/map/tiles/{zoom}/{x}/{y}")
def get_tile(zoom: _TileNumber, x: _TileNumber, y: _TileNumber, context: TheContext) -> Response:
    """Runs on a worker thread, as it reads the disk."""
    if context.settings.pmtiles_file is None:
        raise NotFound("there are no tiles here; set WELLWORN_PMTILES_FILE")
    archive = open_archive(context.settings.pmtiles_file)
    return _answer(archive.tile(zoom, x, y), archive.headers, "max-age=3600")


@router.get("/map/streets/{version}/{zoom}/{x}/{y}")
async def get_street_tile(
    version: str, zoom: _TileNumber, x: _TileNumber, y: _TileNumber, context: TheContext
) -> Response:
    """A page opened before the maps changed gets today's tiles, which must not be kept as the old."""
    holder = context.map_holder
    caching = "max-age=604800, immutable" if version == holder.version else "no-store"
    drawings = [city.drawing for city in reversed(holder.maps)]
    tile = await context.street_tiles.tile(drawings, holder.version, zoom, x, y)
    return _answer(tile, GZIPPED_VECTORS, caching)


def basemap(context: Context) -> dict[str, Any] | None:
    """What the page should draw under its pins. A source that the operator chose wins."""
    settings = context.settings
    if settings.pmtiles_file:
        archive = open_archive(settings.pmtiles_file)
        return {
            "url": "/map/tiles/{z}/{x}/{y}",
            "vector": archive.is_vector,
            "min_zoom": archive.min_zoom,
            "max_zoom": archive.max_zoom,
            "attribution": settings.tile_attribution or CREDIT,
        }
    if settings.tile_url:
        return {"url": settings.tile_url, "vector": False, "attribution": settings.tile_attribution}
    if any(len(city.drawing.sheets) for city in context.map_holder.maps):
        url = f"/map/streets/{context.map_holder.version}" + "/{z}/{x}/{y}"
        return {"url": url, "vector": True, "min_zoom": MIN_ZOOM, "max_zoom": MAX_ZOOM, "attribution": CREDIT}
    return None


def _answer(tile: bytes | None, described: dict[str, str], caching: str) -> Response:
    """Beyond a source's edge there is no content."""
    headers = {"Cache-Control": caching, "X-Content-Type-Options": "nosniff"}
    return Response(tile, headers=headers | described) if tile else Response(status_code=204, headers=headers)
