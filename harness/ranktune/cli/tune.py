"""`ranktune tune`."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ranktune.cli.shared import SEARCHING, print_json, shared_options

if TYPE_CHECKING:
    from ranktune.api.tune.tuned import Tuned


@click.command("tune")
@shared_options(*SEARCHING, "measure", "tune", "pins", "output")
def command(options: dict[str, Any], as_json: bool) -> None:
    """Sweep settings, choose one, and confirm it."""
    from ranktune.api.tune.tuning import tune
    from ranktune.config import build_options

    out = build_options(options).out or new_folder()
    show(tune(**options | {"out": out}), out, as_json)


def new_folder() -> Path:
    """Without `--out`, no run is lost and none replaces another."""
    return Path("ranktune-out", f"{datetime.now():%Y%m%d-%H%M%S}")


def show(result: "Tuned", out: str | Path, as_json: bool) -> None:
    if as_json:
        print_json(result.to_dict() | {"out": str(out)})
    else:
        click.echo(f"\n{result}\nReport    {Path(out, 'report.html')}")
