"""How long jobs tell whoever is watching what they are doing. Silent unless someone listens."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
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


_stages: ContextVar[tuple[dict[str, float], str | None] | None] = ContextVar("stages", default=None)


@contextmanager
def timing() -> Iterator[dict[str, float]]:
    """Seconds by stage, for the stages run within."""
    seconds: dict[str, float] = {}
    token = _stages.set((seconds, None))
    try:
        yield seconds
    finally:
        _stages.reset(token)


@contextmanager
def stage(name: str, description: str | None = None) -> Iterator[None]:
    """Count this time towards `name`, and not towards the stage around it."""
    seconds, outer = _stages.get() or ({}, None)
    token, started = _stages.set((seconds, name)), time.perf_counter()
    try:
        with task(description) if description else nullcontext():
            yield
    finally:
        _stages.reset(token)
        elapsed = time.perf_counter() - started
        seconds[name] = seconds.get(name, 0.0) + elapsed
        if outer:
            seconds[outer] = seconds.get(outer, 0.0) - elapsed
