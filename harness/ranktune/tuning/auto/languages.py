"""The language of a corpus, as far as it decides which analysers are worth trying."""

import re
from collections.abc import Sequence

from ranktune.analysis.builtin import LOWERCASE, RECIPES, Recipe
from ranktune.index.source import Source

_BUILT_IN = """
    english arabic armenian basque bengali bulgarian catalan czech danish dutch estonian finnish
    french galician german greek hindi hungarian indonesian irish italian latvian lithuanian
    norwegian portuguese romanian russian sorani spanish swedish turkish
"""
_FUNCTION_WORDS = """
    a an the this that these those some any each every either neither both all another other
    others such own same few many much more most no not nor
    i me my we us our you your he him his she her it its they them their
    anyone anything someone something
    what which who whom whose when where why how whether
    am is are was were be been being have has had having do does did doing done
    can could may might must shall should will would
    about above after against among as at before below between by down during for from in into of
    off on onto out over through to under until up upon with within without
    and or but if so than then because although though while however thus yet
    again also else even ever here there just now once only too very
"""
FUNCTION_WORDS = tuple(_FUNCTION_WORDS.split())
"""The engine's English list has 33 words. It leaves in question words, auxiliaries and pronouns,
which are rare in documents, and so weigh heavily in a query that is a sentence."""

_LEAST_STOP_SHARE = 0.12
"""Prose has more of its own stop words. Another language's list takes fewer, by chance."""
_IDEOGRAPHS = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_CHARACTERS = 6000


def detect_language(source: Source, texts: Sequence[str], analyzer: str) -> str | None:
    """That of today's analyser, or else the one whose stop list takes most out of a sample."""
    if analyzer in _BUILT_IN.split():
        return analyzer
    sample = " ".join(text[: max(_CHARACTERS // len(texts), 1)] for text in texts)
    embedded = source.dialect.product == "embedded"
    if 3 * len(_IDEOGRAPHS.findall(sample)) > len(sample):
        return None if embedded else "cjk"
    languages = [name for name in _BUILT_IN.split() if name in RECIPES or not embedded]
    left = {name: len(source.analyze(name, [sample])[0]) for name in ("standard", *languages)}
    best = min(languages, key=left.__getitem__)
    if left[best] < (1 - _LEAST_STOP_SHARE) * left["standard"]:
        return best
    # Product names and the like give no sign. A wrong guess only adds candidates that lose.
    return "english" if 2 * len(sample.encode("ascii", "ignore")) > len(sample) else None


def recipe_of(language: str | None) -> Recipe:
    """The language's stop list and stemmer, for building other analysers on."""
    if language in (None, "cjk"):
        return RECIPES["standard"]
    return RECIPES.get(language) or Recipe("standard", (LOWERCASE,), f"_{language}_", language)
