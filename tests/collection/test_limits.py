"""Input past a limit is refused by a process that has little memory and little time."""

import gzip
import os
import resource
import subprocess
import sys

import pytest

MEGABYTE = 1 << 20


def capped(*arguments, memory=1024 * MEGABYTE):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    return subprocess.run(
        [sys.executable, "-m", "ranktune", *map(str, arguments)],
        preexec_fn=cap,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )


def four_gigabytes(opening, unit):
    """A small gzip file that unpacks to far more than the process may hold."""
    block = unit.encode() * (4 * MEGABYTE // len(unit))
    return gzip.compress(opening.encode()) + gzip.compress(block) * 1024


@pytest.mark.parametrize(
    ("flag", "opening", "unit", "message"),
    [
        ("--corpus", '{"id": 1}\n{"id": "', "a", "line 2 is longer than the limit of 32 MB"),
        ("--corpus", 'id,text\n1,"', "a" * 999 + "\n", "line 2: a quotation mark is not closed"),
        ("--corpus", "<DOC>\n", "a" * 999 + "\n", "line 1: this record is longer than the limit"),
        (
            "--corpus",
            ".I 1\n.W\n",
            "a " * 500 + "\n",
            "line 1: this record is longer than the limit",
        ),
        ("--corpus", '[{"id": "', "a", "larger than 512 MB"),
        ("--qrels", "1 0 a 1\n", "a", "line 2 is longer than the limit of 32 MB"),
        ("--run", "1 Q0 a 1 1 t\n", "a", "line 2 is longer than the limit of 32 MB"),
    ],
    ids=["json line", "csv cell", "trec", "smart", "json array", "qrels", "run"],
)
def test_endless_input(saved, flag, opening, unit, message):
    command = ["eval"] if flag == "--run" else ["qrels", "lint"]
    huge = saved(four_gigabytes(opening, unit), "huge.gz")
    result = capped(*command, "--qrels", saved("1 0 a 1\n"), flag, huge)
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert message in result.stderr


@pytest.mark.parametrize(
    ("flag", "content", "message"),
    [
        ("--queries", "1\t" + "a " * 5001, "line 1: the query has 10,001 characters"),
        ("--corpus", f"id,text\n{'é' * 257},a\n", "line 2: the id is longer than the limit of 512"),
        ("--corpus", '[{"id": 1, "a": ' + "[" * 30 + "]" * 30 + "}]", "limit of 20 levels"),
        ("--corpus", '[{"id": 1, "a": ' + "[" * 10**5 + "]" * 10**5 + "}]", "not valid JSON"),
    ],
    ids=["query", "id", "nesting", "deep nesting"],
)
def test_stated_limits(saved, flag, content, message):
    result = capped("qrels", "lint", "--qrels", saved("1 0 a 1\n"), flag, saved(content, "past"))
    assert result.returncode == 2
    assert message in result.stderr


def test_a_corpus_larger_than_memory_is_streamed(saved):
    text = gzip.compress(b"word " * 200_000 + b'"}\n')
    corpus = b"".join(gzip.compress(b'{"id": %d, "text": "' % id) + text for id in range(500))
    flags = ["--qrels", saved("1 0 499 1\n"), "--corpus", saved(corpus, "corpus.jsonl.gz")]
    result = capped("qrels", "lint", "--strict", *flags, memory=400 * MEGABYTE)
    assert result.returncode == 0, result.stderr
