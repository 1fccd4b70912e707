"""Sastrawi's roots for the words of a corpus, so that an engine can use them with no plug-in."""

from importlib.util import find_spec

from ranktune.analysis.analyzer import Analyzer
from ranktune.collection.loading import corpus_of
from ranktune.errors import InputError
from ranktune.options import Options
from ranktune.progress import task


def sastrawi_roots(options: Options, plain: Analyzer) -> dict[str, str]:
    """A root is its own root, which keeps the analyser's stemmer away from it."""
    if find_spec("Sastrawi") is None:
        raise InputError('--stems sastrawi needs an extra: pip install "ranktune[sastrawi]".')
    from Sastrawi.Stemmer.StemmerFactory import StemmerFactory  # type: ignore[import-untyped]

    corpus = corpus_of(options)
    if corpus is None:
        raise InputError("--stems sastrawi stems a corpus's words. Give --corpus or --collection.")
    chunks: set[str] = set()
    for document in corpus:
        _gather(document.fields, chunks)
    words = {token[0] for token in plain(" ".join(chunks))}
    stemmer = StemmerFactory().create_stemmer()
    with task("Stemming with Sastrawi"):
        return {
            word: stemmer.stem(word) or word
            for word in words
            if word.isascii() and word.isalpha() and word.islower()
        }


def _gather(value: object, chunks: set[str]) -> None:
    if isinstance(value, str):
        chunks.update(value.split())
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            _gather(item, chunks)
