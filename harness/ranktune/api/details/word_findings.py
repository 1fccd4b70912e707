"""The head of the word list in a sample of documents, and the stop words that it suggests."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from ranktune.api.session.session import Session
from ranktune.collection.cells import listed
from ranktune.index.schema import flatten
from ranktune.report.findings import Finding, finding

_DOCUMENTS = 200
_CHARACTERS = 5000
_HEAD = 30
_RANKS = (1, 2, 3, 5, 10, 20, 50, 100, 200)
_CANDIDATE_SHARE = 1 / 3
_WORD = re.compile(r"[^\W\d_]+")


def word_findings(session: Session, shown: Sequence[str]) -> list[Finding]:
    """With no corpus, the sample is the hits that were fetched for their titles."""
    corpus = session.collection.corpus if session.options.index is None else None
    if corpus is None:
        documents = list(session.documents(shown[:_DOCUMENTS]).values())
    else:
        documents = [document.fields for document in islice(corpus, _DOCUMENTS)]
    if not (documents and session.ranking.fields):
        return []
    flat = [dict(flatten(document)) for document in documents]
    texts = {
        name: [str(document.get(name) or "")[:_CHARACTERS] for document in flat]
        for name in session.ranking.fields
    }
    name = max(texts, key=lambda name: sum(map(len, texts[name])))
    counts: Counter[str] = Counter()
    holding: Counter[str] = Counter()
    for text in texts[name]:
        counts.update(words := _WORD.findall(text.lower()))
        holding.update(set(words))
    ranked, field = counts.most_common(_RANKS[-1]), session.source.schema.field(name)
    if len(ranked) < _HEAD or field is None:
        return []

    head = [
        word for word, _ in ranked[:_HEAD] if holding[word] >= _CANDIDATE_SHARE * len(documents)
    ]
    tokens = session.source.analyze(field.search_analyzer, head) if head else []
    candidates = [word for word, kept in zip(head, tokens, strict=True) if kept]
    top_share = sum(count for _, count in ranked[:10]) / counts.total()
    said = finding(
        "word_frequencies",
        "Some very common words are still searched" if candidates else "No stop words to add",
        f"In a sample of {len(documents)} documents, ten words make up {top_share:.0%} of the "
        f"field “{name}”. In natural text, a word's rank times its count stays about level (Zipf's "
        "law), so the head of the list says little about any one document.",
        f"Candidates for --stopwords: {listed(candidates, 8)}. Measure with `compare` before you "
        "drop any; `inspect terms` lists the whole corpus."
        if candidates
        else "Nothing: the analyser keeps no word that is in a third of these documents.",
    )
    words = [(rank, *ranked[rank - 1]) for rank in _RANKS if rank <= len(ranked)]
    return [said | {"words": words}]
