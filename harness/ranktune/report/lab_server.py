"""The lab's web server, which only the page opened from its printed address can use."""

import logging
import secrets
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import flask
import msgspec
import orjson
from waitress.server import create_server

from ranktune.errors import InputError, RanktuneError
from ranktune.report.lab_requests import Answers, Rating, View
from ranktune.report.templating import environment

_LOOPBACK = "127.0.0.1"
_LARGEST_REQUEST = 1 << 20


def listening_socket(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise InputError(
            f"--port {port} cannot be used: {error}. Name another, or none."
        ) from error


@contextmanager
def serving(answers: Answers, listener: socket.socket) -> Iterator[str]:
    """The key goes in the address's fragment, which browsers neither send nor pass on."""
    key, port = secrets.token_urlsafe(24), listener.getsockname()[1]
    # One worker answers in turn, since the scorer keeps caches; a short queue is then no fault.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    channels: dict[int, Any] = {}
    server: Any = create_server(
        _application(answers, key),
        map=channels,
        sockets=[listener],
        threads=1,
        max_request_body_size=_LARGEST_REQUEST,
    )
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield f"http://{_LOOPBACK}:{port}/#{key}"
    finally:
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(lambda: server.asyncore.close_all(channels))
        thread.join()


def _application(answers: Answers, key: str) -> flask.Flask:
    application = flask.Flask(__name__, static_folder=None)
    # A site whose name is made to resolve to loopback still sends that name.
    application.config["TRUSTED_HOSTS"] = [_LOOPBACK, "localhost"]
    nonce = secrets.token_urlsafe(16)
    page = environment().get_template("lab.html").render(nonce=nonce)
    actions: dict[str, tuple[type, Callable[[Any], Any]]] = {
        "describe": (View, lambda view: answers.describe()),
        "sliders": (View, answers.sliders),
        "rank": (View, answers.rank),
        "rate": (Rating, answers.rate),
        "export": (View, answers.export),
    }

    @application.get("/")
    def show() -> str:
        return page

    @application.post("/<action>")
    def act(action: str) -> flask.Response:
        # Another site cannot know the key, nor send this header without a consent never given.
        given = flask.request.headers.get("Authorization", "")
        if not secrets.compare_digest(given.encode(), f"Bearer {key}".encode()):
            return _json({"error": "Open the address that `ranktune lab` printed."}, 403)
        if action not in actions:
            flask.abort(404)
        kind, answer = actions[action]
        try:
            return _json(answer(msgspec.json.decode(flask.request.get_data(), type=kind)))
        except (RanktuneError, msgspec.DecodeError, OSError) as error:
            return _json({"error": str(error)}, 400)

    @application.after_request
    def guard(response: flask.Response) -> flask.Response:
        response.headers.update(
            {
                "Content-Security-Policy": (
                    f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'unsafe-inline'; "
                    "connect-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'"
                ),
                "Cross-Origin-Opener-Policy": "same-origin",
                "Cross-Origin-Resource-Policy": "same-origin",
                "X-Content-Type-Options": "nosniff",
                "Cache-Control": "no-store",
            }
        )
        return response

    return application


def _json(value: Any, status: int = 200) -> flask.Response:
    body = orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)
    return flask.Response(body, status, mimetype="application/json")
