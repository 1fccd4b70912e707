"""What commands have in common: flags made from `Options`, progress, and `--json`."""

import functools
import sys
from collections.abc import Callable
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

import click

from ranktune.options import Options

Command = Callable[..., None]
SEARCHING = ("data", "engine", "index", "query")
"""The groups of options that say what to search, where and how."""


def shared_options(*names: str) -> Callable[[Command], Command]:
    """Add these groups or single options, with `--config` and `--json`, and show progress.

    The command receives `as_json`, its own parameters, and `options`: the keywords for the API.
    """
    chosen = [
        option
        for option in fields(Options)
        if option.metadata["group"] in names or f"--{option.name}" in names
    ]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(config: str | None, **parameters: Any) -> None:
            from ranktune.cli.terminal import Terminal
            from ranktune.progress import listening

            given = {option.name: parameters.pop(option.name) for option in chosen}
            options = {name: value for name, value in given.items() if value not in (None, (), {})}
            default = Path("ranktune.toml")
            options["config"] = config or (default if default.is_file() else None)
            with listening(Terminal()):
                command(options=options, **parameters)

        decorated: Command = json_flag(run)
        decorated = click.option(
            "--config", metavar="FILE", help="Options in TOML. Default: ./ranktune.toml."
        )(decorated)
        for option in reversed(chosen):
            decorated = _flag(option)(decorated)
        return decorated

    return decorate


json_flag = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def print_json(value: Any) -> None:
    import orjson

    style = orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
    sys.stdout.buffer.write(orjson.dumps(value, option=style))
    sys.stdout.flush()


def print_result(result: Any, as_json: bool, failed: bool = False) -> None:
    if as_json:
        print_json(result.to_dict())
    else:
        click.echo(result)
    if failed:
        sys.exit(1)


def _flag(option: Field[Any]) -> Callable[[Command], Command]:
    about = option.metadata
    flag = "--" + option.name.replace("_", "-")
    if option.type is bool:
        return click.option(flag, is_flag=True, default=None, help=about["help"])
    shown = f" Default: {option.default}." if isinstance(option.default, str | int | float) else ""
    return click.option(
        flag,
        metavar=about["metavar"],
        help=about["help"] + shown,
        multiple=bool(about.get("many") or about.get("pairs")),
        callback=_pairs if about.get("pairs") else None,
    )


def _pairs(context: click.Context, flag: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for pair in given:
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not (name and equals):
            raise click.BadParameter(f'"{pair}" is not {flag.metavar}.')
        if name in pairs:
            raise click.BadParameter(f"{name} is given twice. Give it once.")
        pairs[name] = value
    return pairs
