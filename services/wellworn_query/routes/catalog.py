"""The operator's named places, and their say on any place."""

from dataclasses import dataclass, replace
from typing import Annotated

import msgspec
import shapely
from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, ConfigDict, Field

from wellworn.catalog import Catalog, CatalogPlace, Label, PlaceEdit
from wellworn.errors import InvalidInput
from wellworn.web.auth import ADMIN_ONLY
from wellworn.web.bodies import MEBIBYTE, JsonBody, read_body
from wellworn_query.context import Context
from wellworn_query.dependencies import TheContext

router = APIRouter(tags=["admin"], dependencies=[ADMIN_ONLY])

_MAX_CATALOG_BYTES = 128 * MEBIBYTE
_MAX_TEXT_LENGTH = 500


@dataclass(frozen=True)
class Loaded:
    places: int
    labels: int


class Edit(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str | None = Field(None, max_length=_MAX_TEXT_LENGTH, description="Null takes the edit back")
    category: str | None = Field(None, max_length=_MAX_TEXT_LENGTH)
    hidden: bool = False


_EDIT = JsonBody(Edit)
_Rebuild = Annotated[bool, Query(description="False if you will ask for the rebuild yourself")]


@router.post("/v1/catalog", include_in_schema=False)
async def post_catalog(
    request: Request, context: TheContext, move: bool = False, rebuild: _Rebuild = True
) -> Loaded:
    """A `Catalog` in MessagePack, as `wellworn catalog` sends it."""
    try:
        catalog = msgspec.msgpack.decode(await read_body(request, _MAX_CATALOG_BYTES), type=Catalog)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"body: not a catalog of this release of `wellworn catalog`: {error}") from None
    entries: list[CatalogPlace | Label] = [*catalog.places, *catalog.labels]
    for entry in entries:
        _check(entry)
    await context.catalogs.add(Catalog(catalog.places, catalog.labels), move=move)
    if rebuild:
        await context.models.request_build()
    return Loaded(len(catalog.places), len(catalog.labels))


@router.patch("/v1/places/{id:path}", openapi_extra=_EDIT.openapi, summary="Rename or hide a place")
async def patch_place(id: str, request: Request, context: TheContext, rebuild: _Rebuild = True) -> PlaceEdit:
    """Shows with the next rebuild, which follows shortly, and lasts through every later one."""
    changes = (await _EDIT.read(request)).model_dump(exclude_unset=True)
    edit = replace(await _edit_so_far(id, context), **changes)
    await context.catalogs.add(Catalog(edits=(edit,)))
    if rebuild:
        await context.models.request_build()
    return edit


async def _edit_so_far(id: str, context: Context) -> PlaceEdit:
    if edit := await context.catalogs.edit_of(id):
        return edit
    if listed := (await context.catalogs.find([id])).get(id):
        return PlaceEdit(id, listed.lat, listed.lon)
    places = context.shelf.model.atlas.places
    index = places.index(id)
    return PlaceEdit(id, places.lat.item(index), places.lon.item(index))


def _check(entry: CatalogPlace | Label) -> None:
    """One bad entry would fail every later build."""
    if not entry.id or "," in entry.id:
        raise InvalidInput(f"id: {entry.id[:100]!r} is empty or has a comma, so `visited=` could not name it")
    if not (abs(entry.lat) <= 90 and abs(entry.lon) <= 180):
        raise InvalidInput(f"lat, lon: {entry.id[:100]!r} is not on Earth")
    if (
        isinstance(entry, Label)
        and entry.outline
        and shapely.from_wkb(entry.outline, on_invalid="ignore") is None
    ):
        raise InvalidInput(f"outline: that of {entry.id[:100]!r} is not a geometry")
