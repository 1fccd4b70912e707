"""Writing judgments in another tool's format."""

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ranktune.api.keywords import checked_keywords
from ranktune.api.outputs import refuse_overwriting
from ranktune.collection.cells import quoted
from ranktune.collection.judged import Judged, read_judged
from ranktune.collection.loading import judged_queries
from ranktune.collection.text import FilePath
from ranktune.collection.types import Query
from ranktune.collection.writing import FORMATS, Export, queries_text
from ranktune.config import build_options
from ranktune.errors import InputError, suggest
from ranktune.progress import say
from ranktune.storage import write_file

_BY_SUFFIX = {".csv": "csv", ".tsv": "beir", ".txt": "trec", ".trec": "trec", ".qrels": "trec"}


@dataclass(frozen=True)
class Converted:
    format: str
    queries: int
    judgments: int
    text: str
    path: Path | None

    def to_dict(self) -> dict[str, Any]:
        where = {"path": str(self.path)} if self.path else {"text": self.text}
        return {"format": self.format, "queries": self.queries, "judgments": self.judgments} | where


@checked_keywords
def convert_qrels(
    collection: Any = None,
    *,
    to: str | None = None,
    out: FilePath | None = None,
    queries_out: FilePath | None = None,
    round: bool = False,
    **options: Any,
) -> Converted:
    """The judgments in the format `to`, one grade for each pair, written to `out` if it is given.

    `queries_out` takes the queries, for formats that have no room for them. `round` allows
    fractional grades to be rounded for formats that have only whole ones.
    """
    chosen = build_options({"collection": collection, **options})
    to = (to or _BY_SUFFIX.get(Path(out or "").suffix.lower(), "")).lower()
    if to not in FORMATS:
        raise InputError(f"Name the format to write with --to. {suggest(to, FORMATS)}")
    if to == "rank_eval" and not chosen.index:
        raise InputError("_rank_eval names the index in each rating. Give it with --index NAME.")
    format = FORMATS[to]
    judged = read_judged(chosen)
    refuse_overwriting([out, queries_out], chosen)
    needs_text = bool(queries_out) or ("text" in format.holds and to != "csv")
    queries = judged_queries(judged, needs_text)
    if "id" not in format.holds:
        _refuse_merging(queries, to)
    grades = _whole_grades(judged, to, round) if format.whole_grades or round else None
    export = Export(queries, grades or judged.judgments.grades, chosen.index or "index")
    text = format.write(export)
    if queries_out:
        write_file(Path(queries_out), queries_text(queries, Path(queries_out).suffix.lower()))
    elif lost := [part for part in _parts_in_use(queries) if part not in format.holds]:
        say(f"{to} has no room for the queries' {' and '.join(lost)}; --queries-out saves them.")
    if out:
        write_file(Path(out), text)
    count = sum(map(len, export.grades.values()))
    return Converted(to, len(queries), count, text, Path(out) if out else None)


def _refuse_merging(queries: list[Query], to: str) -> None:
    with_values = "values" in FORMATS[to].holds
    keys = Counter((q.text, repr(dict(q.values)) if with_values else "") for q in queries)
    for (text, _), count in keys.items():
        if count > 1:
            raise InputError(
                f"{count} queries have the text {quoted(text)}, and {to} knows a query only by its"
                " text. Remove all but one, or use --to csv."
            )


def _whole_grades(judged: Judged, to: str, may_round: bool) -> dict[str, dict[str, float]]:
    grades = judged.judgments.grades
    fractions = [grade for docs in grades.values() for grade in docs.values() if grade % 1]
    if fractions and not may_round:
        raise InputError(
            f"{to} takes whole grades, and {len(fractions):,} are fractions, such as"
            f" {fractions[0]:g}. Add --round, or use --to csv."
        )
    return {
        query: {doc: math.floor(grade + 0.5) for doc, grade in docs.items()}
        for query, docs in grades.items()
    }


def _parts_in_use(queries: list[Query]) -> list[str]:
    used = {
        "text": any(query.text for query in queries),
        "values": any(query.values for query in queries),
        "weight": any(query.weight != 1 for query in queries),
    }
    return [part for part, in_use in used.items() if in_use]
