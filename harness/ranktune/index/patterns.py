"""The terms that a wildcard or a regular expression stands for, in time linear in the terms."""

import re
from typing import Any

import numpy as np
import re2  # type: ignore[import-untyped]
from numpy.typing import NDArray

from ranktune.errors import InputError
from ranktune.index.inverted import InvertedField

_MOST_INSTRUCTIONS = 1000
_CLASS = r"\[\^?(?:\\.|[^\]\\])*\]"
_NOT_SHARED = re.compile(r'\(\?|\\[^\Wdsw]|[@&~<#"^$]')
"""What means one thing to the engine and another to most libraries."""


def expression_of(kind: str, pattern: str) -> str:
    """The regular expression for the pattern of a `wildcard` or `regexp` query."""
    if kind == "wildcard":
        parts = re.findall(r"\\.|\*+|.", pattern, re.DOTALL)
        return "".join({"*": ".*", "?": "."}.get(p[0]) or re2.escape(p[-1]) for p in parts)
    if found := _NOT_SHARED.search(re.sub(rf"\\\W|{_CLASS}", "_", pattern)):
        raise InputError(
            f"{found[0]} is not supported in a regular expression, which always matches a whole "
            "term. Remove it or, for the character itself, put a backslash before it."
        )
    return pattern


def compile_expression(expression: str) -> Any:
    """A pattern that finds the lines which the expression matches whole."""
    options = re2.Options()
    options.log_errors, options.never_nl, options.never_capture = False, True, True
    options.max_mem = 2 << 20
    try:
        written = expression.encode(errors="replace")
        re2.compile(written, options)  # Alone first, so that it cannot close the bracket below.
        pattern = re2.compile(b"(?m)^(?:%b)$" % written, options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")[:80]
        raise InputError(f"the regular expression cannot be used ({reason}).") from error
    if pattern.programsize > _MOST_INSTRUCTIONS:
        raise InputError("the pattern is too complex. Use fewer or smaller repetitions.")
    return pattern


def matching_terms(field: InvertedField, expression: str) -> NDArray[np.bool_]:
    """Whether the expression matches each of the field's terms."""
    matches = np.full(len(field.terms), expression == ".*")
    if field.terms and expression != ".*":
        lines = "\n".join([term.replace("\n", "\r") for term in field.terms]).encode()
        breaks = np.flatnonzero(np.frombuffer(lines, np.uint8) == ord("\n"))
        starts = [found.start() for found in compile_expression(expression).finditer(lines)]
        matches[breaks.searchsorted(starts)] = True
    return matches
