"""`ranktune check`."""

from typing import Any

import click

from ranktune.cli.shared import SEARCHING, print_result, shared_options


@click.command("check")
@click.option("--top", default=100, metavar="N", help="Hits to check for each query. Default: 100.")
@shared_options(*SEARCHING)
def command(options: dict[str, Any], as_json: bool, top: int) -> None:
    """Check the engine's scores against a reference, and name the cause of each difference."""
    from ranktune.api.check.checking import check

    result = check(top=top, **options)
    print_result(result, as_json, failed=not result.passed)
