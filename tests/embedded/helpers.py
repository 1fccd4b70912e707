import json
from urllib.request import Request, urlopen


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
