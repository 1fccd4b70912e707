"""OpenSearch and its JDK in the user's cache, fetched once."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson
from filelock import FileLock, Timeout

from ranktune.engine.launch.tether import Tethered
from ranktune.engine.urls import public_address
from ranktune.errors import EngineError, InputError
from ranktune.progress import task
from ranktune.storage import cache_directory, write_file

DEFAULT_VERSION = "3.5"
HOME = Path("libexec", "opensearch")
JAVA_HOME = Path("lib", "jvm")
# The one JDK on which both 2.19 and 3 start.
_JDK = "openjdk 21.*"


def checked_version(version: str | None) -> str:
    if version and not re.fullmatch(r"[23](\.\d+){0,2}", version):
        raise InputError(f'--engine-version "{version}" is no OpenSearch version. Use 2.19 or 3.5.')
    return version or DEFAULT_VERSION


def installed(version: str) -> Path:
    """The prefix that holds this version. What a killed download left is thrown away."""
    folder = cache_directory("engines").resolve() / f"opensearch-{version}"
    prefix, done = folder / "prefix", folder / "complete"

    def is_whole() -> bool:
        parts = (done, prefix / HOME / "bin" / "opensearch", prefix / JAVA_HOME / "bin" / "java")
        return all(part.exists() for part in parts)

    if is_whole():
        return prefix
    lock = FileLock(f"{folder}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        with task(f"Waiting for another run to download OpenSearch {version}"):
            lock.acquire()
    try:
        if not is_whole():
            shutil.rmtree(folder, ignore_errors=True)
            try:
                _download(folder, version)
                (prefix / HOME / "plugins").mkdir(exist_ok=True)
                (prefix / HOME / "plugins").chmod(0o755)
                shutil.rmtree(folder / "downloads")
                write_file(done, "")
            finally:
                if not done.exists():
                    shutil.rmtree(folder, ignore_errors=True)
    finally:
        lock.release()
    return prefix


def _download(folder: Path, version: str) -> None:
    channel = os.environ.get("RANKTUNE_CONDA_CHANNEL") or "conda-forge"
    command = [sys.executable, "-P", "-m", f"{__package__}.fetch", folder, channel]
    specs = [f"opensearch {version}.*", _JDK]
    with Tethered([*command, *specs], stdout=subprocess.PIPE, umask=0o022) as fetching:
        reports = _reports(fetching, version, channel)
        with task(f"Looking for OpenSearch {version} on {public_address(channel)}"):
            total = next(reports, {}).get("total", 0)
        with task(f"Downloading OpenSearch and Java, once ({total >> 20} MB)", total) as advance:
            shown = 0
            for report in reports:
                advance(report["done"] - shown)
                shown = report["done"]
        if fetching.wait():
            raise EngineError(f"The download of OpenSearch {version} was cut short. Run it again.")


def _reports(fetching: Tethered, version: str, channel: str) -> Iterator[dict[str, Any]]:
    for report in map(orjson.loads, fetching.stdout or ()):
        if "error" not in report:
            yield report
            continue
        reason = " ".join(re.sub(r"(?<=://)\S*@", "", report["error"]).split())[:400].rstrip(".")
        if "No candidates were found for opensearch" in reason:
            raise InputError(
                f"{public_address(channel)} has no OpenSearch {version}. "
                "Use --engine-version 2.19 or 3.5."
            )
        raise EngineError(
            f"OpenSearch {version} could not be downloaded: {reason}. Check the network and the "
            "disk, name a mirror in RANKTUNE_CONDA_CHANNEL, or use --engine embedded."
        )
