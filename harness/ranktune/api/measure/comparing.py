"""Compare two run files, saved results or settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ranktune.api.measure.operands import read_operand
from ranktune.api.measure.outputs import folder_for, listed, save
from ranktune.api.measure.pooling import SHEET_NAME, advice_on, write_sheet
from ranktune.api.measure.sides import HITS_SHOWN, Sides, open_sides
from ranktune.api.outputs import refuse_overwriting
from ranktune.config import build_options
from ranktune.evaluation.comparison import Difference, weigh
from ranktune.evaluation.movement import moved_queries
from ranktune.evaluation.significance import Paired
from ranktune.evaluation.unjudged import Pair
from ranktune.options import Data
from ranktune.report.compared import comparison_text
from ranktune.report.saved import FORMAT
from ranktune.storage import write_file

if TYPE_CHECKING:
    import pandas as pd

_QUERIES_LISTED = 10
_BULKY = ("runs", "grades", "details")


@dataclass(frozen=True, repr=False)
class Comparison:
    difference: Difference
    result: dict[str, Any]
    """All that `result.json` holds."""

    @property
    def verdict(self) -> str:
        return str(self.result["verdict"])

    @property
    def test(self) -> Paired:
        """The first measure's `gain`, `ci`, `p_value`, `wins`, `losses` and `ties`."""
        return self.difference.tests[self.difference.metric]

    @property
    def per_query(self) -> "pd.DataFrame":
        import pandas as pd

        table = pd.DataFrame.from_dict(self.result["per_query"], orient="index")
        table = table.rename(columns={"baseline": "before", "best": "after"}).rename_axis("query")
        return table.assign(gain=table["after"] - table["before"])

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in self.result.items() if name not in _BULKY}

    def __repr__(self) -> str:
        return comparison_text(self.result)

    def _repr_html_(self) -> str:
        from ranktune.report.page import render_notebook

        return render_notebook(self.result)


def compare(
    before: Data,
    after: Data,
    *,
    sheet: str | Path | None = None,
    markdown: str | Path | None = None,
    **options: Any,
) -> Comparison:
    """Whether `after` ranks better than `before`.

    Each is a run (a file, a DataFrame, a ranx Run), a saved result, the result of `evaluate` or
    `tune`, a model's name, or changed options such as `{"analyzer": "english", "k1": 2}`.
    """
    chosen = build_options(options)
    refuse_overwriting([markdown], chosen, before, after)
    if chosen.out:
        folder_for(chosen.out, "compare")  # Refuses a bad folder before any work is done.
    operands = [read_operand(before, "A", chosen), read_operand(after, "B", chosen)]
    with open_sides(operands, options) as opened:
        old, new = opened.sides
        difference = weigh(old, new, opened.collection.judgments, opened.measures, chosen.seed)
        result = describe(difference, opened)
        unjudged = difference.unjudged
        if unjudged and unjudged.message and not unjudged.could_reverse:
            result["notes"].append(unjudged.message)
        if unjudged and (unjudged.could_reverse or sheet):
            offer_sheet(result, unjudged.pairs, opened, sheet)
        publish(result, difference, opened, markdown)
    return Comparison(difference, result)


def describe(difference: Difference, opened: Sides, kind: str = "compare") -> dict[str, Any]:
    """The result in the shape of `tune`'s, so that one page shows both."""
    metric, unjudged = difference.metric, difference.unjudged
    sides = {"baseline": difference.before, "best": difference.after}
    old, new = difference.before.summary, difference.after.summary
    test = difference.tests[metric]._asdict()
    depth = min(difference.measures[0].depth, HITS_SHOWN)
    both = all(side.hits is not None for side in sides.values())
    return {
        "format": FORMAT,
        "kind": kind,
        "metric": metric,
        "metric_style": opened.options.metric_style,
        "split": opened.collection.split,
        "queries": len(new.queries),
        "verdict": difference.verdict,
        "reason": difference.reason,
        **test,
        "held_out": test,
        **{
            name: {"label": side.label, "params": params, **side.summary.figures(metric)}
            for (name, side), params in zip(sides.items(), opened.params, strict=True)
        },
        "metrics": {
            name: {"before": old.means[name], "after": new.means[name], **each._asdict()}
            for name, each in difference.tests.items()
        },
        "won": describe_moves(difference, opened, 1),
        "lost": describe_moves(difference, opened, -1),
        "unjudged": unjudged
        and {
            "could_reverse": unjudged.could_reverse,
            "pairs": len(unjudged.pairs),
            "gain_range": unjudged.gain_range,
        },
        "sheet": None,
        "notes": list(opened.notes),
        "findings": [],
        "per_query": {
            query.id: {"text": query.text, "baseline": before, "best": after}
            | ({"weight": query.weight} if query.weight != 1 else {})
            for query, before, after in zip(
                new.queries, old.values[metric].tolist(), new.values[metric].tolist(), strict=True
            )
        },
        "runs": {name: listed(side.hits or {}, depth) for name, side in sides.items() if both},
        "grades": difference.judgments.grades,
        "details": {},
        "rated": difference.judgments.rated,
        "origin": opened.origin(),
    }


def describe_moves(
    difference: Difference, opened: Sides, sign: int, metric: str | None = None
) -> list[dict[str, Any]]:
    moves = list(moved_queries(difference, sign, _QUERIES_LISTED, metric))
    titles = opened.titles(moved.doc for move in moves for moved in move.documents)
    return [
        {
            "query": move.query.id,
            "text": move.query.text,
            "before": move.before,
            "after": move.after,
            "documents": [
                {**moved._asdict(), "title": titles.get(moved.doc, "")} for moved in move.documents
            ],
        }
        for move in moves
    ]


def offer_sheet(
    result: dict[str, Any], pairs: Sequence[Pair], opened: Sides, path: str | Path | None
) -> None:
    if not pairs:
        return
    out = opened.options.out
    default = (folder_for(out, result["kind"]) if out else Path()) / SHEET_NAME
    written = write_sheet(Path(path or default), pairs, opened)
    result["sheet"] = str(written)
    result["notes"].append(advice_on(written))


def publish(
    result: dict[str, Any], difference: Difference, opened: Sides, markdown: str | Path | None
) -> None:
    """Write the files that were asked for."""
    if not (markdown or opened.options.out):
        return
    from ranktune.api.details.gathering import gather_details
    from ranktune.report.markdown import render_markdown
    from ranktune.report.page import render_html

    old, new = difference.before.hits, difference.after.hits
    if old is not None and new is not None:
        (session, other), (setting, changed) = opened.sessions, opened.params
        result["details"] = gather_details(session, setting, old, other, changed, new)
        if not result["details"]:
            pages = (page for run in result["runs"].values() for page in run.values())
            result["details"] = {"titles": opened.titles(doc for page in pages for doc, _ in page)}
    if markdown:
        write_file(Path(markdown), render_markdown(result))
    if opened.options.out:
        folder = folder_for(opened.options.out, result["kind"])
        save(folder, result, {"report.html": render_html(result)})
        result["notes"].append(f"See {folder / 'report.html'}.")
