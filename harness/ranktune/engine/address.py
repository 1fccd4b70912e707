"""From what the user typed to a transport: URLs, cloud ids, credentials and certificates."""

import base64
import os
import re
import ssl
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

import orjson
from elastic_transport import JsonSerializer, NodeConfig, Transport
from elastic_transport.client_utils import basic_auth_to_header, parse_cloud_id, url_to_node_config

from ranktune.engine.limits import Limits
from ranktune.engine.urls import public_address, split_credentials, split_urls
from ranktune.errors import InputError
from ranktune.options import Options


@dataclass(frozen=True)
class Address:
    url: str
    """The first node, without credentials."""
    transport: Transport = field(repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    borrowed: bool = False
    """The transport belongs to the caller's client, and stays open."""

    def masked(self, text: Any) -> Any:
        """Text or JSON from the other side, which may echo what it was sent."""
        if isinstance(text, dict):
            return {key: self.masked(value) for key, value in text.items()}
        if isinstance(text, list):
            return [self.masked(item) for item in text]
        if not isinstance(text, str):
            return text
        scheme, _, token = self.headers.get("authorization", "").partition(" ")
        secrets = [token]
        if scheme == "Basic":
            secrets.append(base64.b64decode(token).decode(errors="replace").partition(":")[2])
        for secret in filter(None, secrets):
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
        return text


class _FastJson(JsonSerializer):
    def json_loads(self, data: bytes) -> Any:
        return orjson.loads(data)


def own_address(url: str, limits: Limits) -> Address:
    """An engine that ranktune started. It gets none of the user's credentials."""
    return Address(url, _transport([url_to_node_config(url)], limits))


def given_address(options: Options, limits: Limits) -> Address:
    """The URLs, cloud id or configured client in `options.engine`."""
    if not isinstance(options.engine, str):
        return _client_address(options.engine)
    parts = [split_credentials(url) for url in split_urls(_cloud_url(options.engine))]
    nodes = [_node(url, options) for url, _ in parts]
    authorization = _authorization(parts[0][1])
    headers = {"authorization": authorization} if authorization else {}
    return Address(parts[0][0].rstrip("/"), _transport(nodes, limits), headers)


def _client_address(client: Any) -> Address:
    if not isinstance(getattr(client, "transport", None), Transport):
        raise InputError(
            f"The engine cannot be a {type(client).__name__}. "
            "Give a URL or an elasticsearch.Elasticsearch client, which may point at OpenSearch."
        )
    # The client keeps its credentials to itself, and adds them only in its own API methods.
    headers = {name.lower(): value for name, value in client._headers.items()}
    url = next(iter(client.transport.node_pool.all())).base_url
    return Address(url, client.transport, headers, borrowed=True)


def _cloud_url(engine: str) -> str:
    if "://" in engine:
        return engine
    try:
        address = parse_cloud_id(engine).es_address
    except ValueError:
        address = None
    if address is None:
        raise InputError(
            f'The engine "{public_address(engine)}" is not known. Give a URL such as '
            "http://localhost:9200, a cloud id, docker, local, embedded or auto."
        )
    return f"https://{address[0]}:{address[1]}"


def _node(url: str, options: Options) -> NodeConfig:
    try:
        if not url.lower().startswith(("http://", "https://")) or "?" in url:
            raise ValueError(url)
        node = url_to_node_config(url, use_default_ports_for_scheme=True)
    except ValueError:
        raise InputError(
            f'"{public_address(url)}" is not an engine\'s URL. Write it as https://host:9200.'
        ) from None
    if node.scheme == "https":
        return node.replace(ssl_context=_tls(options))
    if options.ca_cert or options.client_cert or options.client_key:
        raise InputError(f"Certificates were given, but {url} has no TLS. Use https://.")
    return node


def _tls(options: Options) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=options.ca_cert)
    except OSError as error:
        raise InputError(
            f"{options.ca_cert}: {error.strerror}. --ca-cert takes a certificate in PEM form."
        ) from error
    # Python 3.13 turned this on, and it refuses the CA that Elasticsearch makes for itself.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if options.client_key and not options.client_cert:
        raise InputError("--client-key needs --client-cert.")
    if options.client_cert:
        password = os.environ.get("RANKTUNE_CLIENT_KEY_PASSWORD", "")
        try:
            context.load_cert_chain(options.client_cert, options.client_key, password)
        except OSError as error:
            raise InputError(
                f"{options.client_cert}: {error.strerror}. Give a PEM certificate, its key with "
                "--client-key, and any password of the key in RANKTUNE_CLIENT_KEY_PASSWORD."
            ) from error
    return context


def _authorization(in_url: str) -> str | None:
    """Credentials in the URL win over those in the environment."""
    name, _, password = map(unquote, in_url.partition(":"))
    if not name and (key := _token("RANKTUNE_API_KEY")):
        return "ApiKey " + (base64.b64encode(key.encode()).decode() if ":" in key else key)
    if not name and (token := _token("RANKTUNE_BEARER_TOKEN")):
        return f"Bearer {token}"
    name = name or os.environ.get("RANKTUNE_USERNAME", "")
    password = password or os.environ.get("RANKTUNE_PASSWORD", "")
    if password and not name:
        raise InputError("There is a password but no user. Set RANKTUNE_USERNAME.")
    return basic_auth_to_header((name, password)) if name else None


def _token(variable: str) -> str:
    token = os.environ.get(variable, "").strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise InputError(f"{variable} holds a space or a line break. Set it to the key alone.")
    return token


def _transport(nodes: list[NodeConfig], limits: Limits) -> Transport:
    # The pool blocks when it is empty, which bounds the requests in flight from every thread.
    bounded = [node.replace(connections_per_node=limits.concurrency) for node in nodes]
    return Transport(
        list(dict.fromkeys(bounded)),
        serializers={"application/json": _FastJson()},
        meta_header=False,
    )
