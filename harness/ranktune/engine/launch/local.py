"""OpenSearch as a child process, on a loopback port of the system's choosing."""

import os
import re
import shutil
import stat
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

from ranktune.engine.launch.download import HOME, JAVA_HOME, installed
from ranktune.engine.launch.readiness import SETTINGS, wait_until_ready
from ranktune.engine.launch.records import Record, recorded
from ranktune.engine.launch.tether import Tethered
from ranktune.engine.owner import Owner
from ranktune.errors import EngineError
from ranktune.progress import task
from ranktune.storage import cache_directory

_NOBODY = 65534
_OPEN_GROUND = Path("/var/tmp")
# These would write into the installation, which runs share.
_UNWANTED_JVM_OPTIONS = re.compile(r"^.*(Xlog|ErrorFile|HeapDump).*$", re.MULTILINE)


@contextmanager
def local_engine(version: str) -> Iterator[Record]:
    if os.name != "posix":
        raise EngineError("--engine local needs Linux, macOS or WSL. Use docker or embedded.")
    prefix = installed(version)
    with recorded("local", version) as record:
        ground = cache_directory("engines", "running").resolve()
        # The start script splits its Java options, paths included, at spaces.
        usable = _engine_can_enter(ground) and " " not in str(ground)
        folder = (ground if usable else _OPEN_GROUND) / record.name
        record.folder = str(folder)
        record.save()
        with launched(prefix, folder, SETTINGS | {"cluster.name": record.name}) as process:
            with task(f"Starting OpenSearch {version}"):
                record.url = wait_until_ready(
                    f"OpenSearch {version}",
                    lambda: url_of(folder),
                    lambda: process.poll() is None,
                    lambda: (folder / "output").read_text(errors="replace"),
                )
            record.process = Owner.of(process.pid)
            yield record
            if record.kept:
                process.release()


def launched(prefix: Path, folder: Path, cluster: dict[str, str]) -> Tethered:
    folder.mkdir(mode=0o700)
    (folder / "tmp").mkdir()
    shutil.copytree(prefix / HOME / "config", folder / "config")
    options = folder / "config" / "jvm.options"
    options.write_text(_UNWANTED_JVM_OPTIONS.sub("", options.read_text()))
    identity: dict[str, Any] = {}
    if os.geteuid() == 0:  # OpenSearch refuses to run as root.
        identity = {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}
        own_files = list(folder.rglob("*"))
        if not _engine_can_enter(prefix):
            prefix = shutil.copytree(prefix, folder / "prefix", True, copy_function=link_or_copy)
        for path in (*own_files, folder):
            os.chown(path, _NOBODY, _NOBODY)
    settings = {
        "network.host": "127.0.0.1",
        "http.port": 0,
        "transport.port": 0,
        "node.portsfile": "true",
        "path.data": folder / "data",
        "path.logs": folder / "logs",
        **cluster,
    }
    command = [prefix / HOME / "bin" / "opensearch", *(f"-E{k}={v}" for k, v in settings.items())]
    with (folder / "output").open("wb") as log:
        return Tethered(
            command,
            cwd=folder,
            env=_environment(prefix, folder),
            stdout=log,
            stderr=subprocess.STDOUT,
            **identity,
        )


def _environment(prefix: Path, folder: Path) -> dict[str, str]:
    """Nothing of the user's, whose JAVA_HOME or secrets are not the engine's business."""
    heap_megabytes = min(max(psutil.virtual_memory().total // 4 >> 20, 512), 4096)
    java_options = f"-Xms512m -Xmx{heap_megabytes}m {os.environ.get('OPENSEARCH_JAVA_OPTS', '')}"
    return {
        "PATH": os.environ.get("PATH", os.defpath),
        "LC_ALL": "C.UTF-8",
        "OPENSEARCH_JAVA_HOME": str(prefix / JAVA_HOME),
        "OPENSEARCH_JAVA_OPTS": java_options,
        "OPENSEARCH_PATH_CONF": str(folder / "config"),
        "OPENSEARCH_TMPDIR": str(folder / "tmp"),
    }


def _engine_can_enter(folder: Path) -> bool:
    """Root's engine runs as nobody, to whom /root is closed."""
    steps = (folder, *folder.parents)
    return os.geteuid() != 0 or all(step.stat().st_mode & stat.S_IXOTH for step in steps)


def link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def url_of(folder: Path) -> str | None:
    ports = folder / "logs" / "http.ports"
    return f"http://{ports.read_text().split()[0]}" if ports.exists() else None
