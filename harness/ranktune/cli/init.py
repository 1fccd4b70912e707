"""`ranktune init`: write ranktune.toml."""

from typing import Any

import click

from ranktune.cli.shared import SEARCHING, print_json, shared_options


@click.command("init")
@click.option("--force", is_flag=True, help="Write an existing file anew, keeping its options.")
@shared_options(*SEARCHING, "measure", "tune", "pins", "output")
def command(force: bool, options: dict[str, Any], as_json: bool) -> None:
    """Check these options and save them in ranktune.toml."""
    from ranktune.api.initialising import init

    written = init(force=force, **options)
    if as_json:
        print_json(written.to_dict())
        return
    ready = "qrels" in written.options or "collection" in written.options
    advice = "Next: ranktune tune" if ready else "Name your documents and judgments in it."
    click.echo(f"Wrote {written.path}. {advice}")
