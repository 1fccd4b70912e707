"""One engine, spoken to in plain JSON, so that Elasticsearch and OpenSearch share a code path."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote, urlencode

import elastic_transport
import orjson

from ranktune.engine.address import Address
from ranktune.engine.failures import RefusedError, TransientError, failure
from ranktune.engine.limits import Limits
from ranktune.errors import EngineError
from ranktune.index.source import Dialect

Params = Mapping[str, Any] | None
_READS = re.compile(
    r"(GET|HEAD) .*"
    r"|POST (/[^/]+)?/(_search(/template|/scroll|/point_in_time)?|_msearch(/template)?|_pit|_count"
    r"|_mget|_analyze|_field_caps|_search_shards|_validate/query|_rank_eval|_mtermvectors"
    r"|(_termvectors|_explain|_render/template)(/[^/]+)?)"
    r"|DELETE /(_pit|_search/(scroll|point_in_time))"
)
_PRODUCTS = {"elasticsearch": "Elasticsearch", "opensearch": "OpenSearch"}
_FIRST_CONTACT = Limits(retries=3, timeout=10)


@dataclass(frozen=True)
class Engine:
    """Safe to share between threads."""

    address: Address
    limits: Limits
    dialect: Dialect
    cluster: str = ""
    serverless: bool = False
    read_only: bool = False

    @property
    def url(self) -> str:
        return self.address.url

    @property
    def description(self) -> str:
        """The product and its version."""
        version = "Serverless" if self.serverless else ".".join(map(str, self.dialect.version))
        return f"{_PRODUCTS[self.dialect.product]} {version}"

    def request(self, method: str, path: str, body: Any = None, params: Params = None) -> Any:
        """The answer's JSON. A body of bytes is NDJSON. Raises `RefusedError` for a firm no."""
        return self.limits.retrying(lambda: self.attempt(method, path, body, params))

    def attempt(self, method: str, path: str, body: Any = None, params: Params = None) -> Any:
        """One try, for callers that retry on more than the status."""
        path = "/" + path.lstrip("/")
        if self.read_only and not _READS.fullmatch(f"{method} {path.partition('?')[0]}"):
            raise EngineError(f"{method} {path} was not sent: your index is only ever read.")
        return _send(self.address, self.limits, f"{method} {path}", body, params)


def reach(address: Address, limits: Limits) -> Engine:
    """Ask what is there. A mistyped address fails in a second or so, not after every retry."""
    brief = replace(
        limits,
        retries=min(limits.retries, _FIRST_CONTACT.retries),
        timeout=min(limits.timeout, _FIRST_CONTACT.timeout),
    )
    try:
        about = brief.retrying(lambda: _send(address, brief, "GET /", None, None))
        version = about["version"]
        product = "opensearch" if "build_flavor" not in version else "elasticsearch"
        dialect = Dialect(product, _numbers(version["number"]), _numbers(version["lucene_version"]))
    except RefusedError as error:
        if error.status != 403:
            raise
        raise EngineError(f"{error} The user needs the cluster privilege to monitor.") from error
    except (KeyError, TypeError):
        raise _stranger(address) from None
    if product == "opensearch" and "distribution" not in version:
        # compatibility.override_main_response_version makes OpenSearch 1 and 2 claim 7.10.2.
        dialect = dialect._replace(version=(2,) if dialect.lucene >= (9,) else (1,))
    serverless = version.get("build_flavor") == "serverless"
    return Engine(address, limits, dialect, about.get("cluster_name", ""), serverless)


def path_of(index: str, endpoint: str = "") -> str:
    return f"/{quote(index, safe=',*')}/{endpoint}".rstrip("/")


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in re.findall(r"\d+", version)[:3])


def _send(address: Address, limits: Limits, line: str, body: Any, params: Params) -> Any:
    method, _, target = line.partition(" ")
    if params:
        spelled = {k: str(v).lower() if isinstance(v, bool) else v for k, v in params.items()}
        target += "?" + urlencode(spelled)
    headers = {**address.headers, "accept": "application/json"}
    if isinstance(body, bytes):
        headers["content-type"] = "application/x-ndjson"
    elif body is not None:
        headers["content-type"] = "application/json"
        body = orjson.dumps(body, option=orjson.OPT_SERIALIZE_NUMPY)
    try:
        meta, answer = address.transport.perform_request(
            method,
            target,
            body=body,
            headers=headers,
            max_retries=0,
            request_timeout=limits.timeout,
        )
    except elastic_transport.TransportError as error:
        raise _unreachable(address, limits, error) from None
    if meta.status >= 300:
        said = answer.get("error", answer) if isinstance(answer, dict) else answer
        raise failure(f"{line} on {address.url}", meta.status, address.masked(said))
    if isinstance(answer, str) and "/_cat" not in target:
        raise _stranger(address)
    return answer


def _stranger(address: Address) -> EngineError:
    return EngineError(
        f"{address.url} answers, but not as Elasticsearch or OpenSearch. "
        "Give the engine's own address, not a dashboard's or an index's."
    )


def _unreachable(
    address: Address, limits: Limits, error: elastic_transport.TransportError
) -> EngineError:
    detail = address.masked(str(error.message))
    if isinstance(error, elastic_transport.TlsError) and "EOF" not in detail:
        advice = "Give its CA with --ca-cert, and use the host name in its certificate"
        if "CERTIFICATE_VERIFY_FAILED" not in detail:
            advice = "Check whether it wants http:// or a --client-cert"
        return EngineError(f"No secure connection to {address.url}: {detail}. {advice}.")
    if isinstance(error, elastic_transport.ConnectionTimeout):
        return TransientError(
            f"The engine at {address.url} did not answer in {limits.timeout} s. "
            "Check the address, or raise RANKTUNE_TIMEOUT."
        )
    if isinstance(error, elastic_transport.SerializationError):
        return TransientError(f"{address.url} gave an answer that is not JSON. Check the address.")
    cause = re.search(r"\[Errno -?\d+\] ([\w ]+)", detail)
    reason = cause[1] if cause else "the connection broke"
    return TransientError(
        f"Cannot reach the engine at {address.url}: {reason}. "
        "Check that it is running, and whether it wants http:// or https://."
    )
