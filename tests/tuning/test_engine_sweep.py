"""What cannot be replayed, or not wholly, on a real engine."""

import pytest
import ranktune
from ranktune.api.tune import engine_sweep
from ranktune.errors import InputError
from tune.plain_http import ndcg, plain_index

TEXT = {"multi_match": {"query": "{{query}}", "fields": ["title", "text"]}}
ONLY_THE_ENGINE = {"query": TEXT, "terminate_after": 100_000}
MAPPING = {"mappings": {"properties": {"title": {"type": "text"}, "text": {"type": "text"}}}}


@pytest.fixture(scope="module")
def users_index(one_engine, recipes):
    with plain_index(one_engine, MAPPING, recipes) as (url, collection):
        options = {"collection": recipes, "engine": one_engine, "index": url.rpartition("/")[2]}
        yield options, url, collection


def test_a_users_index_is_swept_in_its_query_parameters_only(users_index, tmp_path):
    options, url, collection = users_index
    result = ranktune.tune(**options, template=ONLY_THE_ENGINE, budget=6, out=tmp_path)
    assert (result.method, result.settings_tried) == ("engine", 6)
    assert "terminate_after" in result.saved["method_reason"]
    assert result.saved["swept"] == ["title.boost", "tie_breaker"]
    assert any("k1, b" in note and "--confirm-copy" in note for note in result.saved["notes"])
    deployed = ndcg(url, collection, (tmp_path / "query.json").read_text())
    assert result.best.score == pytest.approx(deployed, abs=1e-6)


def test_with_a_copy_the_engine_gives_the_replays_figures(users_index):
    options = users_index[0] | {"sweep": {"b": "0,1", "title.boost": "0.5,2"}}
    replayed = ranktune.tune(**options, template={"query": TEXT})
    copied = ranktune.tune(**options, template=ONLY_THE_ENGINE, confirm_copy=True)
    assert (replayed.method, copied.method) == ("replay", "engine")
    assert list(copied.trials["nDCG@10"]) == pytest.approx(
        list(replayed.trials["nDCG@10"]), abs=1e-6
    )
    with pytest.raises(InputError, match="--confirm-copy"):
        ranktune.tune(**options | {"sweep": {"b": "0,1"}}, template=ONLY_THE_ENGINE)


def test_auto_falls_back_to_the_knobs_and_a_kept_baseline_is_measured_on_the_index(users_index):
    options = users_index[0] | {"template": ONLY_THE_ENGINE, "sweep": {"b": [0.75]}}
    result = ranktune.tune(**options, auto=True, confirm_copy=True)
    assert (result.method, result.verdict) == ("engine", "keep")
    assert "only the knobs were swept" in " ".join(result.saved["notes"])
    assert result.saved["runs"]["best"] == result.saved["runs"]["baseline"]


def test_a_baseline_that_the_index_does_not_have_is_pointed_out(users_index):
    result = ranktune.tune(**users_index[0], set={"k1": 2}, sweep={"title.boost": "1,2"})
    assert "not your index's" in result.saved["notes"][0]


def test_an_interrupted_sweep_resumes_where_it_stopped(users_index, monkeypatch, tmp_path):
    monkeypatch.setenv("RANKTUNE_CACHE", str(tmp_path))
    options = users_index[0] | {"template": ONLY_THE_ENGINE, "budget": 6}
    options["sweep"] = {"title.boost": "1.1:4:0.1", "tie_breaker": "0:0.9:0.1"}
    run_trial, calls = engine_sweep.run_trial, []

    def interrupted_once(*arguments):
        calls.append(arguments)
        if len(calls) == 6:
            raise KeyboardInterrupt
        return run_trial(*arguments)

    monkeypatch.setattr(engine_sweep, "run_trial", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        ranktune.tune(**options)
    [journal] = tmp_path.glob("sweeps/*.jsonl")
    journal.write_bytes(journal.read_bytes() + b'["half a li')
    resumed = ranktune.tune(**options, resume=True)
    assert len(calls) == 6 + 3  # The baseline again, and the two settings that were left.
    afresh = ranktune.tune(**options)
    assert len(calls) == 9 + 7
    assert resumed.trials.equals(afresh.trials)
    assert resumed.held_out == afresh.held_out


def test_an_opaque_clause_holds_the_similarity_and_the_engine_rescores(users_index):
    fuzzy = {"match": {"title": {"query": "{{query}}", "fuzziness": 1}}}
    template = {"query": {"bool": {"should": [{"match": {"text": "{{query}}"}}, fuzzy]}}}
    result = ranktune.tune(**users_index[0], template=template)
    assert (result.method, result.saved["swept"]) == ("replay", ["title.boost"])
    notes = " ".join(result.saved["notes"])
    assert "Held fixed: k1, b" in notes
    assert "The engine rescored" in notes
    assert "The replay of this query is approximate" in str(result)
    assert result.best.engine_score == result.best.score


def test_where_the_replay_could_vary_nothing_the_engine_takes_over(one_engine, recipes):
    template = {"query": {"match": {"text": {"query": "{{query}}", "fuzziness": 1}}}}
    result = ranktune.tune(recipes, engine=one_engine, template=template, budget=3)
    assert (result.method, result.saved["swept"]) == ("engine", ["k1", "b"])
    assert result.trials["nDCG@10"].nunique() == 3
