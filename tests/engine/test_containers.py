import os
import signal
from contextlib import closing

import pytest
from engine.processes import eventually, start, stop
from ranktune.engine.launch.container import DEFAULT_IMAGE

import docker

pytestmark = pytest.mark.container
IMAGE = os.environ.get("RANKTUNE_TEST_IMAGE", DEFAULT_IMAGE)


@pytest.fixture
def containers(monkeypatch, tmp_path):
    """Those that have appeared since the test began."""
    monkeypatch.setenv("RANKTUNE_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("TESTCONTAINERS_RYUK_DISABLED", raising=False)
    try:
        client = docker.from_env()
    except docker.errors.DockerException:
        pytest.skip("no Docker daemon is running")

    def listed():
        return set(client.containers.list(all=True, ignore_removed=True))

    with closing(client):
        before = listed()
        yield lambda: listed() - before


def test_auto_takes_docker_and_publishes_on_loopback_only(containers, run, run_json, recipes):
    try:
        assert run_json("engine", "up", "--image", IMAGE)["kind"] == "docker"
        (container,) = containers()
        bindings = [each for port in container.ports.values() for each in port or ()]
        assert [binding["HostIp"] for binding in bindings] == ["127.0.0.1"]
        checked = run_json("check", "--collection", recipes)
        assert checked["identical"] == checked["scores"] > 0
    finally:
        run("engine", "down")
    assert not containers()


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_no_container_outlasts_the_next_run(containers, run, recipes, sent):
    with start("eval", "--collection", recipes, "--engine", "docker", "--image", IMAGE) as process:
        eventually(lambda: [each for each in containers() if each.status == "running"], 600)
        run("engine", "status")
        assert containers()
        stop(process, sent)
    assert bool(containers()) == (sent == signal.SIGKILL)
    run("engine", "status")
    assert not containers()


def test_a_container_that_cannot_start_says_why(containers, run, monkeypatch):
    for variable in ("ES_JAVA_OPTS", "OPENSEARCH_JAVA_OPTS"):
        monkeypatch.setenv(variable, "-XX:+NoSuchOption")
    up = ("engine", "up", "--engine", "docker", "--image")
    assert "NoSuchOption" in run(*up, IMAGE, status=3).stderr
    assert "cannot start No Such" in run(*up, "No Such", status=3).stderr
    assert not containers()
