"""What the page, the Markdown and the notebook view all say of a result."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from ranktune.evaluation.significance import NEGLIGIBLE
from ranktune.report.findings import all_findings, counted
from ranktune.report.limits import limits_of
from ranktune.report.moved import query_rows, shortened

Result = Mapping[str, Any]

_VERDICTS = {
    "adopt": ("good", "The tuned setting ranks better. Deploy it."),
    "keep": ("plain", "Nothing proved better than today's setting. Keep it."),
    "undecided": ("open", "These judgments cannot decide it yet."),
    "better": ("good", "The new ranking is better."),
    "worse": ("bad", "The new ranking is worse."),
    "same": ("plain", "The two rankings score the same."),
    "inconclusive": ("open", "Neither ranking is clearly better."),
    "pass": ("good", "Search has not become worse."),
    "fail": ("bad", "This change fails the relevance gate."),
}
_SIDES = {
    "tune": ("Baseline", "Choice"),
    "compare": ("Before", "After"),
    "gate": ("Baseline", "Now"),
}
_COSTS = {
    "query": "Only the query changes; the index stays as it is.",
    "reopen": "The index has to close and reopen for a moment. No reindex is needed.",
    "reindex": "The documents have to be indexed again.",
}
_METHODS = {
    "replay": "by replaying the engine's arithmetic",
    "pooled": "by replay over a pool of hits, so the sweep's scores are upper bounds",
    "engine": "on the engine",
}
_ORIGIN = {
    "corpus": "Hash of the corpus",
    "queries": "Hash of the queries",
    "judgments": "Hash of the judgments",
    "now": "Value of now",
    "ranktune": "ranktune",
}
_LONGEST_FILE = 40_000


class Change(NamedTuple):
    name: str
    before: str
    after: str


class DeployFile(NamedTuple):
    name: str
    purpose: str
    text: str | None
    """None where it is too long to show."""


def overview(result: Result) -> dict[str, Any]:
    tone, headline = _VERDICTS[result["verdict"]]
    rows = query_rows(result)
    return {
        "result": result,
        "tuned": result["kind"] == "tune",
        "tone": tone,
        "headline": headline,
        "sides": _SIDES[result["kind"]],
        "test": result["held_out"],
        "rows": rows,
        "won": [row for row in rows if row[3] - row[2] > NEGLIGIBLE],
        "lost": [row for row in rows if row[2] - row[3] > NEGLIGIBLE],
        "checks": sorted(result.get("checks", ()), key=lambda check: check["passed"]),
        "changes": _changes(result["baseline"]["params"], result["best"]["params"]),
        "cost": _COSTS.get(result.get("cost") or "", ""),
        "files": _files(result.get("deploy") or {}),
        "findings": all_findings(result),
        "limits": limits_of(result),
        "trust": _trust(result),
        "origin": _origin(result),
    }


def _changes(before: Result, after: Result) -> list[Change]:
    return [
        Change(name, _spelled(before.get(name)), _spelled(after.get(name)))
        for name in ({**after, **before} if before and after else ())
        if before.get(name) != after.get(name)
    ]


def _spelled(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_spelled, value))
    if value is None:
        return "–"
    return f"{value:g}" if isinstance(value, float) else shortened(str(value))


def _files(deploy: Result) -> list[DeployFile]:
    index = deploy.get("index")
    texts = (
        ("query.json", "the search body", deploy.get("query")),
        ("index.json", "the create-index body", index and json.dumps(index, indent=2)),
    )
    return [
        DeployFile(name, purpose, text if len(text) <= _LONGEST_FILE else None)
        for name, purpose, text in texts
        if text
    ]


def _trust(result: Result) -> list[tuple[str, ...]]:
    """Rows of a name and a figure for each side."""
    sides = result["baseline"], result["best"]
    means = {name: (of["before"], of["after"]) for name, of in result.get("metrics", {}).items()}
    means |= {
        name: (old, sides[1]["metrics"][name]) for name, old in sides[0].get("metrics", {}).items()
    }
    means[result["metric"]] = sides[0]["score"], sides[1]["score"]
    rows = [(name, f"{old:.4f}", f"{new:.4f}") for name, (old, new) in means.items()]
    figures = [
        ("Hits that are judged", "coverage", ".1%"),
        ("Queries with no hits", "no_hits", ","),
        ("Share of the score that rests on ties", "tie_share", ".1%"),
    ]
    if "engine_score" in sides[1]:
        figures.insert(0, (f"{result['metric']} on the engine itself", "engine_score", ".4f"))
    return rows + [
        (name, *("not run" if side[key] is None else format(side[key], style) for side in sides))
        for name, key, style in figures
    ]


def _origin(result: Result) -> list[tuple[str, str]]:
    rows = []
    if result["kind"] == "tune":
        tried = counted(result["settings_tried"], "setting")
        rows.append(("Tried", f"{tried}, {_METHODS[result['method']]}"))
    return rows + [
        (_ORIGIN.get(name, name.replace("_", " ").capitalize()), _spelled(value))
        for name, value in result["origin"].items()
        if value is not None
    ]
