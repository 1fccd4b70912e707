"""Elasticsearch, or any image like it, in a container that is published on loopback only."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any, cast
from urllib.parse import urlsplit

from docker.errors import DockerException, NotFound
from testcontainers.core.config import testcontainers_config
from testcontainers.core.container import DockerContainer

import docker
from ranktune.engine.launch.readiness import SETTINGS, wait_until_ready
from ranktune.engine.launch.records import Record, recorded
from ranktune.errors import EngineError
from ranktune.progress import task

DEFAULT_IMAGE = "elasticsearch:9.5.5"
_PORT = "9200/tcp"
_HEAP = "-Xms1g -Xmx1g"
# Each product ignores the other's variables, so the image need not be recognised.
_ENVIRONMENT = SETTINGS | {
    "ES_SETTING_XPACK_SECURITY_ENABLED": "false",
    "DISABLE_SECURITY_PLUGIN": "true",
    "DISABLE_INSTALL_DEMO_CONFIG": "true",
}


@contextmanager
def container_engine(image: str | None) -> Iterator[Record]:
    image = image or DEFAULT_IMAGE
    java = {name: os.environ.get(name, _HEAP) for name in ("ES_JAVA_OPTS", "OPENSEARCH_JAVA_OPTS")}
    try:
        container = DockerContainer(image, env=_ENVIRONMENT | java)
    except DockerException as error:
        raise EngineError("No Docker daemon answers. Start one, or use --engine local.") from error
    with closing(container.get_docker_client().client) as client:
        if not _is_near(client.api.base_url):
            raise EngineError("The Docker daemon is on another machine. Use --engine local.")
        with recorded("docker", image) as record:
            record.docker_host = os.environ.get("DOCKER_HOST")
            record.save()
            container.with_name(record.name).with_env("cluster.name", record.name)
            # Left to itself, testcontainers publishes on every interface.
            container.ports[_PORT] = cast(Any, ("127.0.0.1", None))
            try:
                record.url = _start(container, image)
            except (DockerException, OSError) as error:
                reason = str(getattr(error, "explanation", None) or error).rstrip(".")
                raise EngineError(f"Docker cannot start {image}: {reason}.") from error
            yield record


def remove_container(record: Record) -> None:
    environment = {**os.environ, "DOCKER_HOST": record.docker_host or ""}
    try:
        with closing(docker.from_env(environment=environment)) as client, suppress(NotFound):
            client.containers.get(record.name).remove(force=True, v=True)
    except (DockerException, OSError) as error:
        raise EngineError(f"Docker did not remove the container {record.name}.") from error


def _is_near(base_url: str) -> bool:
    """Loopback is the daemon's own, so a port published there is of use only on its machine."""
    return urlsplit(base_url).hostname in ("localhost", "localnpipe", "127.0.0.1", "::1")


def _start(container: DockerContainer, image: str) -> str:
    # Ryuk, testcontainers' cleaner, would publish a port of its own on every interface.
    ryuk_was_disabled = testcontainers_config.ryuk_disabled
    testcontainers_config.ryuk_disabled = True
    with task(f"Starting {image} in Docker; a first run pulls it"):
        try:
            running = container.start().get_wrapped_container()
        finally:
            testcontainers_config.ryuk_disabled = ryuk_was_disabled

        def is_running() -> bool:
            running.reload()
            return running.status in ("created", "running")

        def find_url() -> str | None:
            bindings = running.ports.get(_PORT)
            return f"http://127.0.0.1:{bindings[0]['HostPort']}" if bindings else None

        return wait_until_ready(
            image, find_url, is_running, lambda: running.logs(tail=200).decode(errors="replace")
        )
