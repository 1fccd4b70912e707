"""The files that an output flag may not name."""

import os
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

from ranktune.errors import InputError
from ranktune.options import Options


def refuse_overwriting(outputs: Iterable[Any], options: Options, *inputs: Any) -> None:
    """None may be a file that the command reads or writes otherwise, or part of a saved result."""
    given = [getattr(options, each.name) for each in fields(Options) if each.metadata.get("path")]
    read = [*given, *options.qrels, *inputs]
    if isinstance(options.collection, str | os.PathLike):
        for pattern in ("corpus*", "queries*", "qrels*", "qrels/*"):
            read += Path(options.collection).glob(pattern)
    taken = {Path(path).resolve() for path in read if isinstance(path, str | os.PathLike)}
    for path in map(Path, filter(None, outputs)):
        if str(path) == "-":
            raise InputError('"-" names no file here. For standard output, give /dev/stdout.')
        if path.resolve() in taken and not path.is_char_device():
            raise InputError(f"{path} is already in use by this command. Write to another file.")
        if _is_part_of_a_result(path.resolve(), options):
            raise InputError(f"{path} is part of a saved result. Write to another file.")
        taken.add(path.resolve())


def _is_part_of_a_result(path: Path, options: Options) -> bool:
    from ranktune.report.saved import RESULT_FILES, own_files

    if options.out is not None and path.parent == Path(options.out).resolve():
        return path.name in RESULT_FILES
    return path.name in RESULT_FILES and path.name in own_files(path.parent)
