import json
import signal

import pytest
import ranktune
from engine.processes import held_at
from engine.proxy import BUSY, CUT, once_each, proxy
from ranktune.collection.types import Document
from ranktune.engine import bulk
from ranktune.engine.connect import connect
from ranktune.engine.owner import own_mark
from ranktune.engine.scratch import scratch_index
from ranktune.errors import EngineError, InputError
from ranktune.options import Options

BODY = {"mappings": {"properties": {"text": {"type": "text"}, "n": {"type": "long"}}}}
TIED = [Document(f"d{n * 7919 % 600}", {"text": "same " * (1 + n % 2)}) for n in range(600)]
EVERYTHING = {"query": {"match_all": {}}}


def is_bulk(call):
    return call.path.endswith("/_bulk")


def order_through(url, documents=TIED):
    with connect(Options(engine=url)) as engine, scratch_index(engine, BODY, documents) as index:
        deleted = index.request("GET", "_stats/docs")["_all"]["primaries"]["docs"]["deleted"]
        return [hit.id for hit in index.search([EVERYTHING], len(documents))[0]], deleted


def test_ties_keep_corpus_order_over_many_segments(each_engine, monkeypatch):
    monkeypatch.setattr(bulk, "_FIRST_BATCH_BYTES", 1500)
    monkeypatch.setattr(bulk, "_BATCH_BYTES", 1500)

    def flush_each_batch(call):
        call.target += "&refresh=true" * is_bulk(call)
        return call.forward()

    with proxy(each_engine, flush_each_batch) as flushing:
        assert order_through(flushing.url) == ([document.id for document in TIED], 0)
    assert sum(map(is_bulk, flushing.calls)) > 15


def lose_the_answer(call):
    call.forward()
    return CUT


def reject_the_second_half(call):
    lines = call.body.splitlines(keepends=True)
    status, answer = call.forward(b"".join(lines[:600]))
    answer["items"] += [{"create": {"status": 429, **BUSY[1]}}] * (len(lines) // 2 - 300)
    return status, answer


@pytest.mark.parametrize(
    "faulty",
    [
        lambda: once_each(lambda call: BUSY),
        lambda: once_each(lose_the_answer),
        lambda: once_each(reject_the_second_half, is_bulk),
    ],
    ids=["busy", "answers lost", "items rejected"],
)
def test_a_load_survives_faults_with_no_copy_of_a_document(engine, scratches, faulty):
    with proxy(engine.url, faulty()) as flaky:
        assert order_through(flaky.url) == ([document.id for document in TIED], 0)
    assert not scratches()


def test_a_document_that_goes_missing_is_an_error(engine, scratches, monkeypatch):
    monkeypatch.setenv("RANKTUNE_RETRIES", "0")

    def drop_one(call):
        if not is_bulk(call):
            return call.forward()
        status, answer = call.forward(call.body.split(b"\n", 2)[2])
        return status, {"items": [{"create": {"status": 201}}, *answer["items"]]}

    with proxy(engine.url, drop_one) as lossy, pytest.raises(EngineError, match=r"599 .*not 600"):
        order_through(lossy.url)
    assert not scratches()


def test_a_refused_document_is_named(engine, scratches):
    with pytest.raises(InputError, match=r'document "odd".*\[n\]'):
        order_through(engine.url, [*TIED, Document("odd", {"n": "many"})])
    assert not scratches()


def test_a_scratch_index_takes_none_of_the_mappings_aliases(engine):
    with scratch_index(engine, {**BODY, "aliases": {"live": {}}}, TIED[:1]) as index:
        assert index.request("GET", "_alias")[index.name]["aliases"] == {}


@pytest.mark.parametrize("endpoint", ["_bulk", "_msearch"])
def test_only_a_dead_runs_index_is_cleared_away(engine, scratches, recipes, endpoint):
    with held_at(engine, endpoint, "eval", "--collection", recipes) as process:
        order_through(engine.url, TIED[:1])
        assert len(scratches()) == 1
        process.kill()
    order_through(engine.url, TIED[:1])
    assert not scratches()


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_no_index(engine, scratches, recipes, sent):
    with held_at(engine, "_bulk", "eval", "--collection", recipes) as process:
        process.send_signal(sent)
    assert (process.returncode, scratches()) == (130, set())


def test_an_index_that_only_looks_like_ours_stays(engine, name):
    mark = {**own_mark("elsewhere"), "started": -9.0}
    namesake = f"ranktune-scratch-{name}"
    engine.request("PUT", f"/{namesake}", {"mappings": {"_meta": {"ranktune": mark}}})
    order_through(engine.url, TIED[:1])
    assert engine.request("DELETE", f"/{namesake}")["acknowledged"]


def test_load_makes_an_ordinary_index_and_never_replaces_one(run, run_json, engine, name, recipes):
    load = ("load", "--collection", recipes, "--engine", engine.url, "--index", name)
    loaded = run_json(*load, "--set", "k1=0.7")
    assert engine.request("GET", f"/{name}/_count")["count"] == loaded["documents"] >= 150
    about = engine.request("GET", f"/{name}")[name]
    assert about["settings"]["index"]["similarity"]["default"]["k1"] == "0.7"
    assert "ranktune" not in json.dumps(about)
    assert not about["settings"]["index"].keys() & {"refresh_interval", "translog", "merge"}
    assert "never replaces" in run(*load, status=2).stderr
    assert engine.request("GET", f"/{name}")[name] == about


def test_a_killed_load_is_refused_and_then_redone(run, engine, name, recipes):
    options = ("--collection", recipes, "--index", name)
    with held_at(engine, "_bulk", "load", *options) as process:
        process.kill()
    assert "is not whole" in run("eval", *options, "--engine", engine.url, status=2).stderr
    run("load", *options, "--engine", engine.url)
    run("eval", *options, "--engine", engine.url)


def test_a_failed_load_leaves_nothing(engine, name):
    rows = [{"id": "a", "text": "some words here", "n": "many"}]
    with pytest.raises(InputError, match='document "a"'):
        ranktune.load(corpus=rows, mapping=BODY, index=name, engine=engine.url)
    assert engine.request("GET", f"/{name}*") == {}


def test_chorus_loads_whole_under_its_own_mapping(engine, name, shared):
    folder = shared / "collections" / "chorus"
    data = {"corpus": folder / "products.json.gz", "mapping": folder / "schema.json"}
    with proxy(engine.url) as recorder:
        ranktune.load(**data, index=name, engine=recorder.url)
    assert engine.request("GET", f"/{name}/_count")["count"] == 19_406
    sent = next(json.loads(call.body) for call in recorder.calls if call.method == "PUT")
    final = engine.request("GET", f"/{name}/_mapping")[name]["mappings"]
    assert final["properties"].keys() == sent["mappings"]["properties"].keys()
