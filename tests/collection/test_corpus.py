import gzip
import json
import subprocess
import sys

import pandas as pd
import pytest
from ranktune.collection.loading import load_collection, read_corpus
from ranktune.collection.profile import profile
from ranktune.config import build_options
from ranktune.errors import InputError

TEXTS = {"007": "A café, round", "7": "Red & blue kites"}
RECORDS = [{"id": id, "text": text} for id, text in TEXTS.items()]


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


FORMS = {
    "json lines": "\ufeff" + json_lines(RECORDS).replace("\n", "\r\n\r\n"),
    "gzip": gzip.compress(json_lines(RECORDS).encode()),
    "array": json.dumps(RECORDS, indent=2),
    "wrapped array": json.dumps({"total": 2, "products": RECORDS}),
    "response": json.dumps(
        {"hits": {"hits": [{"_id": id, "_source": {"text": text}} for id, text in TEXTS.items()]}}
    ),
    "bulk": json_lines(
        line for id, text in TEXTS.items() for line in ({"index": {"_id": id}}, {"text": text})
    ),
    "bulk without ids": json_lines(line for doc in RECORDS for line in ({"create": {}}, doc)),
    "csv": 'Catalogue\n\nDoc ID,text\n007,"A café, round"\n7,Red & blue kites\n',
    "tabs": "007\tA café, round\n7\tRed & blue kites\n",
    "trec": "<DOC>\n<DOCNO> 007 </DOCNO>\n<TEXT><P>A café,</P>\n<!-- <b> --> round</TEXT></DOC>"
    "<doc><docno>7</docno>Red &amp; blue kites</doc>",
}


def texts_of(corpus):
    return {id: fields["text"] for id, fields in corpus}


@pytest.mark.parametrize("form", FORMS)
def test_each_form(saved, form):
    corpus = read_corpus(saved(FORMS[form]))
    assert texts_of(corpus) == TEXTS
    assert texts_of(corpus) == TEXTS
    assert not any("_id" in fields for _, fields in corpus)


def test_frames_parquet_and_workbooks(tmp_path):
    frame = pd.DataFrame(RECORDS).assign(day=pd.to_datetime(["2024-01-15", None]), n=[None, 2.5])
    frame.to_parquet(tmp_path / "a")
    frame.to_excel(tmp_path / "b.xlsx", index=False)
    for data in (frame, frame.set_index("id"), tmp_path / "a", tmp_path / "b.xlsx"):
        first, second = read_corpus(data)
        assert texts_of([first, second]) == TEXTS
        assert first.fields["day"].startswith("2024-01-15")
        assert (first.fields.get("n"), second.fields.get("day")) == (None, None)
        assert second.fields["n"] == 2.5


def test_folders(saved, tmp_path):
    saved("one", "texts/a.txt"), saved("two\n", "texts/sub/b.md"), saved("x", "texts/.git/c.txt")
    assert texts_of(read_corpus(tmp_path / "texts")) == {"a": "one", "sub/b": "two"}
    for at, record in enumerate(RECORDS):
        saved(json_lines([record]), f"parts/{at}.jsonl")
    assert texts_of(read_corpus(tmp_path / "parts")) == TEXTS


@pytest.mark.parametrize(
    ("delimiter", "cells", "values"),
    [
        (",", ["12", "n/a", "-3"], [12, None, -3]),
        (",", ["007", "12"], ["007", "12"]),
        (",", ["1,200", "1.234"], [1200, 1.234]),
        (";", ["1.200,5", "2,5"], [1200.5, 2.5]),
        (";", ["1.200", "35"], ["1.200", "35"]),
        (",", ["TRUE", "false"], [True, False]),
        (",", ["2024-01-15 10:30:00", ""], ["2024-01-15T10:30:00", None]),
        (",", ["01/02/2024", "31/12/2023"], ["2024-02-01", "2023-12-31"]),
        (",", ["01/02/2024", "03/04/2024"], ["01/02/2024", "03/04/2024"]),
        (",", ["null", "NA", "car"], ["null", "NA", "car"]),
    ],
)
def test_a_sheets_column_is_typed_only_where_that_is_certain(saved, delimiter, cells, values):
    rows = "".join(f'{at}{delimiter}"{cell}"\n' for at, cell in enumerate(cells))
    corpus = read_corpus(saved(f"id{delimiter}x\n{rows}"))
    assert [fields.get("x") for _, fields in corpus] == values


def test_kinds_and_the_choice_of_prose():
    def product(n):
        return {
            "sku": f"AB-{n}",
            "title": ["Kite", "Lamp", "Drum"][n % 3],
            "about": {"en": f"a fine thing that costs {n} coins and lasts"},
            "photo": f"https://example.org/a-big-red-picture-of/{n}.jpg",
            "token": f"deadbeef-cafe-{n}-face-feed",
            "shown": f"Monday, {n % 28 + 1} March {1900 + n}",
            "shipping": "sent within three working days",
            "review": f"rarely does anyone write review {n}" if n % 9 == 0 else None,
            "day": "2024-01-15",
            "almost_day": "2024-01-15" if n < 599 else "2024-13-45",
            "stock": [n, n],
            "price": n if n < 599 else 0.5,
            "new": True,
        }

    found = profile(read_corpus([product(n) for n in range(600)], "sku"))
    assert found.prose_fields == ("title", "about.en")
    kinds = [found.fields[name].kind for name in ("day", "almost_day", "stock", "price", "new")]
    assert kinds == ["date", "keyword", "integer", "number", "bool"]
    assert found.fields["stock"].documents == 600


