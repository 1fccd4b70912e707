import pytest
from ranktune.collection.judged import read_judged
from ranktune.config import build_options


@pytest.fixture
def saved(tmp_path):
    """Write a file exactly as given, and return its path."""

    def save(content, name="data"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def judged(saved):
    """Read judgments from the contents of one or more files."""

    def read(*contents, **options):
        files = [saved(content, f"qrels{at}") for at, content in enumerate(contents)]
        return read_judged(build_options({"qrels": files, **options}))

    return read
