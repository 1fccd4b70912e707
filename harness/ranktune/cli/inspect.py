"""`ranktune inspect`: the pipeline step by step, term statistics, and the weight matrix."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ranktune.cli.shared import Command, print_json, shared_options

_DOCUMENTS = ("--collection", "--corpus", "--id_field", "index")


def _top(default: int) -> Callable[[Command], Command]:
    return click.option(
        "--top",
        type=click.IntRange(min=1),
        default=default,
        metavar="N",
        help=f"How many terms to show. Default: {default}.",
    )


@click.group("inspect")
def command() -> None:
    """Look inside the pipeline and the index. No engine is needed."""


@command.command()
@click.argument("text")
@shared_options(*_DOCUMENTS)
def tokens(text: str, as_json: bool, options: dict[str, Any]) -> None:
    """Show TEXT after each step of the pipeline."""
    from ranktune.api.inspecting import inspect_tokens
    from ranktune.report.inspection import tokens_text

    result = inspect_tokens(text, **options).to_dict()
    print_json(result) if as_json else click.echo(tokens_text(result))


@command.command()
@click.argument("words", nargs=-1)
@_top(25)
@shared_options(*_DOCUMENTS, "--model")
def terms(words: tuple[str, ...], top: int, as_json: bool, options: dict[str, Any]) -> None:
    """Show df, idf, Zipf's law and stop-word candidates; for WORDS, or the commonest terms."""
    from ranktune.api.inspecting import inspect_terms
    from ranktune.report.inspection import terms_text

    result = inspect_terms(words=words, top=top, **options).to_dict()
    print_json(result) if as_json else click.echo(terms_text(result))


@command.command()
@click.argument("words", nargs=-1)
@click.option("--doc", "docs", multiple=True, metavar="ID", help="Only this document. Repeatable.")
@click.option("--csv", type=Path, metavar="FILE", help="Write every weight: doc, term, weight.")
@_top(25)
@shared_options(*_DOCUMENTS, "--model", "--set")
def weights(
    words: tuple[str, ...],
    docs: tuple[str, ...],
    csv: Path | None,
    top: int,
    as_json: bool,
    options: dict[str, Any],
) -> None:
    """Show the document-term matrix under --model; for WORDS, or for all terms."""
    from ranktune.api.inspecting import inspect_weights
    from ranktune.api.outputs import refuse_overwriting
    from ranktune.config import build_options
    from ranktune.report.inspection import weights_text

    refuse_overwriting([csv], build_options(options))
    result = inspect_weights(words=words, docs=docs, **options)
    if csv:
        result.write_csv(csv)
    print_json(result.to_dict()) if as_json else click.echo(weights_text(result.to_dict(), top))
