"""The operator's named places, and their say on any place."""

import asyncio
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import msgspec
import shapely
from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field, field_validator

from wellworn.adapters.web.auth import ADMIN_ONLY
from wellworn.adapters.web.requests.bodies import MEBIBYTE, JsonBody, body_chunks, read_body, refuse_body
from wellworn.core.catalog import Catalog, CatalogPlace, Label, PlaceEdit
from wellworn.core.names import is_blank
from wellworn.errors import InvalidInput, NotFound
from wellworn.formats.pictures import clean_jpeg
from wellworn.mining.atlas import Atlas
from wellworn.mining.places.hiding import ground_of, hidden_by
from wellworn_query.context import Context
from wellworn_query.dependencies import TheContext

router = APIRouter(tags=["admin"], dependencies=[ADMIN_ONLY])

_MAX_CATALOG_BYTES = 128 * MEBIBYTE
_MAX_TEXT_LENGTH = 500
_MAX_PHOTO_BYTES = 25 * MEBIBYTE
_PHOTO = {"required": True, "content": {"application/octet-stream": {"schema": {"format": "binary"}}}}


@dataclass(frozen=True)
class Loaded:
    places: int
    labels: int


class Edit(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str | None = Field(None, max_length=_MAX_TEXT_LENGTH, description="Null takes the edit back")
    category: str | None = Field(None, max_length=_MAX_TEXT_LENGTH)
    hidden: bool = False

    @field_validator("name", "category")
    @classmethod
    def _is_not_blank(cls, text: str | None) -> str | None:
        if text and is_blank(text):
            raise ValueError("it is blank; leave it empty to take the edit back")
        return text.strip() if text else None


@dataclass(frozen=True)
class EditReport:
    id: str
    lat: float
    lon: float
    name: str | None
    category: str | None
    hidden: bool
    image: str | None
    radius_m: Annotated[int | None, Field(description="Of the hidden ground")]
    hides: Annotated[list[str], Field(description="The places that the served model withholds there")]


@dataclass(frozen=True)
class Edits:
    edits: list[EditReport]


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
async def patch_place(id: str, request: Request, context: TheContext, rebuild: _Rebuild = True) -> EditReport:
    """Shows with the next rebuild, which follows shortly, and lasts through every later one.

    Hiding holds for the ground, whatever later stands on it. A replaced id stands for its successor.
    """
    changes = (await _EDIT.read(request)).model_dump(exclude_unset=True)
    return await _edit(id, changes, context, rebuild=rebuild)


@router.put("/v1/photos/{id:path}", openapi_extra={"requestBody": _PHOTO}, summary="Give a place a photo")
async def put_photo(id: str, request: Request, context: TheContext, rebuild: _Rebuild = True) -> EditReport:
    """The body is a JPEG, PNG or WebP of up to 25 MiB. Only its pixels are kept, as the place's `image`."""
    content = b"".join([chunk async for chunk in body_chunks(request, _MAX_PHOTO_BYTES, "scale it down")])
    photo, image = await asyncio.to_thread(clean_jpeg, content), f"/v1/photos/{secrets.token_hex(16)}.jpg"
    return await _edit(id, {"image": image}, context, rebuild=rebuild, photo=photo)


@router.delete("/v1/photos/{id:path}", status_code=204, summary="Remove a place's uploaded photo")
async def delete_photo(id: str, context: TheContext, rebuild: _Rebuild = True) -> Response:
    await _edit(id, {"image": None}, context, rebuild=rebuild)
    return Response(status_code=204)


async def _edit(
    id: str, changes: dict[str, Any], context: Context, *, rebuild: bool, photo: bytes | None = None
) -> EditReport:
    id, earlier = await _today(id, context)
    edit = await context.catalogs.edit(
        id, lambda so_far: _changed(id, so_far, earlier, changes, context), photo
    )
    for old in earlier:  # they are part of this one now
        await _undo(old, context)
    if changes.get("hidden"):
        await context.models.nudge(hid=True)
    if rebuild:
        await context.models.request_build()
    return (await _reports([edit], context))[0]


@router.get("/v1/edits", summary="The places that are renamed, hidden or given a photo")
async def get_edits(context: TheContext) -> Edits:
    return Edits(await _reports(await _edits(context), context))


@router.delete("/v1/edits/{id:path}", status_code=204, summary="Undo all edits of a place")
async def delete_edit(id: str, request: Request, context: TheContext, rebuild: _Rebuild = True) -> None:
    """Takes an id from `/v1/edits`, whether or not that place still exists, or its successor's."""
    await refuse_body(request)
    today, earlier = await _today(id, context)
    if not (edits := earlier + [edit for edit in await _edits(context) if edit.id == today]):
        raise NotFound(f"{id!r} has no edit. `wellworn place --list` and /v1/edits give those that do.")
    for edit in edits:
        await _undo(edit, context)
    if rebuild:
        await context.models.request_build()


async def _undo(edit: PlaceEdit, context: Context) -> None:
    async def undone(_: PlaceEdit | None) -> PlaceEdit:
        return PlaceEdit(edit.id, edit.lat, edit.lon)  # so that it can be edited before it is served again

    await context.catalogs.edit(edit.id, undone)


async def _edits(context: Context) -> list[PlaceEdit]:
    return [edit for edit in await context.catalogs.edits() if edit.hidden or edit.describes]


async def _today(id: str, context: Context) -> tuple[str, list[PlaceEdit]]:
    """The place's id now, and the renames that were made under its earlier ones.

    Hidden ground keeps the id that it was hidden by, so that showing its successor cannot open it.
    """
    edits = await _edits(context)
    if any(edit.id == id and edit.hidden for edit in edits):
        return id, []
    atlas = (await context.model_holder.world.holding(id := _as_mapped(id, context))).atlas
    id = atlas.successor(id)
    others = (one for one in edits if not one.hidden and one.id != id)
    return id, [one for one in others if id in map(atlas.successor, (one.id, _as_mapped(one.id, context)))]


def _as_mapped(id: str, context: Context) -> str:
    """A place may be mapped twice, or have had another id in an earlier map."""
    mapped = context.map_holder.find(id)
    return mapped[0].places.ids[mapped[1]] if mapped else id


async def _changed(
    id: str, so_far: PlaceEdit | None, earlier: list[PlaceEdit], changes: dict[str, Any], context: Context
) -> PlaceEdit:
    for old in earlier:
        so_far = so_far or PlaceEdit(id, old.lat, old.lon)
        so_far = replace(so_far, name=so_far.name or old.name, category=so_far.category or old.category)
        so_far = replace(so_far, image=so_far.image or old.image)
    edit = replace(so_far or PlaceEdit(id, 0, 0), **changes)
    if not (so_far and so_far.hidden):  # hidden ground stays where it is
        try:
            lat, lon = await _position_of(id, context)
            edit = replace(edit, lat=lat, lon=lon)
        except NotFound:
            if so_far is None:
                raise
    if not edit.hidden:
        return replace(edit, ground=None)
    atlas = await _atlas_of(edit, context)
    is_known = edit.ground or id in atlas.grounds or id in atlas.places.ids
    catalog = Catalog() if is_known else await context.catalogs.load()  # which may be large
    return replace(edit, ground=ground_of(edit, atlas, catalog, context.map_holder.maps))


async def _position_of(id: str, context: Context) -> tuple[float, float]:
    listed = (await context.catalogs.find([id])).get(id)
    atlas = (await context.model_holder.world.holding(id)).atlas
    if found := listed or next((site for site in atlas.hidden if site.id == id), None):
        return found.lat, found.lon
    mapped = context.map_holder.find(id)
    places, row = (mapped[0].places, mapped[1]) if mapped else (atlas.places, atlas.places.index(id))
    return places.lat.item(row), places.lon.item(row)


async def _atlas_of(edit: PlaceEdit, context: Context) -> Atlas:
    """The one that has the place, or else that of its surroundings."""
    world = context.model_holder.world
    atlas = (await world.holding(edit.id)).atlas
    if atlas.places.id_index.row_of(edit.id) >= 0 or any(site.id == edit.id for site in atlas.hidden):
        return atlas
    return (await world.at(edit.lat, edit.lon)).atlas


async def _reports(edits: Sequence[PlaceEdit], context: Context) -> list[EditReport]:
    catalog, grounds, hides = Catalog(edits=tuple(edits)), {}, {}
    by_atlas: dict[int, tuple[Atlas, list[str]]] = {}
    for edit in edits:
        if edit.hidden:
            atlas = await _atlas_of(edit, context)
            grounds[edit.id] = atlas.grounds.get(edit.id) or ground_of(edit, atlas, catalog)
            by_atlas.setdefault(id(atlas), (atlas, []))[1].append(edit.id)
    for atlas, ids in by_atlas.values():
        for each, indices in zip(ids, hidden_by([grounds[one] for one in ids], atlas.hidden), strict=True):
            hides[each] = [atlas.hidden[index].id for index in indices]
    return [
        EditReport(
            *(edit.id, edit.lat, edit.lon, edit.name, edit.category, edit.hidden, edit.image),
            radius_m=round(grounds[edit.id].radius_m) if edit.hidden else None,
            hides=hides.get(edit.id, []),
        )
        for edit in edits
    ]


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
