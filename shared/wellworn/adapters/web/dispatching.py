"""Takes each request to its route, and counts and times it."""

import re
from functools import cached_property
from time import perf_counter
from typing import NamedTuple, NoReturn

from fastapi import FastAPI, Request
from fastapi.routing import iter_route_contexts
from starlette.routing import compile_path
from starlette.types import Message, Receive, Scope, Send

from wellworn.adapters.telemetry.metrics import REQUEST_SECONDS, REQUESTS
from wellworn.adapters.web.problems import EXPECTED_ERRORS, problem_for
from wellworn.adapters.web.routes import ENDPOINTS, Endpoint
from wellworn.core.concurrency.request_steps import next_step, requests
from wellworn.errors import NotFound


class _Route(NamedTuple):
    path: str
    endpoint: Endpoint


async def _refuse_empty_id(_: Request) -> NoReturn:
    """FastAPI would redirect it to the route that deletes everything."""
    raise NotFound("nothing was deleted; give an id after the last slash, or leave the slash out")


class _BusyRoutes:
    """Those declared with `route`. One that any dependency or middleware applies to is left to FastAPI."""

    def __init__(self, app: FastAPI) -> None:
        self._exact: dict[tuple[str, str], _Route | None] = {}  # None for FastAPI's own
        self._patterns: list[tuple[str, re.Pattern[str], _Route]] = []
        for route in iter_route_contexts(app.routes):
            path, busy = route.path or "", None
            if route.endpoint in ENDPOINTS and not route.dependencies and not app.user_middleware:
                busy = _Route(path, route.endpoint)
            for method in route.methods or ():
                if "{" not in path:
                    self._exact.setdefault((method, path), busy)
                    if method == "DELETE":
                        self._exact[method, f"{path}/"] = _Route("other", _refuse_empty_id)
                elif busy:
                    self._patterns.append((method, compile_path(path)[0], busy))

    def find(self, scope: Scope) -> _Route | None:
        if (asked := (scope["method"], scope["path"])) in self._exact:
            return self._exact[asked]
        for method, pattern, route in self._patterns:
            if method == asked[0] and (match := pattern.match(asked[1])):
                scope["path_params"] = match.groupdict()
                return route
        return None


class DispatchingApp(FastAPI):
    """Calls a busy route directly, which spares it FastAPI's layers."""

    @cached_property
    def _busy_routes(self) -> _BusyRoutes:
        return _BusyRoutes(self)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await super().__call__(scope, receive, send)
        began, route = perf_counter(), self._busy_routes.find(scope)
        if route is None:
            return await super().__call__(scope, receive, _counting(send, scope, began))
        scope["app"] = self
        requests.under_way += 1
        try:
            response = await route.endpoint(Request(scope, receive, send))
            await next_step()
        except EXPECTED_ERRORS as error:
            response = problem_for(error)
        except Exception as error:
            _count(route.path, 500, began)
            await problem_for(error)(scope, receive, send)
            raise  # for the server to log
        finally:
            requests.under_way -= 1
        _count(route.path, response.status_code, began)
        await response(scope, receive, send)
        return None


def _counting(send: Send, scope: Scope, began: float) -> Send:
    async def counting_send(message: Message) -> None:
        if message["type"] == "http.response.start":
            _count(getattr(scope.get("route"), "path", "other"), message["status"], began)
        await send(message)

    return counting_send


def _count(template: str, status: int, began: float) -> None:
    """By the route's template, so that a caller cannot invent labels."""
    REQUESTS.counts[template, status] += 1
    REQUEST_SECONDS.observe(perf_counter() - began, template)
