"""What A and B may be in `compare` and `qrels pool`."""

import os
import re
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from ranktune.api.measure.evaluating import Evaluation, open_run
from ranktune.collection.detection import is_path, layout_of
from ranktune.collection.ranked import Run
from ranktune.collection.text import read_json
from ranktune.config import read_config
from ranktune.errors import InputError
from ranktune.options import Data, Options
from ranktune.report.saved import read_result

_OPTIONS = {option.name: option.metadata for option in fields(Options)}
_CHANGEABLE = {name for name, about in _OPTIONS.items() if about["group"] in ("index", "query")}
_CHANGEABLE |= {"engine", "engine_version", "image", "index", "corpus"}
_SAVED_KEYS = {
    "eval": {"metrics", "by_metric", "metric_style", "no_hits", "per_query", "rated", "origin"},
    "tune": {"metric", "per_query", "runs", "grades", "rated"},
}
_NEXT_PAIR = re.compile(r"[,;\s]+(?=[\w.|-]+=)")


class RunFile(NamedTuple):
    label: str
    run: Run


class Saved(NamedTuple):
    label: str
    result: dict[str, Any]
    which: str = "best"


class Change(NamedTuple):
    label: str
    options: dict[str, Any]
    """Keywords that take the place of the command's."""


Operand = RunFile | Saved | Change


def read_operand(given: Data, default_label: str, options: Options) -> Operand:
    label = str(given) if is_path(given) else default_label
    if isinstance(given, Evaluation):
        return Saved(label, given.with_hits())
    if isinstance(tuned := getattr(given, "saved", None), dict):
        return Saved(label, tuned)
    if isinstance(given, Mapping) and not _holds_scores(given):
        return _change(",".join(f"{name}={value}" for name, value in given.items()), given)
    if isinstance(given, str) and not os.path.exists(given):
        return _described(given)
    if is_path(given):
        path = Path(given)
        if path.suffix == ".toml":
            saved = read_config(path)
            return Change(label, {name: saved[name] for name in saved if name in _CHANGEABLE})
        if (result := _saved_result(path)) is not None:
            return Saved(label, _checked(result, label))
    return RunFile(label, open_run(given, options))


def _holds_scores(given: Mapping[str, Any]) -> bool:
    """Tells `{query: {document: score}}` from options."""
    return any(
        isinstance(value, Mapping | list) and key not in _OPTIONS for key, value in given.items()
    )


def _saved_result(path: Path) -> dict[str, Any] | None:
    if path.is_dir():
        return read_result(path)
    content = read_json(path) if layout_of(path) == "json" else None
    if not isinstance(content, dict):
        return None
    if content.get("kind") == "baseline":
        raise InputError(f"{path} is a gate's baseline. Use it with: ranktune gate --baseline")
    return read_result(path) if isinstance(content.get("kind"), str) else None


def _checked(result: dict[str, Any], label: str) -> dict[str, Any]:
    if result["kind"] not in _SAVED_KEYS:
        raise InputError(f"{label} is a result of {result['kind']}. Give one of eval or tune.")
    if lacking := sorted(_SAVED_KEYS[result["kind"]] - result.keys()):
        raise InputError(f'{label} lacks "{lacking[0]}". Save it again with --out DIR.')
    return result


def _described(text: str) -> Change:
    if text in ("baseline", "default"):
        return Change(text, {})
    if "=" in text:
        pairs = [pair.partition("=") for pair in _NEXT_PAIR.split(text.strip())]
        if all(name and equals and value for name, equals, value in pairs):
            return _change(text, {name: value for name, _, value in pairs})
    from ranktune.api.session.classic import WHOLE_TEXT_MODELS
    from ranktune.scoring.models import model_names

    models = [*model_names(), *WHOLE_TEXT_MODELS]
    if text in models:
        return Change(text, {"model": text})
    raise InputError(
        f'There is no file "{text}". Give a run file, a saved result, changes such as k1=2,b=0.4, '
        f"or a model: {', '.join(models)}."
    )


def _change(label: str, given: Mapping[str, Any]) -> Change:
    """A name that is no option is a parameter, as after `--set`."""
    options: dict[str, Any] = {"set": dict(given.get("set", {}))}
    for name, value in given.items():
        option = name.lstrip("-").replace("-", "_")
        if option not in _OPTIONS:
            options["set"][name] = value
        elif option not in _CHANGEABLE:
            raise InputError(f"Both sides must have the same {name}. Give it as --{name}.")
        elif option != "set":
            options[option] = value
    return Change(label or "baseline", options)
