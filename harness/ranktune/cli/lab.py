"""`ranktune lab`."""

import time
from contextlib import suppress
from typing import Any

import click

from ranktune.cli.shared import SEARCHING, print_json, shared_options


@click.command("lab")
@click.option(
    "--ratings",
    metavar="FILE",
    default="lab-ratings.csv",
    help="Where your ratings go. Default: lab-ratings.csv.",
)
@click.option("--port", type=int, default=0, metavar="N", help="Default: any that is free.")
@click.option("--open", "launch", is_flag=True, help="Open the page in your browser.")
@shared_options(*SEARCHING, "measure")
def command(options: dict[str, Any], ratings: str, port: int, launch: bool, as_json: bool) -> None:
    """Move sliders, watch documents move, and rate them."""
    from ranktune.api.lab.opening import open_lab

    with open_lab(ratings=ratings, port=port, **options) as address, suppress(KeyboardInterrupt):
        if as_json:
            print_json({"url": address, "ratings": ratings})
        else:
            click.echo(f"The lab is at {address}\nRatings go to {ratings}. Ctrl-C stops it.")
        if launch:
            click.launch(address)
        while True:
            time.sleep(3600)
