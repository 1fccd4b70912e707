"""The lab through the requests that its page makes."""

import json
import socket
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
import ranktune
from ranktune.api.lab.opening import open_lab
from ranktune.api.lab.ratings import Ratings

OPTIONS = {"engine": "embedded", "analyzer": "indonesian"}
MOVED = {"k1": 0.4, "b": 0.3, "title.boost": 2, "tie_breaker": 0.3}


@contextmanager
def lab(*collection, **options):
    with open_lab(*collection, **options) as address:
        root, key = address.split("#")

        def ask(action, status=200, headers=None, **body):
            headers = {"Authorization": f"Bearer {key}"} | (headers or {})
            request = urllib.request.Request(root + action, json.dumps(body).encode(), headers)
            try:
                response = urllib.request.urlopen(request)
            except urllib.error.HTTPError as error:
                response = error
            with response:
                text = response.read()
            assert response.status == status, text
            return json.loads(text) if "json" in response.headers["Content-Type"] else text

        yield ask


@pytest.fixture
def ask(recipes, tmp_path):
    with lab(recipes, ratings=tmp_path / "ratings.csv", **OPTIONS) as asking:
        yield asking


def score(*collection, **options):
    return ranktune.evaluate(*collection, **options).to_dict()["metrics"]["nDCG@10"]


def test_hits_and_measure_are_those_of_search_and_eval(ask, recipes):
    answer = ask("rank", text="ayam pedas", setting=MOVED)
    searched = ranktune.search("ayam pedas", collection=recipes, set=MOVED, **OPTIONS).to_dict()
    assert [hit["id"] for hit in answer["hits"]] == [hit["id"] for hit in searched["hits"]]
    expected = [score(recipes, **OPTIONS), score(recipes, set=MOVED, **OPTIONS)]
    assert answer["measure"]["all"] == pytest.approx(expected)
    curve = answer["chosen"]["curves"]["saturation"]
    assert curve["point"][1] == pytest.approx(answer["hits"][0]["parts"][0][2], abs=1e-3)
    assert curve["now"] == sorted(curve["now"]) != curve["baseline"]


def test_every_model_ranks_as_eval_does(ask, recipes):
    for model in ask("describe")["models"]:
        answer = ask("rank", model=model, text="ayam bakar")
        assert answer["measure"]["all"][1] == pytest.approx(score(recipes, model=model, **OPTIONS))
        assert all(hit["parts"] for hit in answer["hits"]), model
        for slider in ask("sliders", model=model):
            for end in ("low", "high"):
                setting = {slider["name"]: slider[end]}
                assert ask("rank", model=model, text="ayam bakar", setting=setting)["hits"]


def test_the_export_ranks_as_the_lab_does(ask, recipes, tmp_path):
    for name, text in ask("export", setting=MOVED).items():
        (tmp_path / name).write_text(text)
    files = {"mapping": tmp_path / "index.json", "template": tmp_path / "query.json"}
    shown = ask("rank", setting=MOVED)["measure"]["all"][1]
    assert score(recipes, engine="embedded", **files) == pytest.approx(shown)
    assert "No search body" in ask("export", status=400, model="pnorm")["error"]


def test_ratings_count_at_once_and_read_back_as_judgments(ask, recipes, tmp_path):
    ask("rate", query="q01", text="ayam pedas", doc="promo-sambal", grade=3)
    ask("rate", text="=klepon 007", doc="klepon", grade=2)
    ask("rate", text="q01", doc="kolak", grade=1)
    ask("rate", text="sate", doc="sate-ayam", grade=0)
    ask("rate", text="sate", doc="sate-ayam", grade=None)
    measure = ask("rank", text="sate")["measure"]
    qrels = [recipes / "qrels" / "test.tsv", tmp_path / "ratings.csv"]
    assert measure["queries"] == 50
    assert measure["all"][1] == pytest.approx(score(recipes, qrels=qrels, **OPTIONS))


