"""An engine driven with curl alone, as a user who has only the result's files would."""

import json
import secrets
import subprocess
from contextlib import contextmanager

import pytrec_eval
from ranktune.collection.loading import load_collection
from ranktune.options import Options


def curl(method, url, *lines):
    kind = "x-ndjson" if len(lines) > 1 else "json"
    sending = ["-H", f"Content-Type: application/{kind}", "--data-binary", "@-"] if lines else []
    done = subprocess.run(
        ["curl", "-sS", "--fail-with-body", "-X", method, url, *sending],
        input="".join(json.dumps(line) + "\n" for line in lines),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


@contextmanager
def plain_index(engine, body, folder):
    collection = load_collection(Options(collection=folder))
    url = f"{engine}/plain-{secrets.token_hex(4)}"
    curl("PUT", url, body)
    try:
        lines = [x for doc in collection.corpus for x in ({"index": {"_id": doc.id}}, doc.fields)]
        assert not curl("POST", f"{url}/_bulk?refresh=true", *lines)["errors"]
        yield url, collection
    finally:
        curl("DELETE", url)


def set_bm25(url, k1, b):
    curl("POST", f"{url}/_close")
    curl("PUT", f"{url}/_settings", {"similarity": {"default": {"type": "BM25", "k1": k1, "b": b}}})
    curl("POST", f"{url}/_open")
    curl("GET", url.replace("/plain-", "/_cluster/health/plain-") + "?wait_for_status=yellow")


def ndcg(url, collection, template):
    lines = []
    for query in collection.queries:
        body = json.loads(template.replace("{{query}}", json.dumps(query.text)[1:-1]))
        lines += [{}, body | {"_source": False}]
    answers = curl("POST", f"{url}/_msearch", *lines)["responses"]
    ranked = {
        query.id: {hit["_id"]: -rank for rank, hit in enumerate(answer["hits"]["hits"])}
        for query, answer in zip(collection.queries, answers, strict=True)
    }
    grades = {
        query: {doc: int(grade) for doc, grade in judged.items()}
        for query, judged in collection.judgments.grades.items()
    }
    values = pytrec_eval.RelevanceEvaluator(grades, {"ndcg_cut.10"}).evaluate(ranked)
    return sum(value["ndcg_cut_10"] for value in values.values()) / len(collection.queries)
