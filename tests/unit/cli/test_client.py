import gc
import weakref

import httpx
import pytest

from wellworn.errors import InvalidInput
from wellworn_cli.client import Client
from wellworn_cli.local.data_folder import Addresses


def test_what_was_sent_is_freed_without_the_collector(monkeypatch):
    sent = []

    def answer(_, request):
        sent.append(weakref.ref(request))
        return httpx.Response(200, stream=httpx.ByteStream(b'{"accepted": 1}'))

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", answer)
    client = Client(Addresses("http://127.0.0.1:1", "http://127.0.0.1:1"), "token")
    gc.disable()
    try:
        assert client.ingest("POST", "/v1/fixes", content=b"a parcel").json() == {"accepted": 1}
        assert [request() for request in sent] == [None]
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (httpx.Response(200, html="<p>Welcome"), "not in Wellworn's API"),
        (httpx.Response(308, headers={"Location": "https://a.example/v1/me"}), "leads to https://a.example"),
    ],
)
def test_another_servers_answer_is_not_taken_for_success(monkeypatch, answer, said):
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", lambda *_: answer)
    client = Client(Addresses("http://127.0.0.1:1", "http://127.0.0.1:1"), "token")
    with pytest.raises(InvalidInput, match=said):
        client.query("DELETE", "/v1/me", user="ana")
