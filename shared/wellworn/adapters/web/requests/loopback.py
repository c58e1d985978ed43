"""Whether a request comes from a program on this machine."""

from ipaddress import IPv6Address, ip_address

from fastapi import Request

# A proxy adds one of these, and a browser adds the last when a foreign page asks.
_FOR_ANOTHER = ("forwarded", "x-forwarded-", "x-real-ip", "via", "origin")


def is_local(request: Request) -> bool:
    """A proxy on this machine connects from loopback too, so any sign of one counts against the request."""
    return (
        request.client is not None
        and _is_loopback(request.client.host)
        and _is_loopback(request.url.hostname or "")
        and request.scope["http_version"] != "1.0"  # nginx, left as it comes, shows no other sign
        and not any(name.startswith(_FOR_ANOTHER) for name in request.headers)
    )


def _is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    return ((isinstance(address, IPv6Address) and address.ipv4_mapped) or address).is_loopback
