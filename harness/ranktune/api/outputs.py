"""The `--out` folder of `eval`, `compare` and `gate`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import orjson

from ranktune.collection.text import read_json
from ranktune.collection.types import Hits
from ranktune.errors import InputError
from ranktune.storage import write_file

FORMAT = 1


def folder_for(out: Any, kind: str) -> Path:
    """`out`, or a folder inside it if it holds another command's result, which has to stay."""
    folder = Path(out)
    if not (folder / "result.json").exists():
        return folder
    try:
        earlier = read_json(folder / "result.json")
    except InputError:
        earlier = None
    return folder if isinstance(earlier, dict) and earlier.get("kind") == kind else folder / kind


def write_result(folder: Path, result: Mapping[str, Any]) -> None:
    style = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
    write_file(folder / "result.json", orjson.dumps(result, option=style))


def listed(hits: Hits, depth: int | None = None) -> dict[str, list[list[Any]]]:
    return {query: [list(hit) for hit in page[:depth]] for query, page in hits.items()}
