"""`wellworn user`: accounts, their tokens and their phones."""

import shlex
import sys
import time
from collections import Counter
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from wellworn.errors import InvalidInput, NotFound, Unavailable
from wellworn.phones.setup import AppId, address_warning, app_setups, is_loopback, qr_text, valid_address
from wellworn_cli.commands import connect
from wellworn_cli.options import Data

if TYPE_CHECKING:
    from wellworn_cli.client import Client

_CONFIRM_WITHIN_S = 60

app = typer.Typer(help="Add, list and delete users, and connect their phones.", no_args_is_help=True)

Address = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        envvar="WELLWORN_PUBLIC_URL",
        help="Where phones reach ingest, such as https://wellworn.example.org.",
    ),
]
OneApp = Annotated[AppId | None, typer.Option("--app", help="Show the settings of this app alone.")]
Qr = Annotated[bool | None, typer.Option("--qr/--no-qr", help="Draw QR codes.", show_default="on a terminal")]


@app.command()
def add(name: str, address: Address = None, only: OneApp = None, qr: Qr = None, data: Data = None) -> None:
    """Create a user, print their token, and show each tracker app's settings. Tokens are shown only once."""
    client = connect(data)
    address = valid_address(address or client.addresses.ingest_url)
    typer.echo(client.add_user(name))
    typer.echo("That is the full token, for the map and the API.", err=True)
    _show_setup(client, name, address, only, qr, err=True)


@app.command()
def setup(name: str, address: Address = None, only: OneApp = None, qr: Qr = None, data: Data = None) -> None:
    """Print each tracker app's settings, for one more phone. Those that are set up keep working."""
    client = connect(data)
    _show_setup(client, name, valid_address(address or client.addresses.ingest_url), only, qr, err=False)


@app.command()
def devices(name: str, data: Data = None) -> None:
    """Print when each of a user's devices last reported, and what was rejected and why."""
    from wellworn.core.names import printable
    from wellworn.formats.records import describe_skipped

    rows = [
        (
            # A name comes from the phone, and must not be able to drive the terminal.
            printable(device["name"]) or "(unnamed)",
            device["app"],
            device["last_reported"],
            describe_skipped(Counter(device["rejected"])) or "nothing",
        )
        for device in connect(data).query("GET", "/v1/me/devices", user=name).json()["devices"]
    ]
    if not rows:
        typer.echo(f"No device of {name} has reported yet.", err=True)
        return
    rows.insert(0, ("DEVICE", "APP", "LAST REPORTED", "REJECTED"))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        typer.echo("  ".join(map(str.ljust, row, widths)).rstrip())


@app.command("list")
def list_(data: Data = None) -> None:
    """Print every user's name."""
    for user in connect(data).query("GET", "/v1/users").json()["users"]:
        typer.echo(user["name"])


@app.command()
def token(
    name: str,
    send_only: Annotated[
        bool, typer.Option("--send-only", help="Replace the tokens of all their phones instead.")
    ] = False,
    add: Annotated[bool, typer.Option("--add", help="For one more device: the others keep working.")] = False,
    label: Annotated[str, typer.Option(help="With --add: what to list it as.")] = "",
    data: Data = None,
) -> None:
    """Print a new token for a user. The old ones stop working, unless you give --add."""
    if add and send_only:
        raise InvalidInput("--add makes a full token; `wellworn user setup` makes one for another phone")
    if label and not add:
        raise InvalidInput("--label goes with --add")
    kind = "send" if send_only else "full"
    path, params = ("/v1/me/tokens", {"label": label}) if add else ("/v1/me/token", {"kind": kind})
    typer.echo(connect(data).query("POST", path, user=name, params=params).json()["token"])


@app.command()
def tokens(
    name: str,
    revoke: Annotated[str | None, typer.Option(metavar="ID", help="End this one first.")] = None,
    data: Data = None,
) -> None:
    """Print the id, date and label of each of a user's full tokens."""
    client = connect(data)
    if revoke:
        client.query("DELETE", f"/v1/me/tokens/{quote(revoke, safe='')}", user=name)
    for each in client.query("GET", "/v1/me/tokens", user=name).json()["tokens"]:
        typer.echo(f"{each['id']}  {each['created']}  {each['label']}".rstrip())


@app.command()
def delete(name: str, data: Data = None) -> None:
    """Delete a user and all their data."""
    client = connect(data)
    client.query("GET", "/v1/me", user=name)  # up to here, a failure means that nothing is deleted
    deadline = time.monotonic() + _CONFIRM_WITHIN_S
    while True:
        try:
            with suppress(NotFound):  # an attempt that seemed to fail has gone through
                client.query("DELETE", "/v1/me", user=name)
            break
        except Unavailable as error:
            if time.monotonic() > deadline:
                raise Unavailable(
                    f"{name} may yet be deleted, as the request was sent ({error}). "
                    "Run this again once `wellworn status` is well"
                ) from None
            typer.echo(f"Waiting for the deletion to be confirmed: {error}", err=True)
            time.sleep(2)
    typer.echo(f"Deleted {name}.", err=True)


def _show_setup(
    client: "Client", name: str, address: str, only: AppId | None, qr: bool | None, *, err: bool
) -> None:
    token = client.query("POST", "/v1/me/setup", user=name, params={"ingest_url": address}).json()["token"]
    if qr is None:
        qr = (sys.stderr if err else sys.stdout).isatty() and not is_loopback(address)
    setups = [each for each in app_setups(address, token) if only in (None, each.id)]
    typer.echo("The settings below hold a token that can only send positions.", err=True)
    for each in setups:
        lines = [
            f"\n{typer.style(each.name, bold=True)}",
            *(f"  {step}" for step in each.steps),
            *(f"    {label}: {value}" for label, value in each.settings.items()),
        ]
        if qr and each.link:
            # Fixed colours, so that the code is not inverted on a light terminal.
            lines += (
                typer.style(row, fg="bright_white", bg="black") for row in qr_text(each.link).splitlines()
            )
        typer.echo("\n".join(lines), err=err)

    again = f"wellworn user setup {shlex.quote(name)}"
    if warning := address_warning(address):
        typer.echo(f"\n{warning}", err=True)
    if is_loopback(address):
        typer.echo("Put HTTPS in front, or listen with --host. Then, for settings and QR codes:", err=True)
        typer.echo(f"  {again} --address https://YOUR-HOST", err=True)
    elif not qr and any(each.link for each in setups):
        typer.echo(f"\nFor QR codes:\n  {again} --address {shlex.quote(address)} --qr", err=True)
