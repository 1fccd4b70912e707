import gzip
import json
import os

import openpyxl
import pandas as pd
import pytest
from ranktune.collection.digests import judgments_digest, queries_digest
from ranktune.collection.loading import load_collection, read_judgments
from ranktune.collection.types import Judgments, Query
from ranktune.config import build_options
from ranktune.errors import InputError

CLEAN = "query,docid,rating\ncafé table,007,2.5\ncafé table,7,0\nnull,NA,1\n"
GRADES = {"café table": {"007": 2.5, "7": 0}, "null": {"NA": 1}}
ROWS = [("café table", "007", 2.5), ("café table", "7", 0), ("null", "NA", 1)]

AS_SAVED = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";").replace("2.5", "2,5"),
    "tabs": CLEAN.replace(",", "\t"),
    "title": "Ratings for query, March\n,,\n\n" + CLEAN + ",,\n\n",
    "case": CLEAN.replace("query,docid,rating", "Query Text, Doc ID, RATING"),
    "spaces": CLEAN.replace(",", " , "),
    "margin": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "remarks": CLEAN + "# checked in March\nTotal,,3.5\n",
    "joined": CLEAN + "\ufeffquery,docid,rating\n",
    "no-break space": CLEAN.replace("café table", "café\xa0table", 1),
    "blank ratings": CLEAN + "null,d9,\nunrated query,,\n",
    "no header": CLEAN.partition("\n")[2],
    "several raters": CLEAN.replace("007,2.5", "007,2\ncafé table,007,3.0"),
    "book": "query,docid,Ann Lee,Bo\ncafé table,007,2,3\ncafé table,7,,0\nnull,NA,1,\n",
    "detailed": "Team Name,Case ID,Query Text,Doc ID,Doc Position,Title,Rating\n"
    + "".join(f"A,1,{query},{doc},1,x,{grade}\n" for query, doc, grade in ROWS),
    "json lines": "".join(
        json.dumps({"query": query, "doc_id": doc, "grade": grade}) + "\n"
        for query, doc, grade in ROWS
    ),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_sheet_as_people_save_it(judged, form):
    found = judged(AS_SAVED[form])
    assert found.judgments == Judgments(GRADES, rated=True)
    assert found.queries["café table"] == Query("café table", "café table")


