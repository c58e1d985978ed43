"""Which maps are loaded, and loading and unloading one."""

from dataclasses import astuple, dataclass
from typing import Annotated, Self

from fastapi import APIRouter, Path, Query, Request
from pydantic import Field

from wellworn.adapters.redis.model.maps import MapEntry
from wellworn.adapters.web.auth import ADMIN_ONLY, AGGREGATE
from wellworn.adapters.web.requests.bodies import body_chunks
from wellworn.core.times import iso
from wellworn.maps.city_map import CREDIT, CREDIT_URL, View
from wellworn_query.dependencies import TheContext

router = APIRouter(tags=["maps"])

_TOO_LARGE = "load a smaller extract, or raise WELLWORN_MAPS_MAX_MIB"


@dataclass(frozen=True)
class MapReport:
    name: str
    places: int
    bounds: Annotated[list[float], Field(description="West, south, east and north")]
    view: Annotated[View, Field(description="Where a page should open")]
    mapped_at: Annotated[str | None, Field(description="The date of its data, if the extract gives one")]
    loaded_at: str
    size_bytes: int

    @classmethod
    def of(cls, entry: MapEntry) -> Self:
        times = iso(entry.mapped_at) if entry.mapped_at else None, iso(int(entry.loaded_at))
        return cls(
            entry.name, entry.places, list(astuple(entry.bounds)), entry.view, *times, entry.size_bytes
        )


@dataclass(frozen=True)
class MapList:
    maps: list[MapReport]
    credit: Annotated[str, Field(description="To be shown wherever a map's places or streets are")] = CREDIT
    credit_url: str = CREDIT_URL


@dataclass(frozen=True)
class LoadedMap:
    name: str
    replaced: list[str]


_Name = Annotated[str, Path(max_length=200, description="As `/v1/maps` gives it")]
_Rebuild = Annotated[bool, Query(description="False if you will ask for the rebuild yourself")]


@router.get("/v1/maps", dependencies=[AGGREGATE], summary="The loaded maps, the last to be loaded first")
async def get_maps(context: TheContext) -> MapList:
    return MapList([MapReport.of(entry) for entry in context.map_holder.entries])


@router.put("/v1/maps/{name}", dependencies=[ADMIN_ONLY], include_in_schema=False)
async def put_map(name: _Name, request: Request, context: TheContext, rebuild: _Rebuild = True) -> LoadedMap:
    """A packed `CityMap`, as `wellworn catalog` sends it."""
    packed = bytearray()
    async for chunk in body_chunks(request, context.map_holder.max_bytes, _TOO_LARGE):
        packed += chunk
    entry, replaced = await context.map_holder.load(name, memoryview(packed))
    if rebuild:
        await context.models.request_build()
    return LoadedMap(entry.name, [each.name for each in replaced])


@router.delete("/v1/maps/{name:path}", dependencies=[ADMIN_ONLY], status_code=204, summary="Unload a map")
async def delete_map(name: _Name, context: TheContext, rebuild: _Rebuild = True) -> None:
    """Its places and streets go at once. Places that people visit lose its names with the next rebuild."""
    await context.map_holder.unload(name)
    if rebuild:
        await context.models.request_build()
