import json
import math
import random
import re

import pytest
from embedded.helpers import write_corpus
from pytest import approx  # noqa: PT013
from ranktune.api.session.opening import open_session
from ranktune.collection.types import Query
from ranktune.options import Options

WORDS = ["lib", "libs", "library", "cat", "cut", "dog", "owl"]
OPERANDS = [*WORDS, "LIB*", "/c.t/", '"cat dog"', "title:cat", "title:lib*", "absent", "*"]


def random_documents():
    chance = random.Random(1)

    def text(most):
        return " ".join(chance.choices(WORDS, k=chance.randint(0, most)))

    return {f"d{number}": {"title": text(2), "text": text(5)} for number in range(40)}


def random_query(chance, depth=3):
    if not depth or chance.random() < 0.25:
        return chance.choice(OPERANDS)
    operator = chance.choice(["AND", "OR", "NOT"])
    count = 1 if operator == "NOT" else chance.randint(2, 3)
    return [operator, *(random_query(chance, depth - 1) for _ in range(count))]


def written(query):
    if isinstance(query, str):
        return query
    operator, *parts = query
    return f"({'NOT ' * (operator == 'NOT')}{f' {operator} '.join(map(written, parts))})"


DOCUMENTS = random_documents()
QUERIES = [random_query(random.Random(seed)) for seed in range(60)]


def operand_weights(operand):
    """Savoy's weight in each document, counted from the texts."""
    field, _, operand = operand.rpartition(":")
    texts = [d[field] if field else f"{d['title']} | {d['text']}" for d in DOCUMENTS.values()]
    pattern = operand.strip('"/').lower().replace("*", ".*")
    best = [0.0] * len(texts)
    for term in [w for w in WORDS if re.fullmatch(pattern, w)] or [pattern]:
        counts = [len(re.findall(rf"\b{term}\b", text)) for text in texts]
        for at, count in enumerate(counts):
            if count:
                largest = max(map(texts[at].split().count, WORDS))
                idf = math.log(len(texts) / sum(map(bool, counts)), len(texts))
                best[at] = max(best[at], count / largest * idf)
    return best


def expected(query, p):
    """p = None is plain Boolean."""
    if isinstance(query, str):
        return [weight if p else float(weight > 0) for weight in operand_weights(query)]
    operator, *parts = query
    rows = list(zip(*(expected(part, p) for part in parts), strict=True))
    if operator == "NOT":
        return [1 - weight for [weight] in rows]
    if p in (None, math.inf):
        return list(map(min if operator == "AND" else max, rows))
    if operator == "OR":
        return [(sum(w**p for w in row) / len(row)) ** (1 / p) for row in rows]
    return [1 - (sum((1 - w) ** p for w in row) / len(row)) ** (1 / p) for row in rows]


def hits_of(queries, model, engine="embedded", **options):
    chosen = Options(
        corpus=DOCUMENTS, fields=("title", "text"), model=model, engine=engine, **options
    )
    with open_session(chosen, judged=False) as session:
        asked = [Query(str(at), text) for at, text in enumerate(queries)]
        return list(session.search(asked, session.baseline, 100).values())


@pytest.mark.parametrize(
    ("model", "p"),
    [("boolean", None), ("boolean-ranked", math.inf)]
    + [("pnorm", p) for p in (1, 2, 7.5, math.inf)],
)
def test_random_queries_score_by_the_definition(model, p):
    pages = hits_of(map(written, QUERIES), model, set={"p": p} if model == "pnorm" else {})
    for query, hits in zip(QUERIES, pages, strict=True):
        scores = [dict(hits).get(name, 0.0) for name in DOCUMENTS]
        assert scores == approx(expected(query, p), abs=1e-6), written(query)
        if model == "boolean":
            assert [hit.id for hit in hits] == [name for name in DOCUMENTS if name in dict(hits)]


def test_a_large_p_nears_the_ranked_model():
    [near], [ranked] = (
        hits_of(["cat dog"], "pnorm", set={"p": 5000}),
        hits_of(["cat dog"], "boolean-ranked"),
    )
    assert dict(near) == approx(dict(ranked), rel=1e-3)


def test_plain_boolean_is_the_engines_query_string(each_engine):
    queries = [*map(written, QUERIES), "cat OR dog AND owl", "the AND cat", "NOT the", "the", ""]
    queries += ["cat-dog", '"cat the dog"', "a\\b + -c? [x] ~ ^2 l:*".replace("l:", "l-"), "hound"]
    options = {"analyzer": "english", "synonyms": ["hound, dog", "pet => cat dog, owl"]}
    queries += ["pet", '"lib pet"']
    assert hits_of(queries, "boolean", each_engine, **options) == hits_of(
        queries, "boolean", **options
    )


def test_a_malformed_query_is_shown_with_its_place(run, recipes):
    flags = ("--collection", recipes, "--model", "pnorm")
    error = run("search", "ayam AND (pedas", *flags, status=2).stderr
    assert error.endswith("\n  ayam AND (pedas\n           ^\n")


def test_a_pathological_expression_is_answered(search):
    documents = {"long": "a" * 250 + "b", "plain": "a" * 250}
    for pattern in ("/(a+)+/", "/(a|aa)*(.*a){30}/", "*a" * 40):
        assert list(search(documents, pattern, "--model", "boolean")) == ["plain"]


def test_matches_can_be_sorted(search):
    documents = {
        name: {"text": "cat", "year": year} for name, year in (("a", 1), ("b", 3), ("c", 2))
    }
    assert list(search(documents, "cat", "--model", "boolean", "--sort", "year")) == ["b", "c", "a"]


def test_the_sweep_of_p_equals_eval(run_json, tmp_path):
    corpus = write_corpus(tmp_path / "corpus.jsonl", DOCUMENTS)
    chance = random.Random(2)
    queries, qrels = tmp_path / "queries.jsonl", tmp_path / "qrels.txt"
    rows = [json.dumps({"_id": f"q{n}", "text": written(q)}) for n, q in enumerate(QUERIES)]
    queries.write_text("\n".join(rows))
    judged = [(n, doc) for n in range(len(QUERIES)) for doc in chance.sample(list(DOCUMENTS), 8)]
    qrels.write_text("".join(f"q{n} 0 {doc} 1\n" for n, doc in judged))
    flags = ("--corpus", corpus, "--queries", queries, "--qrels", qrels, "--model", "pnorm")
    result = run_json("tune", *flags, "--sweep", "p=1,2,5,inf", "--out", "out")
    assert (result["method"], result["settings_tried"]) == ("replay", 4)
    header, *trials = (
        line.split(",") for line in (tmp_path / "out/trials.csv").read_text().split()
    )
    for trial in (dict(zip(header, cells, strict=True)) for cells in trials):
        measured = run_json("eval", *flags, "--set", f"p={trial['p']}")["metrics"]["nDCG@10"]
        assert float(trial["nDCG@10"]) == approx(measured, abs=1e-6)


def test_no_search_body_is_exported_that_would_read_queries_another_way(recipes, run, tmp_path):
    model = ("--model", "boolean", "--sweep", "operator=and,or", "--engine", "embedded")
    run("tune", "--collection", recipes, *model, "--out", "out")
    assert (tmp_path / "out" / "result.json").exists()
    assert not (tmp_path / "out" / "query.json").exists()
