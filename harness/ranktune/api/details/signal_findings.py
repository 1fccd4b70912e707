"""What favouring popular or new documents is worth, measured by ranking with and without it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ranktune.api.session.rankings import build_ranking
from ranktune.api.session.session import Session
from ranktune.collection.types import Hits, Query
from ranktune.errors import InputError
from ranktune.evaluation.scores import score_hits, traffic
from ranktune.evaluation.significance import paired_test
from ranktune.evaluation.unjudged import assess_unjudged
from ranktune.index.schema import DATE_TYPES, NUMBER_TYPES
from ranktune.report.findings import Finding, counted, finding, gain_text
from ranktune.scoring.values import Setting

_POPULAR = re.compile(r"popular|views|visits|clicks|sales|sold|orders|likes|votes|downloads", re.I)
_MOST_QUERIES = 200
_MOST_DOCUMENTS = 200_000
"""Beyond this, reading a whole column and ranking again costs too much for a remark."""
_FAVOURED = {"popularity": "popular", "recency": "new"}


def signal_findings(session: Session, setting: Setting, hits: Hits) -> list[Finding]:
    """Only for the default query: a team's own template says for itself what it favours."""
    options = session.options
    if options.template is not None or options.template_id or options.sort:
        return []
    if sum(session.source.shard_sizes) > _MOST_DOCUMENTS:
        return []
    findings = []
    for signal, field in _signals(session):
        try:
            findings.append(_worth(session, setting, hits, signal, field))
        except InputError:
            continue  # This model takes no signals, or the field holds values that it cannot use.
    return findings


def _signals(session: Session) -> Iterator[tuple[str, str]]:
    fields = [field for field in session.source.schema.fields.values() if not field.nested]
    counts = (f.name for f in fields if f.type in NUMBER_TYPES and _POPULAR.search(f.name))
    dates = (f.name for f in fields if f.type in DATE_TYPES)
    for signal, candidates in (("popularity", counts), ("recency", dates)):
        if field := getattr(session.options, signal) or next(candidates, None):
            yield signal, field


def _worth(session: Session, setting: Setting, hits: Hits, signal: str, field: str) -> Finding:
    measure, judgments = session.measures[0], session.collection.judgments
    queries = session.collection.queries
    queries = queries[:: (len(queries) - 1) // _MOST_QUERIES + 1]
    in_use = getattr(session.options, signal) is not None
    if in_use:
        other = session.replay(queries, {**setting, f"{signal}.weight": 0.0}, measure.depth)
        without, with_it = other, hits
    else:
        without, with_it = hits, _with_signal(session, setting, queries, {signal: field})
    old, new = (score_hits(side, queries, judgments, measure) for side in (without, with_it))
    test = paired_test(new - old, traffic(queries))
    doubt = assess_unjudged(without, with_it, queries, judgments, measure, session.options.seed)
    flag = f"--{signal} {field}"
    outcome, advice = {
        "better": ("helps", "Keep it." if in_use else f"Tune again with {flag}."),
        "worse": ("hurts", "Leave it out or weaken it, unless it is wanted at that price."),
        "same": ("shows no clear effect", f"`tune {flag}` looks for a weight at which it helps."),
    }[test.direction]
    if doubt.could_reverse:
        outcome = "cannot be judged yet"
        advice = "It brings up unjudged hits that could reverse this. Rate them first."
    return finding(
        signal,
        f"Favouring {_FAVOURED[signal]} documents {outcome}",
        f"Weighing in the field “{field}” at {'its present' if in_use else 'the default'} strength "
        f"changes {measure.name} by {gain_text(test.gain, test.ci)} on "
        f"{counted(len(queries), 'query')}.",
        advice,
    )


def _with_signal(
    session: Session, setting: Setting, queries: Sequence[Query], signal: dict[str, Any]
) -> Hits:
    """On the index as it is: a variant would map the field strictly, and so load it all again."""
    options = replace(session.options, **signal)
    ranking = build_ranking(options, session.blueprint.schema, session.blueprint.fields)
    changed = replace(session, blueprint=replace(session.blueprint, ranking=ranking))
    defaults = {name: knob.baseline for name, knob in ranking.knobs.items()}
    return changed.replay(queries, {**defaults, **setting}, session.measures[0].depth)
