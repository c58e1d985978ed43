"""Every route, with every kind of token."""

from dataclasses import dataclass, field

import msgspec
import pytest
from fastapi.routing import iter_route_contexts

import wellworn_ingest.routes
import wellworn_query.service
from tests.instances import Caller, iso
from tests.tracks import NOON, stay
from wellworn.adapters.web.app import create_app
from wellworn.core.catalog import Catalog, CatalogPlace
from wellworn.recording.events import Parcel

HOME, PLACE = (-33.1234, 3.4321), CatalogPlace("access-gate", "Gate", None, -33.5, 3.5)
CATALOG = msgspec.msgpack.encode(Catalog((PLACE,)))

# What each caller gets when asking on the owner's behalf. None is the route's own answer.
CALLERS = ("nobody", "forger", "stranger", "stranger's phone", "owner's phone", "owner", "admin")
ANYONE = (None, None, None, None, None, None, None)
SENDERS = (401, 401, 403, 403, None, None, None)
OWNER = (401, 401, 403, 403, 403, None, None)
ADMIN = (401, 401, 403, 403, 403, 403, None)
STOP = {
    "id": None,
    "geometry": {"coordinates": [3, -33]},
    "properties": {"arrival": iso(NOON), "departure": iso(NOON)},
}


@dataclass(frozen=True)
class Row:
    open_to: tuple
    status: int = 200
    path: str | None = None
    params: dict = field(default_factory=dict)
    body: dict = field(default_factory=dict)  # arguments for httpx


