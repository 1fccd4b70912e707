"""What people do without ranktune: close the index, update it, open it, and run every query."""

import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager

import orjson
from ranktune.api.session.session import Session
from ranktune.engine.connect import connect
from ranktune.options import Options
from ranktune.tuning.space import build_space

WARM_UP_SECONDS = 6
TRIALS = 15


@contextmanager
def running(url: str | None) -> Iterator[str]:
    """The URL of the given engine, or of a local one that lasts as long as the benchmark."""
    with connect(Options(engine=url or "local")) as engine:
        print(f"Engine: {engine.description}\n")
        yield engine.url


def seconds_a_trial(
    session: Session, trials: int = TRIALS, warm_up: float = WARM_UP_SECONDS
) -> float:
    """The median of warm trials. Building requests and measuring the hits are not counted."""
    settings = build_space(session.ranking.knobs, session.baseline, session.options).settings()
    rows = (settings.row(number * 7919 % len(settings)) for number in range(10**9))
    warm_at = time.perf_counter() + warm_up
    while time.perf_counter() < warm_at:
        _trial(session, next(rows))
    return statistics.median(_trial(session, next(rows)) for _ in range(trials))


def _trial(session: Session, setting: dict[str, float | str]) -> float:
    lean = {"size": session.measures[0].depth, "_source": False, "track_total_hits": False}
    bodies = (session.ranking.request(query, setting) for query in session.collection.queries)
    searches = b"".join(b"{}\n" + orjson.dumps(body | lean) + b"\n" for body in bodies)
    started = time.perf_counter()
    session.index.set_similarities(session.ranking.similarities(setting))
    keep = {"filter_path": "responses.status,responses.hits.hits._id"}
    answer = session.index.request("POST", "_msearch", searches, keep)
    seconds = time.perf_counter() - started
    if any(response["status"] != 200 for response in answer["responses"]):
        raise RuntimeError("A search of the engine loop failed.")
    return seconds
