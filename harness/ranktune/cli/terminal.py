"""Progress on standard error: bars on a terminal, and a line per stage in a log."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from ranktune.progress import Advance

if TYPE_CHECKING:
    from rich.progress import Progress


class Terminal:
    def __init__(self) -> None:
        self._bars: Progress | None = None

    def say(self, message: str) -> None:
        if self._bars:
            self._bars.console.print(message, markup=False, highlight=False, emoji=False)
        else:
            click.echo(message, err=True)

    @contextmanager
    def task(self, description: str, total: float | None) -> Iterator[Advance]:
        if not sys.stderr.isatty():
            self.say(f"{description}...")
            yield lambda amount: None
            return
        with self._showing() as bars:
            task = bars.add_task(description, total=total)
            try:
                yield lambda amount: bars.advance(task, amount)
            finally:
                bars.remove_task(task)

    @contextmanager
    def _showing(self) -> Iterator["Progress"]:
        if self._bars:
            yield self._bars
            return
        from rich import console, progress

        with progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            console=console.Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        ) as self._bars:
            try:
                yield self._bars
            finally:
                self._bars = None