def test_prose_in_a_script_without_spaces():
    documents = [{"id": n, "正文": f"北京是中国的首都{n}", "code": f"x{n}"} for n in range(5)]
    assert profile(read_corpus(documents)).prose_fields == ("正文",)


def test_the_digest_follows_the_content(saved):
    plain, packed = saved(json_lines(RECORDS), "a"), saved(FORMS["gzip"], "b")
    assert read_corpus(plain).digest() == read_corpus(packed).digest()
    assert read_corpus(plain).digest() != read_corpus(plain, "text").digest()
    assert read_corpus(RECORDS).digest() != read_corpus(RECORDS[::-1]).digest()


@pytest.mark.parametrize(
    ("content", "id_field", "message"),
    [
        ('{"id": 1}\n\n{"id": 2,\n{"id": 3}\n', None, "line 3: this is not valid JSON"),
        ('{"id": 1}\n{"id": 2}\n[3]\n', None, "line 3: .* is not an object"),
        ('{"id": 1}\n{"id": 2}\n{"id": "1"}\n', None, 'line 3: the id "1" is already.*line 1'),
        ('{"id": 1}\n{"text": "a"}\n', None, 'line 2 has no "id"'),
        ('{"id": 1}\n{"id": [2]}\n', None, "line 2: .* cannot be an id"),
        ('{"id": 1}\n{"id": 123456789012345678901234}\n', None, "Write the id as text"),
        ('{"sku": 1}\n{"sku": 2}\n', None, '--id-field; the fields are "sku"'),
        ('{"sku": 1}\n{"sku": 2}\n', "skus", 'Did you mean "sku"'),
        ("sku,title,language\na,Nasi,id\nb,Rice,en\n", None, "--id-field"),
        ("id,title,title\n1,a,b\n", None, 'two columns are named "title"'),
        ("id,title\n1,a\nstray\n", None, "line 3"),
        ('{"index": {"_id": 1}}\n{"a": 1}\n{"delete": {"_id": 1}}\n', None, "line 3: expected"),
        ("<DOC><DOCNO>1</DOCNO></DOC>\n<DOC><DOCNO>2", None, "line 2: the file ends inside"),
        ("", None, "is empty"),
    ],
)
def test_faults_are_named(saved, content, id_field, message):
    with pytest.raises(InputError, match=message):
        profile(read_corpus(saved(content), id_field))


@pytest.fixture
def folder(saved):
    saved("query-id\tcorpus-id\tscore\n2\t7\t1\n", "set/qrels/test.tsv")
    saved("query-id\tcorpus-id\tscore\n1\t007\t1\n3\t7\t1\n", "set/qrels/dev.tsv")
    saved("query-id\tcorpus-id\tscore\n1\tdoc-7\t1\n", "set/qrels/other.tsv")
    saved('{"_id": "1", "text": "café"}\n{"_id": "2", "text": "kite"}\n', "set/queries.jsonl")
    return saved(json_lines(RECORDS), "set/corpus.jsonl").parent


def test_a_collection_keeps_the_queries_of_its_split(folder):
    collection = load_collection(build_options({"collection": folder}))
    assert ([query.text for query in collection.queries], collection.split) == (["kite"], "test")


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ("dev", '1 of the 2 queries .* have no text: "3"'),
        ("other", 'No document .* such as "doc-7"; the corpus has "007", "7"'),
        ("tests", 'Did you mean "test"'),
    ],
)
def test_files_that_do_not_belong_together(folder, split, message):
    with pytest.raises(InputError, match=message):
        load_collection(build_options({"collection": folder, "split": split}))


def test_the_main_path_imports_no_heavy_library(folder, saved):
    script = f"""
import sys
from ranktune.collection import loading, runs
from ranktune.options import Options
loading.load_collection(Options(collection={str(folder)!r}))
list(loading.read_corpus({str(saved(FORMS["csv"]))!r}))
runs.read_run({str(saved("1 Q0 a 1 1 t", "run"))!r})
print(sorted(sys.modules.keys() & {{"pandas", "pyarrow", "numba", "scipy"}}))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_a_small_packed_corpus_is_unpacked_once_until_it_changes(saved, monkeypatch):
    unpacked = []
    start = gzip.GzipFile.__init__
    contents = [gzip.compress(b'{"_id": "%s", "text": "soup"}\n' % id) for id in (b"a", b"bc")]
    monkeypatch.setattr(
        gzip.GzipFile, "__init__", lambda *given, **more: unpacked.append(start(*given, **more))
    )
    corpora = (read_corpus(saved(content)) for content in contents)
    assert [document.id for corpus in corpora for document in corpus] == ["a", "bc"]
    assert len(unpacked) == 2
