"""The gate's checks: present hits against a baseline, like for like."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ranktune.collection.types import Hits, Judgments, Query
from ranktune.errors import InputError
from ranktune.evaluation.baseline import DECIMALS, PAGE, Baseline, Changes, hits_kept
from ranktune.evaluation.comparison import Difference, Side
from ranktune.evaluation.measures import Measure
from ranktune.evaluation.pins import Pins
from ranktune.evaluation.placing import place_all
from ranktune.evaluation.scores import top_grade
from ranktune.evaluation.summary import summarise

_NAMED = 5
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f]")


class Check(NamedTuple):
    name: str
    passed: bool
    message: str


def comparable_sides(
    baseline: Baseline,
    changes: Changes,
    present: Side,
    judgments: Judgments,
    measures: Sequence[Measure],
) -> tuple[Side, Side]:
    """Both sides on the queries that they share, and under the present judgments.

    The baseline's hits are scored again where enough of them were kept. Where they were not, its
    scores stand, and a query whose judgments changed is left out.
    """
    kept = hits_kept(measures)
    deep = [measure for measure in measures if measure.depth > kept]
    left_out = {*changes.added, *changes.reworded, *(changes.rejudged if deep else ())}
    queries = [query for query in present.summary.queries if query.id not in left_out]
    rescaled = baseline.top_grade != top_grade(judgments) and any(
        measure.family == "ERR" and measure.top_grade is None for measure in deep
    )
    if rescaled or not any(query.weight for query in queries):
        raise InputError(
            f"Nothing can be compared with the baseline: {_changed(changes, baseline, present)}. "
            "Write a new one with --update."
        )
    old_hits, new_hits = baseline.hits, present.hits or {}
    old, new = (
        summarise(place_all(hits, queries, judgments), queries, judgments, measures)
        for hits in (old_hits, new_hits)
    )
    for name in (measure.name for measure in deep):
        saved = np.array([baseline.queries[query.id].scores[name] for query in queries])
        unmoved = np.abs(saved - new.values[name]) < 10.0**-DECIMALS
        old.values[name] = np.where(unmoved, new.values[name], saved)
        old.coverage[name] = baseline.coverage[name]
    before = Side("baseline", replace(old, tie_share=baseline.tie_share), old_hits)
    if measures[0] in deep:
        # Unjudged hits and moved documents cannot be weighed on a part of the ranking.
        before = before._replace(hits=None)
    return before, present._replace(summary=new)


def measure_checks(difference: Difference, max_drop: float) -> Iterator[Check]:
    for name, test in difference.tests.items():
        old, new = (side.summary.means[name] for side in (difference.before, difference.after))
        passed = round(test.gain + max_drop, 9) >= 0
        decimals = 3 if passed or round(test.gain + max_drop, 3) else 6
        message = (
            f"{name} {old:.3f} -> {new:.3f} ({test.gain:+.{decimals}f}, allowed "
            f"-{max(f'{max_drop:.3f}', f'{max_drop:g}', key=len)}); "
            f"{test.losses} of {len(difference.after.summary.queries)} queries are worse"
        )
        if not passed and unjudged_may_explain(difference, name, max_drop):
            message += "; unjudged hits may explain the drop"
        yield Check(name, passed, message)


def page_checks(before: Hits, after: Hits, queries: Sequence[Query]) -> Iterator[Check]:
    for name, least, what in (
        ("no hits", 1, "no hits"),
        ("short pages", PAGE, f"fewer than {PAGE} hits"),
    ):
        old, new = (
            {query.id: query.text for query in queries if len(hits.get(query.id, ())) < least}
            for hits in (before, after)
        )
        message = f"queries with {what}: {len(old)} -> {len(new)}"
        if fresh := [label(query, text) for query, text in new.items() if query not in old]:
            message += f"; now also {_some(fresh)}"
        yield Check(name, len(new) <= len(old), message)


def pin_checks(pins: Pins, hits: Hits) -> Iterator[Check]:
    texts = {query.id: query.text for query in pins.queries}
    for pin in pins.pins:
        name = f"pin {pin.doc} in the top {pin.top} for {label(pin.query, texts[pin.query])}"
        rank, shown = pin.rank_in(hits), len(hits.get(pin.query, ()))
        place = f"it is at rank {rank}" if rank else f"it is not among the first {shown} hits"
        yield Check(name, pin.holds(hits), f"{name}: {place if shown else 'there are no hits'}")


def data_check(changes: Changes, baseline: Baseline, present: Side) -> Check:
    if not any(changes):
        return Check("data", True, "the queries and judgments are the baseline's")
    return Check(
        "data",
        False,
        f"{_changed(changes, baseline, present)}. The other checks compare like with like. "
        "Accept the change with --update",
    )


def label(query: str, text: str) -> str:
    """A query on one short line, with its id unless that is the text."""
    words = " ".join(_CONTROLS.sub(" ", text).split())
    quoted = f'"{words[:57]}..."' if len(words) > 60 else f'"{words}"'
    if not words:
        return query
    return quoted if query == text else f"{query} {quoted}"


def unjudged_may_explain(difference: Difference, name: str, max_drop: float) -> bool:
    if difference.unjudged and name == difference.metric:
        return difference.unjudged.gain_range[1] >= -max_drop or difference.unjudged.could_reverse
    old, new = (side.summary.coverage[name] for side in (difference.before, difference.after))
    return difference.judgments.rated and round(new, DECIMALS) < round(old, DECIMALS)


def _changed(changes: Changes, baseline: Baseline, present: Side) -> str:
    texts = {query: entry.text for query, entry in baseline.queries.items()}
    texts |= {query.id: query.text for query in present.summary.queries}
    what = ("queries added", "queries removed", "queries changed", "judgments changed for")
    return "; ".join(
        f"{kind}: {_some([label(query, texts[query]) for query in queries])}"
        for kind, queries in zip(what, changes, strict=True)
        if queries
    )


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
