"""The terminal text of `check`."""

import textwrap
from collections.abc import Mapping
from typing import Any


def check_text(result: Mapping[str, Any]) -> str:
    counts = [f"{result['identical']:,} of {result['scores']:,} scores are bit-identical"]
    if result["explained"]:
        counts.append(f"{result['explained']:,} differ for a reason below")
    if result["different"]:
        counts.append(f"{result['different']:,} are wrong")
    lines = [
        f"{'PASS' if result['passed'] else 'FAIL'} {', '.join(counts)} "
        f"({result['queries']:,} {'query' if result['queries'] == 1 else 'queries'})"
    ]
    for row in result["examples"][:3]:
        ours = "ranks it lower" if row["reference"] is None else f"{row['reference']:.9g}"
        lines.append(
            f"  query {row['query']}, document {row['doc']}: engine {row['engine']:.9g}, "
            f"reference {ours}"
        )
    remarks = [(finding["cause"], finding["message"]) for finding in result["findings"]]
    for label, text in [*remarks, *(("note", note) for note in result["notes"])]:
        wrapped = textwrap.wrap(text, 98, break_long_words=False, break_on_hyphens=False)
        lines += ["", label, *(f"  {line}" for line in wrapped)]
    return "\n".join(lines)
