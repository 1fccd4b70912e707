"""The numbers that the engine's own explanation gives for one term in one document."""

import re
from collections.abc import Sequence

from ranktune.engine.bodies import Json
from ranktune.engine.index import hits_of
from ranktune.engine.statistics.shards import BARE_HITS, Shard, hit_parts

Facts = dict[str, float]
"""Whichever the similarity shows of freq, dl, n, N, avgdl, boost and its parameters."""

_NAME = re.compile(r"(?:doc\.|term(?=Freq=)|phrase(?=Freq=))?(\w+)(?:[,=]|$)")
_SPELLINGS = {"Freq": "freq", "tf": "freq", "length": "dl"}


def facts_of(explanation: Json) -> Facts:
    facts: Facts = {}
    for detail in explanation.get("details", ()):
        facts = facts_of(detail) | facts
    if not explanation.get("details") and (name := _NAME.match(explanation["description"])):
        facts[_SPELLINGS.get(name[1], name[1])] = float(explanation["value"])
    return facts


def explain_any_match(shard: Shard, queries: Sequence[Json]) -> list[Facts | None]:
    """The facts of each query's first match, or None where it has none."""
    bodies = [BARE_HITS | {"query": query, "size": 1, "explain": True} for query in queries]
    answers = map(hits_of, shard.searches(bodies, hit_parts("_explanation")))
    return [facts_of(hits[0]["_explanation"]) if hits else None for hits in answers]
