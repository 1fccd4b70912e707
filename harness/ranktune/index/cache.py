"""Inverted fields and document ids on disk, named by a hash of all that they were made from."""

import hashlib
import io
import os
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import orjson

from ranktune.index.inverted import InvertedField
from ranktune.storage import cache_directory, write_file

_FORMAT = 1
"""Raise it when an analyser or the layout changes."""
_LIBRARIES = ("Stemmer", "unicode_segmentation_rs")
_MOST_BYTES = 2 << 30
_ARRAYS = ("term_starts", "places", "doc_starts", "lengths")


class IndexCache:
    """A cache that is damaged, full or read-only costs time, and never fails a command."""

    def __init__(self, corpus_digest: str) -> None:
        specs = filter(None, map(find_spec, _LIBRARIES))
        installed = [os.stat(spec.origin).st_mtime_ns for spec in specs if spec.origin]
        self._origin = (_FORMAT, installed, corpus_digest)

    def field(self, recipe: Any) -> InvertedField | None:
        if saved := self._read(recipe):
            return InvertedField(
                orjson.loads(saved["texts"].tobytes()), *map(saved.__getitem__, _ARRAYS)
            )
        return None

    def save_field(self, recipe: Any, field: InvertedField) -> None:
        self._write(recipe, field.terms, {name: getattr(field, name) for name in _ARRAYS})

    def ids(self) -> list[str] | None:
        saved = self._read("ids")
        return orjson.loads(saved["texts"].tobytes()) if saved else None

    def save_ids(self, ids: list[str]) -> None:
        self._write("ids", ids, {})

    def _path(self, recipe: Any) -> Path:
        name = hashlib.sha256(orjson.dumps((self._origin, recipe))).hexdigest()[:32]
        return cache_directory("embedded") / f"{name}.npz"

    def _read(self, recipe: Any) -> dict[str, Any] | None:
        try:
            path = self._path(recipe)
            with path.open("rb") as file:
                saved = dict(np.load(file))
            path.touch()
        except (OSError, ValueError, EOFError, BadZipFile):
            return None
        return saved

    def _write(self, recipe: Any, texts: list[str], arrays: dict[str, Any]) -> None:
        content = io.BytesIO()
        np.savez(content, texts=np.frombuffer(orjson.dumps(texts), np.uint8), **arrays)
        with suppress(OSError):
            path = self._path(recipe)
            write_file(path, content.getvalue())
            _drop_least_used(path.parent)


def _drop_least_used(folder: Path) -> None:
    files = {path: path.stat() for path in folder.glob("*.npz")}
    total = 0
    for path in sorted(files, key=lambda path: -files[path].st_mtime):
        if total > _MOST_BYTES:
            path.unlink()
        total += files[path].st_size
