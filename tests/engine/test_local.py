"""Engines from the download. Each start is slow, so one test follows several runs at once."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest
from engine.processes import eventually, is_gone, start, stop
from ranktune.engine.launch.download import DEFAULT_VERSION, installed
from ranktune.engine.launch.local import link_or_copy
from ranktune.engine.launch.records import kept_records

# Root gives up its rights only after the imports, since its Python and the checkout may be private.
AS_A_PLAIN_USER = """
import os, sys, encodings.idna, platformdirs, ranktune.api.engines, ranktune.engine.launch.container
from ranktune.engine.connect import connect
from ranktune.options import Options
if os.geteuid() == 0:
    os.setgroups([]), os.setgid(4321), os.setuid(4321)
with connect(Options()) as engine:
    print(engine.url, flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def cache(monkeypatch):
    """A cache of its own, closed to others as a home folder is, that holds the download."""
    download = installed(DEFAULT_VERSION).parent
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(
            download, Path(folder, "engines", download.name), True, copy_function=link_or_copy
        )
        monkeypatch.setenv("RANKTUNE_CACHE", folder)
        monkeypatch.setenv("DOCKER_HOST", f"unix://{folder}/no-daemon.sock")
        yield Path(folder)


def java_of(parent):
    children = psutil.Process(parent.pid).children()
    return next((child for child in children if child.name() == "java"), None)


def leftovers(cache):
    return [path.name for path in (cache / "engines" / "running").glob("*")]


def listening(java):
    return {each.laddr.ip for each in java.net_connections() if each.status == "LISTEN"}


def test_engine_up_and_down_beside_a_run_with_an_engine_of_its_own(cache, run, run_json, recipes):
    assert run_json("engine", "status")["running"] is False
    assert "engine up" in run("load", "--collection", recipes, status=2).stderr
    with start("eval", "--collection", recipes, "--engine", "local") as other:
        try:
            up = run_json("engine", "up")
            (record,) = kept_records()
            kept = psutil.Process(record.process.pid)
            assert (up["kind"], up["url"]) == ("local", record.url)
            assert listening(kept) in ({"127.0.0.1"}, {"::ffff:127.0.0.1"})
            assert run_json("engine", "up") == run_json("engine", "status") == up
            assert "engine down" in run("engine", "up", "--engine-version", "2.19", status=2).stderr
            run("load", "--collection", recipes)
            assert "engine up" in run("eval", "--collection", recipes, "--index", "recipes").stderr
        finally:
            stopped = run_json("engine", "down")["stopped"]
        output, errors = other.communicate()
    assert other.returncode == 0, errors
    assert "nDCG@10" in output
    assert stopped
    assert is_gone(kept)
    assert not Path(record.folder).exists()
    assert not leftovers(cache)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_ends_while_its_engine_starts_leaves_nothing(cache, run, recipes, sent):
    with start("eval", "--collection", recipes, "--engine", "local") as process:
        java = eventually(lambda: java_of(process))
        (record,) = (cache / "engines" / "running").glob("*.json")
        folder = Path(json.loads(record.read_text())["folder"])
        stop(process, sent)
    eventually(lambda: is_gone(java), 20)
    assert folder.exists() == (sent == signal.SIGKILL)
    run("engine", "status")
    assert not folder.exists()
    assert not leftovers(cache)


def test_a_plain_user_runs_it_and_its_death_leaves_nothing(cache):
    if os.geteuid() == 0:
        for folder in (cache, cache / "engines"):
            os.chown(folder, 4321, 4321)
    command = [sys.executable, "-c", AS_A_PLAIN_USER]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"http://127.0.0.1:")
        java = java_of(process)
        assert java.uids().real == (os.geteuid() or 4321)
        java.kill()
    assert process.returncode == 0
    assert not leftovers(cache)


def test_an_engine_that_cannot_start_says_why(cache, run, monkeypatch):
    monkeypatch.setenv("OPENSEARCH_JAVA_OPTS", "-XX:+NoSuchOption")
    assert "NoSuchOption" in run("engine", "up", "--engine", "local", status=3).stderr
    assert not leftovers(cache)
