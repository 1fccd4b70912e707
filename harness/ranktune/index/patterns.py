"""The terms that a truncation or a regular expression stands for, in time linear in the terms."""

import re
from typing import Any

import numpy as np
import re2
from numpy.typing import NDArray

from ranktune.errors import InputError
from ranktune.index.inverted import InvertedField

_MOST_INSTRUCTIONS = 2000


def wildcard_expression(wildcard: str) -> str:
    """`*` is any run of characters, `?` is one, and a backslash makes the next one plain."""
    parts = re.findall(r"\\.|\*+|.", wildcard, re.DOTALL)
    return "".join({"*": ".*", "?": "."}.get(part[0]) or re2.escape(part[-1]) for part in parts)


def compile_expression(expression: str) -> Any:
    """A pattern that finds the lines which the expression matches whole."""
    options = re2.Options()
    options.log_errors, options.never_nl, options.never_capture = False, True, True
    options.max_mem = 2 << 20
    try:
        re2.compile(expression, options)  # Alone first, so that it cannot close the bracket below.
        pattern = re2.compile(f"(?m)^(?:{expression})$".encode(), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        raise InputError(f"the regular expression cannot be used: {reason}") from error
    if pattern.programsize > _MOST_INSTRUCTIONS:
        raise InputError("the pattern is too complex. Use fewer or smaller repetitions")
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
