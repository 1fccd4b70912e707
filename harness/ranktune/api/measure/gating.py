"""Fail when the present configuration ranks worse than a baseline."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from ranktune.api.keywords import checked_keywords
from ranktune.api.measure.baselines import baseline_to_replace, read_baseline, write_baseline
from ranktune.api.measure.comparing import (
    Comparison,
    describe,
    describe_moves,
    offer_sheet,
    publish,
)
from ranktune.api.measure.evaluating import Evaluation, evaluate_session
from ranktune.api.measure.outputs import folder_for
from ranktune.api.measure.sides import Sides
from ranktune.api.outputs import refuse_overwriting
from ranktune.api.session.opening import open_session
from ranktune.api.session.pins import read_pins
from ranktune.api.session.session import Session
from ranktune.collection.loading import load_collection
from ranktune.config import build_options
from ranktune.errors import InputError
from ranktune.evaluation import gate as checking
from ranktune.evaluation.baseline import PAGE, Baseline, changes_since, hits_kept, record
from ranktune.evaluation.comparison import Side, weigh
from ranktune.evaluation.gate import Check
from ranktune.evaluation.measures import parse_measures
from ranktune.evaluation.pins import Pins
from ranktune.evaluation.unjudged import unjudged_pairs
from ranktune.options import Data, Options
from ranktune.report.compared import gate_text
from ranktune.report.junit import render_junit
from ranktune.storage import write_file

MAX_DROP = 0.005


@dataclass(frozen=True, repr=False)
class Gate(Comparison):
    @property
    def passed(self) -> bool:
        return bool(self.result["passed"])

    @property
    def checks(self) -> list[Check]:
        return [Check(**check) for check in self.result["checks"]]

    def __repr__(self) -> str:
        return gate_text(self.result)


@dataclass(frozen=True)
class Terms:
    """What the gate holds a search to."""

    path: Path
    baseline: Baseline | None
    update: bool
    max_drop: float

    @classmethod
    def read(cls, path: str | Path, update: bool, max_drop: float) -> "Terms":
        if not 0 <= max_drop <= 1:
            raise InputError(f"--max-drop must be from 0 to 1, such as 0.005, not {max_drop:g}.")
        read = baseline_to_replace if update else read_baseline
        return cls(Path(path), read(Path(path)), update, max_drop)

    def inherited(self, options: Options, style_given: bool) -> dict[str, Any]:
        """The options that come from the baseline, unless they were given."""
        if self.baseline is None:
            return {}
        metrics, style = options.metric or tuple(self.baseline.metrics), options.metric_style
        if not style_given and style == Options.metric_style:
            style = self.baseline.metric_style
        if self.update:
            return {"metric": metrics, "metric_style": style}
        for measure in parse_measures(metrics, style):
            if measure.name not in self.baseline.metrics or style != self.baseline.metric_style:
                raise InputError(
                    f"{self.path} holds {', '.join(self.baseline.metrics)} in the style "
                    f"{self.baseline.metric_style}, not {measure.name} in the style {style}. "
                    "Write it again with --update."
                )
        now = options.now or self.baseline.origin.get("now")
        return {"metric": metrics, "metric_style": style, "now": now}


@checked_keywords
def gate(
    collection: Data = None,
    *,
    baseline: str | Path,
    update: bool = False,
    max_drop: float = MAX_DROP,
    junit: str | Path | None = None,
    markdown: str | Path | None = None,
    sheet: str | Path | None = None,
    **options: Any,
) -> Gate:
    """Hold the present configuration to the file `baseline`, or with `update` write that file.

    A regression raises nothing: see `passed`.
    """
    chosen = build_options({"collection": collection, **options})
    written, read = (baseline, None) if update else (None, baseline)
    refuse_overwriting([written, junit, markdown], chosen, read)
    terms = Terms.read(baseline, update, max_drop)
    chosen = replace(chosen, **terms.inherited(chosen, bool(options.get("metric_style"))))
    # Both refuse bad input before an engine starts.
    if chosen.out:
        folder_for(chosen.out, "gate")
    if chosen.pins is not None:
        read_pins(chosen.pins, load_collection(chosen, texts=False).queries)
    with open_session(chosen) as session:
        outcome = gate_session(session, terms, markdown, sheet)
    if junit:
        write_file(Path(junit), render_junit(outcome.result))
    return outcome


def gate_session(
    session: Session,
    terms: Terms,
    markdown: str | Path | None = None,
    sheet: str | Path | None = None,
) -> Gate:
    queries, judgments = session.collection.queries, session.collection.judgments
    pins = read_pins(session.options.pins, queries)
    measured = evaluate_session(session, PAGE)
    baseline = terms.baseline
    if terms.update or baseline is None:
        baseline = _update(session, measured, terms)

    present = Side("present", measured.summary, measured.hits)
    changes = changes_since(baseline, queries, judgments)
    before, after = checking.comparable_sides(
        baseline, changes, present, judgments, session.measures
    )
    difference = weigh(before, after, judgments, session.measures, session.options.seed)
    measure_checks = list(checking.measure_checks(difference, terms.max_drop))
    checks = [
        *measure_checks,
        *checking.page_checks(baseline.hits, measured.hits, after.summary.queries),
        *check_pins(session, pins),
        checking.data_check(changes, baseline, present),
    ]
    opened = Sides(
        session.options,
        session.collection,
        session.measures,
        [before, after],
        [None, session],
        [baseline.params, dict(session.baseline)],
        measured.notes + _origin_notes(baseline, measured),
    )
    failed = [check for check in checks if not check.passed]
    result = describe(difference, opened, "gate")
    result |= {
        "passed": not failed,
        "verdict": "fail" if failed else "pass",
        "reason": (failed or checks)[0].message + ".",
        "checks": [check._asdict() for check in checks],
        "max_drop": terms.max_drop,
    }
    result["baseline"]["ranks_only"] = True
    if dropped := [check.name for check in measure_checks if not check.passed]:
        result["lost"] = describe_moves(difference, opened, -1, dropped[0])
        if checking.unjudged_may_explain(difference, dropped[0], terms.max_drop):
            kept = hits_kept(session.measures)
            pages = {query: page[:kept] for query, page in measured.hits.items()}
            measure = next(each for each in session.measures if each.name == dropped[0])
            pairs = unjudged_pairs(baseline.hits, pages, after.summary.queries, judgments, measure)
            offer_sheet(result, pairs, opened, sheet)
    if terms.update:
        result["notes"].append(f"The baseline {terms.path} is up to date. Commit it.")
    publish(result, difference, opened, markdown)
    return Gate(difference, result)


def check_pins(session: Session, pins: Pins) -> list[Check]:
    if not pins.pins:
        return []
    depth = max(PAGE, *(pin.top for pin in pins.pins))
    return list(checking.pin_checks(pins, session.search(pins.queries, session.baseline, depth)))


def _update(session: Session, measured: Evaluation, terms: Terms) -> Baseline:
    judgments = session.collection.judgments
    baseline = record(measured.summary, measured.hits, judgments, session.measures, measured.about)
    if earlier := terms.baseline:
        # The passing of time alone is not worth a diff.
        origin = baseline.origin | {"now": earlier.origin.get("now")}
        if msgspec.structs.replace(baseline, origin=origin) == earlier:
            return earlier
    write_baseline(terms.path, baseline)
    return baseline


def _origin_notes(baseline: Baseline, measured: Evaluation) -> list[str]:
    old, new = baseline.origin, measured.about["origin"]
    notes = []
    if old.get("corpus") != new.get("corpus"):
        notes.append("The documents are not those that the baseline was measured on.")
    if old.get("engine") != new.get("engine"):
        notes.append(f"The baseline was measured on {old.get('engine')}, not {new.get('engine')}.")
    return notes
