"""`ranktune eval`."""

import os
from typing import Any

import click

from ranktune.cli.shared import SEARCHING, print_result, shared_options


@click.command("eval")
@click.option("--run", metavar="FILE", help="Measure this TREC run file instead of searching.")
@click.option("--write-run", metavar="FILE", help="Write the hits as a TREC run file.")
@click.option("--depth", type=int, metavar="N", help="Hits a query for --write-run. Default: 1000.")
@shared_options(*SEARCHING, "measure", "output")
def command(options: dict[str, Any], as_json: bool, **own: Any) -> None:
    """Measure one setting, or a run file."""
    if own["run"]:
        # Starting NumPy's pool of threads takes longer than measuring a small run does.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from ranktune.api.measure.evaluating import evaluate

    result = evaluate(**own, **options)
    print_result(result, as_json)
