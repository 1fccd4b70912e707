"""Waiting for a new engine, and saying why if it never comes."""

import time
from collections.abc import Callable

from ranktune.engine.address import own_address
from ranktune.engine.client import reach
from ranktune.engine.limits import Limits
from ranktune.errors import EngineError

_PATIENCE_SECONDS = 300
_POLL_SECONDS = 0.1
SETTINGS = {
    "discovery.type": "single-node",
    # The watermarks are shares of the disk, so a laptop with 40 GB free would refuse to index.
    "cluster.routing.allocation.disk.threshold_enabled": "false",
}
"""What every started engine is told."""


def wait_until_ready(
    what: str,
    find_url: Callable[[], str | None],
    is_running: Callable[[], bool],
    read_log: Callable[[], str],
) -> str:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while is_running():
        url = find_url()
        if url and _is_ready(url):
            return url
        if time.monotonic() > deadline:
            raise EngineError(f"{what} was not ready in {_PATIENCE_SECONDS} s. {_end(read_log())}")
        time.sleep(_POLL_SECONDS)
    raise EngineError(f"{what} stopped while starting. {_end(read_log())}")


def _is_ready(url: str) -> bool:
    limits = Limits(retries=0)
    address = own_address(url, limits)
    try:
        params = {"wait_for_status": "yellow", "timeout": "1s"}
        reach(address, limits).request("GET", "/_cluster/health", None, params)
    except EngineError:
        return False
    finally:
        address.transport.close()
    return True


def _end(log: str) -> str:
    lines = [line[:300] for line in log.splitlines() if line.strip() and not line.startswith("\t")]
    return "\n".join(["Its log ends:", *lines[-6:]]) if lines else "It may be short of memory."
