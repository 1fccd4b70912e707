"""From options to a checked collection."""

from ranktune.collection.cells import listed
from ranktune.collection.corpus import StoredCorpus
from ranktune.collection.corpus import read_corpus as read_corpus
from ranktune.collection.folders import member
from ranktune.collection.judged import Judged, collection_folder, given_queries, read_judged
from ranktune.collection.profile import profile
from ranktune.collection.types import Collection, Judgments, Query
from ranktune.errors import InputError
from ranktune.options import Options
from ranktune.progress import say


def load_collection(options: Options, judged: bool = True, texts: bool = True) -> Collection:
    """Read and check every file that the options name.

    With `judged=False` there need be no judgments; the queries are then all that were given.
    With `texts=False`, as for a run file, queries need no text and the corpus is not gone through.
    """
    corpus = corpus_of(options)
    folder = collection_folder(options)
    has_judgments = options.qrels or (folder and any(folder.glob("qrels*")))
    if not (judged or has_judgments):
        return Collection(
            corpus, [query for query in given_queries(options) if query.text], Judgments({})
        )
    found = read_judged(options)
    queries = judged_queries(found, needs_text=judged and texts)
    if len({query.weight for query in queries}) > 1:
        say("Queries are weighted by their traffic.")
    if corpus and judged and texts:
        _check_documents(found, corpus)
    return Collection(corpus, queries, found.judgments, found.split)


def read_judgments(options: Options) -> Judgments:
    return read_judged(options).judgments


def corpus_of(options: Options) -> StoredCorpus | None:
    """None where there is none, or where --index stands in for a collection's corpus."""
    if options.corpus is not None:
        return read_corpus(options.corpus, options.id_field)
    folder = collection_folder(options)
    source = folder and not options.index and member(folder, "corpus")
    return read_corpus(source, options.id_field) if source else None


def judged_queries(found: Judged, needs_text: bool) -> list[Query]:
    """In the order of the queries' file. Those with no text come last, if they are allowed."""
    grades = found.judgments.grades
    queries = [query for id, query in found.queries.items() if id in grades and query.text.strip()]
    with_text = {query.id for query in queries}
    lacking = [id for id in grades if id not in with_text]
    if lacking and needs_text:
        if not found.queries:
            raise InputError(f"{found.names} holds no query texts. Give them with --queries FILE.")
        raise InputError(
            f"{len(lacking)} of the {len(grades)} queries in {found.names} have no text:"
            f" {listed(lacking)}. Add them to the queries, whose ids are {listed(found.queries)},"
            " or remove their judgments."
        )
    queries += [found.queries.get(id, Query(id, "")) for id in lacking]
    if not any(query.weight for query in queries):
        raise InputError("Every judged query has the weight 0. Give some of them more.")
    return queries


def _check_documents(found: Judged, corpus: StoredCorpus) -> None:
    ids = profile(corpus).ids
    judged = dict.fromkeys(doc for docs in found.judgments.grades.values() for doc in docs)
    missing = [doc for doc in judged if doc not in ids]
    if len(missing) == len(judged):
        raise InputError(
            f"No document in {found.names} is in the corpus. The judgments have ids such as"
            f" {listed(missing)}; the corpus has {listed(ids)}. Check that the files belong"
            " together, or name the field that holds these ids with --id-field."
        )
    if missing:
        say(
            f"{len(missing):,} of {len(judged):,} judged documents are not in the corpus, such as"
            f" {listed(missing, 1)}. `ranktune qrels lint` lists them."
        )
