"""Holding the replay to the engine, hit for hit and bit for bit, before anything rests on it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ranktune.collection.types import Hit, Hits, Query
from ranktune.errors import InputError, NotReplayableError
from ranktune.scoring.settings import Settings
from ranktune.scoring.values import Setting

if TYPE_CHECKING:
    from ranktune.api.session import Session

_OTHER_SETTINGS = 2
_QUERIES_FOR_OTHERS = 40
_PAST_THE_CUT_OFF = 10


def page_depth(session: "Session") -> int:
    """Hits to fetch: enough for every measure, and to see a tie across the cut-off."""
    depth = max(measure.depth for measure in session.measures)
    # A rescored page changes with its size, so it is asked for just as the sweep replays it.
    query = session.collection.queries[0]
    rescored = session.index and "rescore" in session.ranking.request(query, session.baseline)
    return depth if rescored else min(depth + _PAST_THE_CUT_OFF, max(depth, 10_000))


def prove(session: "Session", settings: Settings) -> None:
    """On the baseline for all queries, and on some of the other query parameters for a sample."""
    deployed, depth = session.as_deployed, page_depth(session)
    queries, replayer = deployed.collection.queries, deployed.replayer
    _compare(deployed.baseline_hits, replayer.hits(deployed.baseline, depth), "the baseline")

    random = np.random.default_rng(session.options.seed)
    sample = [queries[i] for i in np.sort(random.permutation(len(queries))[:_QUERIES_FOR_OTHERS])]
    free = [name for name, knob in deployed.ranking.knobs.items() if knob.cost == "query"]
    tried = [deployed.baseline]
    for row in random.integers(len(settings), size=4 * _OTHER_SETTINGS):
        changes = {name: value for name, value in settings.row(row).items() if name in free}
        setting = deployed.baseline | changes
        if setting not in tried and len(tried) <= _OTHER_SETTINGS:
            tried.append(setting)
            spelled = ", ".join(f"{name}={value}" for name, value in changes.items())
            engine_hits = deployed.search(sample, setting, depth)
            _compare(engine_hits, replayer.hits(setting, depth, sample), spelled)


def replay_unheld(
    session: "Session", queries: Sequence[Query], setting: Setting, depth: int
) -> Hits:
    """The hits that a user's index would give with another similarity."""
    deployed, sample = session.as_deployed, queries[:_QUERIES_FOR_OTHERS]
    knobs = session.ranking.knobs
    try:
        for name, knob in knobs.items():
            if knob.held and setting[name] != knob.baseline:
                raise NotReplayableError(knob.held)
        engine_hits = deployed.search(sample, deployed.baseline, depth)
        _compare(engine_hits, deployed.replay(sample, deployed.baseline, depth), "the baseline")
        return session.replay(queries, setting, depth)
    except NotReplayableError as error:
        raise InputError(
            f"The index {session.options.index} is only read, so another similarity has to be "
            f"replayed, but {str(error).rstrip('.')}. Load a copy with --corpus and --mapping."
        ) from error


def _compare(engine: Hits, replayed: Hits, where: str) -> None:
    for query, theirs in engine.items():
        ours = replayed[query]
        same_ids = [hit.id for hit in theirs] == [hit.id for hit in ours]
        if same_ids and np.array_equal(_bits(theirs), _bits(ours)):
            continue
        rank = next(
            place
            for place in range(max(len(theirs), len(ours)))
            if _shown(theirs, place) != _shown(ours, place)
        )
        raise NotReplayableError(
            f"the replay differs from the engine at {where}: for query {query}, rank {rank + 1} is "
            f"{_shown(theirs, rank)} on the engine and {_shown(ours, rank)} in the replay"
        )


def _bits(hits: list[Hit]) -> np.ndarray:
    return np.array([hit.score for hit in hits], dtype=np.float32)


def _shown(hits: list[Hit], place: int) -> str:
    return f"{hits[place].id} ({np.float32(hits[place].score)!s})" if place < len(hits) else "empty"
