import json
import signal
from pathlib import Path

import pytest
import ranktune
from engine.processes import held_at
from engine.proxy import CUT, proxy
from ranktune.engine import reindexing
from ranktune.engine.bodies import flat_settings, similarity_update, updated
from ranktune.engine.connect import connect
from ranktune.engine.copying import scratch_copy
from ranktune.engine.index import describe, is_closed, open_index
from ranktune.errors import EngineError, InputError
from ranktune.options import Options

SEARCH = {"query": {"multi_match": {"query": "ayam goreng", "fields": ["title", "text"]}}}
DIRICHLET = {"default": {"type": "LMDirichlet"}}
FLAT = {"index.similarity.default.type": "BM25", "index.similarity.default.b": 0.1}


def hits(engine, name):
    with open_index(engine, name) as index:
        return index.search([SEARCH], 30)[0]


def body_of(engine, name):
    with open_index(engine, name) as index:
        return index.body()


def with_own_title_similarity(body):
    body["mappings"]["properties"]["title"]["similarity"] = "short"
    return updated(body, {"index.similarity.short.type": "BM25", "index.similarity.short.b": 0.1})


@pytest.fixture
def result(tmp_path):
    def save(body, target, verdict="adopt"):
        deploy = {"index": body, "target": target}
        content = {"format": 1, "kind": "tune", "verdict": verdict, "deploy": deploy}
        (tmp_path / "result.json").write_text(json.dumps(content))
        return tmp_path

    return save


def test_a_tuned_result_confirmed_on_a_copy_and_applied(run_json, engine, shop, recipes, scratches):
    where = ("--collection", recipes, "--index", shop, "--engine", engine.url)
    tuned = run_json(
        "tune", *where, "--set", "b=0.2", "--sweep", "k1=0.5,2", "--confirm-copy", "--out", "out"
    )
    assert tuned["best"]["engine_score"] == pytest.approx(tuned["best"]["score"], abs=1e-6)
    assert not scratches()
    before = run_json("eval", *where)["metrics"]["nDCG@10"]
    done = run_json("apply", "out", "--engine", engine.url, "--yes", "--force")
    after = run_json("eval", *where)["metrics"]["nDCG@10"]
    assert before != after == pytest.approx(tuned["best"]["score"], abs=1e-6)
    run_json("apply", done["undo_file"], "--engine", engine.url, "--yes")
    assert run_json("eval", *where)["metrics"]["nDCG@10"] == before


def test_nothing_changes_without_yes_or_with_an_unproven_gain(run, engine, shop, result):
    folder = result(updated(body_of(engine, shop), FLAT), shop, verdict="keep")
    with proxy(engine.url) as recorder:
        plan = run("apply", folder, "--engine", recorder.url).stdout
        refusal = run("apply", folder, "--engine", recorder.url, "--yes", status=2).stderr
        assert not ranktune.apply(folder, engine=recorder.url, yes="false", force=True).applied
    assert {call.method for call in recorder.calls} == {"GET"}
    for said in ("must close", f"POST /{shop}/_close", '.b": 0.1', "To undo", "--yes --force"):
        assert said in plan
    assert "--force" in refusal


def test_the_kind_of_similarity_changes_and_changes_back(engine, shop, result):
    original = body_of(engine, shop)
    ranktune.apply(result(updated(original, FLAT), shop), engine=engine.url, yes=True)
    flat = body_of(engine, shop)
    model = updated(original, similarity_update(flat_settings(original["settings"]), DIRICHLET))
    done = ranktune.apply(result(model, shop), engine=engine.url, yes=True)
    assert body_of(engine, shop) == model
    assert ranktune.apply(result(model, shop), engine=engine.url).requests == []
    ranktune.apply(done.undo_file, engine=engine.url, yes=True)
    assert body_of(engine, shop) == flat


def test_a_bad_value_is_refused_before_the_index_closes(engine, shop, result):
    bad = updated(body_of(engine, shop), FLAT | {"index.similarity.default.b": 2})
    with proxy(engine.url) as recorder, pytest.raises(InputError, match="illegal b value"):
        ranktune.apply(result(bad, shop), engine=recorder.url, yes=True)
    assert not [call for call in recorder.calls if shop in call.path and call.method != "GET"]


def test_the_index_reopens_when_the_change_fails(run, engine, shop, result, monkeypatch):
    monkeypatch.setenv("RANKTUNE_RETRIES", "0")
    before, folder = hits(engine, shop), result(updated(body_of(engine, shop), FLAT), shop)
    with proxy(engine.url, lambda c: CUT if c.path.endswith("_settings") else c.forward()) as bad:
        assert "To go back" in run("apply", folder, "--engine", bad.url, "--yes", status=3).stderr
    assert hits(engine, shop) == before


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_the_index_reopens_after_a_signal(run, engine, shop, result, sent):
    before, folder = hits(engine, shop), result(updated(body_of(engine, shop), FLAT), shop)
    with held_at(engine, "_close", "apply", folder, "--yes") as process:
        (undo,) = Path(folder).glob("undo-*.json")
        process.send_signal(sent)
    assert is_closed(describe(engine, shop)[shop]) == (sent == signal.SIGKILL)
    run("apply", undo, "--engine", engine.url, "--yes")
    assert hits(engine, shop) == before


