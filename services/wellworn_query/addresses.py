"""Where browsers and phones reach ingest."""

from fastapi import Request

from wellworn.settings import Settings


def public_ingest_url(request: Request, settings: Settings) -> str | None:
    """None when ingest shares the request's origin."""
    if settings.ingest_url:
        return settings.ingest_url.rstrip("/")
    if settings.ingest_port:
        return str(request.base_url.replace(port=settings.ingest_port)).rstrip("/")
    return None
