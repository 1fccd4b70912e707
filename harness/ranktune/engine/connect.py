"""From `--engine` to an engine that answers."""

from collections.abc import Iterator
from contextlib import contextmanager

from ranktune.engine.address import given_address
from ranktune.engine.client import Engine, reach
from ranktune.engine.limits import Limits
from ranktune.options import Options


@contextmanager
def connect(options: Options) -> Iterator[Engine]:
    """An engine that this starts is stopped on the way out, whatever happens."""
    limits = Limits.from_environment()
    address = given_address(options, limits)
    try:
        yield reach(address, limits)
    finally:
        if not address.borrowed:
            address.transport.close()