def test_workbook_with_a_cover_sheet_and_merged_queries(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    for row in [["March"], ["Query", "Doc ID", "Rating"], ROWS[0], [None, 7, 0], ROWS[2]]:
        sheet.append(row)
    sheet.merge_cells("A3:A4")
    book.save(path := tmp_path / "ratings.xlsx")
    assert read_judgments(build_options({"qrels": path})).grades == GRADES
    sheet["C5"] = "#DIV/0!"
    book.save(path)
    with pytest.raises(InputError, match='row 5: the grade "#DIV/0!"'):
        read_judgments(build_options({"qrels": path}))


def test_data_in_memory_is_read_and_left_unchanged():
    frame = pd.DataFrame([*ROWS, ("null", "d9", None)], columns=["query", "docid", "rating"])
    before = frame.copy()
    for data in (frame, frame.set_index("query"), frame.to_dict("records"), GRADES):
        assert read_judgments(build_options({"qrels": data})).grades == GRADES
    assert frame.equals(before)


def test_a_pipe():
    source, sink = os.pipe()
    os.write(sink, CLEAN.encode())
    os.close(sink)
    assert read_judgments(build_options({"qrels": f"/dev/fd/{source}"})).grades == GRADES


def test_rank_eval_from_the_console(judged):
    def request(id, **search):
        return {"id": id, "ratings": [{"_index": "a", "_id": 1, "rating": 3}], **search}

    filtered = {"filter": {"match": {"kind": "toy"}}, "must": {"match": {"t": {"query": "kite"}}}}
    requests = [
        request("a", request={"query": {"bool": filtered}}),
        request("b", params={"field": "title", "query_string": "red car"}),
    ]
    found = judged("POST /shop/_rank_eval\n" + json.dumps({"requests": requests}, indent=1))
    assert list(found.queries.values()) == [
        Query("a", "kite"),
        Query("b", "red car", {"field": "title"}),
    ]
    assert found.judgments.grades == {"a": {"1": 3}, "b": {"1": 3}}


def test_quepids_guard_before_a_formula_is_not_text(judged):
    assert list(judged("query,docid,rating\n -5 charger,1,1\n").queries) == ["-5 charger"]


def test_columns_that_are_steady_within_a_query_are_its_values(judged):
    sheet = (
        "query,docid,rating,shop,colour,weight\na,1,1,x,red,30\na,2,0,x,blue,30\nb,1,1,y,red,2\n"
    )
    assert list(judged(sheet).queries.values()) == [
        Query("a", "a", {"shop": "x"}, 30),
        Query("b", "b", {"shop": "y"}, 2),
    ]


def test_a_templates_placeholder_tells_equal_texts_apart(judged):
    sheet = "query,shop,docid,rating\nshoes,men,1,3\nshoes,women,1,0\n"
    found = judged(sheet, template={"query": {"term": {"shop": "{{shop}}"}}})
    assert found.judgments.grades == {"shoes [shop=men]": {"1": 3}, "shoes [shop=women]": {"1": 0}}
    assert found.queries["shoes [shop=women]"].values == {"shop": "women"}


@pytest.mark.parametrize(
    ("sheet", "weight"),
    [('q,weight\na,"1,200"', 1200), ("q;weight\na;1.200,5", 1200.5), ("q,traffic\na,5%", 0.05)],
)
def test_weights(judged, saved, sheet, weight):
    found = judged("query,docid,rating\na,1,1\n", queries=saved(sheet))
    assert found.queries["a"].weight == weight


def test_later_files_add_and_replace_by_id_or_text(judged, saved):
    found = judged(
        "q1 0 a 1\nq1 0 b 1\nq2 0 a 1\nq2 0 d 1\n",
        "query,docid,rating\nred  car,b,0\nred  car,a,\nnew one,a,2\n",
        "query_id,query,doc_id,title,rating\nq2,kite,c,Kites,3\n",
        queries=saved("q1\tred car\nq2\tkite\n"),
    )
    assert found.judgments == Judgments(
        {"q1": {"a": 1, "b": 0}, "q2": {"a": 1, "d": 1, "c": 3}, "new one": {"a": 2}}, rated=False
    )


def test_a_sheet_adds_values_and_weights_to_known_queries(judged, saved):
    sheet = "query,shop,weight,docid,rating\nkite,toys,5,a,1\n"
    found = judged(sheet, queries=saved("q1\tkite\n"))
    assert found.queries == {"q1": Query("q1", "kite", {"shop": "toys"}, 5)}


def test_numbers_under_the_heading_query_are_not_searched_for(saved):
    options = build_options({"qrels": saved("query,docid,rating\n1,a,1\n2,b,1\n")})
    with pytest.raises(InputError, match="--queries"):
        load_collection(options)


def test_grades_are_for_the_file_that_needs_them(judged):
    found = judged("1 5 1\n1 6 4\n1 7 -1\n", "1 0 8 1\n", grades="1=4,4=1,-1=0")
    assert found.judgments.grades == {"1": {"5": 4, "6": 1, "7": 0, "8": 1}}
    words = judged("query,sku,label\na,1,Exact\na,2,i\n", grades="exact=3, I=0")
    assert words.judgments.grades == {"a": {"1": 3, "2": 0}}


@pytest.mark.parametrize(
    ("content", "rated"),
    [
        ("1 0 a 1\n1 0 b 2\n", False),
        ("1 0 a 1\n1 0 b 0\n2 0 a 1\n2 0 b 0\n", False),
        ("1 0 a 1\n1 0 b 0\n1 0 c 0\n", True),
        ("query,docid\nred,a\nred,b\n", False),
        ("query,docid,rating\nred,a,1\nred,b,5\n", True),
    ],
)
def test_whether_hits_were_rated(judged, content, rated):
    assert judged(content).judgments.rated is rated
    assert judged(content, unjudged="unknown").judgments.rated
    assert not judged(content, unjudged="irrelevant").judgments.rated


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("qid\tdocid\tscore\n1\ta\t1\n1\tb\thigh\n", {}, 'line 3: the grade "high" is not a num'),
        ("qid\tdocid\tscore\n1\ta\t1\n1\tb\n", {}, 'line 3 ends before the column "score"'),
        ("query,docid,rating\nred, car,a,1\n", {}, "line 2 has 4 cells"),
        ('query,docid,rating\n"red,a,1\nblue,b,1\n', {}, "line 2: a quotation mark"),
        ("query,docid,rating\nred,a,1\n,b,1\n", {}, "line 3 has no query"),
        ("query,docid,rating\nred,a,nan\n", {}, "not a number"),
        ("query,docid,rating\nred,a,\n", {}, "no judgments"),
        ("query,docid,verdict\nred,a,good\n", {}, "no column of grades"),
        ("id,query\n1,red car\n", {}, "no column of grades"),
        ("query;docid;rating;weight\nred;a;1;1.200\n", {}, "could be 1.2 or 1200"),
        ("qid,query,docid,rating\n1,red,a,1\n1,blue,b,1\n", {}, "line 3.*its own id"),
        (CLEAN.encode("latin-1"), {}, "line 2: this is not UTF-8"),
        (gzip.compress(CLEAN.encode())[:-12], {}, "damaged gzip"),
        ("1 0 a 1\n1 0 b\n1 0 c 1\n", {}, "line 2.*4 columns"),
        ("1 Q0 a 1 2.5 tag\n", {}, "looks like a run"),
        ("1 184 2\n1 29 1\n", {}, "--grades 1=4"),
        ("1 184 2\n1 29 1\n", {"grades": "1=4"}, 'line 1: --grades does not say what "2"'),
        (CLEAN, {"grades": "1:4"}, "--grades cannot hold"),
        (CLEAN, {"unjudged": "unkown"}, 'Did you mean "unknown"'),
        ('{"queries": [{"query_text": "a", "options": "x"}]}', {}, "entry 1.*wrong type"),
        ('{"query": "a", "docid": 1, "rating": NaN}', {}, "Write null for NaN"),
        ('{"judgmentRatings": [{"query": "a"}]}', {}, "entry 1.*lacks 'ratings'"),
        ('{\n"queries": [\n1,,]}', {}, "line 3: this is not valid JSON"),
        ('{"query": {"match_all": {}}, "size": 1}', {}, "no judgments in a known format"),
    ],
)
def test_faults_are_named(judged, content, options, message):
    with pytest.raises(InputError, match=message):
        judged(content, **options)


def test_digests_follow_content_and_not_order():
    turned = {query: dict(reversed(docs.items())) for query, docs in reversed(GRADES.items())}
    assert judgments_digest(Judgments(turned)) == judgments_digest(Judgments(GRADES))
    assert judgments_digest(Judgments({**GRADES, "null": {"NA": 2}})) != judgments_digest(
        Judgments(GRADES)
    )
    forms = [Query("1", "a"), Query("1", "b"), Query("1", "a", {"x": 1}), Query("1", "a", {}, 2)]
    assert len({queries_digest([query]) for query in forms}) == 4
