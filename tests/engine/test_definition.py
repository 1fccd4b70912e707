import json

import pytest
from ranktune.collection.loading import read_corpus
from ranktune.collection.profile import profile
from ranktune.engine.connect import connect
from ranktune.engine.definition import index_body
from ranktune.engine.mapping_file import read_mapping
from ranktune.engine.scratch import scratch_index
from ranktune.errors import InputError
from ranktune.index.schema import Schema
from ranktune.options import Options

PRODUCTS = [
    {
        "id": f"p{n}",
        "title": f"Red shoe number {n}",
        "notes": "Keep away from open fire" if n < 3 else None,
        "brand": ["Acme", "Zed Works"][n % 2],
        "added": "2024-01-02" if n else "",
        "maker": {"city": "Oslo", "rank": n},
        f"attr_{n}": n,
    }
    for n in range(1500)
]
BODY = {"mappings": {"properties": {"title": {"type": "text"}}}}


def types_of(**options):
    body, _ = index_body(Options(**options), profile(read_corpus(PRODUCTS)))
    return {name: field.type for name, field in Schema.from_body(body).fields.items()}


def test_rare_fields_stay_out_of_the_mapping_unless_named():
    assert len(types_of()) < 40
    assert "attr_1400" not in types_of()
    for named in ({"sort": "attr_1400:asc"}, {"popularity": "attr_1400"}):
        assert types_of(**named)["attr_1400"] == "long"


def test_a_template_decides_how_its_fields_are_mapped():
    clauses = [
        {"multi_match": {"query": "{{query}}", "fields": ["title^{{boost}}", "maker.c*"]}},
        {"match": {"notes": "{{query}}"}},
        {"term": {"id": "p1"}},
        {"term": {"title.keyword": "x"}},
        {"rank_feature": {"log": {"scaling_factor": 2}, "field": "attr_900"}},
    ]
    types = types_of(template={"query": {"bool": {"should": clauses}}})
    wanted = {"maker.city": "text", "notes": "text", "id": "keyword", "title.keyword": "keyword"}
    assert types.items() >= {**wanted, "attr_900": "rank_feature"}.items()


def test_filters_sorts_and_titles_work_on_the_default_body(engine):
    corpus = read_corpus(PRODUCTS)
    body, fields = index_body(Options(), profile(corpus))
    assert fields == ("title",)
    filters = [{"term": {"brand": "Zed Works"}}, {"range": {"added": {"gte": "2024-01-01"}}}]
    search = {"query": {"bool": {"filter": filters}}, "sort": {"maker.rank": "desc"}}
    with scratch_index(engine, body, corpus) as index:
        assert [hit.id for hit in index.search([search], 2)[0]] == ["p1499", "p1497"]
        assert index.documents(["p1400", "absent"]) == {"p1400": PRODUCTS[1400]}


def test_a_misspelt_field_is_named():
    with pytest.raises(InputError, match=r'no field "titel". Did you mean "title"'):
        types_of(fields=("titel",))


def test_fields_are_declared_as_the_engine_would_map_them(each_engine):
    stored = {"type": "{dynamic_type}", "store": True}
    templates = [
        {"a": {"match": "n_*", "unmatch": "*_raw", "mapping": {"type": "double"}}},
        {"b": {"match_pattern": "regex", "match": r"t\d", "mapping": {"copy_to": "all"}}},
        {"c": {"path_match": "o.*", "match_mapping_type": "long", "mapping": stored}},
        {"d": {"match_mapping_type": "boolean", "mapping": {"type": "keyword"}}},
        {"e": {"match": "at", "match_mapping_type": "object", "mapping": {"type": "geo_point"}}},
    ]
    properties = {"all": {"type": "text"}, "closed": {"dynamic": False, "type": "object"}}
    given = {"mappings": {"dynamic_templates": templates, "properties": properties}}
    document = {"id": "a", "n_x": 1, "n_raw": 2, "t1": "one two", "f": 0.5, "d": "2020-01-01"}
    document |= {"o": {"p": {"q": 1}}, "ok": True, "closed": {"z": 1}, "at": {"lat": 1, "lon": 2}}
    corpus = read_corpus([document])
    declared, _ = index_body(Options(mapping=given, fields=("all",)), profile(corpus))
    assert Schema.from_body(declared).fields.keys() >= {"n_x", "n_raw", "t1", "o.p.q", "ok", "d"}
    mapped = []
    with connect(Options(engine=each_engine)) as engine:
        for body in (given, declared):
            with scratch_index(engine, body, corpus) as index:
                mapped.append(
                    index.request("GET", "_mapping")[index.name]["mappings"]["properties"]
                )
    assert mapped[0] == mapped[1]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(BODY),
        json.dumps(BODY["mappings"]),
        json.dumps({"mappings": {"_doc": BODY["mappings"]}}),
        json.dumps({"shop": {**BODY, "aliases": {"live": {}}, "settings": {"index.uuid": "x"}}}),
        json.dumps({"index_patterns": ["shop*"], "template": BODY}),
        "PUT /shop\n" + json.dumps(BODY),
    ],
)
def test_a_mapping_is_read_in_each_form_that_people_keep(tmp_path, text):
    (tmp_path / "m.json").write_text(text)
    assert read_mapping(tmp_path / "m.json") == {**BODY, "settings": {}}


@pytest.mark.parametrize(
    "body",
    [[], {}, {"query": {}}, {"mappings": []}, {"properties": {"title": "text"}}],
)
def test_what_is_no_mapping_is_refused(tmp_path, body):
    (tmp_path / "m.json").write_text(json.dumps(body))
    with pytest.raises(InputError, match=r"m\.json"):
        read_mapping(tmp_path / "m.json")
