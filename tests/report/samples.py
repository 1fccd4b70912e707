"""Small collections made for one purpose each."""

import json

MARKUP = (
    '</script><img src=x onerror="window.ran=1"> <!-- [a](http://127.0.0.1/) '
    "*b* `c` | &amp; {{7*7}}"
)


def write_collection(folder, documents, queries, grades):
    """`documents` and `queries` are by id; `grades` by query, then document."""
    (folder / "qrels").mkdir(parents=True)
    lines = (json.dumps({"_id": id, **fields}) for id, fields in documents.items())
    (folder / "corpus.jsonl").write_text("\n".join(lines))
    lines = (json.dumps({"_id": id, "text": text}) for id, text in queries.items())
    (folder / "queries.jsonl").write_text("\n".join(lines))
    lines = (
        json.dumps({"query_id": query, "doc_id": doc, "rating": grade})
        for query, docs in grades.items()
        for doc, grade in docs.items()
    )
    (folder / "qrels" / "test.jsonl").write_text("\n".join(lines))
    return folder


def with_markup(folder):
    """Markup in every id, title, text and query. k1 decides which document comes first."""
    documents = {
        f"good {MARKUP}": {"title": f"Good {MARKUP}", "text": f"apple pear {MARKUP}"},
        f"spam {MARKUP}": {"title": f"Spam {MARKUP}", "text": "apple " * 40 + MARKUP},
        **{f"other{n}": {"title": "Other", "text": "plum fig " * 12} for n in range(5)},
    }
    queries = {f"query {MARKUP}": f"apple pear {MARKUP}"}
    return write_collection(folder, documents, queries, {f"query {MARKUP}": {f"good {MARKUP}": 2}})
