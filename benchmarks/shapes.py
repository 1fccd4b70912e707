"""Each replayed query shape, similarity and kind of measure, against the engine loop.

ranktune's time here is all that its sweep needs: reading statistics, the proof, the sweep itself
and cross-validation.
"""

import argparse
from typing import Any

import ranktune
from engine_loop import running, seconds_a_trial
from ranktune.api.session.opening import open_session
from ranktune.config import build_options
from sweep import COLLECTIONS

BM25 = {"k1": "0.1:4:0.1", "b": "0:1:0.05"}
TITLE = {"title.boost": "0.5:5:0.5"}
TIE = {"tie_breaker": "0:0.9:0.1"}
BOOSTS = {"title.boost": "0.1:5:0.1", "tie_breaker": "0:0.95:0.05"}
CRANFIELD = {"collection": COLLECTIONS / "cranfield", "analyzer": "english", "fields": "title,text"}
CHORUS = {
    "corpus": COLLECTIONS / "chorus" / "products.json.gz",
    "qrels": COLLECTIONS / "chorus" / "ratings.csv",
    "analyzer": "english",
}
MANY_FIELDS = "title,name,short_description,supplier,attr_t_product_type,attr_t_product_colour"
FIELDS = {"multi_match": {"query": "{{query}}", "fields": ["title", "text"]}}
PRODUCTS = {"multi_match": {"query": "{{query}}", "fields": ["title", "short_description"]}}
PHRASE = {"match_phrase": {"text": "{{query}}"}}
BY_PRICE = {"field_value_factor": {"field": "price", "modifier": "log2p", "missing": 1}}


def cases() -> dict[str, dict[str, Any]]:
    def case(data: dict[str, Any], sweep: dict[str, str], **options: Any) -> dict[str, Any]:
        return data | {"sweep": sweep} | options

    def template(data: dict[str, Any], query: Any, **rest: Any) -> dict[str, Any]:
        return case(data, BM25 | TITLE | TIE, template={"query": query, **rest}, fields=None)

    grid = BM25 | TITLE | TIE
    return {
        "`most_fields`": case(
            CRANFIELD, BM25 | BOOSTS | {"tie_breaker": "1"}, query_type="most_fields"
        ),
        "`cross_fields`": case(CRANFIELD, grid, query_type="cross_fields"),
        "`combined_fields`": case(
            CRANFIELD,
            BM25 | {"b": "0:1:0.01", "title.boost": "1:5:0.5"},
            query_type="combined_fields",
        ),
        "A phrase boost": case(CRANFIELD, grid, phrase_boost=2),
        "`bool` with a filter": template(
            CHORUS, {"bool": {"must": PRODUCTS, "filter": {"range": {"price": {"gte": 10}}}}}
        ),
        "`function_score`": template(CHORUS, {"function_score": {"query": PRODUCTS, **BY_PRICE}}),
        "`sort`": template(CHORUS, PRODUCTS, sort=["_score", {"price": "desc"}]),
        "`collapse`": template(CHORUS, PRODUCTS, collapse={"field": "price"}),
        "`min_score`": template(CRANFIELD, FIELDS, min_score=3),
        "`rescore`": template(
            CRANFIELD, FIELDS, rescore={"window_size": 50, "query": {"rescore_query": PHRASE}}
        ),
        "DFR": case(CRANFIELD, {"c": "0.2:8:0.2"} | BOOSTS, model="dfr"),
        "Dirichlet": case(CRANFIELD, {"mu": "100:4000:100"} | BOOSTS, model="lm-dirichlet"),
        "Jelinek-Mercer": case(CRANFIELD, {"lambda": "0.025:1:0.025"} | BOOSTS, model="lm-jm"),
        "A plug-in (BM25+)": case(CRANFIELD, grid, model="bm25plus"),
        "Short titles": case(CHORUS, {"k1": "0.02:4:0.02", "b": "0:1:0.005"}, fields="title"),
        "Six fields of Chorus": case(CHORUS, {}, fields=MANY_FIELDS, budget=40_000),
        "AP": case(CRANFIELD, grid, metric="AP"),
        "nDCG@100": case(CRANFIELD, grid, metric="nDCG@100"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", help="a URL; by default a local engine is started")
    parser.add_argument("only", nargs="*", help="parts of the names of the cases to run")
    arguments = parser.parse_args()
    with running(arguments.engine) as url:
        print(
            "| Case | Data | Settings | ranktune | Engine loop | Times as fast |\n"
            + "|---" * 6
            + "|"
        )
        for name, options in cases().items():
            if arguments.only and not any(part in name for part in arguments.only):
                continue
            options = options | {"engine": url}
            with open_session(build_options(options)) as session:
                trial = seconds_a_trial(session, trials=7)
            # The first run may compile this case's formulas.
            ranktune.tune(
                **options
                | {"sweep": {"title.boost": [1, 2]} if "titles" not in name else {"b": [0]}}
            )
            result = ranktune.tune(**options)
            seconds = sum(
                result.saved["seconds"][part] for part in ("statistics", "proof", "sweep")
            )
            data = "Chorus" if "corpus" in options else "Cranfield"
            print(
                f"| {name} | {data} | {result.settings_tried:,} by {result.method} | "
                f"{seconds:.2f} s | {trial:.3f} s a setting | "
                f"{result.settings_tried * trial / seconds:,.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
