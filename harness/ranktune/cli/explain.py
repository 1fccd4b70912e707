"""`ranktune explain`."""

from typing import Any

import click

from ranktune.cli.shared import SEARCHING, print_json, shared_options


@click.command("explain")
@click.argument("text")
@click.argument("doc")
@shared_options(*SEARCHING)
def command(text: str, doc: str, as_json: bool, options: dict[str, Any]) -> None:
    """Take one document's score apart."""
    from ranktune.api.searching import explain
    from ranktune.report.searches import explanation_text

    explained = explain(text, doc, **options).to_dict()
    if as_json:
        print_json(explained)
    else:
        click.echo(explanation_text(explained))
