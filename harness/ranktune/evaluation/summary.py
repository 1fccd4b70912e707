"""All that is said of one ranking: its measures, each with its coverage and its share of ties."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ranktune.collection.types import Judgments, Query
from ranktune.evaluation.formulas import Floats
from ranktune.evaluation.measures import Measure
from ranktune.evaluation.placing import Placing
from ranktune.evaluation.scores import Scores, judged_share, mean_of, top_grade


@dataclass(frozen=True)
class Summary:
    queries: Sequence[Query]
    values: dict[str, Floats]
    """By measure, as are the next two."""
    coverage: dict[str, float]
    tie_share: dict[str, float]
    no_hits: int
    deciding: Scores | None = None
    """The first measure with its ties, unless only its values were saved."""

    @property
    def means(self) -> dict[str, float]:
        return {name: mean_of(values, self.queries) for name, values in self.values.items()}

    def figures(self, metric: str) -> dict[str, Any]:
        return {
            "score": self.means[metric],
            "coverage": self.coverage[metric],
            "no_hits": self.no_hits,
            "tie_share": self.tie_share[metric],
        }

    def per_query(self) -> dict[str, dict[str, float]]:
        rows = zip(*(values.tolist() for values in self.values.values()), strict=True)
        return {
            query.id: dict(zip(self.values, row, strict=True))
            for query, row in zip(self.queries, rows, strict=True)
        }


def summarise(
    placings: Sequence[Placing],
    queries: Sequence[Query],
    judgments: Judgments,
    measures: Sequence[Measure],
) -> Summary:
    top = top_grade(judgments)
    scores = {measure.name: Scores(placings, measure, top) for measure in measures}
    return Summary(
        queries,
        values={name: of.values for name, of in scores.items()},
        coverage={measure.name: judged_share(placings, measure.depth) for measure in measures},
        tie_share={name: of.tie_share(queries) for name, of in scores.items()},
        no_hits=sum(not len(at.scores) for at in placings),
        deciding=scores[measures[0].name],
    )


def threshold_notes(judgments: Judgments, measures: Sequence[Measure]) -> list[str]:
    """Say where the line between relevant and not is drawn, and when it divides nothing."""
    grades = sorted({grade for judged in judgments.grades.values() for grade in judged.values()})
    notes = []
    for measure in measures:
        if not (measure.binary and grades) or set(grades) <= {0, measure.threshold}:
            continue
        note = f"{measure.name} counts grade {measure.threshold:g} and above as relevant"
        if grades[0] >= measure.threshold or grades[-1] < measure.threshold:
            which = "every" if grades[0] >= measure.threshold else "no"
            cutoff = f"@{measure.cutoff}" if measure.cutoff else ""
            note += (
                f", which is {which} judged document: the grades run from {grades[0]:g} to "
                f"{grades[-1]:g}. Draw the line yourself, as in "
                f"{measure.family}(rel={grades[len(grades) // 2]:g}){cutoff}"
            )
        notes.append(note + ".")
    return notes
