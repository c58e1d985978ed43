from typing import Annotated

import httpx
from fastapi import APIRouter, Depends, FastAPI, Query, Request

from wellworn.adapters.web.requests.declared_parameters import declared_parameters


async def test_fastapi_still_tells_the_parameters_of_a_route_and_of_its_dependencies():
    app, router = FastAPI(), APIRouter()

    def paging(offset: int = 0):
        return offset

    @router.get("/things/{id}", dependencies=[Depends(paging)])
    async def things(request: Request, id: str, start: Annotated[str, Query(alias="from")] = ""):
        return sorted(declared_parameters(request))

    app.include_router(router)
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://test") as client:
        assert (await client.get("/things/1")).json() == ["from", "offset"]
