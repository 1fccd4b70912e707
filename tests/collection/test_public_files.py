"""Real files, as their tools wrote them."""

import pytest
from ranktune.collection.loading import load_collection, read_corpus
from ranktune.collection.profile import profile
from ranktune.collection.queries import read_queries
from ranktune.collection.runs import read_run
from ranktune.config import build_options

CRANFIELD_CODES = "1=4,2=3,3=2,4=1,-1=0"


@pytest.mark.parametrize(
    ("name", "queries", "judgments", "rated"),
    [
        ("quepid/Broad_Query_Set_individual_ratings.csv", 135, 3188, True),
        ("quepid/Broad_Query_Set_unrated.csv", 1, 6, True),
        ("quepid/Chorus_Electronics_basic.csv", 2, 207, True),
        ("quepid/book.json.gz", 137, 1358, True),
        ("quepid/case.json.gz", 137, 1679, True),
        ("quepid/mock_rre_json.json", 2, 6, True),
        ("ranklib/title_judgments.txt", 40, 1390, True),
        ("rre/chorus_demo_rre.json", 2, 207, True),
        ("rre/ratings_example.json", 6, 9, True),
        ("smart/CISI.REL", 76, 3114, False),
        ("smart/cranqrel", 225, 1837, False),
        ("trec/cranqrel.trec.txt", 225, 1837, False),
        ("trec/qrels.covid-round5.txt", 50, 23151, True),
        ("trec/qrels.dl19-passage.txt", 43, 9260, True),
        ("trec/qrels.miracl-v1.0-id-dev.tsv", 960, 9668, True),
        ("trec_eval/qrels.rel_level", 3, 3681, True),
        ("trec_eval/qrels.test", 3, 3681, True),
        ("trec_eval/qrels.test.with-comments", 3, 3681, True),
        ("workbench/esci_us_judgments.json", 150, 6678, True),
    ],
)
def test_judgments(shared, run_json, name, queries, judgments, rated):
    codes = ["--grades", CRANFIELD_CODES] if name == "smart/cranqrel" else []
    lint = run_json("qrels", "lint", "--qrels", shared / "formats" / name, *codes)
    assert (lint["queries"], lint["judgments"], lint["rated"]) == (queries, judgments, rated)


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("smart/CISI.QRY", 112, "What problems and concerns are there in making up"),
        ("smart/cran.qry", 225, "what similarity laws must be obeyed"),
        ("trec/cran.qry.xml", 225, "what similarity laws must be obeyed"),
        ("trec/topics.core17.txt", 50, "New Hydroelectric Projects"),
        ("trec/topics.covid-round5.xml", 50, "coronavirus origin"),
        ("trec/topics.dl19-passage.txt", 43, "do goldfish grow"),
        ("trec/topics.miracl-v1.0-id-dev.tsv", 960, "Dimana James Hepburn meninggal?"),
        ("trec/topics.robust04.txt", 250, "International Organized Crime"),
        ("workbench/esci_us_queryset.json", 150, "t towels kitchen"),
    ],
)
def test_queries(shared, name, count, first):
    queries = read_queries(shared / "formats" / name)
    assert len(queries) == count
    assert queries[0].text.startswith(first)
    assert all(query.text for query in queries)


@pytest.mark.parametrize(
    ("name", "count", "prose"),
    [
        ("formats/smart/CISI.ALL.gz", 1460, ("title", "text")),
        ("formats/smart/cran.all.1400.gz", 1400, ("title", "text")),
        ("formats/trec/cran.all.1400.xml.gz", 1400, ("title", "text")),
        ("formats/rre/electric_basses.bulk", 4, ("name",)),
        ("collections/chorus/products.json.gz", 19406, ("name", "title", "short_description")),
        ("collections/films", 36273, ("title", "text")),
        ("collections/tydiqa-id", 4650, ("text",)),
    ],
)
def test_corpora(shared, name, count, prose):
    found = profile(read_corpus(shared / name))
    assert (found.count, found.prose_fields) == (count, prose)


@pytest.mark.parametrize(("name", "hits"), [("test", [500, 500, 500]), ("trunc", [500, 84])])
def test_runs(shared, name, hits):
    run = read_run(shared / "formats" / "trec_eval" / f"results.{name}")
    assert list(map(len, run.hits().values())) == hits


def raw_files(shared, corpus, queries, qrels):
    folder = shared / "formats"
    return {"corpus": folder / corpus, "queries": folder / queries, "qrels": folder / qrels}


@pytest.mark.parametrize(
    ("name", "files", "grades"),
    [
        ("cranfield", ("cran.all.1400.gz", "cran.qry", "cranqrel"), CRANFIELD_CODES),
        ("cisi", ("CISI.ALL.gz", "CISI.QRY", "CISI.REL"), None),
    ],
)
def test_smart_files_are_the_beir_collection(shared, name, files, grades):
    given = raw_files(shared, *(f"smart/{file}" for file in files))
    raw = load_collection(build_options({**given, "grades": grades}))
    beir = load_collection(build_options({"collection": shared / "collections" / name}))
    assert raw.judgments == beir.judgments
    assert raw.queries == beir.queries

    def texts(corpus):
        return [(id, fields.get("title", ""), fields.get("text", "")) for id, fields in corpus]

    assert texts(raw.corpus) == texts(beir.corpus)


@pytest.mark.parametrize(
    ("metric", "files", "extra"),
    [
        (
            "nDCG@10",
            ("smart/cran.all.1400.gz", "smart/cran.qry", "smart/cranqrel"),
            ["--grades", CRANFIELD_CODES],
        ),
        ("P@10", ("trec/cran.all.1400.xml.gz", "trec/cran.qry.xml", "trec/cranqrel.trec.txt"), []),
    ],
)
def test_copies_of_cranfield_measure_alike(shared, one_engine, run_json, metric, files, extra):
    common = ["eval", "--engine", one_engine, "--analyzer", "english", "--metric", metric]
    flags = [f"--{name}={path}" for name, path in raw_files(shared, *files).items()]
    raw = run_json(*common, *flags, *extra)
    beir = run_json(*common, "--collection", shared / "collections" / "cranfield")
    assert raw["queries"] == 225
    assert raw["metrics"][metric] == pytest.approx(beir["metrics"][metric], abs=1e-9)
