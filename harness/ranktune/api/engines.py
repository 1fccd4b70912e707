"""Keeping an engine running between commands."""

from dataclasses import asdict, dataclass
from typing import Any

from filelock import FileLock

from ranktune.config import build_options
from ranktune.engine.connect import STARTED_KINDS
from ranktune.engine.launch.kept import kept_engine, suits
from ranktune.engine.launch.records import kept_records, remove_abandoned_engines
from ranktune.engine.launch.starting import started_engine
from ranktune.engine.limits import Limits
from ranktune.errors import EngineError, InputError
from ranktune.storage import cache_directory


@dataclass(frozen=True)
class Status:
    running: bool
    url: str | None = None
    kind: str | None = None
    description: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def engine_status() -> Status:
    remove_abandoned_engines()
    if not (kept := kept_engine(Limits())):
        return Status(running=False)
    record, engine = kept
    engine.address.transport.close()
    return Status(True, record.url, record.kind, engine.description)


def engine_up(**given: Any) -> Status:
    """Start an engine that stays, unless one is up. Takes `engine`, `image`, `engine_version`."""
    options = build_options(given)
    if options.engine not in STARTED_KINDS:
        raise InputError("engine up starts an engine: give --engine auto, docker or local.")
    with _one_at_a_time():
        status = engine_status()
        if status.running:
            if not any(suits(record, options) for record in kept_records()):
                raise InputError(
                    f"{status.description} ({status.kind}) is up already. "
                    "Stop it first with: ranktune engine down"
                )
            return status
        for dead in kept_records():
            if dead.process and dead.process.is_alive():
                raise EngineError(
                    f"The engine at {dead.url} runs but does not answer. "
                    "Wait for it, or stop it with: ranktune engine down"
                )
            dead.dispose()
        with started_engine(options) as record:
            record.kept = True
            record.save()
        return engine_status()


def engine_down() -> bool:
    """Stop it and delete its indices. Returns whether there was one."""
    with _one_at_a_time():
        remove_abandoned_engines()
        records = kept_records()
        for record in records:
            record.dispose()
    return bool(records)


def _one_at_a_time() -> FileLock:
    return FileLock(cache_directory("engines") / "up.lock")
