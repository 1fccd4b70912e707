"""Findings in plain words: a headline, what the data shows, and what to do."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

Finding = dict[str, Any]


def finding(cause: str, title: str, message: str, advice: str) -> Finding:
    return {"cause": cause, "title": title, "message": message, "advice": advice}


def all_findings(result: Mapping[str, Any]) -> list[Finding]:
    """Those of `check` come first, since they can make every other figure wrong."""
    checked = [
        finding(each["cause"], each["cause"].replace("_", " ").capitalize(), each["message"], "")
        for each in result.get("findings", ())
    ]
    return [*checked, *_defaults(result), *(result.get("details") or {}).get("findings", ())]


def _defaults(result: Mapping[str, Any]) -> Iterator[Finding]:
    if result["kind"] != "tune":
        return
    gain, on_all = result["held_out"], result["best"]["score"] - result["baseline"]["score"]
    title, advice = {
        "adopt": (
            "Today's setting leaves relevance unused",
            "Deploy the choice, then hold on to the gain with `ranktune gate`.",
        ),
        "keep": (
            "Today's setting holds up",
            "Larger gains usually come from the query's shape and the analyser: try `tune --auto`.",
        ),
        "undecided": (
            "Today's setting is neither confirmed nor beaten",
            "Settle the doubt that the verdict names, then tune again.",
        ),
    }[result["verdict"]]
    message = (
        f"Tuning changes {result['metric']} by {gain_text(gain['gain'], gain['ci'])} on held-out "
        f"queries. On the queries that made the choice it shows {signed(on_all)}"
    )
    flatters = ", which flatters it." if on_all > max(gain["gain"], 0) else "."
    yield finding("defaults", title, message + flatters, advice)


def gain_text(gain: float, interval: Sequence[float]) -> str:
    return f"{signed(gain)} (95% interval {signed(interval[0])} to {signed(interval[1])})"


def signed(value: float) -> str:
    return f"{value:+.3f}".replace("-", "−") if round(value, 3) else "0.000"


def counted(count: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + "s"
    return f"{count:,} {noun if count == 1 else plural}"
