"""The routes while something is in the way, with stand-ins for the authenticator and the intake."""

import asyncio
import tempfile
from contextlib import nullcontext
from types import SimpleNamespace

import httpx
import pytest

from tests.unit.formats import samples
from tests.unit.ingest.messages import DEVICES
from wellworn.adapters.web.app import create_app
from wellworn.adapters.web.auth import Identity
from wellworn.adapters.web.requests import bodies
from wellworn.errors import Unavailable
from wellworn.tracking.stays import StayRules
from wellworn_ingest.routes import phones, uploads


@pytest.fixture
async def client(tmp_path, monkeypatch):
    """Of an ingest service that lets everybody in and can store nothing."""

    async def identify(token, user, sending=False):
        return Identity("full", SimpleNamespace(id="0" * 16, name="ana"))

    async def take(*_, **__):
        raise Unavailable("Kafka is away")

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    app = create_app("ingest", [phones.router, uploads.router])
    app.state.authenticator, app.state.intake = (
        SimpleNamespace(identify=identify),
        SimpleNamespace(
            take=take, rules=StayRules(), imports=SimpleNamespace(reporting=lambda *_: nullcontext())
        ),
    )
    transport, headers = httpx.ASGITransport(app), {"Authorization": "Bearer secret"}
    async with httpx.AsyncClient(transport=transport, base_url="http://ingest", headers=headers) as client:
        yield client


@pytest.mark.parametrize("write", DEVICES)
async def test_a_fix_that_could_not_be_stored_gets_503(client, write):
    sent = write(samples.NOON, 48.2, 16.3)
    answer = await client.request(sent.method, f"/v1/{sent.app}?{sent.query}", content=sent.body)
    assert answer.status_code == 503


@pytest.mark.parametrize(("content", "status"), [(samples.csv(), 503), ("nonsense", 422)])
async def test_a_failed_upload_leaves_no_file(client, tmp_path, content, status):
    answer = await client.post("/v1/import?name=walk.csv", content=content)
    assert (answer.status_code, list(tmp_path.iterdir())) == (status, [])


async def test_an_upload_that_outgrows_the_limit_is_cut_off(client, tmp_path, monkeypatch):
    sent = []

    async def chunks():
        for number in range(100):
            sent.append(number)
            yield b"x" * 1000

    monkeypatch.setattr(uploads, "MAX_UPLOAD_BYTES", 2500)
    answer = await client.post("/v1/import", content=chunks())
    assert (answer.status_code, len(sent), list(tmp_path.iterdir())) == (413, 3, [])


async def test_an_upload_that_stalls_gives_up_its_turn(client, tmp_path, monkeypatch):
    async def chunks():
        yield b"time,lat,lon"
        await asyncio.Event().wait()

    monkeypatch.setattr(bodies, "STALLED_AFTER_S", 0.01)
    answer = await client.post("/v1/import", content=chunks())
    assert (answer.status_code, list(tmp_path.iterdir())) == (408, [])


async def test_uploads_take_turns_and_no_user_holds_two():
    turns = uploads.UploadSlots(at_once=2, patience_s=0.01)

    async def gets_a_turn(user):
        try:
            async with turns.taken_by(user):
                return True
        except Unavailable:
            return False

    async with turns.taken_by("ana"):
        assert not await gets_a_turn("ana")
        async with turns.taken_by("ben"):
            assert not await gets_a_turn("eva")
        assert await gets_a_turn("eva")
    assert await gets_a_turn("ana")


async def test_uploads_share_a_bounded_room_on_disk_and_give_it_back(client, tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_BYTES_ON_DISK", 10)
    answer = await client.post("/v1/import", content="x" * 11)
    assert (answer.status_code, "room" in answer.text, list(tmp_path.iterdir())) == (503, True, [])
    for _ in range(2):
        assert (await client.post("/v1/import", content="nonsense")).status_code == 422
