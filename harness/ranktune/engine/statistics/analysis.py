"""The engine's own analysis of query texts, many to a request."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from ranktune.engine.bodies import Json
from ranktune.engine.client import Engine, path_of
from ranktune.engine.failures import RefusedError
from ranktune.engine.statistics.matches import in_batches
from ranktune.engine.statistics.tokens import tokens_of_sources
from ranktune.errors import NotReplayableError
from ranktune.index.schema import Schema
from ranktune.index.source import Token

_CHARACTERS_A_REQUEST = 30_000


def analyze(
    engine: Engine, index: str, schema: Schema, analyzer: str, texts: Sequence[str]
) -> list[list[Token]]:
    """Each text's tokens, with positions counted from its first.

    A keyword field's normalizer is named as `normalizer:NAME`.
    """
    name = analyzer.removeprefix("normalizer:")
    chain = {"analyzer" if name == analyzer else "normalizer": name}

    def tokens_of(some: Sequence[str]) -> list[list[Token]]:
        # An analyser that stops early shifts the later offsets. One text at both ends shows that.
        witness = max(some, key=len)
        values = [witness, *some, witness] if len(some) > 1 else [witness]
        try:
            body = {**chain, "text": values}
            answer = engine.request("POST", path_of(index, "_analyze"), body)
        except RefusedError as error:
            if error.status == 403:
                return _by_term_vectors(engine, index, schema, analyzer, some)
            if len(some) == 1:
                raise NotReplayableError(f"The engine would not analyse: {error.reason}") from error
        else:
            split = _split(answer["tokens"], values)
            if len(some) == 1 or split[0] == split[-1] != []:
                return [[token for token, _ in tokens] for tokens in split[1:-1] or split]
        return tokens_of(some[: len(some) // 2]) + tokens_of(some[len(some) // 2 :])

    batches = [texts[batch] for batch in in_batches(map(len, texts), _CHARACTERS_A_REQUEST)]
    return [tokens for batch in engine.limits.map(tokens_of, batches) for tokens in batch]


def _by_term_vectors(
    engine: Engine, index: str, schema: Schema, analyzer: str, texts: Sequence[str]
) -> list[list[Token]]:
    """For a user who may only read, as `_analyze` takes more. It cannot show a token's span."""
    normalizer = analyzer.removeprefix("normalizer:")
    fitting = (
        field
        for field in schema.fields.values()
        if field.indexed and not field.nested
        if (
            field.type == "text"
            if normalizer == analyzer
            else field.mapping.get("normalizer") == normalizer
        )
    )
    if (field := next(fitting, None)) is None:
        raise NotReplayableError("The user may not call _analyze on this index.")
    sources = [{field.source: text} for text in texts]
    found = tokens_of_sources(engine, index, field, sources, analyzer if field.is_text else None)
    ordered = (sorted(tokens, key=lambda token: token.position) for tokens in found)
    return [[Token(text, at - own[0].position) for text, at, _ in own] for own in ordered]


def _split(tokens: list[Json], values: Sequence[str]) -> list[list[tuple[Token, int]]]:
    """Each value's tokens, with their offsets in it."""
    # Offsets count UTF-16 units, and the engine leaves a gap of one between values.
    starts = [0, *accumulate(len(value.encode("utf-16-le")) // 2 + 1 for value in values[:-1])]
    split: list[list[tuple[Token, int]]] = [[] for _ in values]
    firsts: dict[int, int] = {}
    for token in tokens:
        value = bisect_right(starts, token["start_offset"]) - 1
        position = token["position"] - firsts.setdefault(value, token["position"])
        own = Token(token["token"], position, token.get("positionLength", 1))
        split[value].append((own, token["start_offset"] - starts[value]))
    return split
