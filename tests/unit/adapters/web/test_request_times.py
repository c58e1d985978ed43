"""Times in URLs and bodies."""

from datetime import UTC, datetime

import pytest
from fastapi import APIRouter, Request, Response
from fastapi.testclient import TestClient

from wellworn.adapters.web.app import create_app
from wellworn.adapters.web.requests.bodies import JsonBody
from wellworn.adapters.web.requests.times import Moment
from wellworn_ingest.routes.fixes import FixBatch

router, BATCH = APIRouter(), JsonBody(FixBatch)


@router.get("/echo")
async def from_url(since: Moment | None = None) -> Response:
    return Response(str(since.timestamp()))


@router.post("/echo")
async def from_body(request: Request) -> Response:
    return Response(str((await BATCH.read(request)).fixes[0].time.timestamp()))


client = TestClient(create_app("test", [router]))


def answers(written):
    return {
        "since": client.get("/echo", params={"since": written}),
        "fixes[0].time": client.post("/echo", json={"fixes": [{"time": written, "lat": 1, "lon": 1}]}),
    }


@pytest.mark.parametrize(
    "written",
    ["2024-01-01T10:00:00Z", "2024-01-01T12:00+02", "20240101T100000Z", "2024-01-01t10:00:00.000z",
     "2024-01-01 04:30:00-05:30"],
)  # fmt: skip
def test_iso_8601_with_a_zone_is_read(written):
    for answer in answers(written).values():
        assert float(answer.text) == datetime(2024, 1, 1, 10, tzinfo=UTC).timestamp()


@pytest.mark.parametrize("written", ["2026", "20240101", 1704103200, "2024-01-01", "2024-01-01T10:00", ""])
def test_numbers_and_times_without_a_zone_are_refused_by_field(written):
    for field, answer in answers(written).items():
        assert answer.status_code == 422
        assert answer.json()["detail"].startswith(f"{field}: give an ISO 8601 date and time with a zone")


def test_a_plus_lost_in_a_url_gets_a_hint():
    assert "write + as %2B" in client.get("/echo?since=2024-01-01T12:00:00+02:00").json()["detail"]


def test_openapi_calls_it_a_date_time():
    (since,) = client.app.openapi()["paths"]["/echo"]["get"]["parameters"]
    assert {"type": "string", "format": "date-time"} in since["schema"]["anyOf"]
