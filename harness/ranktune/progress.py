"""How long jobs tell whoever is watching what they are doing. Silent unless someone listens."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Protocol

Advance = Callable[[float], None]


class Listener(Protocol):
    def say(self, message: str) -> None: ...

    def task(self, description: str, total: float | None) -> AbstractContextManager[Advance]: ...


_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def say(message: str) -> None:
    """One line that stays on the screen, such as which engine was chosen."""
    if listener := _listener.get():
        listener.say(message)


@contextmanager
def task(description: str, total: float | None = None) -> Iterator[Advance]:
    """A progress bar, or a spinner when there is no total. Any thread may advance it."""
    if listener := _listener.get():
        with listener.task(description, total) as advance:
            yield advance
    else:
        yield lambda amount: None
