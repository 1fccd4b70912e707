"""The `ranktune` command: finds a subcommand, and turns errors into exit statuses."""

import atexit
import gc
import os
import signal
import sys
from importlib import import_module
from typing import Any

import click

from ranktune.errors import RanktuneError

COMMANDS = (
    *("demo", "tune", "eval", "check", "search", "explain", "compare", "gate"),
    *("load", "apply", "init", "qrels", "inspect", "report", "lab", "engine"),
)
INTERRUPTED = 130


class _Commands(click.Group):
    """Each command is the `command` of its own module, which imports its API only when run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"ranktune.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RanktuneError as error:
            _fail(str(error), error.exit_status)
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            _fail(f"{place}{error.strerror or error}", RanktuneError.exit_status)
        except KeyboardInterrupt:
            _fail("Interrupted.", INTERRUPTED)


def _fail(message: str, status: int) -> None:
    click.echo(f"ranktune: {message}", err=True)
    sys.exit(status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ranktune")
def cli() -> None:
    """Tune and check relevance on Elasticsearch and OpenSearch."""


def main() -> None:
    # A fifth of a short command would go on the collector walking modules, and again at exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Nothing here multiplies large matrices, so a pool of BLAS threads would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A cancelled CI job or a closed terminal has to clean up just as Ctrl-C does.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    cli(prog_name="ranktune")
