"""How hard ranktune may press an engine, and how long it waits for one."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import tenacity

from ranktune.engine.failures import TransientError
from ranktune.errors import EngineError, InputError

Item = TypeVar("Item")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Limits:
    concurrency: int = 2
    """Requests in flight at once."""
    retries: int = 8
    timeout: int = 120
    """Seconds to wait for one answer."""

    @classmethod
    def from_environment(cls) -> "Limits":
        return cls(
            concurrency=_whole_number("RANKTUNE_CONCURRENCY", cls.concurrency, least=1),
            retries=_whole_number("RANKTUNE_RETRIES", cls.retries, least=0),
            timeout=_whole_number("RANKTUNE_TIMEOUT", cls.timeout, least=1),
        )

    def retrying(self, attempt: Callable[[], Answer]) -> Answer:
        """Call again, after ever longer pauses, while the failure is one that may pass."""
        retry = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(TransientError),
            wait=tenacity.wait_exponential(0.1, max=10) + tenacity.wait_random(0, 0.1),
            stop=tenacity.stop_after_attempt(self.retries + 1)
            | tenacity.stop_after_delay(2 * self.timeout),
            reraise=True,
        )
        try:
            return retry(attempt)
        except TransientError as error:
            # No longer transient, so that an outer loop does not multiply the tries.
            raise EngineError(str(error)) from error

    def map(self, call: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
        """Each item's answer, in order, with no more calls at once than is allowed."""
        items = list(items)
        if len(items) < 2:
            return [call(item) for item in items]
        with ThreadPoolExecutor(self.concurrency) as pool:
            return list(pool.map(call, items))


def _whole_number(variable: str, default: int, least: int) -> int:
    text = os.environ.get(variable) or str(default)
    if not text.isdecimal() or int(text) < least:
        raise InputError(f'{variable} is "{text}". Use a whole number, {least} or more.')
    return int(text)
