"""The successful answer of a busy route."""

from fastapi import Response
from msgspec.json import encode

Header = tuple[bytes, bytes]

JSON: Header = b"content-type", b"application/json"


class Answer(Response):
    """Takes its headers as they are sent, in lower case, which spares each request their encoding."""

    status_code, background = 200, None

    def __init__(self, body: bytes, *headers: Header) -> None:
        self.body, self.raw_headers = body, [(b"content-length", b"%d" % len(body)), *headers]


def as_json(answer: object) -> Response:
    return Answer(encode(answer), JSON)