APPS = {
    "owntracks": ["POST"],
    "overland": ["POST"],
    "traccar": ["GET", "POST"],
    "osmand": ["GET", "POST"],
    "gpslogger": ["GET", "POST", "PUT"],
}
OPERATIONS = {f"GET {path}": Row(ANYONE) for path in ("/healthz", "/readyz", "/metrics", "/openapi.json")} | {
    "HEAD /openapi.json": Row(ANYONE)
}
INGEST = OPERATIONS | {
    "POST /v1/fixes": Row(SENDERS, body={"json": {"fixes": []}}),
    "POST /v1/visits": Row(SENDERS, body={"json": {"visits": [{"place": PLACE.id, "time": iso(NOON)}]}}),
    **{f"{method} /v1/{app}": Row(SENDERS) for app, methods in APPS.items() for method in methods},
    **{
        f"{method} /v1/{app}/{{token:path}}": Row(SENDERS, path=f"/v1/{app}/")
        for app, methods in APPS.items()
        for method in methods
    },
    "POST /v1/import": Row(OWNER, body={"content": f"time,lat,lon\n{iso(NOON)},-33,3"}),
    "POST /v1/imports/{receipt}": Row(
        OWNER, path="/v1/imports/0123abcd", body={"content": msgspec.msgpack.encode(Parcel())}
    ),
    "GET /v1/imports/{receipt}": Row(OWNER, path="/v1/imports/0123abcd"),
    **{
        f"POST /v1/imports/{{receipt}}/{part}": Row(
            ADMIN, path=f"/v1/imports/0123abcd/{part}", body={"content": msgspec.msgpack.encode([])}
        )
        for part in ("parcels", "tally")
    },
    "GET /v1/imports": Row(OWNER),
    "DELETE /v1/imports/{id}": Row(OWNER, 404, "/v1/imports/0123abcd"),
    "POST /v1/flush": Row(OWNER, 204),
}
QUERY = OPERATIONS | {
    "GET /v1/places": Row(OWNER),
    "GET /v1/places/{id:path}": Row(OWNER, path=f"/v1/places/{PLACE.id}"),
    "GET /v1/sequences": Row(OWNER),
    "GET /v1/experts": Row(OWNER),
    "GET /v1/recommendations": Row(OWNER),
    "GET /v1/next": Row(OWNER),
    "GET /v1/nearby": Row(OWNER, params={"lat": PLACE.lat, "lon": PLACE.lon}),
    "GET /v1/maps": Row(OWNER),
    "PUT /v1/maps/{name}": Row(ADMIN, 422, "/v1/maps/none", body={"content": b"no map"}),
    "DELETE /v1/maps/{name:path}": Row(ADMIN, 404, "/v1/maps/none"),
    "PUT /v1/photos/{id:path}": Row(ADMIN, 422, f"/v1/photos/{PLACE.id}", body={"content": b"no photo"}),
    "DELETE /v1/photos/{id:path}": Row(ADMIN, 404, "/v1/photos/none"),
    "GET /v1/photos/{name}": Row(ANYONE, 404, "/v1/photos/none"),
    "GET /v1/itinerary": Row(OWNER, params={"from": PLACE.id}),
    "POST /v1/itinerary/download": Row(OWNER, body={"json": {"features": [STOP]}}),
    "GET /v1/model": Row(OWNER),
    "GET /v1/whoami": Row(OWNER),
    "GET /v1/me": Row(OWNER),
    "PATCH /v1/me": Row(OWNER, body={"json": {"listed": True}}),
    "DELETE /v1/me": Row(OWNER, 204),
    "GET /v1/me/stays": Row(OWNER),
    "DELETE /v1/me/stays": Row(OWNER, 204),
    "DELETE /v1/me/stays/{id}": Row(OWNER, 404, "/v1/me/stays/none"),
    "GET /v1/me/trips": Row(OWNER),
    "GET /v1/me/updates": Row(OWNER),
    "GET /v1/me/export": Row(OWNER),
    "GET /v1/me/devices": Row(OWNER),
    "POST /v1/me/token": Row(OWNER),
    "GET /v1/me/tokens": Row(OWNER),
    "POST /v1/me/tokens": Row(OWNER, 201),
    "DELETE /v1/me/tokens/{id}": Row(OWNER, 404, "/v1/me/tokens/none"),
    "GET /v1/me/places": Row(OWNER),
    "PUT /v1/me/places/{id:path}": Row(
        OWNER, path=f"/v1/me/places/{PLACE.id}", body={"json": {"opinion": "saved"}}
    ),
    "DELETE /v1/me/places/{id:path}": Row(OWNER, 204, f"/v1/me/places/{PLACE.id}"),
    "POST /v1/me/setup": Row(OWNER),
    "POST /v1/model/rebuild": Row(ADMIN),
    "POST /v1/users": Row(ADMIN, 201, body={"json": {"name": "access-newcomer"}}),
    "POST /v1/users/missing": Row(ADMIN, body={"json": {"names": []}}),
    "GET /v1/users": Row(ADMIN),
    "GET /v1/export/places": Row(ADMIN),
    "GET /v1/snapshot": Row(ADMIN),
    "POST /v1/catalog": Row(ADMIN, body={"content": CATALOG}),
    "PATCH /v1/places/{id:path}": Row(ADMIN, path=f"/v1/places/{PLACE.id}", body={"json": {"name": "Gate"}}),
    "GET /v1/edits": Row(ADMIN),
    "DELETE /v1/edits/{id:path}": Row(ADMIN, 404, "/v1/edits/none"),
    "GET /v1/ops": Row(ADMIN),
    "GET /ops": Row(ANYONE),
    "GET /ops/{name}": Row(ANYONE, path="/ops/ops.css"),
    "GET /": Row(ANYONE),
    "GET /docs": Row(ANYONE),
    "GET /map/settings.json": Row(ANYONE),
    "POST /map/demo-token": Row(ANYONE, 404),
    "GET /map/tiles/{zoom}/{x}/{y}": Row(ANYONE, 404, "/map/tiles/0/0/0"),
    "GET /map/streets/{version}/{zoom}/{x}/{y}": Row(ANYONE, 204, "/map/streets/none/20/0/0"),
    "GET /service-worker.js": Row(ANYONE),
    "GET /map/libraries/{library}/{path:path}": Row(ANYONE, path="/map/libraries/leaflet/leaflet.css"),
    "GET /map/{path:path}": Row(ANYONE, path="/map/index.html"),
}
TABLES = {"ingest": INGEST, "query": QUERY}


