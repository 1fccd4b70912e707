"""`minimum_should_match`, as the engine works it out."""

import re

import numpy as np


def minimum_should_match(written: object, optional: int) -> int:
    """How many of the optional clauses have to match. It may be more than there are."""
    rules = re.sub(r"\s*<\s*", "<", str(written)).split()
    if "<" not in rules[0]:
        return max(0, _simple(" ".join(rules), optional))
    needed = optional
    for rule in rules:
        bound, spec = rule.split("<")
        if optional <= int(bound):
            break
        needed = max(0, _simple(spec, optional))
    return needed


def _simple(spec: str, optional: int) -> int:
    if spec.endswith("%"):
        share = np.float32(optional * int(spec[:-1])) * (np.float32(1) / np.float32(100))
        return optional + int(share) if share < 0 else int(share)
    return optional + int(spec) if int(spec) < 0 else int(spec)
