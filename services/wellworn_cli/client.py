"""How commands talk to a running instance."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import httpx
import msgspec
import typer

from wellworn.errors import Conflict, InvalidInput, NotFound, Unavailable
from wellworn.settings import load_settings
from wellworn_cli.local.data_folder import Addresses, DataFolder
from wellworn_cli.options import DEFAULT_DATA

if TYPE_CHECKING:
    from wellworn.core.catalog import Catalog
    from wellworn.core.traveller import Snapshot
    from wellworn.maps.city_map import CityMap

_PART_BYTES = 1 << 20
_RESEND_FOR_S = 90  # outlasts a restart of any part


class Client:
    def __init__(self, addresses: Addresses, token: str, *, local: bool = True) -> None:
        self.addresses = addresses
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx.Timeout(None, connect=10),  # a rebuild or a flush takes as long as it takes
            trust_env=not local,  # loopback is never reached through a proxy
        )

    def query(self, method: str, path: str, *, user: str | None = None, **options: Any) -> httpx.Response:
        return self._request(method, self.addresses.url + path, user, options)

    def ingest(self, method: str, path: str, *, user: str | None = None, **options: Any) -> httpx.Response:
        """Whatever ingest takes is safe to repeat, so this rides out a restart."""
        deadline = time.monotonic() + _RESEND_FOR_S
        while True:
            try:
                return self._request(method, self.addresses.ingest_url + path, user, options)
            except Unavailable:
                if time.monotonic() > deadline:
                    raise
                time.sleep(1)

    def flush_if_possible(self) -> None:
        """Returns once all that the instance has accepted so far is processed, or says why not."""
        try:
            self._request("POST", f"{self.addresses.ingest_url}/v1/flush", None, {})
        except (InvalidInput, Unavailable) as error:
            typer.echo(f"Not waiting for fixes that are still on their way: {error}", err=True)

    def fault_of(self, service_url: str) -> str | None:
        try:
            self._request("GET", f"{service_url}/readyz", None, {"timeout": 15})
        except Unavailable as error:
            return str(error)
        return None

    def rebuild(self) -> dict[str, Any]:
        report: dict[str, Any] = self.query("POST", "/v1/model/rebuild").json()
        return report

    def add_user(self, name: str) -> str:
        return str(self.query("POST", "/v1/users", json={"name": name}).json()["token"])

    def load_catalog(self, catalog: "Catalog", *, move: bool = False, rebuild: bool = True) -> None:
        params = {"move": move, "rebuild": rebuild}
        self.query("POST", "/v1/catalog", content=msgspec.msgpack.encode(catalog), params=params)

    def load_map(self, name: str, city_map: "CityMap", *, rebuild: bool = True) -> dict[str, Any]:
        """Returns the `name` that it got, and the maps that it `replaced`."""
        from wellworn.core.packing import pack

        packed, path = pack(city_map), f"/v1/maps/{quote(name, safe='')}"
        parts = (packed[start : start + _PART_BYTES] for start in range(0, len(packed), _PART_BYTES))
        headers = {"Content-Length": str(len(packed))}
        answer = self.query("PUT", path, content=parts, headers=headers, params={"rebuild": rebuild})
        return dict(answer.json())

    def snapshot(self) -> "Snapshot":
        from wellworn.core.traveller import decode_snapshot

        return decode_snapshot(self.query("GET", "/v1/snapshot").content)

    def _request(self, method: str, url: str, user: str | None, options: dict[str, Any]) -> httpx.Response:
        if url.endswith(("/.", "/..")):  # it would be resolved to another route, such as the account's
            raise NotFound(f"nothing has the id or name {url.rpartition('/')[2]!r}")
        params = options.get("params", {}) | ({} if user is None else {"user": user})
        try:
            response = self._http.request(method, url, **options | {"params": params})
        except (httpx.InvalidURL, httpx.UnsupportedProtocol):
            raise InvalidInput("the instance's address must look like http://host:port") from None
        except UnicodeEncodeError:
            raise InvalidInput("an argument is not valid UTF-8; check the terminal's encoding") from None
        except httpx.TransportError as error:
            raise Unavailable(f"cannot reach {httpx.URL(url).netloc.decode()}: {error}") from None
        # The spent stream points back at the response, a cycle that would keep all of an import in memory.
        response.stream = httpx.ByteStream(b"")
        kind = response.headers.get("content-type", "")
        if response.is_success and not kind.startswith("text/html"):
            return response
        is_ours = kind == "application/problem+json"
        detail = response.json()["detail"] if is_ours else f"{url} answered {response.status_code}"
        detail = detail.replace("?user=NAME", "--user NAME")
        if response.has_redirect_location:
            raise InvalidInput(f"{url} leads to {response.headers['location']}; correct WELLWORN_URL")
        if response.is_success or detail == "Not Found":
            raise InvalidInput(
                f"{url} is not in Wellworn's API. Check WELLWORN_URL, and if ingest has its own address, "
                "set WELLWORN_INGEST_URL"
            )
        if response.status_code in (429, 502, 503, 504):
            raise Unavailable(detail)
        raise {404: NotFound, 409: Conflict}.get(response.status_code, InvalidInput)(detail)


def connect(data: Path | None) -> Client:
    """To the instance on `data`; without it, to the one in the environment, or else on the default folder."""
    settings = load_settings()
    if data is None and settings.url:
        if settings.token is None:
            raise InvalidInput("WELLWORN_URL is set, so set WELLWORN_TOKEN too")
        addresses = Addresses(settings.url.rstrip("/"), (settings.ingest_url or settings.url).rstrip("/"))
        return Client(addresses, settings.token.get_secret_value(), local=False)
    folder = DataFolder(data or DEFAULT_DATA)
    return Client(folder.addresses(), folder.admin_token())
