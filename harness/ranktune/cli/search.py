"""`ranktune search`."""

from typing import Any

import click

from ranktune.cli.shared import SEARCHING, print_json, shared_options


@click.command("search")
@click.argument("text")
@click.option("--top", type=int, default=10, metavar="N", help="How many hits. Default: 10.")
@shared_options(*SEARCHING)
def command(text: str, top: int, as_json: bool, options: dict[str, Any]) -> None:
    """Show the best hits for a text."""
    from ranktune.api.searching import search
    from ranktune.report.searches import hits_text

    found = search(text, top=top, **options).to_dict()
    if as_json:
        print_json(found)
    else:
        click.echo(hits_text(found))
