"""Templates that teams have published, and a shop's own mapping."""

import json
from pathlib import Path

import pytest

MSMARCO = {
    "cross_fields": ["operator=or", "minimum_should_match=50", "tie_breaker=0.25"],
    "best_fields": ["tie_breaker=0.3"],
    "most_fields": [],
    "combined_matches": None,
    "combined": [
        *("cross_fields|operator=or", "cross_fields|minimum_should_match=50"),
        *(
            f"{kind}|{name}=0.5"
            for kind in ("cross_fields", "best_fields")
            for name in ("tie_breaker", "boost")
        ),
    ],
}


@pytest.mark.parametrize("name", MSMARCO)
def test_elastics_msmarco_templates_are_replayed(run_json, shared, one_engine, tmp_path, name):
    texts = ["how to boil an egg", "an egg a day", "boil water to cook rice", "what is rice"]
    rows = [
        {"id": str(i), "url": f"www.{t.split()[-1]}.com", "title": t, "body": f"{t} {t[:9]}"}
        for i, t in enumerate(texts)
    ]
    (tmp_path / "docs.json").write_text(json.dumps(rows))
    (tmp_path / "ratings.csv").write_text("query,docid,rating\nboil egg,0,1\ncook rice,2,1\n")
    prefixes = ["cross_fields|", "best_fields|"] if name == "combined" else [""]
    boosts = [
        f"{prefix}{field}|boost=1.5" for prefix in prefixes for field in ("url", "title", "body")
    ]
    values = [] if MSMARCO[name] is None else [*MSMARCO[name], *boosts]
    folder = shared / "formats" / "templates"
    result = run_json(
        *("tune", "--engine", one_engine, "--corpus", "docs.json", "--qrels", "ratings.csv"),
        *("--mapping", folder / "msmarco-document-index.custom.json", "--sweep", "k1=1,2"),
        *("--template", folder / "msmarco-document-templates.json", "--template-id", name),
        *(part for value in values for part in ("--set", value)),
    )
    assert (result["method"], result["baseline"]["score"]) == ("replay", 1)


def test_unset_parameters_are_all_named(run, shared, recipes):
    template = shared / "formats" / "templates" / "msmarco-document-templates.json"
    options = ["--collection", recipes, "--engine", "embedded", "--template", template]
    message = run("eval", *options, "--template-id", "best_fields", status=2).stderr
    assert '"tie_breaker", "url|boost", "title|boost", "body|boost"' in message


def test_the_templates_of_rre(run, run_json, shared):
    folder = shared / "formats" / "rre"
    options = ["--corpus", folder / "electric_basses.bulk", "--engine", "embedded"]
    options += ["--qrels", folder / "ratings_example.json", "--template"]
    assert run_json("eval", *options, folder / "no_filtered_query_shape.json")["queries"] == 6
    assert run_json("eval", *options, folder / "chorus-template-v1.0.json")["queries"] == 6
    refused = run("eval", *options, folder / "filtered_query_shape.json", status=2)
    assert 'line 10: today\'s engines refuse a top-level "filter"' in refused.stderr


def test_chorus_with_its_own_mapping_is_replayed(run_json, shared, one_engine):
    folder = shared / "collections" / "chorus"
    result = run_json(
        *("tune", "--engine", one_engine, "--corpus", folder / "products.json.gz"),
        *("--mapping", folder / "schema.json", "--qrels", folder / "ratings.csv"),
        *("--template", Path(__file__).with_name("chorus.json")),
        *("--sweep", "b=0.3,0.75", "--sweep", "title.boost=1,3", "--sweep", "tie_breaker=0,0.5,1"),
    )
    assert result["method"] == "replay"
    for side in ("baseline", "best"):
        assert result[side]["score"] == pytest.approx(result[side]["engine_score"], abs=1e-6)
