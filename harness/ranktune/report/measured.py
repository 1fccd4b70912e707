"""The terminal text of `eval`."""

from collections.abc import Mapping
from typing import Any


def evaluation_text(result: Mapping[str, Any]) -> str:
    width = max(map(len, result["metrics"]))
    lines = [
        f"{name:<{width}}  {figures['score']:.4f}  {trust_text(figures)}"
        for name, figures in result["by_metric"].items()
    ]
    lines.append(f"{queries_text(result)}, {result['no_hits']:,} with no hits")
    return "\n".join([*lines, *result["notes"]])


def trust_text(figures: Mapping[str, Any]) -> str:
    return f"({figures['coverage']:.1%} of hits judged, {figures['tie_share']:.1%} rests on ties)"


def queries_text(result: Mapping[str, Any]) -> str:
    count = result["queries"]
    split = f" (split {result['split']})" if result["split"] else ""
    return f"{count:,} {'query' if count == 1 else 'queries'}{split}"
