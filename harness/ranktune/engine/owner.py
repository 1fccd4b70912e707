"""Which process a scratch index belongs to, so that only a dead run's are ever deleted."""

import os
import socket
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

LOADING = "ranktune_loading"
"""The key in `_meta` that marks an index while `load` or `apply` fills it."""


class Owner(NamedTuple):
    place: str
    """The space in which `pid` means something: one boot of one machine or container."""
    pid: int
    started: float
    """Seconds after boot, which tells a process from a later one with its pid."""

    @classmethod
    def of(cls, pid: int) -> "Owner":
        return cls(_place(), pid, round(psutil.Process(pid).create_time() - psutil.boot_time(), 2))

    def is_dead(self) -> bool:
        """True only when that is certain. Nothing is known of a process elsewhere."""
        return self.place == _place() and not self.is_alive()

    def is_alive(self) -> bool:
        try:
            if self.place != _place() or psutil.Process(self.pid).status() == psutil.STATUS_ZOMBIE:
                return False
            return abs(Owner.of(self.pid).started - self.started) < 2
        except psutil.NoSuchProcess:
            return False
        except psutil.AccessDenied:
            return True


def own_mark(run: str) -> dict[str, Any]:
    return {"run": run, **Owner.of(os.getpid())._asdict()}


def is_abandoned(mark: Any, run: str) -> bool:
    """`run` comes from the index's name. A user's clone has the mark too, under another name."""
    try:
        owner = Owner(mark["place"], int(mark["pid"]), float(mark["started"]))
        return bool(mark["run"] == run and owner.is_dead())
    except (KeyError, TypeError, ValueError):
        return False


def _place() -> str:
    with suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot}/{os.stat('/proc/self/ns/pid').st_ino}"
    return f"{socket.gethostname()}/{psutil.boot_time():.0f}"
