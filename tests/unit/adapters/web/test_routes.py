"""A route declared with `route`: its parameters, its errors, its OpenAPI entry and its guards."""

import asyncio
from datetime import datetime
from typing import Annotated, Literal

import httpx
import msgspec
import pytest
from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.testclient import TestClient
from msgspec import Meta

from wellworn.adapters.telemetry.metrics import REGISTRY
from wellworn.adapters.web.app import create_app
from wellworn.adapters.web.requests.parameters import Parameters
from wellworn.adapters.web.routes import route
from wellworn.core.concurrency.request_steps import next_step
from wellworn.errors import NotFound


class Thing(Parameters):
    id: str
    start: str = msgspec.field(name="from")
    seen: list[str] | None = None


class Options(Parameters):
    size: Annotated[int, Meta(ge=1, le=1000, description="How many")] = 1
    lat: Annotated[float, Meta(ge=-90)] | None = None
    at: Annotated[datetime | None, Meta(description="When")] = None
    order: Literal["oldest", "newest"] = "oldest"


async def not_eve(request, query):
    if query.get("user") == "eve":
        raise HTTPException(403, "not you")
    return query.get("user")


def refuse():
    raise HTTPException(403, "guarded")


def things(**options):
    router = APIRouter(**options)

    @route(router, "GET /things/{id:path}", access=not_eve, returns=Options)
    async def echo(request: Request, user: str, thing: Thing, options: Options) -> Response:
        if thing.id == "none":
            raise NotFound("id: no such thing")
        if thing.id == "broken":
            raise KeyError("a secret")
        return Response(msgspec.json.encode(msgspec.to_builtins(thing) | msgspec.to_builtins(options)))

    return router


@pytest.fixture(scope="module", params=[[], [Depends(lambda: None)]], ids=["directly", "through FastAPI"])
def client(request):
    return TestClient(create_app("test", [things(dependencies=request.param)]))


@pytest.mark.parametrize(
    ("query", "name", "value"),
    [
        ("", "size", 1),
        ("from=", "from", ""),
        ("from=b=c&&", "from", "b=c"),
        ("from=%C3%A9+x", "from", "é x"),
        ("size=x&size=08", "size", 8),
        ("size=10.0", "size", 10),
        ("lat=-.5", "lat", -0.5),
        ("seen=a&seen=&seen=b,c", "seen", ["a", "", "b,c"]),
        ("at=2024-05-01T09:30%2B02", "at", "2024-05-01T09:30:00+02:00"),
    ],
)
def test_parameters_are_read_as_people_write_them(client, query, name, value):
    assert client.get(f"/things/a/b?from=x&{query}").json()[name] == value


@pytest.mark.parametrize(
    ("name", "advice"),
    [("sise", "did you mean `size`?"), ("LAT", "`lat`"), ("id", "it takes "), ("", "it takes ")],
)
def test_an_unknown_parameter_is_refused_with_the_nearest_name(client, name, advice):
    answer = client.get(f"/things/a/b?from=x&{name}=1")
    assert (answer.status_code, advice in answer.json()["detail"]) == (422, True)


@pytest.mark.parametrize(
    "query",
    ["size=", "size=0", "size=1.5", f"size={'9' * 5000}", "lat=nan", "lat=inf", "lat=null", "lat=-91",
     "at=2026", "at=2024-05-01T09:30:00", "at=null", "order=best"],
    ids=lambda query: query[:25],
)  # fmt: skip
def test_a_bad_value_is_a_problem_that_names_its_parameter(client, query):
    answer = client.get(f"/things/a?from=x&{query}")
    assert (answer.status_code, answer.headers["content-type"]) == (422, "application/problem+json")
    assert [fault["field"] for fault in answer.json()["errors"]] == [query.partition("=")[0]]


def test_an_error_says_what_to_give(client):
    assert client.get("/things/a").json()["detail"] == "from: give a value"
    assert client.get("/things/a?from=x&size=0&order=best").json()["detail"] == (
        "size: give a whole number, at least 1 and at most 1,000; order: give one of newest, oldest"
    )
    assert "%2B" in client.get("/things/a?from=x&at=2024-05-01T09:30+02:00").json()["detail"]
    assert client.get("/things/none?from=x").status_code == 404
    assert client.post("/things/a?from=x").status_code == 405


def test_an_unexpected_error_is_a_problem_that_is_counted_and_reaches_the_log(client):
    def counted():
        labels = {"route": "/things/{id:path}", "status": "500"}
        return REGISTRY.get_sample_value("wellworn_http_requests_total", labels) or 0

    before = counted()
    answer = TestClient(client.app, raise_server_exceptions=False).get("/things/broken?from=x")
    assert (answer.json()["status"], counted()) == (500, before + 1)
    assert "secret" not in answer.text
    with pytest.raises(KeyError):
        client.get("/things/broken?from=x")


def test_the_access_rule_comes_before_the_parameters(client):
    assert client.get("/things/a?user=eve&size=0").status_code == 403


def test_a_route_cannot_be_declared_without_an_access_rule():
    with pytest.raises(TypeError, match="access"):
        route(APIRouter(), "GET /open")


@pytest.mark.parametrize("where", ["router", "outer router", "inclusion", "app", "middleware"])
def test_no_guard_is_skipped(where):
    def guards(here):
        return [Depends(refuse)] if where == here else []

    outer = APIRouter(dependencies=guards("outer router"))
    outer.include_router(things(dependencies=guards("router")), dependencies=guards("inclusion"))
    app = create_app("test")
    app.include_router(outer, dependencies=guards("app"))
    if where == "middleware":
        app.add_middleware(lambda _: Response(status_code=403))
    assert TestClient(app).get("/things/a?from=x").status_code == 403


def test_the_structs_give_the_openapi_entry(client):
    entry = client.get("/openapi.json").json()["paths"]["/things/{id}"]["get"]
    named = {each["name"]: each for each in entry["parameters"]}
    assert list(named) == ["id", "from", "seen", "size", "lat", "at", "order", "user"]
    assert [name for name, each in named.items() if each.get("required")] == ["id", "from"]
    assert (named["id"]["in"], named["at"]["schema"]["format"]) == ("path", "date-time")
    assert named["size"]["schema"] == {
        "type": "integer", "minimum": 1, "maximum": 1000, "default": 1, "description": "How many"
    }  # fmt: skip
    assert entry["responses"]["200"]["content"]["application/json"]["schema"]


@pytest.mark.parametrize(("at_once", "in_step"), [(2, False), (20, True)])
async def test_only_many_requests_keep_in_step_and_a_refused_one_no_longer_counts(at_once, in_step):
    router, done = APIRouter(), []

    async def after_a_read(request, query):
        await asyncio.sleep(0)
        return await not_eve(request, query)

    @route(router, "GET /work", access=after_a_read)
    async def work(request: Request, user: str) -> Response:
        done.append("first")
        await next_step()
        done.append("second")
        return Response()

    transport = httpx.ASGITransport(create_app("test", [router]))
    async with httpx.AsyncClient(transport=transport, base_url="http://test") as client:
        assert {(await client.get("/work?user=eve")).status_code for _ in range(10)} == {403}
        await asyncio.gather(*(client.get("/work") for _ in range(at_once)))
    assert done == (["first"] * at_once + ["second"] * at_once if in_step else ["first", "second"] * at_once)
