"""`ranktune load`: build an index that stays."""

from typing import Any

import click

from ranktune.cli.shared import print_json, shared_options


@click.command("load")
@click.option("--index", "name", metavar="NAME", help="The new index. Default: the data's name.")
@shared_options(
    *("--collection", "--corpus", "--id_field", "index"),
    *("--engine", "--ca_cert", "--client_cert", "--client_key"),
    *("--template", "--model", "--set", "--sort", "--popularity", "--recency"),
)
def command(name: str | None, options: dict[str, Any], as_json: bool) -> None:
    """Load a corpus into a new index that stays."""
    from ranktune.api.loading import load

    loaded = load(index=name, **options)
    if as_json:
        print_json(loaded.to_dict())
    else:
        click.echo(f"Loaded {loaded.documents:,} documents into {loaded.index} on {loaded.engine}")
