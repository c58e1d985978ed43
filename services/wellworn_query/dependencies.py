"""Parameters that several routes share."""

from typing import Annotated

from fastapi import Depends, Request
from msgspec import Meta

from wellworn.adapters.web.requests.parameters import Parameters
from wellworn.errors import InvalidInput
from wellworn.geo import Area, Box, Circle
from wellworn.settings import Settings
from wellworn_query.context import Context

MAX_LIMIT = 1000

Limit = Annotated[int, Meta(ge=1, le=MAX_LIMIT)]
Zoom = Annotated[
    Annotated[float, Meta(ge=0, le=30)] | None,
    Meta(description="A web map's zoom; without it, the finest level"),
]


def context_of(request: Request) -> Context:
    """Take its world or its finder once a request: it may be swapped at any `await`."""
    context: Context = request.scope["app"].state["context"]  # quicker than as attributes
    return context


async def _context(request: Request) -> Context:
    return context_of(request)


TheContext = Annotated[Context, Depends(_context)]


def link_to(request: Request, offset: int) -> str:
    """The same request, for the page that begins there."""
    query = request.scope["query_string"].decode("latin-1")
    if "offset=" in query:
        query = "&".join(each for each in query.split("&") if not each.startswith("offset="))
    return f"{request.scope['path']}?{query}{'&' if query else ''}offset={offset}"


def public_ingest_url(request: Request, settings: Settings) -> str | None:
    """Where browsers and phones reach ingest. None when it shares the request's origin."""
    if settings.ingest_url:
        return settings.ingest_url.rstrip("/")
    if settings.ingest_port:
        return str(request.base_url.replace(port=settings.ingest_port)).rstrip("/")
    return None


class Where(Parameters):
    bbox: Annotated[str | None, Meta(description="west,south,east,north, in degrees")] = None
    lat: Annotated[float, Meta(ge=-90, le=90, description="With lon and radius_m")] | None = None
    lon: Annotated[float, Meta(ge=-180, le=180)] | None = None
    radius_m: Annotated[float, Meta(gt=0)] | None = None

    def area(self) -> Area | None:
        bbox, lat, lon, radius_m = self.bbox, self.lat, self.lon, self.radius_m
        if lat is None and lon is None and radius_m is None:
            return None if bbox is None else _box(bbox)
        if bbox is not None:
            raise InvalidInput("bbox: give either bbox, or lat, lon and radius_m, but not both")
        if lat is None or lon is None or radius_m is None:
            missing = "lat" if lat is None else "lon" if lon is None else "radius_m"
            raise InvalidInput(f"{missing}: a circle needs all of lat, lon and radius_m")
        return Circle(lat=lat, lon=lon, radius_m=radius_m)


def _box(bbox: str) -> Box:
    try:
        west, south, east, north = map(float, bbox.split(","))
    except ValueError:
        raise InvalidInput("bbox: give four numbers, as west,south,east,north") from None
    if not (-90 <= south <= north <= 90 and abs(west) <= 180 and abs(east) <= 180):
        raise InvalidInput("bbox: south and north must rise within ±90, and west and east lie within ±180")
    return Box(west=west, south=south, east=east, north=north)
