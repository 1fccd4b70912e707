"""The options that commands share. Flags, `ranktune.toml` and the Python API all fill this in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

Data = Any
"""A path or, in the Python API, the data itself, such as a DataFrame."""


def _option(group: str, help: str, metavar: str = "", default: Any = None, **kind: Any) -> Any:
    """`path`: relative to ranktune.toml. `many`: repeatable. `pairs`: NAME=VALUE, repeatable."""
    metadata = {"group": group, "help": help, "metavar": metavar, **kind}
    if kind.get("pairs"):
        return field(default_factory=dict, metadata=metadata)
    return field(default=() if kind.get("many") else default, metadata=metadata)


@dataclass(frozen=True)
class Options:
    collection: Data = _option("data", "A folder in BEIR layout.", "DIR", path=True)
    corpus: Data = _option("data", "The documents.", "PATH", path=True)
    queries: Data = _option("data", "Query texts, if the judgments lack them.", "FILE", path=True)
    qrels: tuple[Data, ...] = _option(
        "data", "Judgments; later files add to earlier ones.", "FILE", path=True, many=True
    )
    split: str = _option("data", "Which of a collection's judgments.", "NAME", "test")
    id_field: str | None = _option("data", "The field that holds a document's id.", "NAME")
    grades: str | None = _option("data", "What codes mean, as 1=4,2=3,3=2,4=1,-1=0.", "MAP")
    unjudged: str | None = _option(
        "data", "Whether unjudged hits are unknown or irrelevant. Default: by the file.", "HOW"
    )
    exclude_self: bool = _option("data", "Drop the hit that has the query's id.", default=False)

    engine: Any = _option("engine", "A URL, docker, local, embedded or auto.", "WHERE", "auto")
    image: str | None = _option("engine", "The container image for docker.", "NAME")
    engine_version: str | None = _option("engine", "The OpenSearch version for local.", "X.Y")
    index: str | None = _option("engine", "An existing index or alias; it is only read.", "NAME")
    ca_cert: Data = _option("engine", "A CA file to trust.", "FILE", path=True)
    client_cert: Data = _option("engine", "A client certificate.", "FILE", path=True)
    client_key: Data = _option("engine", "The client certificate's key.", "FILE", path=True)

    fields: tuple[str, ...] = _option(
        "index", "Fields to search. Default: those that hold prose.", "A,B", many=True, commas=True
    )
    analyzer: str | None = _option("index", "The analyser. Default: standard.", "NAME")
    mapping: Data = _option("index", "Your own create-index body.", "FILE", path=True)
    stopwords: Data = _option("index", "Words to drop, one a line.", "FILE", path=True)
    vocabulary: Data = _option("index", "The only words to keep, one a line.", "FILE", path=True)
    stems: Data = _option("index", "Lines of form,root; or sastrawi.", "FILE", path=True)
    synonyms: Data = _option("index", "Synonym rules in Solr format.", "FILE", path=True)
    links: Data = _option("index", "Lines of from,to; adds PageRank.", "FILE", path=True)

    query_type: str | None = _option("query", "How fields combine. Default: best_fields.", "TYPE")
    template: Data = _option("query", "Your own search body.", "FILE", path=True)
    template_id: str | None = _option("query", "A stored template, or one in --template.", "ID")
    url_param: Mapping[str, str] = _option(
        "query", "A URL parameter of your searches.", "NAME=VALUE", pairs=True
    )
    model: str | None = _option("query", "The ranking model. Default: bm25.", "NAME")
    set: Mapping[str, Any] = _option(
        "query", "A fixed value, and the baseline's.", "NAME=VALUE", pairs=True
    )
    now: str | None = _option("query", "The time that now stands for, in ISO 8601.", "TIME")
    sort: str | None = _option("query", "Sort matches by a field.", "FIELD[:asc]")
    popularity: str | None = _option("query", "Favour high values of this field.", "FIELD")
    recency: str | None = _option("query", "Favour late dates in this field.", "FIELD")
    phrase_boost: float | None = _option("query", "Reward the query as a phrase.", "BOOST")
    feedback: Data = _option("query", "Marked documents for Rocchio feedback.", "FILE", path=True)
    expand: int | None = _option("query", "Expand each query from its top hits.", "HITS")
    spelling: bool = _option("query", "Correct words that the index lacks.", default=False)

    metric: tuple[str, ...] = _option(
        "measure", "A measure; the first decides. Default: nDCG@10.", "NAME", many=True
    )
    metric_style: str = _option(
        "measure", "Whose nDCG: trec, exponential, rank_eval or quepid.", "STYLE", "trec"
    )
    seed: int = _option("measure", "The seed of every random choice.", "N", 0)

    sweep: Mapping[str, Any] = _option(
        "tune", "Values to try, as LOW:HIGH:STEP or A,B,C.", "NAME=VALUES", pairs=True
    )
    freeze: tuple[str, ...] = _option(
        "tune", "Keep this knob as it is.", "NAME", many=True, commas=True
    )
    auto: bool = _option("tune", "Also search the query's structure.", default=False)
    allow: str | None = _option("tune", "The dearest change: query, reopen or reindex.", "COST")
    budget: int | None = _option("tune", "Settings for --auto or the engine to try.", "N")
    max_slowdown: float = _option("tune", "How much slower the winner may search.", "TIMES", 3.0)
    guard: tuple[str, ...] = _option("tune", "A measure that must not fall.", "NAME", many=True)
    test_qrels: Data = _option("tune", "Judgments kept for a final test.", "FILE", path=True)
    confirm_copy: bool = _option("tune", "Confirm on a scratch copy of --index.", default=False)
    resume: bool = _option("tune", "Go on with an interrupted engine sweep.", default=False)

    pins: Data = _option("pins", "Documents that must stay near the top.", "FILE", path=True)
    out: Data = _option("output", "The folder for the result's files.", "DIR", path=True)
