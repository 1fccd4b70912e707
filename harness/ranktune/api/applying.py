"""Deploying a result to a live index, and taking it back."""

from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import msgspec

from ranktune.api.keywords import checked_keywords
from ranktune.collection.text import read_json
from ranktune.config import build_options
from ranktune.engine.client import Engine
from ranktune.engine.connect import connect
from ranktune.engine.deploy.planning import Plan, plan_deployment
from ranktune.engine.deploy.steps import MoveAlias, Rebuild, Redefine, Step
from ranktune.errors import EngineError, InputError
from ranktune.options import Options
from ranktune.progress import say
from ranktune.report.saved import read_result
from ranktune.storage import write_file


@dataclass(frozen=True)
class Deployment:
    engine: str
    index: str
    cost: str
    """`query` (the index stays as it is), `reopen`, `reindex` or `alias`."""
    rebuild_reason: str | None
    new_index: str | None
    requests: list[dict[str, Any]]
    undo: list[dict[str, Any]]
    verdict: str | None
    """None for an undo."""
    applied: bool = False
    undo_file: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


class _Undo(msgspec.Struct, kw_only=True):
    format: Literal[1] = 1
    kind: Literal["undo"] = "undo"
    cluster: str
    index: str
    steps: list[Redefine | MoveAlias]
    requests: list[dict[str, Any]]
    """The steps again, for whoever undoes by hand."""


@checked_keywords
def apply(
    result: str | Path, *, yes: bool = False, force: bool = False, **given: Any
) -> Deployment:
    """The plan that deploys a saved result or an undo file. Only `yes` carries it out."""
    path, options = Path(result), build_options(given)
    saved = read_json(path) if path.is_file() else None
    if isinstance(saved, dict) and saved.get("kind") == "undo":
        return _undo(path, saved, options, yes, force)
    tuned = read_result(path)
    name, body = _target(path, tuned, options)
    verdict = tuned.get("verdict")
    if yes and verdict != "adopt" and not force:
        raise InputError(
            f"The verdict is {verdict}, so the gain is not proven and nothing was changed. "
            "Add --force to apply it all the same."
        )
    with connect(options, lasting=True) as engine:
        plan = plan_deployment(engine, name, body)
        deployment = _described(engine, plan, verdict)
        if not yes:
            return deployment
        undo_file = _save_undo(path if path.is_dir() else path.parent, engine, plan)
        _carry_out(engine, plan, undo_file)
    return replace(deployment, applied=True, undo_file=undo_file)


def _target(path: Path, tuned: dict[str, Any], options: Options) -> tuple[str, dict[str, Any]]:
    deploy = tuned.get("deploy") or {}
    if not deploy.get("index"):
        raise InputError(f"{path} holds nothing for an engine to run. Give a result of tune.")
    if not (name := options.index or deploy.get("target")):
        raise InputError(
            f"{path} was tuned on a corpus. Name the index to change with --index, "
            "or build a new one: ranktune load --mapping index.json"
        )
    return name, deploy["index"]


def _undo(path: Path, saved: Any, options: Options, yes: bool, force: bool) -> Deployment:
    try:
        undo = msgspec.convert(saved, _Undo)
    except msgspec.ValidationError as error:
        raise InputError(f"{path} is not an undo file that this version reads: {error}.") from error
    with connect(options, lasting=True) as engine:
        if engine.cluster != undo.cluster and not force:
            raise InputError(
                f'{path} is for the cluster "{undo.cluster}", but {engine.url} is '
                f'"{engine.cluster}". Check --engine, or add --force.'
            )
        plan = Plan(undo.index, list(undo.steps))
        if yes:
            _carry_out(engine, plan, None)
        return replace(_described(engine, plan, None), applied=yes)


def _described(engine: Engine, plan: Plan, verdict: str | None) -> Deployment:
    return Deployment(
        engine=engine.url,
        index=plan.index,
        cost=plan.cost,
        rebuild_reason=plan.rebuild_reason,
        new_index=next((step.target for step in plan.steps if isinstance(step, Rebuild)), None),
        requests=_requests(engine, plan.steps),
        undo=_requests(engine, plan.undo()),
        verdict=verdict,
    )


def _requests(engine: Engine, steps: list[Step]) -> list[dict[str, Any]]:
    return [request._asdict() for step in steps for request in step.requests(engine)]


def _save_undo(folder: Path, engine: Engine, plan: Plan) -> str | None:
    steps = [step for step in plan.undo() if not isinstance(step, Rebuild)]
    if not any(isinstance(step, MoveAlias) or step.after for step in steps):
        return None
    undo = _Undo(
        cluster=engine.cluster,
        index=plan.index,
        steps=steps,
        requests=_requests(engine, plan.undo()),
    )
    path = folder / f"undo-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.json"
    write_file(path, msgspec.json.format(msgspec.json.encode(undo)))
    say(f"Saved the way back in {path}")
    return str(path)


def _carry_out(engine: Engine, plan: Plan, undo_file: str | None) -> None:
    try:
        for step in plan.steps:
            step.run(engine)
    except EngineError as error:
        if undo_file is None:
            raise
        raise EngineError(f"{error} To go back: ranktune apply {undo_file} --yes") from error
