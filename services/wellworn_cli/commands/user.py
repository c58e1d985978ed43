"""`wellworn user`: accounts and their tokens."""

from typing import Annotated

import typer

from wellworn_cli.options import Data

app = typer.Typer(help="Add, list and delete users, and replace their tokens.", no_args_is_help=True)


@app.command()
def add(name: str, data: Data = None) -> None:
    """Create a user, and print their token. It is shown only once."""
    from wellworn_cli.client import connect

    typer.echo(connect(data).add_user(name))


@app.command("list")
def list_(data: Data = None) -> None:
    """Print every user's name."""
    from wellworn_cli.client import connect

    for user in connect(data).query("GET", "/v1/users").json()["users"]:
        typer.echo(user["name"])


@app.command()
def token(
    name: str,
    send_only: Annotated[
        bool, typer.Option("--send-only", help="The token that can only send positions.")
    ] = False,
    data: Data = None,
) -> None:
    """Print a new token for a user. The old one stops working."""
    from wellworn_cli.client import connect

    kind = "send" if send_only else "full"
    typer.echo(connect(data).query("POST", "/v1/me/token", user=name, params={"kind": kind}).json()["token"])


@app.command()
def delete(name: str, data: Data = None) -> None:
    """Delete a user and all their data."""
    from wellworn_cli.client import connect

    connect(data).query("DELETE", "/v1/me", user=name)
    typer.echo(f"Deleted {name}.", err=True)
