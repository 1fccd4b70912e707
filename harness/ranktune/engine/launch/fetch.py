"""Installs conda packages, given FOLDER CHANNEL SPEC..., and prints its progress as JSON lines.

It is a process of its own because py-rattler's threads go on writing after a Ctrl-C.
"""

import asyncio
import json
import os
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve
from rattler.install import InstallerReporter


class _Progress(InstallerReporter):
    def __init__(self) -> None:
        self._downloads: list[int] = []

    def on_download_start(self, cache_entry: int) -> int:
        self._downloads.append(0)
        return len(self._downloads) - 1

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        self._downloads[download_idx] = progress
        _tell(done=sum(self._downloads))


def _tell(**news: object) -> None:
    os.write(sys.stdout.fileno(), json.dumps(news).encode() + b"\n")


async def _fetch(folder: Path, channel: str, specs: list[str]) -> None:
    records = await solve(
        [channel],
        specs,
        gateway=Gateway(cache_dir=folder / "downloads" / "index"),
        virtual_packages=VirtualPackage.detect(),
    )
    _tell(total=sum(record.size or 0 for record in records))
    await install(
        records,
        folder / "prefix",
        cache_dir=folder / "downloads" / "packages",
        execute_link_scripts=False,
        reporter=_Progress(),  # type: ignore[abstract]  # The other callbacks do nothing.
    )


if __name__ == "__main__":
    try:
        asyncio.run(_fetch(Path(sys.argv[1]), sys.argv[2], sys.argv[3:]))
    except Exception as error:  # py-rattler's exceptions share no base class.
        _tell(error=str(error))
        os._exit(1)
    os._exit(0)  # Its threads can crash an interpreter that is shutting down.
