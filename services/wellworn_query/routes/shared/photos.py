"""The photos that the operator has uploaded."""

from fastapi import APIRouter, Response

from wellworn.errors import NotFound
from wellworn_query.context import Context
from wellworn_query.dependencies import TheContext

router = APIRouter(include_in_schema=False)

_HEADERS = {"Cache-Control": "private, max-age=86400, immutable", "X-Content-Type-Options": "nosniff"}


@router.get("/v1/photos/{name}")
async def get_photo(name: str, context: TheContext) -> Response:
    """An `<img>` sends no token. The name is random, so only those who may see the place learn it."""
    image = f"/v1/photos/{name}"
    if not (photo := await context.catalogs.photo(image)) or not await _is_of_a_shown_place(image, context):
        raise NotFound("there is no such photo; a place's `image` gives its address")
    return Response(photo, media_type="image/jpeg", headers=_HEADERS)


async def _is_of_a_shown_place(image: str, context: Context) -> bool:
    """A place is also hidden by the ground of another, so its own edit does not tell."""
    ids = [edit.id for edit in await context.catalogs.edits() if edit.image == image and not edit.hidden]
    return bool(await (await context.finders.current()).find_all(ids))
