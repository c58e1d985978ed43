from starlette.requests import Request

from wellworn.adapters.web.auth import bearer


def test_a_token_holds_although_a_proxy_adds_its_own_authorization():
    headers = [(b"authorization", b"Bearer mine"), (b"authorization", b"Basic cHJveHk=")]
    assert bearer(Request({"type": "http", "headers": headers})) == "mine"
