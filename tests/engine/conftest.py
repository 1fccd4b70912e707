import secrets
import socket

import pytest
import ranktune
from ranktune.engine.connect import connect
from ranktune.options import Options


@pytest.fixture(autouse=True)
def no_credentials(monkeypatch):
    for name in ("USERNAME", "PASSWORD", "API_KEY", "BEARER_TOKEN"):
        monkeypatch.delenv(f"RANKTUNE_{name}", raising=False)


@pytest.fixture
def engine(one_engine):
    with connect(Options(engine=one_engine)) as connected:
        yield connected


@pytest.fixture
def name(engine):
    """A free name. Every index that starts with it is deleted afterwards."""
    chosen = f"test-{secrets.token_hex(4)}"
    yield chosen
    for index in engine.request("GET", f"/{chosen}*", None, {"expand_wildcards": "all"}):
        engine.request("DELETE", f"/{index}")


@pytest.fixture
def shop(engine, name, recipes):
    """The demo collection as a user's own index, on two shards."""
    text = {"type": "text", "analyzer": "indonesian"}
    settings = {"number_of_shards": 2, "number_of_replicas": 0}
    mapping = {"settings": settings, "mappings": {"properties": {"title": text, "text": text}}}
    return ranktune.load(recipes, index=name, engine=engine.url, mapping=mapping).index


@pytest.fixture
def scratches(engine):
    """The scratch indices that have appeared since the test began."""

    def listed():
        params = {"expand_wildcards": "all"}
        return set(engine.request("GET", "/ranktune-scratch-*/_settings", None, params))

    before = listed()
    return lambda: listed() - before


@pytest.fixture
def deaf_url():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}"
