"""Fills an embedded instance with simulated travellers before it opens its port."""

import asyncio
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import typer

from wellworn.adapters.web.server.serving import bind, serve, url_of
from wellworn.errors import InvalidInput
from wellworn.formats.catalogs.any_format import read_catalog
from wellworn.maps.city_map import CREDIT, CityMap
from wellworn.settings import load_settings
from wellworn.simulation.lisbon import LISBON
from wellworn.simulation.mapped_town import town_of
from wellworn.simulation.town import Town
from wellworn_cli.client import Client
from wellworn_cli.local.child_processes import in_background
from wellworn_cli.local.data_folder import Addresses, DataFolder
from wellworn_cli.local.embedded import open_embedded
from wellworn_cli.local.instance import with_private_redis
from wellworn_cli.local.servers import LOOPBACK
from wellworn_cli.simulated_travellers import Simulation, name_of

_TRAVELLERS, _SEED = 72, 1
_DAYS, _DAYS_WITH_A_MAP = 10, 4  # after more, a small town's favourites would be everybody's routine
_SETTINGS = {"simulated": True, "public_aggregates": True, "rebuild_interval_s": 120}


class _Scene(NamedTuple):
    name: str
    town: Town
    days: int
    what_is_real: str
    city_map: CityMap | None = None


def _scene_of(extract: Path | None) -> _Scene:
    if extract is None:
        return _Scene("Lisbon", LISBON, _DAYS, "The landmarks are real, and their hours are illustrative")
    if not (maps := read_catalog(extract, say=partial(typer.echo, err=True)).maps):
        raise InvalidInput(f"{extract}: is not an OpenStreetMap extract")
    name, city_map = next(iter(maps.items()))
    town = town_of(city_map, seed=_SEED)
    return _Scene(name, town, _DAYS_WITH_A_MAP, f"The places are real ({CREDIT})", city_map)


async def run_demo(data: Path, port: int, extract: Path | None = None) -> None:
    folder = _demo_folder(data)
    with bind(LOOPBACK, port) as public:
        scene = _scene_of(extract)
        typer.echo(f"Simulating {_TRAVELLERS} travellers in {scene.name} for {scene.days} days...", err=True)
        async with (
            with_private_redis(folder, load_settings().model_copy(update=_SETTINGS)) as settings,
            open_embedded(settings) as embedded,
        ):
            with bind(LOOPBACK, 0) as backstage:
                backstage.listen()
                client = Client(Addresses(url_of(backstage), url_of(backstage)), folder.admin_token())
                simulation = Simulation(client, travellers=_TRAVELLERS, seed=_SEED, town=scene.town)
                filling = in_background(partial(_fill, client, simulation, scene))
                await serve(embedded.app, backstage, embedded.watch(), _until(filling))
            if not filling.done():
                return  # stopped by a signal

            url, token = url_of(public), filling.result()
            client.addresses = Addresses(url, url)
            folder.announce(client.addresses)
            embedded.app.state.context.demo_token = token
            public.listen()
            typer.echo(url)
            typer.echo(
                f"Open that address for the map. {scene.what_is_real}; every traveller is simulated.\n"
                f"{url}/ops is the operator's view; its token is in {folder.path / 'admin.token'}.\n"
                f"Ask as {name_of(0)}:\n  curl -H 'Authorization: Bearer {token}' {url}/v1/recommendations\n"
                f"For other commands, pass --data {folder.path}. Ctrl-C stops everything.",
                err=True,
            )
            await serve(
                embedded.app, public, embedded.watch(), _until(in_background(simulation.send_present))
            )


def _demo_folder(data: Path) -> DataFolder:
    """The demo opens queries to all and invents users, so it never runs on a real instance's folder."""
    mark = data / "demo"
    if DataFolder(data).store() and not mark.exists():
        raise InvalidInput(f"{data} holds a real instance; give the demo a folder of its own")
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    mark.touch()
    return DataFolder(data)


def _fill(client: Client, simulation: Simulation, scene: _Scene) -> str:
    """Returns the token of a traveller to try."""
    if scene.city_map:
        client.load_map(scene.name, scene.city_map, rebuild=False)
    simulation.send_past(scene.days)
    client.rebuild()
    return str(client.query("POST", "/v1/me/token", user=name_of(0)).json()["token"])


async def _until(outcome: Future[Any]) -> None:
    await asyncio.wrap_future(outcome)