@pytest.mark.parametrize(
    ("service", "routers"),
    [("ingest", wellworn_ingest.routes.ROUTERS), ("query", wellworn_query.service.ROUTERS)],
)
def test_every_route_has_a_row(service, routers):
    routes = iter_route_contexts(create_app(service, routers).routes)
    assert {f"{method} {route.path}" for route in routes for method in route.methods} == set(TABLES[service])


def test_anyone_may_read_how_to_call_ingest_where_it_is_a_service_of_its_own(instance):
    answer = instance.anonymous.ingest.get("/v1/ingest/openapi.json")
    assert answer.status_code == (404 if instance.mode == "embedded" else 200)


def phone_of(instance, user):
    return Caller(instance, user.query.post("/v1/me/token?kind=send").json()["token"])


@pytest.fixture(scope="module")
def outsiders(instance):
    assert instance.admin.query.post("/v1/catalog", content=CATALOG).is_success
    instance.rebuild()
    stranger = instance.add_user()
    return {
        "nobody": instance.anonymous,
        "stranger": stranger,
        "stranger's phone": phone_of(instance, stranger),
        "admin": instance.admin,
    }


def ask(caller, service, route, **params):
    """Only the start of the answer, since a stream has no end."""
    row, (method, path) = TABLES[service][route], route.split()
    with getattr(caller, service).stream(
        method, row.path or path, params=row.params | params, **row.body
    ) as answer:
        if answer.is_error:
            assert answer.headers["content-type"] == "application/problem+json"
        return answer.status_code


@pytest.mark.parametrize(
    ("service", "route"), [(service, route) for service, table in TABLES.items() for route in table]
)
def test_a_route_answers_only_those_whom_it_is_for(instance, outsiders, service, route):
    row, statuses = TABLES[service][route], []
    for name in CALLERS:
        if not statuses or name == "admin":  # the owner's own request may have ended the account
            owner = instance.add_user()
            forger = Caller(instance, owner.token[:-32] + outsiders["stranger"].token[-32:])
            callers = outsiders | {
                "forger": forger,
                "owner's phone": phone_of(instance, owner),
                "owner": owner,
            }
        statuses.append(ask(callers[name], service, route, user=owner.name))
    assert statuses == [refusal or row.status for refusal in row.open_to]


def test_naming_no_user_opens_nothing(instance, outsiders):
    for service, table in TABLES.items():
        for route, row in table.items():
            if row.open_to is not ANYONE:
                assert ask(instance.anonymous, service, route) == 401, route
            if row.open_to in (OWNER, ADMIN):
                assert ask(outsiders["stranger's phone"], service, route) == 403, route
            if row.open_to is ADMIN:
                assert ask(outsiders["stranger"], service, route) == 403, route


@pytest.mark.parametrize("query", ["user={0}&user={1}", "user={1}&user={0}", "us%65r={1}", "name={1}"])
def test_no_spelling_of_a_name_reaches_another_history(instance, user, query):
    owner = instance.add_user()
    owner.send(stay(NOON, 30, *HOME))
    assert len(owner.stays()) == 1
    target = f"/v1/me/stays?{query.format(user.name, owner.name)}"
    assert str(HOME[1]) not in user.query.get(target).text
    user.query.delete(target)
    assert len(owner.stays()) == 1


def test_a_refusal_does_not_tell_which_users_exist(instance, user):
    known, unknown = (
        user.query.get("/v1/me", params={"user": name}) for name in (instance.add_user().name, "?")
    )
    assert (known.status_code, known.text) == (unknown.status_code, unknown.text)


@pytest.mark.parametrize("folder", ["/map", "/map/libraries/leaflet", "/ops"])
@pytest.mark.parametrize(
    "escape", ["..%2f..%2fservice.py", "%2e%2e/%2e%2e/service.py", "..%2f__init__.py", "%00"]
)
def test_only_the_pages_own_files_are_served(instance, folder, escape):
    assert instance.anonymous.query.get(f"{folder}/{escape}").status_code == 404
