"""Whatever a file holds, it is read or refused with a message, and no record is silently lost."""

import html
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from ranktune import lint_qrels
from ranktune.collection.corpus import read_corpus
from ranktune.collection.profile import profile
from ranktune.collection.queries import read_queries
from ranktune.collection.runs import read_run
from ranktune.errors import InputError

fuzzing = settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
OPENINGS = [".I 1\n", "<DOC><DOCNO>1</DOCNO>", "<top><num>1", "1 0 a 1\n", "1 Q0 a 1 2 t\n"]
PIECES = [
    *(".I", ".I 2", ".W", ".T", ".X", "<DOC>", "</DOC>", "<DOCNO>", "</DOCNO>", "<TEXT>", "<a/>"),
    *("</TEXT>", "<top>", "</top>", "<title>", "<!--", "-->", "<![CDATA[", "]]>", "&#xD800;"),
    *("\n", "\r", " ", "\t", "\0", "\xa0", "\ufeff", "²", "<", "#", '"', ",", "-1", "1e308", "a"),
]
words = st.lists(st.text("ab<>&;é\"'", min_size=1), min_size=1).map(" ".join)


@fuzzing
@given(opening=st.sampled_from(OPENINGS), pieces=st.lists(st.sampled_from(PIECES), max_size=25))
def test_any_content_is_read_or_refused(saved, opening, pieces):
    path = saved(opening + "".join(pieces))
    with suppress(InputError):
        assert all(profile(read_corpus(path)).ids)
    with suppress(InputError):
        assert all(query.id for query in read_queries(path))
    with suppress(InputError):
        assert lint_qrels(qrels=path).to_dict()["judgments"] > 0
    with suppress(InputError):
        assert any(read_run(path).hits().values())


@fuzzing
@given(texts=st.lists(words, min_size=1, max_size=4), gap=st.sampled_from(["", " \r\n", "\n\n"]))
def test_documents_come_back_from_trec_and_smart(saved, texts, gap):
    trec = (
        gap.join(
            ["<DOC>", f"<DOCNO>{id}</DOCNO>", "<TEXT>", html.escape(text), "</TEXT>", "</DOC>"]
        )
        for id, text in enumerate(texts)
    )
    smart = (f".I {id:03}\n{gap}.W\n{text}\n.X\n1 5 1\n" for id, text in enumerate(texts))
    expected = [(str(id), {"text": text}) for id, text in enumerate(texts)]
    assert list(read_corpus(saved(gap.join(trec)))) == expected
    assert list(read_corpus(saved("".join(smart)))) == expected


@pytest.mark.parametrize("second", [".I2\n.W\nb", "\ufeff.I 2\n.W\nb", ".I 2\nb", ".I 2\n.W b"])
def test_an_untidy_smart_record_is_kept_apart_from_the_one_before(saved, second):
    documents = list(read_corpus(saved(".I 1\n.W\na\n" + second)))
    assert documents == [("1", {"text": "a"}), ("2", {"text": "b"})]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (".I 1\n.W\na\n.I 2 3\n.W\nb", "line 4"),
        (
            "<DOC><DOCNO>1</DOCNO></DOC>\n<DC><DOCNO>2</DOCNO></DOC>",
            "line 2: </DOC> closes nothing",
        ),
    ],
)
def test_a_damaged_opening_does_not_drop_its_record(saved, content, message):
    with pytest.raises(InputError, match=message):
        list(read_corpus(saved(content)))


@pytest.mark.parametrize("content", ["# qid:1: a*1e308\n3 qid:1 # d\n", "1 0 a 1e308\n1 0 a 1e308"])
def test_numbers_that_would_overflow_are_refused(saved, content):
    with pytest.raises(InputError, match="line 1"):
        lint_qrels(qrels=saved(content))
