"""What each business rule costs: how the measure would change with that rule switched off."""

from typing import Any

from ranktune.api.session.session import Session
from ranktune.errors import NotReplayableError
from ranktune.evaluation.scores import mean_of
from ranktune.scoring.settings import Settings
from ranktune.scoring.values import Setting
from ranktune.tuning.evaluator import Evaluator, table


def rule_costs(session: Session, evaluator: Evaluator, setting: Setting) -> list[dict[str, Any]]:
    """A positive cost is relevance given up for the rule, under this setting."""
    switches = {
        name: knob.neutral
        for name, knob in session.ranking.knobs.items()
        if knob.business_rule and knob.neutral not in (None, setting[name])
    }
    if not switches:
        return []
    settings = Settings.of([setting, *({**setting, name: off} for name, off in switches.items())])
    try:
        values = table(evaluator, settings, session.measures[0])
    except NotReplayableError as error:
        from ranktune.api.tune.engine_sweep import EngineEvaluator

        if not session.holds(setting):
            return []
        values = table(EngineEvaluator(session, str(error)), settings, session.measures[0])
    with_all, *without = (mean_of(column, session.collection.queries) for column in values.T)
    return [
        {"name": name, "value": setting[name], "off": off, "cost": score - with_all}
        for (name, off), score in zip(switches.items(), without, strict=True)
    ]


def rule_notes(costs: list[dict[str, Any]], metric: str) -> list[str]:
    def worth(cost: float) -> str:
        if round(cost, 4) == 0:
            return "costs nothing"
        return f"{'costs' if cost > 0 else 'adds'} {abs(cost):.4f}"

    listed = "; ".join(f"{each['name']}={each['value']:g} {worth(each['cost'])}" for each in costs)
    return [f"Business rules, in {metric}: {listed}."] if costs else []
