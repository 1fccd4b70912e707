"""A loopback proxy in front of a real engine, which records requests and injects faults."""

import http.client
import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

CUT = object()
BUSY = (429, {"error": {"type": "es_rejected_execution_exception", "reason": "queue is full"}})


@dataclass
class Call:
    method: str
    target: str
    headers: dict
    body: bytes
    upstream: str

    @property
    def path(self):
        return self.target.partition("?")[0]

    @property
    def searches(self):
        return self.path.endswith(("/_search", "/_msearch"))

    def forward(self, body=None):
        connection = http.client.HTTPConnection(self.upstream)
        headers = {k: v for k, v in self.headers.items() if k in ("content-type", "accept")}
        try:
            connection.request(self.method, self.target, body or self.body or None, headers)
            response = connection.getresponse()
            return response.status, json.loads(response.read() or b"{}")
        finally:
            connection.close()


@dataclass
class Proxy:
    url: str = ""
    calls: list = field(default_factory=list)


@contextmanager
def proxy(engine_url, answer=Call.forward, tls=None):
    """`answer(call)` gives (status, JSON or bytes), or CUT to drop the connection."""
    state = Proxy()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def handle_call(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            headers = {name.lower(): value for name, value in self.headers.items()}
            call = Call(self.command, self.path, headers, body, urlsplit(engine_url).netloc)
            state.calls.append(call)
            if (reply := answer(call)) is CUT:
                self.close_connection = True
                return
            status, content = reply
            is_page = isinstance(content, bytes)
            data = content if is_page else json.dumps(content).encode()
            self.send_response(status)
            self.send_header("content-type", "text/html" if is_page else "application/json")
            self.send_header("content-length", str(len(data)))
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else data)

        do_HEAD = do_GET = do_PUT = do_POST = do_DELETE = handle_call  # noqa: N815

        def handle(self):
            with suppress(OSError):  # The client may have been killed, or refused our certificate.
                super().handle()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        state.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield state
        finally:
            server.shutdown()


def with_failed_shard(call):
    """The engine's answer, less its best hit and one shard."""
    status, answer = call.forward()
    for each in answer.get("responses", [answer])[:1]:
        reason = {"type": "node_disconnected_exception", "reason": "a node left"}
        each["_shards"] = {
            "total": 2,
            "successful": 1,
            "failed": 1,
            "failures": [{"reason": reason}],
        }
        del each.get("hits", {}).get("hits", [])[:1]
    return status, answer


def once_each(fault, when=lambda call: True):
    """The fault the first time that a request is seen, and the engine's answer after that."""
    seen = set()

    def answer(call):
        key = (call.method, call.target)
        if key in seen or not when(call):
            return call.forward()
        seen.add(key)
        return fault(call)

    return answer
