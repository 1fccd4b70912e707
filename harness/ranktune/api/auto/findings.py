"""What `--auto` found out besides its choice, as data and as sentences."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from ranktune.api.auto.bench import ReplayBench
from ranktune.scoring.ranking import Cost
from ranktune.scoring.settings import Settings
from ranktune.tuning.auto.procedure import NO_CHANGE, Changes, spelled
from ranktune.tuning.auto.structures import Survey
from ranktune.tuning.folds import ALL, Folds
from ranktune.tuning.verdict import held_out_gain

_DEPLOYING = {"query": "a new query", "reopen": "a reopened index", "reindex": "a reindex"}


def contributions(bench: ReplayBench, best: Changes, folds: Folds) -> list[dict[str, Any]]:
    """What the score loses, on the tuning queries, when each change alone is undone."""
    without = bench.undone(best)
    whole, *others = folds.weights @ bench.values([best, *without.values()])
    found = [
        {
            "name": name,
            "value": value,
            "gain": float(whole - rest),
            "cost": bench.cost_of(best, (name, value)),
        }
        for (name, value), rest in zip(best, others, strict=True)
    ]
    return sorted(found, key=lambda each: -float(each["gain"]))


def by_cost(
    bench: ReplayBench, choices: Mapping[Cost, Sequence[Changes]], folds: Folds
) -> list[dict[str, Any]]:
    """The choice that each `--allow` leads to in this pool, with its own held-out gain."""
    baseline = bench.measured[NO_CHANGE].values
    return [
        {
            "cost": cost,
            "changes": dict(chosen[ALL]),
            "score": float(folds.weights @ bench.measured[chosen[ALL]].values),
            "held_out": asdict(held_out_gain(bench.values(chosen).T, baseline, folds)),
        }
        for cost, chosen in choices.items()
    ]


def trials_of(bench: ReplayBench, pool: Sequence[Changes], survey: Survey) -> Settings:
    """A column for all that varies, blank where a candidate has no such parameter."""
    rows = [survey.today | bench.measured[each].setting | dict(each) for each in pool]
    kinds = {name: isinstance(value, str) for candidate in pool for name, value in candidate}
    columns = {
        name: np.array(
            [row.get(name, "" if text else math.nan) for row in rows], object if text else float
        )
        for name, text in sorted(kinds.items(), key=lambda pair: not pair[1])
    }
    return Settings(columns, len(rows))


def findings_notes(extras: Mapping[str, Any]) -> list[str]:
    notes = []
    if parts := extras["contributions"]:
        listed = "; ".join(
            f"{spelled([(part['name'], part['value'])])} {part['gain']:+.4f} ({part['cost']})"
            for part in parts
        )
        notes.append(f"What each change adds, and what it takes to deploy: {listed}.")
    if len(extras["by_cost"]) > 1:
        notes += [
            f"Best with {_DEPLOYING[each['cost']]}: {each['held_out']['gain']:+.4f} held out, "
            f"from {spelled(each['changes'].items()) or 'no change'}."
            for each in extras["by_cost"][:-1]
        ]
    if latency := extras["latency"]:
        notes.append(
            f"Search time on the engine: {latency['baseline_ms']:.2f} ms -> "
            f"{latency['best_ms']:.2f} ms a query ({latency['ratio']:.1f} times)."
        )
    return notes
