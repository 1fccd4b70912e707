import pytest
from ranktune.collection.queries import read_queries
from ranktune.collection.types import Query
from ranktune.errors import InputError

FORMS = {
    "beir": '{"_id": "1", "text": "R&D car", "metadata": {}}\n{"_id": 2, "text": "null"}\n',
    "sheet": "Our queries\n\nQuery ID;Query\n1;R&D car\n2;null\n",
    "tabs": "1\tR&D car\r\n2\tnull\r\n",
    "quoted tabs": '"1"\t"R&D car"\n"2"\t"null"\n',
    "commas": "1,R&D car\n2,null\n",
    "mapping": '{"1": "R&D car", "2": "null"}',
    "open tags": "<top><num> Number: 1 <title> Topic: R&D\ncar <desc> x <top><num>2<title>null",
    "xml": '<topics><topic number="1"><query>R&amp;D car</query></topic>'
    "<topic number='2'><query><![CDATA[null]]></query></topic></topics>",
    "smart": ".I 001\n.T\nignored\n.W\nR&D\ncar\n.I 002\n.W\nnull\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form(saved, form):
    assert read_queries(saved(FORMS[form])) == [Query("1", "R&D car"), Query("2", "null")]


def test_a_plain_list_may_hold_a_word_that_could_be_a_header(saved):
    texts = ["red car", "keywords", "kite, blue"]
    assert read_queries(saved("\n".join(texts))) == [Query(text, text) for text in texts]


def test_quotation_marks_in_tsv_are_part_of_the_query(saved):
    for header in ("", "id\tquery\n"):
        queries = read_queries(saved(header + '1\t"red" car\n2\t5" nail\n'))
        assert [query.text for query in queries] == ['"red" car', '5" nail']


def test_other_columns_are_values_and_weights(saved):
    queries = read_queries(saved("query,shop,searches\nhat,men,9\nhat,women,1\nkite,,2\n"))
    assert queries == [
        Query("hat [shop=men]", "hat", {"shop": "men"}, 9),
        Query("hat [shop=women]", "hat", {"shop": "women"}, 1),
        Query("kite", "kite", {}, 2),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1\tred\n1\tblue\n", 'line 2: the query "1" is given twice'),
        ("1\tred\n2 blue\n", "line 2 has no tab"),
        ("id,words\na,red\nb,blue\n", "no column of query texts"),
        ("query,weight\nred,-1\n", "line 2: the weight"),
        ("", "holds no queries"),
    ],
)
def test_faults_are_named(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_queries(saved(content))
