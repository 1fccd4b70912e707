"""A result's folder: its files are replaced together, and nothing else in it is touched."""

import os
import shutil
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ranktune.collection.text import read_json
from ranktune.errors import InputError
from ranktune.storage import lock_path, write_file

FORMAT = 1
RESULT = "result.json"
RESULT_FILES = ("trials.csv", "report.html", "index.json", "query.json", "template.json", RESULT)
_DRAFT, _READY, _ABSENT = ".ranktune-draft-", ".ranktune-ready", ".absent"


def check_folder(folder: Path) -> None:
    """Refuse, before any work is done, a folder that cannot take a result without loss."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"--out {folder}: {nearest} is a file. Name a folder.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"--out {folder}: you cannot write to {nearest}. Name another folder.")
    _finish_replacing(folder)
    present = [name for name in RESULT_FILES if (folder / name).exists()]
    foreign = [name for name in present if not (folder / name).is_file()]
    if present and not foreign:
        own = own_files(folder)
        foreign = [name for name in present if name not in own]
    if foreign:
        raise InputError(
            f"--out {folder}: {foreign[0]} is not from an earlier ranktune result, and would be "
            "overwritten. Move it, or name another folder."
        )


def own_files(folder: Path) -> Collection[str]:
    """The names of the files of the result in this folder, if it holds one."""
    try:
        return list(read_result(folder).get("files", ()))
    except InputError:
        return ()


def write_result(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """One rename commits all the files, and whoever comes next finishes a move that was cut off."""
    from filelock import FileLock

    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(lock_path(folder)):
        check_folder(folder)
        for abandoned in folder.glob(f"{_DRAFT}*"):
            shutil.rmtree(abandoned)
        draft = folder / f"{_DRAFT}{os.getpid()}"
        try:
            for name in RESULT_FILES:
                write_file(draft / (name if name in files else name + _ABSENT), files.get(name, ""))
            draft.rename(folder / _READY)
        except OSError as error:
            raise InputError(
                f"The result could not be written to {folder}: {error.strerror}. "
                "Any earlier result there is as it was."
            ) from error
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            _finish_replacing(folder)


def read_result(path: str | Path) -> dict[str, Any]:
    """A `result.json`, or the folder that holds one."""
    path = Path(path)
    _finish_replacing(path if path.is_dir() else path.parent)
    file = path / RESULT if path.is_dir() else path
    result = read_json(file)
    if not (
        isinstance(result, dict) and isinstance(result.get("format"), int) and "kind" in result
    ):
        raise InputError(f"{file} is not a ranktune result. Give a result.json, or its folder.")
    if result["format"] > FORMAT:
        raise InputError(f"{file} was written by a newer ranktune. Upgrade to read it.")
    return result


def _finish_replacing(folder: Path) -> None:
    ready = folder / _READY
    if not ready.is_dir():
        return
    for name in RESULT_FILES:
        # Another process may be finishing the same move.
        with suppress(FileNotFoundError):
            if (ready / (name + _ABSENT)).exists():
                (folder / name).unlink(missing_ok=True)
            else:
                (ready / name).replace(folder / name)
    shutil.rmtree(ready, ignore_errors=True)
