"""The way to declare a busy route. FastAPI's own dependencies cost several times such a route's work.

    class Page(Parameters):
        limit: Annotated[int, Meta(ge=1, le=100, description="How many")] = 10

    @route(router, "GET /v1/me/things", access=auth.me, returns=Things, summary="My things")
    async def get_things(request: Request, me: Account, where: Where, page: Page) -> Response: ...

The function gets the request, what the access rule returned, and any number of groups of parameters.
The rule runs first, so a stranger learns nothing from a 422, and no body is read for one.
"""

import inspect
from collections.abc import Awaitable, Callable
from typing import Any, Concatenate, TypeVar

import msgspec
from fastapi import APIRouter, Request, Response
from starlette.routing import compile_path

from wellworn.adapters.web.auth import ACTING_FOR
from wellworn.adapters.web.requests.bodies import JsonBody, inlined_schema
from wellworn.adapters.web.requests.parameters import ParameterReader, Query, refuse_unknown, split_query
from wellworn.core.concurrency.request_steps import next_step

_Caller = TypeVar("_Caller")
Endpoint = Callable[[Request], Awaitable[Response]]

ENDPOINTS: set[Endpoint] = set()  # those declared here, which need nothing from FastAPI but the request

_USER = {"name": "user", "in": "query", "description": ACTING_FOR, "schema": {"type": "string"}}


def route(
    router: APIRouter,
    operation: str,
    *,
    access: Callable[[Request, Query], Awaitable[_Caller]],
    returns: Any = None,
    media_type: str = "application/json",
    body: JsonBody[Any] | None = None,
    split: Callable[[bytes], Query] = split_query,
    is_lenient: bool = False,
    **options: Any,
) -> Callable[[Callable[Concatenate[Request, _Caller, ...], Awaitable[Response]]], None]:
    """`returns` (a msgspec type) and `body` only describe. `options` are those of `add_api_route`.

    An unknown parameter is refused, but not by a lenient route, since some tracker apps drop a fix on any
    4xx. That takes no group: its access rule gets the query as `split` reads it, and may hand it on.
    """
    method, path = operation.split()

    def declare(handler: Callable[..., Awaitable[Response]]) -> None:
        groups = list(inspect.signature(handler, eval_str=True).parameters.values())[2:]
        readers = [ParameterReader(group.annotation) for group in groups]
        in_path = set(compile_path(path)[2])

        parameters = [each for reader in readers for each in reader.openapi(in_path)]
        known = frozenset(each["name"] for each in (*parameters, _USER) if each["in"] == "query")

        async def endpoint(request: Request) -> Response:
            query = request.scope["query_string"]
            given = split(query)
            caller = await access(request, given)
            if not is_lenient and not known.issuperset(given):
                refuse_unknown(given, known)
            if in_path:
                given = given | request.path_params
            asked = [reader.read(given, query) for reader in readers]
            await next_step()
            return await handler(request, caller, *asked)

        entry: dict[str, Any] = {"parameters": [*parameters, _USER], "security": [{"HTTPBearer": []}]}
        if returns is not None:
            content = {media_type: {"schema": inlined_schema(msgspec.json.schema(returns))}}
            entry["responses"] = {str(options.get("status_code", 200)): {"content": content}}
        ENDPOINTS.add(endpoint)
        router.add_api_route(
            path,
            endpoint,
            methods=[method],
            response_class=Response,
            openapi_extra=entry | (body.openapi if body else {}),
            name=options.pop("name", handler.__name__),
            description=options.pop("description", inspect.getdoc(handler)),
            **options,
        )

    return declare
