"""The `--out` folder of `eval`, `compare` and `gate`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import orjson

from ranktune.collection.types import Hits
from ranktune.report.saved import RESULT, check_folder, read_result, write_result


def folder_for(out: Any, kind: str) -> Path:
    """`out`, or a folder inside it if it holds another command's result, which has to stay."""
    folder = Path(out)
    check_folder(folder)
    if (folder / RESULT).exists() and read_result(folder)["kind"] != kind:
        folder /= kind
        check_folder(folder)
    return folder


def save(folder: Path, result: Mapping[str, Any], others: Mapping[str, str]) -> None:
    style = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
    text = orjson.dumps({**result, "files": [*others, RESULT]}, option=style)
    write_result(folder, {**others, RESULT: text})


def listed(hits: Hits, depth: int | None = None) -> dict[str, list[tuple[str, float]]]:
    return {query: [(doc, score) for doc, score in page[:depth]] for query, page in hits.items()}
