"""A function's own switches and numbers, read as the shared options are."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from ranktune.config import plain, typed_option

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")
_CHECKED = (bool, int, float, int | None)


def checked_keywords(function: Callable[Arguments, Outcome]) -> Callable[Arguments, Outcome]:
    """Unchecked, `yes="false"` from an environment variable would be true, and change an index."""
    kinds = {name: kind for name, kind in function.__annotations__.items() if kind in _CHECKED}

    @wraps(function)
    def checking(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Outcome:
        for name in sorted(kinds.keys() & keywords.keys()):
            if (value := keywords.pop(name)) is not None:
                keywords[name] = typed_option(name, kinds[name], plain(value))
        return function(*arguments, **keywords)

    return checking
