"""The one screen that `tune` prints."""

import textwrap
from collections.abc import Mapping
from typing import Any

from ranktune.report.measured import queries_text

_METHODS = {"replay": "by replay", "pooled": "by replay over a pool", "engine": "on the engine"}
_COSTS = {"query": "a new query", "reopen": "reopening the index", "reindex": "a reindex"}


def tuning_text(result: Mapping[str, Any]) -> str:
    held_out = result["held_out"]
    low, high = held_out["ci"]
    lines = [
        f"Tried {result['settings_tried']:,} settings {_METHODS[result['method']]}: "
        f"{result['metric']} on {queries_text(result)}",
        "",
        f"            score  unjudged  on ties  {'no hits':>7}",
        *(_row(name, result[name]) for name in ("baseline", "best")),
        "",
        *_wrapped("Changes", _changes(result)),
        *_wrapped("Engine", _confirmation(result)),
        f"Held out  {held_out['gain']:+.4f} (95% interval {low:+.4f} to {high:+.4f}, "
        f"p = {held_out['p_value']:.2g})",
        *_wrapped("Verdict", f"{result['verdict'].upper()}. {result['reason']}"),
    ]
    remarks = [*result["notes"], *(finding["message"] for finding in result["findings"])]
    return "\n".join(lines + [line for remark in remarks for line in _wrapped("Note", remark)])


def _row(name: str, side: Mapping[str, Any]) -> str:
    return (
        f"{name:<9}  {side['score']:.4f}  {1 - side['coverage']:>8.1%}  {side['tie_share']:>7.1%}  "
        f"{side['no_hits']:>7,}"
    )


def _changes(result: Mapping[str, Any]) -> str:
    before, after = result["baseline"]["params"], result["best"]["params"]
    if "contributions" in result["choice"]:
        # A new structure brings knobs of its own, which are no changes until they move.
        after = {part["name"]: part["value"] for part in result["choice"]["contributions"]}
    changes = [
        f"{name} {_spelled(before[name])} -> {_spelled(value)}"
        if name in before
        else f"{name} {_spelled(value)}"
        for name, value in after.items()
        if before.get(name) != value
    ]
    cost = result["cost"]
    return f"{', '.join(changes)} (takes {_COSTS[cost]})" if cost else "None."


def _spelled(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _confirmation(result: Mapping[str, Any]) -> str:
    score = result["best"]["engine_score"]
    if score is not None:
        return f"{score:.4f} for the best setting, on {result['origin']['engine']}"
    if result["origin"]["index"] is None:
        return "Unconfirmed: this ran on the embedded engine."
    return "Unconfirmed: your index is only read. --confirm-copy tries it on a scratch copy."


def _wrapped(label: str, text: str) -> list[str]:
    indents = {"initial_indent": f"{label:<10}", "subsequent_indent": " " * 10}
    return textwrap.wrap(text, 100, break_long_words=False, break_on_hyphens=False, **indents)  # type: ignore[arg-type]
