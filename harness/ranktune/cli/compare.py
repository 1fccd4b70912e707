"""`ranktune compare`."""

from typing import Any

import click

from ranktune.cli.shared import SEARCHING, print_result, shared_options

sheet_flag = click.option(
    "--sheet", metavar="FILE", help="Where unjudged hits go, if they matter. Default: to-rate.csv."
)
markdown_flag = click.option("--markdown", metavar="FILE", help="Write the result as Markdown.")


@click.command("compare")
@click.argument("before", metavar="A")
@click.argument("after", metavar="B")
@markdown_flag
@sheet_flag
@shared_options(*SEARCHING, "measure", "output")
def command(options: dict[str, Any], as_json: bool, **own: Any) -> None:
    """Say whether B ranks better than A.

    Each is a run file, a saved result, a model such as tfidf, a TOML file of options, changes such
    as "k1=2,analyzer=english", or the word baseline for no change.
    """
    from ranktune.api.measure.comparing import compare

    result = compare(**own, **options)
    print_result(result, as_json)
