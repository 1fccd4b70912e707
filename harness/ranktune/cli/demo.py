"""`ranktune demo`."""

from typing import Any

import click

from ranktune.cli.shared import shared_options
from ranktune.cli.tune import new_folder, show


@click.command("demo")
@shared_options("--engine", "--image", "--engine_version", "--seed", "output")
def command(options: dict[str, Any], as_json: bool) -> None:
    """Tune the bundled collection of Indonesian recipes."""
    from ranktune.api.tune.tuning import demo

    # A ranktune.toml in this folder describes the user's own data.
    options = options | {"config": None, "out": options.get("out") or new_folder()}
    show(demo(**options), options["out"], as_json)
