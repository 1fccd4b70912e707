"""Two rankings of the same queries, and what may be concluded from their difference."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ranktune.collection.types import Hits, Judgments
from ranktune.evaluation.measures import Measure
from ranktune.evaluation.scores import traffic
from ranktune.evaluation.significance import FEWEST_MOVED, Paired, paired_test
from ranktune.evaluation.summary import Summary
from ranktune.evaluation.unjudged import Unjudged, assess_unjudged

Verdict = Literal["better", "worse", "same", "inconclusive", "undecided"]


class Side(NamedTuple):
    label: str
    summary: Summary
    hits: Hits | None
    """None where only the scores were saved."""


@dataclass(frozen=True)
class Difference:
    """Of `after` from `before`. The first measure decides."""

    before: Side
    after: Side
    judgments: Judgments
    measures: Sequence[Measure]
    tests: dict[str, Paired]
    unjudged: Unjudged | None
    verdict: Verdict
    reason: str

    @property
    def metric(self) -> str:
        return self.measures[0].name


def weigh(
    before: Side, after: Side, judgments: Judgments, measures: Sequence[Measure], seed: int
) -> Difference:
    queries, measure = after.summary.queries, measures[0]
    weights = traffic(queries)
    tests = {
        name: paired_test(after.summary.values[name] - before.summary.values[name], weights)
        for name in (each.name for each in measures)
    }
    test = tests[measure.name]
    verdict, reason = _conclude(test, before.label, after.label)
    if before.summary.deciding and after.summary.deciding and test.direction != "same":
        old, new = before.summary.deciding.tie_neutral, after.summary.deciding.tie_neutral
        untied = paired_test(new - old, weights)
        if untied.gain / test.gain < 0.5:
            caveat = (
                f"The difference of {test.gain:+.3f} rests on the order of hits with equal scores: "
                f"with those in random order it is {untied.gain:+.3f}."
            )
            holds = untied.direction == test.direction
            verdict, reason = (verdict, f"{reason} {caveat}") if holds else ("undecided", caveat)
    unjudged = None
    covered = min(side.summary.coverage[measure.name] for side in (before, after))
    if judgments.rated and before.hits is not None and after.hits is not None:
        gains = after.summary.values[measure.name] - before.summary.values[measure.name]
        unjudged = assess_unjudged(
            before.hits, after.hits, queries, judgments, measure, seed, gains
        )
        if unjudged.could_reverse:
            verdict, reason = "undecided", unjudged.message
    elif judgments.rated and verdict != "same" and covered < 1:
        verdict = "undecided"
        reason = (
            "Some hits are unjudged, and without the hits their effect cannot be weighed. "
            "Save each side with `eval --out DIR`, and compare those."
        )
    return Difference(before, after, judgments, measures, tests, unjudged, verdict, reason)


def _conclude(test: Paired, before: str, after: str) -> tuple[Verdict, str]:
    moved = test.wins + test.losses
    if test.direction != "same":
        return test.direction, f"{after} is {test.direction} than {before}."
    if not moved:
        return "same", f"{after} and {before} score the same on every query."
    if moved < FEWEST_MOVED:
        return "inconclusive", f"Too few queries moved to tell {after} from {before}."
    return "inconclusive", f"These queries do not tell {after} from {before}."
