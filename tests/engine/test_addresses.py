import base64
import ssl
import traceback

import pytest
import trustme
from elasticsearch import Elasticsearch
from engine.proxy import proxy
from hypothesis import given
from hypothesis import strategies as st
from ranktune.engine.address import given_address
from ranktune.engine.connect import connect
from ranktune.engine.limits import Limits
from ranktune.engine.urls import public_address
from ranktune.errors import EngineError, InputError
from ranktune.options import Options

PASSWORD = "s3cr/t#p@ss,w0rd"
BASIC = "Basic " + base64.b64encode(f"ann:{PASSWORD}".encode()).decode()


def address_of(engine, **options):
    return given_address(Options(engine=engine, **options), Limits())


def describe(engine, **options):
    with connect(Options(engine=engine, **options)) as connected:
        return connected.description


def guarded(call):
    if call.headers.get("authorization") == BASIC:
        return call.forward()
    return 401, {"error": f"refused {call.headers.get('authorization')}"}


@pytest.fixture
def tls(tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return authority, context, tmp_path / "ca.pem"


@given(st.text(st.characters(min_codepoint=33, max_codepoint=126, exclude_characters="%")))
def test_any_password_in_a_url_is_sent_and_never_shown(password):
    url = f"http://ann:x{password}@127.0.0.1:9200/search"
    address = address_of(url)
    assert address.url == public_address(url) == "http://127.0.0.1:9200/search"
    token = address.headers["authorization"].removeprefix("Basic ")
    assert base64.b64decode(token).decode() == f"ann:x{password}"
    assert token not in repr(address)


@pytest.mark.parametrize(
    ("variable", "value", "header"),
    [
        ("RANKTUNE_API_KEY", "aWQ6a2V5\n", "ApiKey aWQ6a2V5"),
        ("RANKTUNE_API_KEY", "id:key", "ApiKey aWQ6a2V5"),
        ("RANKTUNE_BEARER_TOKEN", "abc", "Bearer abc"),
    ],
)
def test_keys_come_from_the_environment(monkeypatch, variable, value, header):
    monkeypatch.setenv(variable, value)
    assert address_of("http://127.0.0.1:9200").headers == {"authorization": header}


def test_a_cloud_id_names_its_host():
    cloud_id = "shop:" + base64.b64encode(b"cloud.invalid:9243$search$kibana").decode()
    assert address_of(cloud_id).url == "https://search.cloud.invalid:9243"


@pytest.mark.parametrize(
    "engine",
    ["dokcer", "localhost:9200", "ann:hunter2@localhost", "ftp://ann:hunter2@a", "http://"],
)
def test_a_bad_address_is_bad_input(engine):
    with pytest.raises(InputError, match="URL") as caught:
        address_of(engine)
    assert "hunter2" not in str(caught.value)


def test_an_engine_out_of_reach_is_named(run, recipes, deaf_url):
    url = deaf_url.replace("//", "//ann:hunter2@")
    result = run("load", "--collection", recipes, "--engine", url, status=3)
    assert f"Cannot reach the engine at {deaf_url}: Connection refused" in result.stderr
    assert "hunter2" not in result.output


@pytest.mark.parametrize("page", [b"<html>Kibana</html>", {"hello": "world"}])
def test_something_else_at_the_address_is_named(deaf_url, page):
    with (
        proxy(deaf_url, lambda call: (200, page)) as other,
        pytest.raises(EngineError, match="not as Elasticsearch or OpenSearch"),
    ):
        describe(other.url)


@pytest.mark.parametrize(
    ("version", "description", "legacy"),
    [
        ({"number": "9.1.0", "build_flavor": "default"}, "Elasticsearch 9.1.0", True),
        ({"number": "8.11.0", "build_flavor": "serverless"}, "Elasticsearch Serverless", True),
        ({"number": "3.5.0-SNAPSHOT", "distribution": "opensearch"}, "OpenSearch 3.5.0", False),
        ({"number": "7.10.2", "lucene_version": "9.12.1"}, "OpenSearch 2", True),
    ],
)
def test_products_are_told_apart(deaf_url, version, description, legacy):
    about = {"version": {"lucene_version": "10.2.2", **version}}
    with (
        proxy(deaf_url, lambda call: (200, about)) as other,
        connect(Options(engine=other.url)) as engine,
    ):
        assert (engine.description, engine.dialect.legacy_bm25) == (description, legacy)


def test_a_second_node_stands_in(engine, deaf_url):
    for _ in range(4):  # The first to be tried is drawn at random.
        assert describe(f"{deaf_url},{engine.url}") == engine.description


def test_a_configured_client_keeps_its_credentials(engine):
    with proxy(engine.url, guarded) as gate:
        client = Elasticsearch(gate.url, basic_auth=("ann", PASSWORD))
        assert describe(client) == describe(client) == engine.description


def test_a_tune_over_tls_with_a_password(run, shop, engine, recipes, tls, monkeypatch, tmp_path):
    _, context, ca = tls
    with proxy(engine.url, guarded, context) as gate:
        url = gate.url.replace("//", f"//ann:{PASSWORD}@")
        tune = ("tune", "--collection", recipes, "--index", shop, "--sweep", "title.boost=1,2")
        assert "--ca-cert" in run(*tune, "--engine", url, status=3).stderr
        assert not gate.calls
        refused = run(*tune, "--engine", gate.url, "--ca-cert", ca, status=3)
        assert "RANKTUNE_PASSWORD" in refused.stderr
        shown = run(*tune, "--engine", url, "--ca-cert", ca, "--out", "out").output
        monkeypatch.setenv("RANKTUNE_USERNAME", "ann")
        monkeypatch.setenv("RANKTUNE_PASSWORD", PASSWORD)
        assert describe(gate.url, ca_cert=ca) == engine.description
    files = [path.read_text() for path in (tmp_path / "out").iterdir()]
    assert len(files) >= 5
    assert not [text for text in (shown, *files) if PASSWORD in text or BASIC[6:] in text]


def test_a_secret_that_the_other_side_echoes_is_masked(deaf_url):
    def echo(call):
        return 400, {
            "error": {"line": 1, "reason": f"{call.headers['authorization']} is ann:{PASSWORD}"}
        }

    with proxy(deaf_url, echo) as other, pytest.raises(EngineError) as caught:
        describe(other.url.replace("//", f"//ann:{PASSWORD}@"))
    assert "Basic *** is ann:***" in str(caught.value)
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))


def test_a_client_certificate(engine, tls, tmp_path, monkeypatch):
    monkeypatch.setenv("RANKTUNE_RETRIES", "0")
    authority, context, ca = tls
    authority.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    issued, cert, key = authority.issue_cert("ann.invalid"), tmp_path / "c", tmp_path / "k"
    issued.cert_chain_pems[0].write_to_path(cert)
    issued.private_key_pem.write_to_path(key)
    with proxy(engine.url, tls=context) as gate:
        assert describe(gate.url, ca_cert=ca, client_cert=cert, client_key=key)
        with pytest.raises(EngineError):
            describe(gate.url, ca_cert=ca)
        with pytest.raises(InputError, match="--client-key"):
            describe(gate.url, ca_cert=ca, client_cert=cert)
        with pytest.raises(InputError, match="PEM"):
            describe(gate.url, ca_cert=key)
