import pytest
from ranktune.config import build_options
from ranktune.errors import InputError


@pytest.fixture
def config(tmp_path):
    def write(text):
        (tmp_path / "ranktune.toml").write_text(text)
        return tmp_path / "ranktune.toml"

    return write


def test_flags_win_and_paths_start_at_the_file(config, tmp_path):
    text = 'corpus = "docs.jsonl"\nquery-type = "most_fields"\nfields = "a, b"\nseed = 3\n'
    path = config(text + "[set]\ntitle.boost = 2\nk1 = 1\n")
    options = build_options({"config": path, "seed": "4", "set": {"k1": "2"}})
    assert options.corpus == tmp_path / "docs.jsonl"
    assert (options.query_type, options.fields, options.seed) == ("most_fields", ("a", "b"), 4)
    assert options.set == {"title.boost": 2, "k1": "2"}


def test_an_index_on_the_command_line_replaces_the_files_corpus(config):
    options = build_options({"config": config('corpus = "docs.jsonl"'), "index": "products"})
    assert (options.corpus, options.index) == (None, "products")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('analyser = "english"', 'Did you mean "analyzer"'),
        ("seed = [1]", "seed"),
        ("corpus = 3", "path in quotes"),
        ("\nanalyzer = english", "line 2"),
        ('set = "k1=2"', "set"),
    ],
)
def test_a_fault_names_the_file_and_the_cause(config, text, message):
    with pytest.raises(InputError, match=f"ranktune.toml: .*{message}"):
        build_options({"config": config(text)})
