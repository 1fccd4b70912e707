"""Checking judgments before anything is measured with them."""

import math
from collections import Counter
from collections.abc import Container
from dataclasses import asdict, dataclass
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

from ranktune.api.converting import convert_qrels as convert_qrels
from ranktune.api.keywords import checked_keywords
from ranktune.collection.judged import Judged, read_judged
from ranktune.collection.lint import Finding, findings_in, rater_agreement
from ranktune.collection.loading import corpus_of, judged_queries
from ranktune.collection.profile import profile
from ranktune.config import build_options
from ranktune.errors import InputError
from ranktune.options import Options
from ranktune.report.linted import lint_text
from ranktune.tuning.verdict import FEWEST_QUERIES

if TYPE_CHECKING:
    import pandas as pd

_ERRORS_TO_PROVE = NormalDist().inv_cdf(0.975) + NormalDist().inv_cdf(0.8)
"""In standard errors: the gain that a two-sided test at 5% proves four times in five."""


@dataclass(frozen=True)
class Lint:
    summary: dict[str, Any]
    found: list[Finding]

    @property
    def passed(self) -> bool:
        return all(finding.level != "problem" for finding in self.found)

    @property
    def findings(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [asdict(finding) for finding in self.found]
        return pd.DataFrame(rows, columns=["cause", "level", "message", "items"])

    def to_dict(self) -> dict[str, Any]:
        return {**self.summary, "findings": [vars(finding) for finding in self.found]}

    def __str__(self) -> str:
        return lint_text(self.to_dict())


@checked_keywords
def lint_qrels(
    collection: Any = None, *, gain: float = 0.02, spread: float = 0.08, **options: Any
) -> Lint:
    """Counts and findings. With a corpus or an index, the judged documents are looked up in it.

    `gain` is the difference in a measure that the queries should be able to prove, and `spread`
    the standard deviation of that difference from query to query.
    """
    if not (1e-6 <= gain <= 1 and 0 < spread <= 1):
        raise InputError("--gain and --spread are above 0 and at most 1, such as 0.02 and 0.08.")
    chosen = build_options({"collection": collection, **options})
    judged = read_judged(chosen)
    documents = _known_documents(chosen, judged)
    agreement, disagreement = rater_agreement(judged)
    power, weakness = _power(judged, gain, spread)
    grades = Counter(g for docs in judged.judgments.grades.values() for g in docs.values())
    summary = {
        "files": [{"name": file.name, "format": file.format} for file, _ in judged.files],
        "split": judged.split,
        "queries": len(judged.judgments.grades),
        "judgments": grades.total(),
        "ratings": sum(bool(rating.code) for file, _ in judged.files for rating in file.ratings),
        "grades": {f"{grade:.15g}": count for grade, count in sorted(grades.items())},
        "rated": judged.judgments.rated,
        "documents_checked": documents is not None,
        "agreement": agreement and asdict(agreement),
        "power": power,
    }
    return Lint(summary, [*findings_in(judged, documents), *disagreement, *weakness])


def _known_documents(options: Options, judged: Judged) -> Container[str] | None:
    if corpus := corpus_of(options):
        return profile(corpus).ids
    if not options.index:
        return None
    from ranktune.engine.connect import connect
    from ranktune.engine.index import open_index

    with connect(options) as engine, open_index(engine, options.index) as index:
        return index.documents(doc for docs in judged.judgments.grades.values() for doc in docs)


def _power(judged: Judged, gain: float, spread: float) -> tuple[dict[str, Any], list[Finding]]:
    """Uneven traffic leaves fewer queries in effect than there are (Kish's formula)."""
    weights = [query.weight for query in judged_queries(judged, needs_text=False)]
    effective = sum(weights) ** 2 / sum(weight**2 for weight in weights)
    needed = max(math.ceil((_ERRORS_TO_PROVE * spread / gain) ** 2), FEWEST_QUERIES)
    detectable = _ERRORS_TO_PROVE * spread / math.sqrt(effective)
    power = {"gain": gain, "spread": spread, "queries_needed": needed, "detectable": detectable}
    if effective >= needed:
        return power, []
    message = (
        f"Proving a gain of {gain:g} takes about {needed:,} queries, and these count as"
        f" {effective:,.0f}. Judge more queries, or expect to prove only larger gains."
    )
    return power, [Finding("too_few_queries", "note", message, [])]
