"""The terminal text of `compare` and `gate`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ranktune.evaluation.gate import label
from ranktune.report.measured import queries_text, trust_text

_QUERIES_SHOWN = 5
_DOCUMENTS_SHOWN = 3


def comparison_text(result: Mapping[str, Any]) -> str:
    sides = result["baseline"], result["best"]
    width = max(len(side["label"]) for side in sides)
    lines = [
        f"{side['label']:<{width}}  {result['metric']} {side['score']:.4f}  {trust_text(side)}"
        + (f", no hits for {side['no_hits']:,}" if side["no_hits"] else "")
        for side in sides
    ]
    lines.append("")
    for name, test in result["metrics"].items():
        low, high = test["ci"]
        p_value = "< 0.001" if test["p_value"] < 0.001 else f"= {test['p_value']:.3f}"
        lines.append(
            f"{name} {test['before']:.4f} -> {test['after']:.4f}: {test['gain']:+.4f} "
            f"(95% interval {low:+.4f} to {high:+.4f}, p {p_value})"
        )
    lines.append(
        f"{queries_text(result)}: {result['wins']:,} won, {result['losses']:,} lost, "
        f"{result['ties']:,} tied"
    )
    for title, moves in (("Lost most", result["lost"]), ("Won most", result["won"])):
        lines += moves_lines(title, moves)
    lines += ["", f"{result['verdict'].upper()}: {result['reason']}", *result["notes"]]
    return "\n".join(lines)


def gate_text(result: Mapping[str, Any]) -> str:
    checks = sorted(result["checks"], key=lambda check: check["passed"])
    held = [check for check in checks if check["passed"] and check["name"].startswith("pin ")]
    lines = [
        f"{'ok  ' if check['passed'] else 'FAIL'} {check['message']}"
        for check in checks
        if check not in held
    ]
    if held:
        lines.append(f"ok   pins that hold: {len(held)}")
    if not result["passed"]:
        lines += moves_lines("Worst queries", result["lost"])
    present = result["best"]
    lines += ["", f"{result['metric']} {present['score']:.4f} {trust_text(present)}"]
    return "\n".join([*lines, *result["notes"]]).strip()


def moves_lines(title: str, moves: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    if moves:
        yield from ("", f"{title}:")
    for move in moves[:_QUERIES_SHOWN]:
        yield f"  {move['before']:.3f} -> {move['after']:.3f}  {label(move['query'], move['text'])}"
        for moved in move["documents"][:_DOCUMENTS_SHOWN]:
            ranks = f"rank {moved['before'] or 'out'} -> {moved['after'] or 'out'}"
            yield f"      {ranks}, grade {moved['grade']:g}: {label(moved['doc'], moved['title'])}"
