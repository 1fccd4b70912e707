"""Faults of the download, on a loopback channel whose two packages hold only a file each."""

import hashlib
import io
import json
import shutil
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from engine.processes import eventually, is_gone, start
from engine.proxy import proxy
from ranktune.engine.launch.download import installed
from ranktune.errors import EngineError, InputError

PACKAGES = {
    "opensearch": ("3.5.0", "libexec/opensearch/bin/opensearch"),
    "openjdk": ("21.0.1", "lib/jvm/bin/java"),
}


def channel_files():
    files, records = {}, {}
    for name, (version, path) in PACKAGES.items():
        about = {"name": name, "version": version, "build": "0", "build_number": 0, "depends": []}
        members = {"info/index.json": json.dumps(about), "info/files": path, path: name}
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:bz2") as archive:
            for member, text in members.items():
                entry = tarfile.TarInfo(member)
                entry.size = len(text)
                archive.addfile(entry, io.BytesIO(text.encode()))
        file, data = f"{name}-{version}-0.tar.bz2", packed.getvalue()
        files[f"/noarch/{file}"] = data
        records[file] = about | {"size": len(data), "sha256": hashlib.sha256(data).hexdigest()}
    return files | {"/noarch/repodata.json": json.dumps({"packages": records}).encode()}


@pytest.fixture
def channel(monkeypatch, tmp_path, deaf_url):
    """Set `.alter` to change the bytes of each package on their way."""
    files = channel_files()

    def serve(call):
        if call.path not in files:
            return 404, b""
        return 200, server.alter(files[call.path]) if "bz2" in call.path else files[call.path]

    with proxy(deaf_url, serve) as server:
        server.alter = bytes
        monkeypatch.setenv("RANKTUNE_CONDA_CHANNEL", server.url)
        monkeypatch.setenv("RANKTUNE_CACHE", str(tmp_path / "cache"))
        yield server


def is_whole(prefix):
    return all((prefix / path).read_text() == name for name, (_, path) in PACKAGES.items())


def test_two_runs_at_once_download_once(channel):
    with ThreadPoolExecutor(2) as pool:
        assert all(map(is_whole, pool.map(installed, ["3.5"] * 2)))
    together = len(channel.calls)
    shutil.rmtree(installed("3.5").parent)
    installed("3.5")
    assert len(channel.calls) == 2 * together


def test_a_truncated_download_is_an_error_and_is_redone(channel):
    channel.alter = lambda data: data[: len(data) // 2]
    with pytest.raises(EngineError, match="could not be downloaded"):
        installed("3.5")
    channel.alter = bytes
    assert is_whole(installed("3.5"))


def test_a_killed_download_stops_and_is_redone(channel):
    resume = threading.Event()
    channel.alter = lambda data: resume.wait() and data
    with start("engine", "up", "--engine", "local") as process:
        eventually(lambda: any("bz2" in call.path for call in channel.calls))
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        eventually(lambda: all(map(is_gone, children)), 20)
    resume.set()
    assert children
    assert is_whole(installed("3.5"))


def test_a_version_that_the_channel_lacks_is_bad_input(channel, run):
    with pytest.raises(InputError, match=r"has no OpenSearch 2\.4"):
        installed("2.4")
    assert "2.19 or 3.5" in run("engine", "up", "--engine-version", "../x", status=2).stderr
