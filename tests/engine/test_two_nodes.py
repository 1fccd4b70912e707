import socket
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
import ranktune
from engine.proxy import proxy
from ranktune.engine.connect import connect
from ranktune.engine.launch.download import DEFAULT_VERSION, installed
from ranktune.engine.launch.local import launched, url_of
from ranktune.engine.launch.readiness import wait_until_ready
from ranktune.options import Options


@pytest.fixture
def cluster():
    """The first node's URL and the second's process. The first manages the cluster alone."""
    prefix = installed(DEFAULT_VERSION)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    common = {
        "cluster.initial_cluster_manager_nodes": "first",
        "discovery.seed_hosts": f"127.0.0.1:{port}",
        "cluster.routing.allocation.disk.threshold_enabled": "false",
    }
    own = {"first": {"transport.port": port}, "second": {"node.roles": "data"}}
    with ExitStack() as stack:
        ground = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ground.chmod(0o755)
        first, second = (
            stack.enter_context(
                launched(prefix, ground / name, common | more | {"node.name": name})
            )
            for name, more in own.items()
        )
        url = wait_until_ready(
            "The cluster",
            lambda: url_of(ground / "second") and url_of(ground / "first"),
            lambda: first.poll() is second.poll() is None,
            lambda: "".join(log.read_text() for log in ground.glob("*/output")),
        )
        yield url, second


def test_a_node_that_stops_midway_gives_the_right_result_or_status_3(
    cluster, run, run_json, recipes, monkeypatch
):
    url, second = cluster
    with connect(Options(engine=url)) as engine:
        engine.request("GET", "/_cluster/health", None, {"wait_for_nodes": 2})
        for name, replicas in (("single", 0), ("copied", 1)):
            settings = {"number_of_shards": 2, "number_of_replicas": replicas}
            ranktune.load(recipes, index=name, engine=url, mapping={"settings": settings})
        engine.request("GET", "/_cluster/health", None, {"wait_for_status": "green"})
        engine.request("POST", "/_refresh")
    data = ("--collection", recipes, "--fields", "title,text")
    tune = ("tune", *data, "--sweep", "k1=0.8,1.2", "--sweep", "title.boost=1,2", "--index")
    expected = run_json(*tune, "single", "--engine", url)

    def stop_after_a_search(call):
        answer = call.forward()
        if call.searches:
            second.kill()
            second.wait()
        return answer

    monkeypatch.setenv("RANKTUNE_RETRIES", "4")
    with proxy(url, stop_after_a_search) as watcher:
        midway = run(*tune, "single", "--engine", watcher.url, "--out", "out", status=3)
    assert not midway.stdout
    assert not Path("out", "result.json").exists()
    # From here on the first index lacks a shard, and the second has a copy of each.
    assert "shards" in run("eval", *data, "--index", "single", "--engine", url, status=3).stderr
    survived = run_json(*tune, "copied", "--engine", url)
    assert (survived["baseline"], survived["best"]) == (expected["baseline"], expected["best"])
