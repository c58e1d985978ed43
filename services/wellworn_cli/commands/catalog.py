"""`wellworn catalog` and `wellworn place`: maps, named places, and which are hidden."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote

import typer

from wellworn.errors import InvalidInput
from wellworn_cli import input_files
from wellworn_cli.commands import connect
from wellworn_cli.options import Data

if TYPE_CHECKING:
    from wellworn.formats.records import ReadOptions
    from wellworn_cli.client import Client

_UNUSABLE = dict.fromkeys(("website", "image"), "not an http or https address, or too long")
_UNUSABLE |= {"opening_hours": "too long", "rank": "not a number"}


def catalog(
    path: Annotated[Path | None, typer.Argument(help="An OpenStreetMap extract, CSV or GeoJSON.")] = None,
    data: Data = None,
    list_: Annotated[bool, typer.Option("--list", help="List the loaded maps.")] = False,
    unload: Annotated[str | None, typer.Option(metavar="MAP", help="Unload the map of this name.")] = None,
    move: Annotated[bool, typer.Option("--move", help="Let known ids move to other spots.")] = False,
    columns: input_files.Columns = None,
    encoding: input_files.Encoding = None,
    id_prefix: input_files.IdPrefix = "",
) -> None:
    """Load a city's map or your own named places, and wait until they are served."""
    if (path is not None) + list_ + (unload is not None) != 1:
        raise InvalidInput("give a file to load, --list, or --unload with a map's name")
    client = connect(data)
    if path:
        options = input_files.read_options(columns=columns, encoding=encoding, id_prefix=id_prefix)
        _load(client, path, options, move=move)
    elif unload:
        client.query("DELETE", f"/v1/maps/{quote(unload, safe='')}", params={"rebuild": False})
    else:
        maps = client.query("GET", "/v1/maps").json()["maps"]
        typer.echo("\n".join(map(_describe_map, maps)) or "No map is loaded.", err=not maps)
        return
    typer.echo(f"Served from model {client.rebuild()['version']} on.", err=True)


def _load(client: "Client", path: Path, options: "ReadOptions", *, move: bool) -> None:
    from wellworn.core.catalog import Catalog
    from wellworn.formats.catalogs.any_format import read_catalog
    from wellworn.formats.records import describe_skipped
    from wellworn.maps.city_map import CREDIT

    client.query("GET", "/v1/edits")  # a wrong address or token shows before a long read
    say = partial(typer.echo, err=True)
    file = read_catalog(path, options, say)
    if file.places or file.labels:
        client.load_catalog(Catalog(tuple(file.places), tuple(file.labels)), move=move, rebuild=False)
    for name, city_map in file.maps.items():
        say("Storing the map")
        loaded = client.load_map(name, city_map, rebuild=False)
        replacing = f", in place of {', '.join(map(repr, loaded['replaced']))}" if loaded["replaced"] else ""
        say(f"Loaded as {loaded['name']!r}{replacing}. Its data is {CREDIT}.")
    places = len(file.places) + sum(len(each.places) for each in file.maps.values())
    names = len(file.labels) + sum(len(each.places) + len(each.labels) for each in file.maps.values())
    typer.echo(f"places: {places:,}\nnames for discovered places: {names:,}")
    if file.skipped:
        say(f"Skipped {file.skipped.total():,}: {describe_skipped(file.skipped)}.")
    for column, count in file.unused.items():
        say(f"Left out the {column} of {count:,}, as it is {_UNUSABLE[column]}.")


def _describe_map(listed: dict[str, Any]) -> str:
    bounds = ",".join(f"{degrees:.4f}" for degrees in listed["bounds"])
    dates = f"mapped {listed['mapped_at'][:10]}, " if listed["mapped_at"] else ""
    size = f"{listed['places']:,} places, {listed['size_bytes'] / 2**20:,.1f} MiB"
    return f"{listed['name']}\t{bounds}\t{size}, {dates}loaded {listed['loaded_at'][:10]}"


def place(
    id: Annotated[str | None, typer.Argument(help="As /v1/places or --list gives it.")] = None,
    name: Annotated[str | None, typer.Option(help="An empty name takes the edit back.")] = None,
    category: Annotated[str | None, typer.Option(help="An empty category takes the edit back.")] = None,
    hidden: Annotated[
        bool | None, typer.Option("--hide/--show", help="Hide it and whatever later stands there.")
    ] = None,
    photo: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="A JPEG, PNG or WebP to show for it.")
    ] = None,
    no_photo: Annotated[bool, typer.Option("--no-photo", help="Remove that photo.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take back all edits of this place.")] = False,
    list_: Annotated[bool, typer.Option("--list", help="List the edits of all places.")] = False,
    data: Data = None,
) -> None:
    """Rename or hide a place or give it a photo, list such edits, or undo them."""
    given = {"name": name, "category": category, "hidden": hidden}
    changes = {field: value for field, value in given.items() if value is not None}
    if (
        bool(changes or photo or no_photo) + undo + list_ != 1
        or (photo and no_photo)
        or list_ != (id is None)
    ):
        raise InvalidInput(
            "give an id with --name, --category, --photo, --no-photo, --hide or --show; "
            "an id with --undo; or --list"
        )
    client = connect(data)
    if id is None:
        edits = client.query("GET", "/v1/edits").json()["edits"]
        typer.echo("\n".join(map(_describe, edits)) or "No place is renamed or hidden.", err=not edits)
        return
    if undo:
        client.query("DELETE", f"/v1/edits/{quote(id, safe='')}", params={"rebuild": False})
    if photo or no_photo:
        method, content = ("PUT", photo.read_bytes()) if photo else ("DELETE", None)
        client.query(method, f"/v1/photos/{quote(id, safe='')}", content=content, params={"rebuild": False})
    if changes:
        client.query("PATCH", f"/v1/places/{quote(id, safe='')}", json=changes, params={"rebuild": False})
    typer.echo(f"Saved, and served from model {client.rebuild()['version']} on.", err=True)
    for edit in client.query("GET", "/v1/edits").json()["edits"]:
        if edit["id"] != id and id in edit["hides"]:
            typer.echo(f"It stays hidden, as it stands on the ground of {edit['id']}.", err=True)


def _describe(edit: dict[str, Any]) -> str:
    effects = [f"{field} {edit[field]!r}" for field in ("name", "category") if edit[field]]
    if edit["image"]:
        effects.append("a photo")
    if edit["hidden"]:
        counted = f" (places there: {len(edit['hides']):,})" if edit["hides"] else ""  # only the model's
        effects.append(f"hidden within {edit['radius_m']:,} m{counted}")
    return f"{edit['id']}\t{edit['lat']:.5f},{edit['lon']:.5f}\t{', '.join(effects)}"
