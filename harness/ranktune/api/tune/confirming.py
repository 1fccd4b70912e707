"""After the choice: both sides on the engine, and the doubts that can overrule a verdict."""

import math
from dataclasses import dataclass, field
from typing import Any

from ranktune.api.session.proof import MEASURE_TOLERANCE, page_depth
from ranktune.api.session.session import Session
from ranktune.api.tune.choice import Choice
from ranktune.collection.types import Hits
from ranktune.evaluation.placing import place_all
from ranktune.evaluation.scores import mean_of
from ranktune.evaluation.summary import Summary, summarise
from ranktune.evaluation.unjudged import Claim, Pair, assess_unjudged
from ranktune.scoring.values import Setting
from ranktune.tuning.verdict import Verdict


@dataclass(frozen=True)
class Side:
    session: Session
    setting: Setting
    hits: Hits
    summary: Summary
    engine_score: float | None

    @property
    def score(self) -> float:
        return self.summary.means[self.session.measures[0].name]

    def to_dict(self) -> dict[str, Any]:
        return {
            # JSON has no infinity, and `--set` reads the word back.
            "params": {name: "inf" if v == math.inf else v for name, v in self.setting.items()},
            **self.summary.figures(self.session.measures[0].name),
            "engine_score": self.engine_score,
            "metrics": self.summary.means,
        }


@dataclass
class Ruling:
    verdict: Verdict
    reason: str
    notes: list[str] = field(default_factory=list)
    to_rate: list[Pair] = field(default_factory=list)


def measure_sides(session: Session, choice: Choice) -> tuple[Side, Side]:
    before = _side(session, session.baseline, choice)
    if choice.session is session and dict(choice.setting) == session.baseline:
        return before, before
    return before, _side(choice.session, choice.setting, choice)


def _side(session: Session, setting: Setting, choice: Choice) -> Side:
    queries, depth = session.collection.queries, page_depth(session)
    on_engine = session.holds(setting)
    if on_engine and setting == session.baseline:
        hits = session.baseline_hits
    elif choice.method == "pooled" and not on_engine:
        hits = choice.evaluator.hits(setting, depth)  # type: ignore[attr-defined]
    else:
        hits = session.search(queries, setting, depth)
    judgments = session.collection.judgments
    summary = summarise(place_all(hits, queries, judgments), queries, judgments, session.measures)
    score = summary.means[session.measures[0].name]
    return Side(session, setting, hits, summary, score if on_engine else None)


def rule(before: Side, after: Side, choice: Choice) -> Ruling:
    ruling = Ruling(choice.verdict, choice.reason)
    if after is before:
        return ruling
    _weigh_disagreement(ruling, after, choice)
    _weigh_ties(ruling, before, after, choice)
    collection, session = before.session.collection, before.session
    unjudged = assess_unjudged(
        *(before.hits, after.hits, collection.queries, collection.judgments),
        *(session.measures[0], session.options.seed),
        claim=Claim(choice.held_out.gain, ruling.verdict == "adopt"),
    )
    if unjudged.could_reverse:
        ruling.verdict, ruling.reason, ruling.to_rate = (
            "undecided",
            unjudged.message,
            unjudged.pairs,
        )
    elif unjudged.message:
        ruling.notes.append(unjudged.message)
    return ruling


def _weigh_disagreement(ruling: Ruling, after: Side, choice: Choice) -> None:
    swept = choice.score
    if after.engine_score is None or abs(after.engine_score - swept) <= MEASURE_TOLERANCE:
        return
    note = (
        f"The sweep gave the best setting {swept:.6f}, and the engine {after.engine_score:.6f}. "
        "The engine's figure is the one shown."
    )
    if after.session.options.confirm_copy:
        note += " A copy has no deleted documents, so its statistics can differ from your index's."
    ruling.notes.append(note)
    if ruling.verdict == "adopt" and swept - after.engine_score >= choice.held_out.ci[0]:
        ruling.verdict, ruling.reason = "undecided", "The engine does not confirm the gain."


def _weigh_ties(ruling: Ruling, before: Side, after: Side, choice: Choice) -> None:
    old, new = before.summary.deciding, after.summary.deciding
    if ruling.verdict != "adopt" or old is None or new is None:
        return
    # The gain has to survive ties that fall at random, and ties that fall badly on both sides.
    sure_gains = (new.tie_neutral - old.tie_neutral, new.worst - old.worst)
    queries = before.summary.queries
    on_ties = max(mean_of(new.values - old.values - gain, queries) for gain in sure_gains)
    if on_ties >= choice.held_out.ci[0]:
        ruling.verdict = "keep"
        ruling.reason = (
            f"{on_ties:+.4f} of the gain comes from the order of tied hits, which a reindex "
            "can change. What is left is not proven."
        )
