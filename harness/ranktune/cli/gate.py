"""`ranktune gate`."""

from typing import Any

import click

from ranktune.cli.compare import markdown_flag, sheet_flag
from ranktune.cli.shared import SEARCHING, print_result, shared_options


@click.command("gate")
@click.option("--baseline", required=True, metavar="FILE", help="The scores to hold.")
@click.option("--update", is_flag=True, help="Write the baseline from the present configuration.")
@click.option(
    "--max-drop", type=float, metavar="X", help="How far a measure may fall. Default: 0.005."
)
@click.option("--junit", metavar="FILE", help="Write the checks as JUnit XML.")
@markdown_flag
@sheet_flag
@shared_options(*SEARCHING, "measure", "pins", "output")
def command(options: dict[str, Any], as_json: bool, **own: Any) -> None:
    """Fail if search has become worse than a baseline."""
    from ranktune.api.measure.gating import gate

    result = gate(**{name: value for name, value in own.items() if value is not None}, **options)
    print_result(result, as_json, failed=not result.passed)
