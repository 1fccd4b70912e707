import itertools
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from engine.processes import eventually
from engine.proxy import BUSY, CUT, once_each, proxy, with_failed_shard
from ranktune.engine import snapshot
from ranktune.engine.connect import connect
from ranktune.engine.failures import RejectedQueryError
from ranktune.engine.index import open_index
from ranktune.errors import EngineError, InputError
from ranktune.options import Options

SEARCH = {"query": {"match": {"text": "ayam"}}}
COMMANDS = {
    "tune": (("--sweep", "k1=0.8,1.2", "--sweep", "title.boost=1,2"), ("baseline", "best")),
    "eval": ((), ("metrics", "per_query")),
    "check": ((), ("scores", "identical")),
}
FAULTS = {"busy": lambda call: BUSY, "cut": lambda call: CUT, "failed shard": with_failed_shard}
READING = re.compile(
    r"_m?search|point_in_time|_pit|_analyze|_m?termvectors|_count|query|template|_field_caps"
)


@pytest.fixture(params=COMMANDS)
def command(request, run, run_json, shop, recipes):
    """Runs on the user's index, and gives the parts of the result that must not vary."""
    flags, parts = COMMANDS[request.param]

    def through(url, status=0):
        line = (request.param, "--collection", recipes, "--index", shop, "--engine", url, *flags)
        if status:
            return run(*line, "--json", status=status)
        result = run_json(*line)
        return [result[part] for part in parts]

    return through


def state_of(engine, index):
    shards = engine.request("GET", f"/{index}/_segments")["indices"][index]["shards"]
    versions = {"filter_path": "metadata.indices.*.*version"}
    return shards, engine.request("GET", f"/_cluster/state/metadata/{index}", None, versions)


