import json
from contextlib import contextmanager
from urllib.request import Request, urlopen
from uuid import uuid4


def write_corpus(path, documents):
    """From {id: text} or {id: fields}."""
    rows = (
        {"_id": name, **(fields if isinstance(fields, dict) else {"text": fields})}
        for name, fields in documents.items()
    )
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def call(url, method="GET", body=None):
    data = None if body is None else json.dumps(body).encode()
    request = Request(url, data, {"Content-Type": "application/json"}, method=method)
    with urlopen(request) as response:
        return json.load(response)


@contextmanager
def engine_index(url, body, documents=()):
    """The URL of a throwaway index that holds these documents, in order."""
    index = f"{url}/embedded-test-{uuid4().hex}"
    call(index, "PUT", body)
    try:
        for name, fields in dict(documents).items():
            call(f"{index}/_doc/{name}", "PUT", fields)
        call(f"{index}/_refresh", "POST")
        yield index
    finally:
        call(index, "DELETE")


def engine_tokens(url, analyzer, text):
    tokens = call(f"{url}/_analyze", "POST", {"analyzer": analyzer, "text": text})["tokens"]
    return [(each["token"], each["position"], each.get("positionLength", 1)) for each in tokens]
