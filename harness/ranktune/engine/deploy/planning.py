"""From a result's index to the steps that deploy it."""

from dataclasses import dataclass
from datetime import UTC, datetime

from ranktune.engine.bodies import Json, portable
from ranktune.engine.client import Engine
from ranktune.engine.deploy.difference import rebuilt_body, redefinitions
from ranktune.engine.deploy.steps import REBUILT, MoveAlias, Rebuild, Redefine, Step
from ranktune.engine.index import describe, is_closed
from ranktune.engine.reindexing import check_copyable
from ranktune.errors import InputError
from ranktune.index.schema import Schema


@dataclass(frozen=True)
class Plan:
    index: str
    steps: list[Step]
    rebuild_reason: str | None = None

    @property
    def cost(self) -> str:
        if any(isinstance(step, Rebuild) for step in self.steps):
            return "reindex"
        if any(isinstance(step, Redefine) for step in self.steps):
            return "reopen"
        return "alias" if self.steps else "query"

    def undo(self) -> list[Step]:
        inverses = (step.inverse() for step in reversed(self.steps))
        return [step for step in inverses if step is not None]


def plan_deployment(engine: Engine, name: str, wanted_body: Json) -> Plan:
    wanted = Schema.from_body(wanted_body)
    described = describe(engine, name)
    steps: list[Step] = []
    for index, about in sorted(described.items()):
        if "data_stream" in about:
            raise InputError(
                f"{name} is a data stream, whose newest index cannot be closed. "
                "Put the settings of index.json into its index template, and roll it over."
            )
        live = Schema.from_body(portable(about))
        after = redefinitions(index, live, wanted)
        if isinstance(after, str):
            return Plan(name, _rebuilding(name, described, live, wanted, after), after)
        # A closed index may be what a killed `apply` left, and this one finishes the job.
        if after or is_closed(about):
            before = {key: dict(live.similarities.get(key, {})) for key in after}
            steps.append(Redefine(index, before, after))
    return Plan(name, steps)


def _rebuilding(
    name: str, described: dict[str, Json], live: Schema, wanted: Schema, reason: str
) -> list[Step]:
    if len(described) > 1:
        raise InputError(
            f"{name} has to be rebuilt, because {reason}, and it stands for {len(described)} "
            "indices. Apply the result to each with --index."
        )
    ((source, about),) = described.items()
    check_copyable(source, about)
    target = f"{name.strip('*')}{REBUILT}{datetime.now(UTC):%Y%m%d-%H%M%S}"
    steps: list[Step] = [Rebuild(source, target, rebuilt_body(live, wanted))]
    if name in about.get("aliases", {}):
        steps.append(MoveAlias(name, source, target, about["aliases"][name]))
    return steps
