import json
import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings
from ranktune.cli.main import cli
from ranktune.options import Options

ROOT = Path(__file__).parent.parent
# URLs of running engines, or OpenSearch versions to start here.
ENGINES = os.environ.get("RANKTUNE_TEST_ENGINES", "2.19,3.5").split(",")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    for item in items:
        if "engines" in item.fixturenames:
            item.add_marker(pytest.mark.engine)


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("RANKTUNE_TEST_NO_SKIPS") and reporter.stats.get("skipped"):
        reporter.write_line("\nRANKTUNE_TEST_NO_SKIPS is set, and tests were skipped.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def engines():
    """A function from an entry of ENGINES to its URL. Each engine starts once, when first used."""
    urls = {name: name for name in ENGINES if "://" in name}
    with ExitStack() as stack:

        def url_of(name):
            if name not in urls:
                from ranktune.engine.connect import connect

                options = Options(engine="local", engine_version=name)
                urls[name] = stack.enter_context(connect(options)).url
            return urls[name]

        yield url_of


@pytest.fixture(scope="session", params=ENGINES)
def each_engine(request, engines):
    """The URL of each engine in turn, for behaviour that differs by version."""
    return engines(request.param)


@pytest.fixture(scope="session")
def one_engine(engines):
    return engines(ENGINES[-1])


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("RANKTUNE_SHARED", ROOT.parent / "shared")).resolve()
    if not folder.is_dir():
        pytest.skip(f"no public collections at {folder}; set RANKTUNE_SHARED")
    return folder


@pytest.fixture(scope="session")
def recipes():
    """The demo collection."""
    return ROOT / "qrels" / "recipes"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in this process and in an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(cli, [str(part) for part in arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def run_json(run):
    return lambda *arguments, status=0: json.loads(run(*arguments, "--json", status=status).stdout)
