"""What bounds a choice: measures that must not fall, and documents pinned near the top."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.api.session.pins import read_pins
from ranktune.api.session.session import Session
from ranktune.api.tune.evaluators import evaluator_for
from ranktune.collection.types import Judgments
from ranktune.evaluation.measures import Measure, parse_measure
from ranktune.evaluation.pins import Pins
from ranktune.options import Options
from ranktune.progress import Advance
from ranktune.scoring.settings import Settings
from ranktune.tuning.evaluator import Evaluator, table
from ranktune.tuning.folds import ALL, Folds
from ranktune.tuning.sums import gains_of
from ranktune.tuning.verdict import NEGLIGIBLE


class Standing(NamedTuple):
    """Each has a column per setting."""

    guarded: NDArray[np.bool_]
    """By training set: no guard falls there."""
    pinned: NDArray[np.bool_]
    """By pin: it holds."""
    changes: NDArray[np.float64]
    """By guard: its change over all queries."""


def guards_of(options: Options) -> list[Measure]:
    return [parse_measure(name, options.metric_style) for name in dict.fromkeys(options.guard)]


@dataclass(frozen=True)
class Limits:
    folds: Folds
    guards: dict[Measure, NDArray[np.float32]]
    """With the baseline's value for each query."""
    pins: Pins
    held_today: NDArray[np.bool_]

    @classmethod
    def of(cls, session: Session, evaluator: Evaluator, folds: Folds) -> "Limits":
        baseline = Settings.of([session.baseline])
        guards = {
            each: table(evaluator, baseline, each)[:, 0] for each in guards_of(session.options)
        }
        pins = read_pins(session.options.pins, session.collection.queries)
        return cls(folds, guards, pins, _pinned(session, evaluator, pins, baseline)[:, 0])

    def standing(
        self, session: Session, evaluator: Evaluator, settings: Settings, advance: Advance
    ) -> Standing:
        guarded = np.ones((ALL + 1, len(settings)), dtype=bool)
        changes = np.empty((len(self.guards), len(settings)))
        for change, (guard, baseline) in zip(changes, self.guards.items(), strict=True):
            for rows, values in evaluator.chunks(settings, guard):
                mean = gains_of(values, baseline, self.folds).mean
                guarded[:, rows] &= mean > -NEGLIGIBLE
                change[rows] = mean[ALL]
                advance(len(rows))
        return Standing(guarded, _pinned(session, evaluator, self.pins, settings), changes)

    def required(self, standing: Standing) -> NDArray[np.bool_]:
        """Every pin, if some setting holds them all; otherwise those that hold today."""
        return self.held_today | standing.pinned.all(axis=0).any()

    def notes(self, pinned: NDArray[np.bool_]) -> list[str]:
        """`pinned` is the chosen setting's column."""
        texts = {query.id: query.text for query in self.pins.queries}
        return [
            f'The baseline lacks {pin.doc} in the top {pin.top} for "{texts[pin.query]}"'
            + ("; the choice meets that pin." if now else ", and so does the choice.")
            for pin, before, now in zip(self.pins.pins, self.held_today, pinned, strict=True)
            if not before
        ]

    def summary(self, changes: NDArray[np.float64]) -> list[dict[str, Any]]:
        """`changes` is the chosen setting's column."""
        before = {guard: float(self.folds.weights @ each) for guard, each in self.guards.items()}
        return [
            {"metric": guard.name, "baseline": score, "best": score + float(change)}
            for (guard, score), change in zip(before.items(), changes, strict=True)
        ]


def _pinned(
    session: Session, judged: Evaluator, pins: Pins, settings: Settings
) -> NDArray[np.bool_]:
    """Each pin is a query whose one relevant document has to reach a reciprocal rank."""
    held = np.empty((len(pins.pins), len(settings)), dtype=bool)
    if not pins.pins:
        return held
    named = {query.id: query for query in pins.queries}
    queries, grades = [], dict[str, dict[str, float]]()
    for number, pin in enumerate(pins.pins):
        id = f"{pin.query} (pin {number + 1})" if pin.query in grades else pin.query
        queries.append(replace(named[pin.query], id=id))
        grades[id] = {pin.doc: 1.0}
    tops = np.array([[pin.top] for pin in pins.pins])
    pinning = replace(
        session,
        options=replace(session.options, metric=(f"RR@{tops.max()}",), guard=()),
        collection=replace(session.collection, queries=queries, judgments=Judgments(grades)),
    )
    # The judged queries have proven the replay of this template, if it can be proven.
    evaluator = pinning.replayer if judged.method == "replay" else evaluator_for(pinning, settings)
    for rows, values in evaluator.chunks(settings, pinning.measures[0]):
        held[:, rows] = values > 1 / (tops + 0.5)
    return held