def test_two_labs_lose_none_of_each_others_ratings(ask, recipes, tmp_path):
    lines = (recipes / "corpus.jsonl").read_text().splitlines()
    docs = [json.loads(line)["_id"] for line in lines[:30]]
    with (
        lab(corpus=recipes / "corpus.jsonl", ratings=tmp_path / "ratings.csv", **OPTIONS) as other,
        ThreadPoolExecutor(6) as pool,
    ):
        assert other("rank", text="enak")["measure"] is None
        labs = [ask, other] * 15
        list(pool.map(lambda one, doc: one("rate", text="enak", doc=doc, grade=1), labs, docs))
        assert other("rank", text="enak")["measure"]["queries"] == 1
    assert Ratings(tmp_path / "ratings.csv").grades == {"enak": dict.fromkeys(docs, 1)}


def test_requests_need_the_key_and_the_labs_own_host_name(ask, tmp_path):
    rating = {"text": "sate", "doc": "klepon", "grade": 1}
    for action in ("describe", "rank", "export", "rate"):
        ask(action, status=403, headers={"Authorization": ""}, **rating)
        ask(action, status=400, headers={"Host": "elsewhere.example"}, **rating)
    assert not (tmp_path / "ratings.csv").exists()


def test_bad_requests_get_a_message(ask):
    assert "No slider" in ask("rank", status=400, setting={"b": 2})["error"]
    assert "bm25" in ask("rank", status=400, model="bm26")["error"]
    assert "grade" in ask("rate", status=400, text="sate", doc="klepon", grade=-1)["error"]
    assert "documents" in ask("rate", status=400, text="sate", doc="none", grade=1)["error"]


def test_somebody_elses_sheet_is_not_overwritten(run, recipes, tmp_path):
    (tmp_path / "team.csv").write_text("query,docid,rating,judge\nsate,klepon,0,a\n")
    arguments = ("lab", "--collection", recipes, "--engine", "embedded")
    assert "would overwrite" in run(*arguments, "--ratings", "team.csv", status=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in run(*arguments, "--port", taken.getsockname()[1], status=2).stderr


def test_on_a_users_index(one_engine, recipes, tmp_path):
    name, options = "report-lab-recipes", {"engine": one_engine, "fields": "title,text"}
    ranktune.load(recipes, index=name, analyzer="indonesian", **options)
    try:
        with lab(recipes, index=name, ratings=tmp_path / "ratings.csv", **options) as ask:
            answer = ask("rank", text="sup hangat", setting=MOVED)
            assert all(hit["title"] and hit["parts"] for hit in answer["hits"])
            own = score(recipes, analyzer="indonesian", set=MOVED, **options)
            assert answer["measure"]["all"] == pytest.approx(
                [score(recipes, index=name, **options), own]
            )
            assert ask("rank", model="lm-dirichlet", text="sup hangat")["hits"]
            assert '"k1": 0.4' in ask("export", setting=MOVED)["index.json"]
            assert ask("sliders", status=400, model="pnorm")["error"]
    finally:
        urllib.request.urlopen(urllib.request.Request(f"{one_engine}/{name}", method="DELETE"))


def test_a_signal_is_credited_with_what_it_adds_to_the_text(ask, recipes, tmp_path):
    plain = {hit["id"]: hit["score"] for hit in ask("rank", text="kangkung")["hits"]}
    with lab(recipes, popularity="popularity", ratings=tmp_path / "other.csv", **OPTIONS) as other:
        hit = other("rank", text="kangkung")["hits"][0]
    assert {term: share for term, _, share in hit["parts"]} == pytest.approx(
        {"kangkung": plain[hit["id"]], "log1p(popularity)": hit["score"] - plain[hit["id"]]},
        abs=1e-3,
    )


def test_a_parameter_that_the_replay_holds_fixed_has_no_slider(one_engine, recipes, tmp_path):
    clauses = [
        {"match": {"title": {"query": "{{query}}", "fuzziness": 1, "boost": 2}}},
        {"match": {"text": "{{query}}"}},
    ]
    options = {"engine": one_engine, "template": {"query": {"bool": {"should": clauses}}}}
    with lab(recipes, ratings=tmp_path / "ratings.csv", **options) as ask:
        sliders = ask("sliders")
        moved = {slider["name"]: slider["high"] for slider in sliders}
        shown = ask("rank", text="baso", setting=moved)["measure"]["all"][1]
    assert moved
    assert "k1" not in moved
    assert shown == pytest.approx(score(recipes, set=moved, **options))
