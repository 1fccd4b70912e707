"""`ranktune engine`: keep an engine running between commands."""

from typing import TYPE_CHECKING, Any

import click

from ranktune.cli.shared import json_flag, print_json, shared_options

if TYPE_CHECKING:
    from ranktune.api.engines import Status


@click.group("engine")
def command() -> None:
    """Keep an engine running between commands."""


@command.command()
@shared_options("--engine", "--image", "--engine_version")
def up(options: dict[str, Any], as_json: bool) -> None:
    """Start an engine that --engine auto then uses."""
    from ranktune.api.engines import engine_up

    _show(engine_up(**options), as_json)


@command.command()
@json_flag
def status(as_json: bool) -> None:
    """Say whether it is up, and where."""
    from ranktune.api.engines import engine_status

    _show(engine_status(), as_json)


@command.command()
@json_flag
def down(as_json: bool) -> None:
    """Stop it, and delete its indices."""
    from ranktune.api.engines import engine_down

    stopped = engine_down()
    if as_json:
        print_json({"running": False, "stopped": stopped})
    else:
        click.echo("The engine has stopped." if stopped else "No engine was up.")


def _show(state: "Status", as_json: bool) -> None:
    if as_json:
        print_json(state.to_dict())
    elif state.running:
        click.echo(f"{state.description} ({state.kind}) is up at {state.url}")
    else:
        click.echo("No engine is up. Start one with: ranktune engine up")
