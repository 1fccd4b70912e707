"""The gate's baseline file: JSON with a line for each query, so that a diff shows which moved."""

from pathlib import Path

import msgspec

from ranktune.collection.text import read_json, read_text
from ranktune.errors import InputError
from ranktune.evaluation.baseline import FORMAT, Baseline
from ranktune.storage import write_file


def read_baseline(path: Path) -> Baseline:
    if not path.exists():
        raise InputError(f"There is no baseline {path}. Write it with --update, and commit it.")
    content = read_json(path)
    if not isinstance(content, dict) or content.get("kind") != "baseline":
        raise InputError(f"{path} is not a gate's baseline. Write one with --update.")
    if content.get("format") != FORMAT:
        raise InputError(
            f"{path} is in format {content.get('format')!r}, and this version reads {FORMAT}. "
            "Upgrade ranktune, or write it again with --update."
        )
    try:
        baseline = msgspec.convert(content, Baseline)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {error}. Write it again with --update.") from error
    parts = [baseline.coverage, baseline.tie_share, *(e.scores for e in baseline.queries.values())]
    if not baseline.metrics or any(part.keys() != baseline.metrics.keys() for part in parts):
        raise InputError(f"{path}: its measures do not agree. Write it again with --update.")
    return baseline


def baseline_to_replace(path: Path) -> Baseline | None:
    """A damaged baseline, as after a merge conflict, may be replaced. Another file may not."""
    try:
        return read_baseline(path)
    except InputError:
        text = read_text(path) if path.exists() else ""
    if text.strip() and '"kind":"baseline"' not in "".join(text.split()):
        raise InputError(f"{path} is not a gate's baseline, so it stays. Name another file.")
    return None


def write_baseline(path: Path, baseline: Baseline) -> None:
    def line(name: str, value: object) -> str:
        return msgspec.json.format(msgspec.json.encode({name: value}), indent=0).decode()[1:-1]

    head = msgspec.to_builtins(baseline)
    queries = ",\n".join(f"    {line(*entry)}" for entry in head.pop("queries").items())
    lines = "".join(f"  {line(*item)},\n" for item in head.items())
    write_file(path, f'{{\n{lines}  "queries": {{\n{queries}\n  }}\n}}\n')
