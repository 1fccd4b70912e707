"""A trial of somebody else's similarity, so that a slip in it is named before any work is done."""

import inspect

import numpy as np

from ranktune.index.postings import TermStatistics
from ranktune.scoring.scripted import ScriptedSimilarity
from ranktune.scoring.similarity import Range, Similarity

MAX_PARAMETERS = 3
MAX_PREPARED = 4


def fault_in(similarity: object) -> str | None:
    """What is wrong with it, as the end of a sentence that starts with its name."""
    if not isinstance(similarity, Similarity):
        return "must be a subclass of ranktune.Similarity."
    ranges = similarity.parameters
    listed = isinstance(ranges, tuple | list) and all(isinstance(each, Range) for each in ranges)
    if not listed or len(ranges) > MAX_PARAMETERS:
        return f"must have a tuple of at most {MAX_PARAMETERS} Ranges as `parameters`."
    if isinstance(similarity, ScriptedSimilarity) and not hasattr(similarity, "painless"):
        return "has no `painless`. Add it, or subclass ranktune.Similarity."
    if inspect.ismethod(similarity.score):
        return "needs @staticmethod above `score`, and no `self`."
    try:
        prepared = tuple(map(np.float64, similarity.prepare((TermStatistics(100, 900, 5, 8),))))
    except Exception as error:
        return f"fails in `prepare`, which returns a tuple of numbers: {error!r}."
    if len(prepared) > MAX_PREPARED:
        return f"must return at most {MAX_PREPARED} numbers from `prepare`."
    defaults = tuple(np.float32(each.default) for each in ranges)
    try:
        similarity.score(prepared, defaults, np.float32(1), *np.array([[1.0, 2.0], [9.0, 12.0]]))
    except Exception as error:
        return f"fails in `score`: {error!r}. It runs on arrays: use NumPy's functions and no `if`."
    return None
