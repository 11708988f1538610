"""`easg serve`: run the site on this machine."""

import os
from pathlib import Path

import click
lazy import django

from easg.errors import EasgError
from easg.extras import require_server_extra
from easg.options import download_option, resolve_data_directory
lazy from evaluation.datasets import require_source_directory
lazy from leaderboard.__main__ import load_site_settings
lazy from leaderboard.core.exceptions import ServiceError
lazy from leaderboard.server import local_server
lazy from leaderboard.server.startup import claim_local_site


@click.command("serve")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    envvar="EASG_PORT",
    metavar="N",
    show_default=True,
    help="On 127.0.0.1; 0 selects a free port.",
)
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A clone of the authors' repository.",
)
@download_option
def serve_site(port: int, data: Path | None, download: bool) -> None:
    """Run the site, a worker and the sweeper on this machine.

    State is kept in $EASG_HOME (default ./var). A new site without either option gets synthetic sample data.
    """
    if not hasattr(os, "fork"):
        raise EasgError("The server runs on Linux and macOS. On Windows, run it inside WSL.")
    require_server_extra("serve")
    load_site_settings()
    try:
        listener = claim_local_site(port)
        if data_directory := resolve_data_directory(data, download):
            require_source_directory(data_directory)
        # `local_server` imports models, so its lazy import must resolve after this call.
        django.setup()
        local_server.run_local_server(listener, data_directory)
    except ServiceError as error:
        raise EasgError(str(error)) from None


command = serve_site
