"""Holding the replay to the engine, hit for hit and bit for bit, before anything rests on it."""

from collections.abc import Sequence
from math import isclose
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ranktune.collection.types import Hit, Hits, Query
from ranktune.errors import InputError, NotReplayableError
from ranktune.evaluation.scores import score_hits
from ranktune.scoring.dsl.opaque import is_approximate
from ranktune.scoring.settings import Settings
from ranktune.scoring.values import Setting
from ranktune.tuning.evaluator import table

if TYPE_CHECKING:
    from ranktune.api.session.session import Session

_OTHER_SETTINGS = 2
_QUERIES_FOR_OTHERS = 40
_QUERIES_HIT_BY_HIT = 300
_PAST_THE_CUT_OFF = 10
MEASURE_TOLERANCE = 1e-6
_COLUMN_TOLERANCE = 1e-5


class Answer(NamedTuple):
    where: str
    queries: Sequence[Query]
    setting: Setting
    hits: Hits


def page_depth(session: "Session") -> int:
    """Hits to fetch: enough for every measure, and to see a tie across the cut-off."""
    depth = max(measure.depth for measure in session.measures)
    # A rescored page changes with its size, so it is asked for just as the sweep replays it.
    query = session.collection.queries[0]
    rescored = session.index and "rescore" in session.ranking.request(query, session.baseline)
    return depth if rescored else min(depth + _PAST_THE_CUT_OFF, max(depth, 10_000))


def prove(session: "Session", settings: Settings) -> None:
    """Raises `NotReplayableError`, with the first hit that differs."""
    deployed, depth = session.as_deployed, page_depth(session)
    for where, queries, setting, hits in engine_answers(session, settings):
        queries = queries[:: -(-len(queries) // _QUERIES_HIT_BY_HIT)]
        hits = {query.id: hits[query.id] for query in queries}
        replayed = deployed.replayer.hits(setting, depth, queries)
        approximate = any(map(is_approximate, deployed.replayer.plans(setting, queries)))
        compare_hits(hits, replayed, where, approximate)


def prove_measures(session: "Session") -> None:
    """The sweep's own value for every query at the baseline, against that of the engine's hits."""
    deployed, measure = session.as_deployed, session.measures[0]
    queries, baseline = deployed.collection.queries, deployed.baseline
    swept = table(deployed.replayer, Settings.of([baseline]), measure)[:, 0]
    if any(map(is_approximate, deployed.replayer.plans(baseline))):
        return  # Hits that all but tie may change places, and the engine rescores the finalists.
    real = score_hits(deployed.baseline_hits, queries, deployed.collection.judgments, measure)
    for at in np.flatnonzero(np.abs(swept - real) > MEASURE_TOLERANCE)[:1]:
        raise NotReplayableError(
            f"the replay differs from the engine at the baseline: query {queries[at].id} has "
            f"{measure.name} {real[at]:.6f} on the engine and {swept[at]:.6f} in the replay"
        )


def engine_answers(session: "Session", settings: Settings) -> list[Answer]:
    """The baseline for all queries, and some of the other query parameters for a sample."""
    deployed, depth = session.as_deployed, page_depth(session)
    queries = deployed.collection.queries
    answers = [Answer("the baseline", queries, deployed.baseline, deployed.baseline_hits)]
    random = np.random.default_rng(session.options.seed)
    sample = [queries[i] for i in np.sort(random.permutation(len(queries))[:_QUERIES_FOR_OTHERS])]
    free = [name for name, knob in deployed.ranking.knobs.items() if knob.cost == "query"]
    for row in random.integers(len(settings), size=4 * _OTHER_SETTINGS):
        changes = {name: value for name, value in settings.row(row).items() if name in free}
        setting = deployed.baseline | changes
        if len(answers) <= _OTHER_SETTINGS and all(setting != known.setting for known in answers):
            where = ", ".join(f"{name}={value}" for name, value in changes.items())
            answers.append(Answer(where, sample, setting, deployed.search(sample, setting, depth)))
    return answers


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
        approximate = any(map(is_approximate, deployed.plans(sample, deployed.baseline)))
        replayed = deployed.replay(sample, deployed.baseline, depth)
        compare_hits(engine_hits, replayed, "the baseline", approximate)
        return session.replay(queries, setting, depth)
    except NotReplayableError as error:
        raise InputError(
            f"The index {session.options.index} is only read, so another similarity has to be "
            f"replayed, but {str(error).rstrip('.')}. Load a copy with --corpus and --mapping."
        ) from error


def compare_hits(engine: Hits, replayed: Hits, where: str, approximate: bool = False) -> None:
    """A column of the engine's own scores, once weighted, is right only to its last few bits."""
    for query, theirs in engine.items():
        ours = replayed[query]
        place = _first_difference(theirs, ours, _COLUMN_TOLERANCE if approximate else 0.0)
        if place is not None:
            raise NotReplayableError(
                f"the replay differs from the engine at {where}: for query {query}, rank "
                f"{place + 1} is {_shown(theirs, place)} on the engine and {_shown(ours, place)} "
                "in the replay"
            )


def _first_difference(theirs: list[Hit], ours: list[Hit], tolerance: float) -> int | None:
    scores = np.array([hit.score for hit in theirs], dtype=np.float32).tolist()
    by_id = {hit.id: score for hit, score in zip(theirs, scores, strict=True)}
    for place, (their, score, our) in enumerate(zip(theirs, scores, ours, strict=False)):
        # Within the tolerance, hits that all but tie may change places.
        as_good = tolerance and isclose(by_id.get(our.id, scores[-1]), score, rel_tol=tolerance)
        if not ((their.id == our.id or as_good) and isclose(our.score, score, rel_tol=tolerance)):
            return place
    return None if len(theirs) == len(ours) else min(len(theirs), len(ours))


def _shown(hits: list[Hit], place: int) -> str:
    return f"{hits[place].id} ({np.float32(hits[place].score)!s})" if place < len(hits) else "empty"
