import random
from collections import Counter
from itertools import product

import pytest
import ranktune
from embedded.helpers import engine_index, engine_tokens
from ranktune.analysis.analyzer import Analyzer
from ranktune.analysis.settings import analysis_settings
from ranktune.collection.loading import read_corpus
from ranktune.errors import InputError, NotReplayableError
from ranktune.index.schema import Schema
from ranktune.options import Options

AWKWARD = (
    "The cat's 3.14 U.S.A. x-ray foo_bar __ a:b 1,000 O'Neil’s ΟΔΟΣ İstanbul m² ½ Intel® "
    "😀 👍🏽 🇮🇩 東京タワー ひらがな 한국어 ภาษาไทย שלום café a\u00a0b soft\u00adhyphen "
    "is us as possibly analogies trekking revving sensibly apology bly logy " + "z" * 300
)


def tokens(text, **options):
    return ranktune.inspect_tokens(text, **options).tokens


@pytest.fixture
def file(tmp_path):
    def write(text, name="list.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


def test_the_indonesian_stemmer_has_the_engines_quirks():
    words = "menulis tulisan sekolah berita perekonomian belajar pelajaran perbaikan berikan tidak"
    stems = "ulis tulis seko ita ekonomi ajar lajar bai ikan"
    assert tokens(words, analyzer="indonesian") == stems.split()


def test_a_stop_list_replaces_the_analysers_own(file):
    stopwords = file("\ufeff# mine\r\nCATS\r\n\r\ndog-dog\r\n")
    assert tokens("The cats dog", analyzer="english", stopwords=stopwords) == ["the", "dog"]


def test_a_vocabulary_keeps_words_before_they_are_stemmed(file):
    found = tokens("X-ray cats cat dogs", analyzer="english", vocabulary=file("Cats\nx-ray\n"))
    assert found == ["x", "rai", "cat"]


@pytest.mark.parametrize(
    "text",
    [
        "diadaptasikan,adaptasi\nsekolah,sekolah\n",
        "My stems\n\nRoot;Form\nadaptasi;Diadaptasikan\nsekolah;sekolah\n",
        "diadaptasikan\tadaptasi\r\nsekolah\tsekolah",
        "diadaptasikan => adaptasi\nsekolah sekolah",
    ],
)
def test_the_dictionary_wins_over_the_rules_on_whole_tokens(file, text):
    found = tokens("diadaptasikan sekolah sekolahan", analyzer="indonesian", stems=file(text))
    assert found == ["adaptasi", "sekolah", "sekolah"]
    assert tokens("xdiadaptasikan", stems=file(text)) == ["xdiadaptasikan"]


def test_sastrawi_becomes_override_rules():
    corpus = {"1": "Menulis tulisan di sekolah"}
    _, analysis = analysis_settings(Options(corpus=corpus, analyzer="indonesian", stems="sastrawi"))
    assert {"menulis, tulisan => tulis", "sekolah => sekolah"} <= set(
        analysis["filter"]["pipeline_stems"]["rules"]
    )


@pytest.mark.parametrize(
    ("option", "text", "message"),
    [
        ("stopwords", "a\nb c\n", "line 2.*more than one word"),
        ("vocabulary", "\n", "no words"),
        ("stems", "a,b\nc\n", "line 2.*not a pair"),
        ("stems", "a,b\nA,c\n", "line 2.*already has the root"),
        ("synonyms", "a, b\na => b => c\n", "line 2.*not a synonym rule"),
        ("synonyms", "a, &\n", "line 1.*holds no word"),
        ("synonyms", "a;b\n", "line 1.*Put commas"),
    ],
)
def test_a_bad_list_is_refused_with_its_line(file, option, text, message):
    with pytest.raises(InputError, match=message):
        tokens("a", **{option: file(text)})


@pytest.mark.parametrize(
    "analyzer",
    [
        {"type": "french"},
        {"tokenizer": "ngram"},
        {"tokenizer": "standard", "filter": ["asciifolding"]},
        {"tokenizer": "standard", "char_filter": ["html_strip"]},
        {"type": "standard", "stopwords": "_french_"},
    ],
)
def test_what_python_lacks_is_refused(analyzer):
    schema = Schema.from_body({"settings": {"analysis": {"analyzer": {"mine": analyzer}}}})
    with pytest.raises(NotReplayableError, match="--engine local"):
        Analyzer.named("mine", schema.settings)


@pytest.mark.parametrize("name", ["standard", "english", "indonesian", "whitespace", "stop"])
def test_awkward_text_gives_the_engines_tokens(each_engine, name):
    assert Analyzer.named(name, {})(AWKWARD) == engine_tokens(each_engine, name, AWKWARD)


@pytest.mark.parametrize("base", ["standard", "english", "indonesian", "whitespace"])
def test_the_pipeline_options_deploy_as_they_are(one_engine, base):
    text = "The usa united states of america TV telly sets dogs New york ny menulis a,b x"
    words = text.split()
    options = Options(
        analyzer=base,
        stopwords=["the", "of"],
        vocabulary=words[:-1],
        stems={"dogs": "hounds", "menulis": "tulis"},
        synonyms=["usa, united states of america, america", "TV => telly, tv sets", "ny, new york"],
    )
    name, analysis = analysis_settings(options)
    body = {"settings": {"analysis": analysis}}
    chance = random.Random(0)
    text = " ".join(chance.choices([*words, "united states of america", "new york"], k=400))
    with engine_index(one_engine, body) as index:
        for each in (name, f"{name}_search"):
            ours = Analyzer.named(each, Schema.from_body(body).settings)(text)
            assert ours == engine_tokens(index, each, text)


@pytest.mark.parametrize(
    ("corpus", "name"),
    [
        ("scifact/corpus.jsonl.gz", "english"),
        ("tydiqa-id/corpus.jsonl.gz", "indonesian"),
    ],
)
def test_a_collections_words_give_the_engines_tokens(one_engine, shared, corpus, name):
    documents = read_corpus(shared / "collections" / corpus)
    chunks = sorted({chunk for each in documents for chunk in each.fields["text"].split()})
    analyzer, ours, theirs = Analyzer.named(name, {}), Counter(), Counter()
    for start in range(0, len(chunks), 2000):
        text = " ".join(chunks[start : start + 2000])
        ours.update(token[0] for token in analyzer(text))
        theirs.update(token[0] for token in engine_tokens(one_engine, name, text))
    assert (ours & theirs).total() >= 0.9999 * (ours | theirs).total()


def test_the_plural_stemmer_is_the_engines(one_engine):
    endings = (letters for size in range(5) for letters in product("aeiousx", repeat=size))
    text = " ".join("".join(letters) + "s" for letters in endings)
    analysis = {
        "analyzer": {"mine": {"tokenizer": "standard", "filter": ["plurals"]}},
        "filter": {"plurals": {"type": "stemmer", "name": "minimal_english"}},
    }
    body = {"settings": {"analysis": analysis}}
    with engine_index(one_engine, body) as index:
        ours = Analyzer.named("mine", Schema.from_body(body).settings)(text)
        assert ours == engine_tokens(index, "mine", text)
