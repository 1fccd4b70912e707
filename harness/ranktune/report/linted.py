"""The terminal's text for `qrels lint`."""

from typing import Any

_EXAMPLES = 5
_MOST_GRADES = 8


def lint_text(lint: dict[str, Any]) -> str:
    files = ", ".join(f"{file['name']} ({file['format']})" for file in lint["files"])
    power, agreement = lint["power"], lint["agreement"]
    unjudged = "unknown: hits were rated" if lint["rated"] else "irrelevant: a test collection"
    facts = {
        "Files": files + (f", split {lint['split']}" if lint["split"] else ""),
        "Queries": f"{lint['queries']:,}",
        "Judgments": f"{lint['judgments']:,}"
        + (f", from {lint['ratings']:,} ratings" if lint["ratings"] != lint["judgments"] else ""),
        "Grades": _grades(lint["grades"]),
        "Unjudged": f"{unjudged} (--unjudged changes this)",
        "Documents": "" if lint["documents_checked"] else "not checked: give --corpus or --index",
        "Raters": agreement and _agreement(agreement),
        "Provable": f"a gain of about {power['detectable']:.3f}, if it varies between queries"
        f" by {power['spread']:g}",
    }
    lines = [f"{name:<10} {fact}" for name, fact in facts.items() if fact]
    for finding in lint["findings"]:
        items = finding["items"]
        lines += ["", f"{finding['level'].upper()} {finding['message']}"]
        lines += [f"  {item}" for item in items[:_EXAMPLES]]
        if len(items) > _EXAMPLES:
            lines.append(f"  and {len(items) - _EXAMPLES:,} more, which --json lists")
    return "\n".join(lines if lint["findings"] else [*lines, "", "No problems found."])


def _grades(counts: dict[str, int]) -> str:
    if len(counts) > _MOST_GRADES:
        lowest, *_, highest = counts
        return f"{len(counts):,} different ones, from {lowest} to {highest}"
    return "; ".join(f"{float(grade):.3g}: {count:,}" for grade, count in counts.items())


def _agreement(agreement: dict[str, Any]) -> str:
    alpha = "" if agreement["alpha"] is None else f"; Krippendorff's alpha {agreement['alpha']:.2f}"
    share, pairs = agreement["unanimous"], agreement["pairs"]
    return f"agree on {share:.0%} of the {pairs:,} pairs that were rated more than once{alpha}"
