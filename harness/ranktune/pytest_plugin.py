"""Relevance tests in pytest. Every test run loads this, so the rest is imported on first use."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from ranktune.api.measure.assertions import Relevance


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ranktune", "search relevance")
    group.addoption(
        "--ranktune-engine",
        metavar="WHERE",
        help="A URL, docker, local, embedded or auto. Default: that of ranktune.toml, else auto.",
    )
    group.addoption(
        "--ranktune-update", action="store_true", help="Write the relevance baselines anew."
    )


@pytest.fixture(scope="session")
def ranktune_engine(pytestconfig: pytest.Config) -> Iterator[Any]:
    """The `engine` option for an engine that starts once and stops after the last test."""
    from ranktune.api.measure.assertions import running_engine

    with running_engine(_defaults(pytestconfig)) as engine:
        yield engine


@pytest.fixture(scope="session")
def relevance(
    pytestconfig: pytest.Config, ranktune_engine: Any
) -> Iterator[Callable[..., Relevance]]:
    """A function from ranktune's options to a search to assert on. Each is indexed once."""
    from ranktune.api.measure.assertions import Searches

    defaults = _defaults(pytestconfig) | {"engine": ranktune_engine}
    with ExitStack() as stack:
        yield Searches(stack, defaults, pytestconfig.getoption("ranktune_update")).open


def _defaults(config: pytest.Config) -> dict[str, Any]:
    path = config.rootpath / "ranktune.toml"
    engine = config.getoption("ranktune_engine")
    return {"config": path if path.is_file() else None, "engine": engine}
