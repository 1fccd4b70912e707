"""`ranktune qrels`: lint, convert and pool."""

from typing import Any

import click

from ranktune.cli import pool
from ranktune.cli.shared import print_json, print_result, shared_options

_JUDGMENTS = ("--collection", "--queries", "--qrels", "--split", "--grades", "--template")


@click.group("qrels", commands=[pool.command])
def command() -> None:
    """Check, convert and extend judgments."""


@command.command()
@click.option("--gain", type=float, help="The gain that should be provable. Default: 0.02.")
@click.option("--spread", type=float, help="How it varies between queries. Default: 0.08.")
@click.option("--strict", is_flag=True, help="Exit with status 1 if there is a problem.")
@shared_options(*_JUDGMENTS, "--corpus", "--id-field", "--unjudged", "engine")
def lint(options: dict[str, Any], as_json: bool, strict: bool, **own: Any) -> None:
    """Find missing documents, conflicts, disagreement and too few queries."""
    from ranktune.api.linting import lint_qrels

    given = {name: value for name, value in own.items() if value is not None}
    result = lint_qrels(**given, **options)
    print_result(result, as_json, failed=strict and not result.passed)


@command.command()
@click.option(
    "--to",
    metavar="FORMAT",
    help="trec, beir, csv, json, quepid, rre, rank_eval, workbench or ranklib."
    " Default: by the suffix of --out.",
)
@click.option("--out", metavar="FILE", help="Write here, not to standard output.")
@click.option("--queries-out", metavar="FILE", help="Write the queries too: .jsonl, .csv or .tsv.")
@click.option("--round", is_flag=True, help="Round fractional grades, halves upward.")
@shared_options(*_JUDGMENTS, "--index")
def convert(options: dict[str, Any], as_json: bool, **own: Any) -> None:
    """Write judgments in another format."""
    from ranktune.api.converting import convert_qrels

    result = convert_qrels(**own, **options)
    if as_json:
        print_json(result.to_dict())
    elif result.path:
        click.echo(
            f"Wrote {result.path} as {result.format}: {result.queries:,} queries,"
            f" {result.judgments:,} judgments."
        )
    else:
        click.echo(result.text.encode(), nl=False)
