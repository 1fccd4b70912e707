"""A file for each started engine, written first, so that a later run can clear up a killed one."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import psutil
from filelock import FileLock, Timeout

from ranktune.engine.owner import Owner
from ranktune.errors import EngineError
from ranktune.progress import say
from ranktune.storage import cache_directory, write_file

_PREFIX = "ranktune-engine-"


class Record(msgspec.Struct):
    name: str
    """Of its cluster, and of its container or folder."""
    kind: str
    source: str
    """The image, or the version of OpenSearch."""
    url: str = ""
    kept: bool = False
    """Started by `engine up`, so it is meant to outlive its run."""
    folder: str | None = None
    process: Owner | None = None
    docker_host: str | None = None
    format: int = 1

    @property
    def path(self) -> Path:
        return _directory() / f"{self.name}.json"

    def save(self) -> None:
        write_file(self.path, msgspec.json.encode(self))

    def dispose(self) -> None:
        """Stop the engine and delete all that it had. The record goes last."""
        if self.kind == "docker":
            from ranktune.engine.launch.container import remove_container

            remove_container(self)
        if self.process and self.process.is_alive():
            with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
                engine = psutil.Process(self.process.pid)
                engine.kill()
                engine.wait(2)
        if self.folder and Path(self.folder).name == self.name:
            shutil.rmtree(self.folder, ignore_errors=True)
        self.path.unlink(missing_ok=True)
        self.path.with_suffix(".lock").unlink(missing_ok=True)


@contextmanager
def recorded(kind: str, source: str) -> Iterator[Record]:
    """The lock says that the run is alive: the system drops it with the process."""
    record = Record(_PREFIX + secrets.token_hex(6), kind, source)
    with FileLock(record.path.with_suffix(".lock")):
        try:
            yield record
        finally:
            if not record.kept:
                try:
                    record.dispose()
                except EngineError as error:
                    say(f"{error} The next run will try again.")


def remove_abandoned_engines() -> None:
    for record in _records():
        if not record.kept:
            lock = FileLock(record.path.with_suffix(".lock"), blocking=False)
            with suppress(Timeout, EngineError), lock:
                # `engine up` may have finished between the reading and the locking.
                if not (_read(record.path) or record).kept:
                    record.dispose()


def kept_records() -> list[Record]:
    return [record for record in _records() if record.kept]


def _records() -> list[Record]:
    return list(filter(None, map(_read, sorted(_directory().glob(f"{_PREFIX}*.json")))))


def _read(path: Path) -> Record | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Record)
    except (OSError, msgspec.DecodeError):
        return None


def _directory() -> Path:
    return cache_directory("engines", "running")
