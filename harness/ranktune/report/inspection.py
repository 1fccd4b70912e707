"""The terminal's text for `inspect`."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, islice
from typing import Any

_PLOT_WIDTH, _PLOT_HEIGHT = 60, 12
_DOCUMENTS_SHOWN = 8


def tokens_text(result: dict[str, Any]) -> str:
    """Tokens that share a position are joined by a bar."""
    width = max(len(step["step"]) for step in result["steps"])
    lines = []
    for step in result["steps"]:
        stacks = groupby(zip(step["positions"], step["tokens"], strict=True), lambda pair: pair[0])
        shown = " ".join("|".join(token for _, token in stack) for _, stack in stacks)
        lines.append(f"{step['step']:{width}}  {shown or '(nothing)'}")
    return "\n".join(lines)


def terms_text(result: dict[str, Any]) -> str:
    header = ["term", "rank", "count", "rank x count", "df", f"idf ({result['model']})"]
    rows = [
        [
            row["term"],
            *(_number(row[name], ",") for name in ("rank", "count", "rank_times_count", "df")),
            _number(row["idf"], ".4f"),
        ]
        for row in result["terms"]
    ]
    parts = [
        f"{result['documents']:,} documents, {result['tokens']:,} tokens and "
        f"{result['vocabulary']:,} distinct terms in {', '.join(result['fields'])}",
        _table(header, rows),
    ]
    if (zipf := result["zipf"])["slope"] is not None:
        law = f"Count by rank, on log scales. The slope is {zipf['slope']:.2f}; Zipf's law says -1."
        parts += [f"{law}\n{_plot(zipf['points'])}"]
    candidates = " ".join(result["stopword_candidates"]) or "none"
    share = f"{result['stopword_share']:.0%}"
    return "\n\n".join(
        [*parts, f"Stop-word candidates (in {share} or more documents): {candidates}"]
    )


def weights_text(result: dict[str, Any], top: int) -> str:
    shown = dict(islice(result["weights"].items(), _DOCUMENTS_SHOWN))
    totals: Counter[str] = Counter()
    for weights in shown.values():
        totals.update(weights)
    rows = [
        [term, *(_number(weights.get(term), ".4f") for weights in shown.values())]
        for term, _ in totals.most_common(top)
    ]
    table = _table([result["model"], *shown], rows)
    if len(shown) == len(result["weights"]) and len(totals) <= top:
        return table
    return (
        f"{table}\n\nShown: {len(shown)} of {len(result['weights']):,} documents, and the heaviest "
        f"{len(rows)} of their {len(totals):,} terms. Choose with --doc, or get all with --csv."
    )


def _number(value: float | None, style: str) -> str:
    return "-" if value is None else format(value, style)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    first, *others = (max(map(len, column)) for column in zip(header, *rows, strict=True))
    return "\n".join(
        "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], others)])
        for row in (header, *rows)
    )


def _plot(points: Sequence[Sequence[int]]) -> str:
    most, last = points[0][1], points[-1][0]
    grid = [[" "] * _PLOT_WIDTH for _ in range(_PLOT_HEIGHT)]
    for rank, count in points:
        row = round(math.log(count, max(most, 2)) * (_PLOT_HEIGHT - 1))
        grid[-1 - row][round(math.log(rank, last) * (_PLOT_WIDTH - 1))] = "*"
    labels = [f"{most:,}", *[""] * (_PLOT_HEIGHT - 2), "1"]
    margin = len(labels[0])
    lines = [
        f"{at:>{margin}} |{''.join(row).rstrip()}" for at, row in zip(labels, grid, strict=True)
    ]
    axis = f"{'':{margin}} +{'-' * _PLOT_WIDTH}\n{'':{margin}}  1{last:>{_PLOT_WIDTH - 1},}"
    return "\n".join([*lines, axis])
