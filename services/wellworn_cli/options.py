"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer
from platformdirs import user_data_path

DEFAULT_DATA = user_data_path("wellworn")
DEFAULT_PORT = 8000

Data = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        envvar="WELLWORN_DATA",
        file_okay=False,
        help="The data folder of a local instance.",
        show_default=str(DEFAULT_DATA),
    ),
]
Host = Annotated[str, typer.Option(envvar="WELLWORN_HOST", help="The address to listen on.")]
Port = Annotated[int, typer.Option(envvar="WELLWORN_PORT", min=0, max=65535, help="The port to listen on.")]
