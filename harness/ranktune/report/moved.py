"""The table of queries, and the hits before and after for those that moved most."""

from collections.abc import Mapping, Sequence
from typing import Any

QUERIES_OPENED = 100
HITS_SHOWN = 10
_LONGEST_TEXT = 300


def moved_most(
    before: Sequence[float], after: Sequence[float], count: int = QUERIES_OPENED
) -> list[int]:
    """Rows by the size of their change; of those that stayed, the worst come first."""
    order = sorted(
        range(len(after)), key=lambda row: (-round(abs(after[row] - before[row]), 6), after[row])
    )
    return order[:count]


def query_rows(result: Mapping[str, Any]) -> list[tuple[str, str, float, float]]:
    """Id, text, before and after, those that moved most first."""
    rows = [
        (query, shortened(row["text"] or query), row["baseline"], row["best"])
        for query, row in result["per_query"].items()
    ]
    order = moved_most([row[2] for row in rows], [row[3] for row in rows], len(rows))
    return [rows[row] for row in order]


def opened_pages(result: Mapping[str, Any], queries: Sequence[str]) -> list[dict[str, Any]]:
    """For each query, both sides' hits as id, score, grade and parts."""
    runs, details = result.get("runs") or {}, result.get("details") or {}
    if not {"baseline", "best"} <= runs.keys():
        return []

    def page(side: str, query: str) -> list[dict[str, Any]]:
        grades = result["grades"].get(query, {})
        parts = details.get("parts", {}).get(side, {}).get(query, ())
        return [
            {
                "id": doc,
                "title": details.get("titles", {}).get(doc, ""),
                "score": None if result[side].get("ranks_only") else score,
                "grade": grades.get(doc),
                "parts": parts[rank] if rank < len(parts) else [],
            }
            for rank, (doc, score) in enumerate(runs[side].get(query, [])[:HITS_SHOWN])
        ]

    return [{side: page(side, query) for side in ("baseline", "best")} for query in queries]


def shortened(text: str, longest: int = _LONGEST_TEXT) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"