def test_only_reads_are_sent_and_faults_change_nothing(command, engine, shop, monkeypatch):
    before = state_of(engine, shop)
    with proxy(engine.url) as recorder:
        expected = command(recorder.url)
    assert any(call.searches for call in recorder.calls)
    for call in recorder.calls:
        endpoint = call.path.rpartition("/")[2]
        closes_view = call.method == "DELETE" and endpoint in ("point_in_time", "_pit")
        reads = call.method == "POST" and READING.fullmatch(endpoint)
        assert call.method == "GET" or reads or closes_view, (call.method, call.path)
    assert recorder.calls[-1].method == "DELETE"

    for fault in FAULTS.values():
        when = (lambda call: call.searches) if fault is with_failed_shard else lambda call: True
        with proxy(engine.url, once_each(fault, when)) as flaky:
            assert command(flaky.url) == expected

    monkeypatch.setenv("RANKTUNE_RETRIES", "0")
    searches = sum(call.searches for call in recorder.calls)
    for fault, healthy in zip(FAULTS.values(), (0, searches - 1, searches // 2), strict=True):
        with proxy(engine.url, failing_after(healthy, fault)) as broken:
            failed = command(broken.url, status=3)
        assert not failed.stdout
        assert broken.url in failed.stderr
    assert state_of(engine, shop) == before


def failing_after(healthy, fault):
    counter = itertools.count()
    return lambda call: (
        fault(call) if call.searches and next(counter) >= healthy else call.forward()
    )


@pytest.mark.parametrize(
    "damage", [{"timed_out": True}, {"_shards": {"total": 2, "successful": 1, "failed": 0}}]
)
def test_a_partial_search_is_retried_and_then_an_error(engine, shop, monkeypatch, damage):
    monkeypatch.setenv("RANKTUNE_RETRIES", "2")

    def partial(call):
        status, answer = call.forward()
        return status, answer | damage if call.searches else answer

    with (
        proxy(engine.url, partial) as broken,
        connect(Options(engine=broken.url)) as near,
        open_index(near, shop) as index,
        pytest.raises(EngineError, match=r"timed out|partial"),
    ):
        index.search([SEARCH], 10)
    assert sum(call.searches for call in broken.calls) == 3


def test_the_view_ignores_later_writes(engine, shop):
    with open_index(engine, shop) as index:
        before = index.search([SEARCH] * 2, 50)
        engine.request("PUT", f"/{shop}/_doc/new", {"text": "ayam ayam"})
        engine.request("DELETE", f"/{shop}/_doc/{before[0][0].id}", None, {"refresh": True})
        engine.request("POST", f"/{shop}/_refresh")
        assert index.search([SEARCH] * 2, 50) == before
        assert index.documents(["new"]) == {}
    with open_index(engine, shop) as later:
        assert "new" in [hit.id for hit in later.search([SEARCH], 50)[0]]


def test_the_view_outlives_a_long_sweep(engine, shop, monkeypatch):
    monkeypatch.setattr(snapshot, "_RENEWAL_SECONDS", 0.01)
    with proxy(engine.url) as recorder, connect(Options(engine=recorder.url)) as near:
        index = open_index(near, shop)
        renewal = eventually(lambda: [call for call in recorder.calls if call.searches], 30)[0]
        index.close()
    assert json.loads(renewal.body)["pit"] == {"id": index.view.pit.id, "keep_alive": "5m"}


def test_without_a_point_in_time_searches_keep_to_one_copy(engine, shop):
    def forbid(call):
        return (403, {"error": "no"}) if re.search("_pit|point_in", call.path) else call.forward()

    with (
        proxy(engine.url, forbid) as strict,
        connect(Options(engine=strict.url)) as near,
        open_index(near, shop) as index,
        open_index(engine, shop) as pinned,
    ):
        assert index.search([SEARCH] * 2, 10) == pinned.search([SEARCH] * 2, 10)
    assert b'"preference":"ranktune"' in strict.calls[-1].body


@pytest.mark.parametrize(
    "params",
    [{}, {"search_type": "dfs_query_then_fetch"}, {"routing": "a"}, {"terminate_after": "2"}],
)
def test_url_parameters_have_their_usual_effect(engine, shop, params):
    direct = engine.request("POST", f"/{shop}/_search", SEARCH, params)["hits"]["hits"]
    with open_index(engine, shop, params) as index:
        assert index.search([SEARCH] * 2, 10)[1] == [(hit["_id"], hit["_score"]) for hit in direct]


def test_requests_in_flight_are_bounded(engine, shop):
    in_flight, seen = [], []

    def count(call):
        in_flight.append(call)
        seen.append(len(in_flight))
        time.sleep(0.02)
        answer = call.forward()
        in_flight.pop()
        return answer

    with (
        proxy(engine.url, count) as counter,
        connect(Options(engine=counter.url)) as near,
        open_index(near, shop) as index,
        ThreadPoolExecutor(6) as pool,
    ):
        list(pool.map(lambda _: index.responses([SEARCH] * 4, batch=1), range(6)))
    assert max(seen) == near.limits.concurrency


@pytest.mark.parametrize(
    ("method", "endpoint"),
    [("POST", "_close"), ("PUT", "_settings"), ("DELETE", ""), ("POST", "_doc/_search")],
)
def test_a_write_to_a_users_index_is_never_sent(engine, shop, method, endpoint):
    with open_index(engine, shop) as index:
        with pytest.raises(EngineError, match="only ever read"):
            index.request(method, endpoint)
        with pytest.raises(EngineError, match="your index"):
            index.set_similarities({"default": {"type": "BM25", "k1": 2}})


@pytest.mark.parametrize("query", [{"mtach": {}}, {"range": {"date": {"gt": "soon"}}}])
def test_a_refused_query_is_found_in_its_batch(engine, shop, query):
    with open_index(engine, shop) as index, pytest.raises(RejectedQueryError) as caught:
        index.search([SEARCH] * 102 + [{"query": query}, SEARCH], 1)
    assert caught.value.position == 102


def test_a_misspelt_index_is_named(engine, shop):
    with pytest.raises(InputError, match=f'Did you mean "{shop}"'):
        open_index(engine, shop + "s")
