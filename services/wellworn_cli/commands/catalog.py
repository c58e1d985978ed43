"""`wellworn catalog` and `wellworn place`: the names of places."""

from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

from wellworn.errors import InvalidInput
from wellworn_cli import reading
from wellworn_cli.options import Data


def catalog(
    path: Annotated[Path, typer.Argument(help="CSV, GeoJSON or an OpenStreetMap extract.")],
    data: Data = None,
    move: Annotated[bool, typer.Option("--move", help="Let known ids move to other spots.")] = False,
    columns: reading.Columns = None,
    encoding: reading.Encoding = None,
    id_prefix: reading.IdPrefix = "",
) -> None:
    """Load named places with categories, and wait until they are served."""
    from wellworn.catalog import Catalog
    from wellworn.formats.catalogs import read_catalog
    from wellworn.formats.records import describe_skipped
    from wellworn_cli.client import connect

    client = connect(data)
    file = read_catalog(path, reading.read_options(columns=columns, encoding=encoding, id_prefix=id_prefix))
    client.load_catalog(Catalog(tuple(file.places), tuple(file.labels)), move=move, rebuild=False)
    typer.echo(f"places: {len(file.places):,}\nnames for discovered places: {len(file.labels):,}")
    if file.skipped:
        typer.echo(f"Skipped {file.skipped.total():,}: {describe_skipped(file.skipped)}.", err=True)
    typer.echo(f"Served from model {client.rebuild()['version']} on.", err=True)


def place(
    id: Annotated[str, typer.Argument(help="As /v1/places gives it.")],
    name: Annotated[str | None, typer.Option(help="An empty name takes the edit back.")] = None,
    category: str | None = None,
    hidden: Annotated[bool | None, typer.Option("--hide/--show")] = None,
    data: Data = None,
) -> None:
    """Rename or hide a place, for good."""
    from wellworn_cli.client import connect

    given = {"name": name, "category": category, "hidden": hidden}
    changes = {field: None if value == "" else value for field, value in given.items() if value is not None}
    if not changes:
        raise InvalidInput("give --name, --category, --hide or --show")
    client = connect(data)
    client.query("PATCH", f"/v1/places/{quote(id, safe='')}", json=changes, params={"rebuild": False})
    typer.echo(f"Saved, and served from model {client.rebuild()['version']} on.", err=True)
