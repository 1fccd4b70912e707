"""`tune`: sweep, choose, confirm, report."""

from contextlib import ExitStack
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from typing import Any

from ranktune import progress
from ranktune.api.check.checking import index_findings
from ranktune.api.details.gathering import gather_details
from ranktune.api.measure.pooling import write_rating_sheet
from ranktune.api.session.blueprint import Blueprint
from ranktune.api.session.opening import open_session
from ranktune.api.tune.choice import Choice
from ranktune.api.tune.choosing import check_limits, choose
from ranktune.api.tune.confirming import Ruling, Side, measure_sides, rule
from ranktune.api.tune.tuned import Tuned
from ranktune.collection.types import Collection
from ranktune.config import build_options
from ranktune.evaluation.summary import threshold_notes
from ranktune.options import Data, Options
from ranktune.report.landscape import landscape
from ranktune.report.saved import FORMAT, check_folder
from ranktune.tuning.space import build_space
from ranktune.tuning.warming import warm_up


def tune(collection: Data = None, **options: Any) -> Tuned:
    """Find the best setting, and what it gains on held-out queries. `out` also saves the result.

    The keywords are the command's flags, as in `analyzer="english"` or `sweep={"b": [0.4, 0.75]}`.
    """
    given = build_options({"collection": collection, **options})
    if given.out is not None:
        check_folder(Path(given.out))
    with progress.timing() as seconds:
        result = _tuned(given)
    result.saved["seconds"] = {stage: round(spent, 3) for stage, spent in seconds.items()}
    if given.out is not None:
        result.save(given.out)
    return result


def demo(**options: Any) -> Tuned:
    """`tune` on the bundled collection of Indonesian recipes."""
    recipes = Path(str(files("ranktune_demo") / "recipes"))
    return tune(recipes, **{"analyzer": "indonesian", "fields": "title,text", **options})


def _tuned(options: Options) -> Tuned:
    def check(blueprint: Blueprint, collection: Collection) -> None:
        build_space(blueprint.ranking.knobs, blueprint.baseline, options)
        check_limits(options, collection)
        warm_up()

    with open_session(options, check=check) as session, ExitStack() as stack:
        with progress.stage("sweep"):
            choice = stack.enter_context(choose(session))
        with progress.stage("confirm", "Confirming"):
            before, after = measure_sides(session, choice)
            ruling = rule(before, after, choice)
        with progress.stage("report"):
            if ruling.to_rate and options.out is not None:
                ruling.notes.append(write_rating_sheet(Path(options.out), ruling.to_rate, session))
            saved = _summary(before, after, choice, ruling) | _evidence(before, after, choice)
    columns = {**choice.trials.columns, saved["metric"]: choice.means}
    return Tuned(saved, choice.held_out, columns)


def _summary(before: Side, after: Side, choice: Choice, ruling: Ruling) -> dict[str, Any]:
    session, ranking = before.session, after.session.ranking
    collection = session.collection
    deployable = (query := ranking.export(after.setting)) is not None
    why = [f"Not by plain replay: {choice.method_reason}."] if choice.method_reason else []
    if not session.fits(session.baseline):
        why.append(
            "The baseline's similarity is not your index's, so deploying changes that too. "
            "`ranktune apply` prints the plan."
        )
    thresholds = threshold_notes(collection.judgments, session.measures[:1])
    return {
        "format": FORMAT,
        "kind": "tune",
        "metric": session.measures[0].name,
        "metric_style": session.options.metric_style,
        "split": collection.split,
        "queries": len(collection.queries),
        "settings_tried": len(choice.trials),
        "method": choice.method,
        "method_reason": choice.method_reason,
        "swept": list(choice.swept),
        "baseline": before.to_dict(),
        "best": after.to_dict(),
        "held_out": asdict(choice.held_out),
        "verdict": ruling.verdict,
        "reason": ruling.reason,
        "cost": choice.cost,
        "notes": [*why, *choice.notes, *ruling.notes, *thresholds],
        "findings": index_findings(session),
        "choice": choice.extras,
        "rated": collection.judgments.rated,
        "to_rate": [[pair.query, pair.doc] for pair in ruling.to_rate],
        "deploy": {
            "index": ranking.configure(after.session.index_body, after.setting)
            if deployable
            else None,
            "query": query,
            "template": ranking.write_back(after.setting),
            "similarities": ranking.similarities(after.setting) if deployable else {},
            "target": session.options.index,
        },
        "origin": session.origin(),
    }


def _evidence(before: Side, after: Side, choice: Choice) -> dict[str, Any]:
    """What lets the result be shown again, and compared with another."""
    collection, metric = before.session.collection, before.session.measures[0].name
    values = (before.summary.values[metric].tolist(), after.summary.values[metric].tolist())
    return {
        "per_query": {
            query.id: {"text": query.text, "baseline": old, "best": new, "weight": query.weight}
            for query, old, new in zip(collection.queries, *values, strict=True)
        },
        "runs": {
            name: {query: [list(hit) for hit in page] for query, page in side.hits.items()}
            for name, side in (("baseline", before), ("best", after))
        },
        "grades": collection.judgments.grades,
        "landscape": landscape(
            *(choice.trials, choice.means, choice.plausible, choice.swept),
            *(before.setting, after.setting),
        ),
        "details": gather_details(
            *(before.session, before.setting, before.hits),
            *(after.session, after.setting, after.hits),
        ),
    }
