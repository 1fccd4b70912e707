"""`ranktune check`."""

import sys
from typing import Any

import click

from ranktune.cli.shared import SEARCHING, print_json, shared_options


@click.command("check")
@click.option("--top", default=100, metavar="N", help="Hits to check for each query. Default: 100.")
@shared_options(*SEARCHING)
def command(options: dict[str, Any], as_json: bool, top: int) -> None:
    """Check the engine's scores against a reference, and name the cause of each difference."""
    from ranktune.api.check.checking import check

    result = check(top=top, **options)
    if as_json:
        print_json(result.to_dict())
    else:
        click.echo(result)
    if not result.passed:
        sys.exit(1)
