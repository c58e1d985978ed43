"""Times in requests. Pydantic's own type reads `2026` as seconds since 1970, and refuses some ISO 8601."""

from datetime import datetime
from typing import Annotated

from pydantic import PlainValidator, WithJsonSchema
from pydantic_core import PydanticCustomError

_REMEDY = "give an ISO 8601 date and time with a zone, such as 2024-05-01T09:30:00Z"
_LOST_PLUS = "; in a URL, write + as %2B, or it arrives as a space"


def parse_moment(written: object) -> datetime:
    if not isinstance(written, str):
        raise PydanticCustomError("moment", _REMEDY)
    try:
        moment = datetime.fromisoformat(written.upper())  # RFC 3339 allows a small z
    except ValueError:
        pass
    else:
        if moment.tzinfo is not None:
            return moment
    raise PydanticCustomError("moment", remedy_for_moment(written))


def remedy_for_moment(written: str) -> str:
    return _REMEDY + _LOST_PLUS if " " in written else _REMEDY


Moment = Annotated[
    datetime, PlainValidator(parse_moment), WithJsonSchema({"type": "string", "format": "date-time"})
]
