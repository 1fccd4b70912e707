"""The lab: a page on loopback where sliders move documents."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ranktune.api.keywords import checked_keywords
from ranktune.api.lab.bench import Bench
from ranktune.api.lab.ratings import Ratings
from ranktune.api.session.opening import open_session
from ranktune.config import build_options
from ranktune.errors import InputError, NotReplayableError
from ranktune.options import Data
from ranktune.progress import task
from ranktune.report.lab_server import listening_socket, serving


@checked_keywords
@contextmanager
def open_lab(
    collection: Data = None,
    *,
    ratings: str | Path = "lab-ratings.csv",
    port: int = 0,
    **options: Any,
) -> Iterator[str]:
    """Serve the lab while the block runs, and give its address, which holds its key.

    Ratings go to the file `ratings`. Port 0 takes any free one.
    """
    chosen = build_options({"collection": collection, **options})
    saved = Ratings(Path(ratings))
    with ExitStack() as stack:
        listener = stack.enter_context(listening_socket(port))
        session = stack.enter_context(open_session(chosen, judged=False))
        try:
            with task("Preparing the lab"):
                bench = Bench(session, saved, stack.enter_context(ExitStack()))
                bench.prepare()
        except NotReplayableError as error:
            raise InputError(
                f"The lab ranks by replay, but {str(error).rstrip('.')}. `tune` can sweep on the "
                "engine instead, and `check` names the cause of a difference."
            ) from error
        yield stack.enter_context(serving(bench, listener))