def test_a_rebuild_moves_the_alias_and_keeps_the_old_index(engine, shop, result):
    alias = f"{shop}-live"
    engine.request("PUT", f"/{shop}/_alias/{alias}")
    before, wanted = hits(engine, alias), with_own_title_similarity(body_of(engine, shop))
    with open_index(engine, shop) as index, scratch_copy(index, wanted) as copy:
        expected = copy.search([SEARCH], 30)[0]
    done = ranktune.apply(result(wanted, alias), engine=engine.url, yes=True)
    assert (done.cost, list(describe(engine, alias))) == ("reindex", [done.new_index])
    assert hits(engine, alias) == expected != before == hits(engine, shop)
    ranktune.apply(done.undo_file, engine=engine.url, yes=True)
    assert hits(engine, alias) == before


def test_a_rebuild_that_would_lose_a_write_is_dropped(engine, shop, result):
    engine.request("PUT", f"/{shop}/_alias/{shop}-live")
    folder = result(with_own_title_similarity(body_of(engine, shop)), f"{shop}-live")

    def write_meanwhile(call):
        answer = call.forward()
        if call.path == "/_reindex":
            engine.request("PUT", f"/{shop}/_doc/late", {"title": "late"})
        return answer

    with proxy(engine.url, write_meanwhile) as busy, pytest.raises(EngineError, match="Pause"):
        ranktune.apply(folder, engine=busy.url, yes=True)
    assert list(describe(engine, f"{shop}*")) == [shop]


def test_what_a_killed_rebuild_left_is_cleared_away(engine, shop, result):
    folder = result(with_own_title_similarity(body_of(engine, shop)), shop)
    with held_at(engine, "_reindex", "apply", folder, "--yes") as process:
        process.kill()
    done = ranktune.apply(folder, engine=engine.url, yes=True)
    assert sorted(describe(engine, f"{shop}*")) == [shop, done.new_index]


def test_a_copy_of_a_filtered_alias_over_two_indices_scores_alike(engine, shop, recipes, scratches):
    second = ranktune.load(
        recipes, index=f"{shop}-b", engine=engine.url, mapping=body_of(engine, shop)
    )
    recent = {"filter": {"range": {"date": {"gte": "2021-01-01"}}}}
    engine.request("PUT", f"/{shop},{second.index}/_alias/{shop}-recent", recent)
    with open_index(engine, f"{shop}-recent") as index, scratch_copy(index, index.body()) as copy:
        original = index.search([SEARCH], 30)
        assert copy.search([SEARCH], 30) == original
        copy.set_similarities({"default": {"type": "BM25", "b": 0.1}})
        assert copy.search([SEARCH], 30) != original
    assert not scratches()


def test_a_copy_that_outlasts_its_request_is_awaited(engine, shop, monkeypatch):
    monkeypatch.setattr(reindexing, "_DIRECT_SECONDS", 0.3)
    monkeypatch.setattr(reindexing, "_POLL_SECONDS", 0.1)

    def throttle(call):
        call.target += "?requests_per_second=150" * (call.path == "/_reindex")
        return call.forward()

    with (
        proxy(engine.url, throttle) as slow,
        connect(Options(engine=slow.url)) as near,
        open_index(near, shop) as index,
        scratch_copy(index, index.body()) as copy,
    ):
        assert copy.search([SEARCH], 30)[0] == hits(engine, shop)
    assert "/_tasks" in [call.path for call in slow.calls]


def test_no_copy_is_made_without_room(engine, shop):
    def full(call):
        status, answer = call.forward()
        for node in answer["nodes"].values() if call.path.endswith("/fs") else ():
            node["fs"]["total"]["available_in_bytes"] = 1000
        return status, answer

    with (
        proxy(engine.url, full) as tight,
        connect(Options(engine=tight.url)) as near,
        open_index(near, shop) as index,
        pytest.raises(EngineError, match="no room"),
    ):
        scratch_copy(index, index.body()).__enter__()
    assert "PUT" not in [call.method for call in tight.calls]


def test_no_copy_is_made_of_an_index_without_whole_sources(engine, name):
    engine.request("PUT", f"/{name}", {"mappings": {"_source": {"excludes": ["text"]}}})
    with open_index(engine, name) as index, pytest.raises(InputError, match="lose fields"):
        scratch_copy(index, index.body()).__enter__()
