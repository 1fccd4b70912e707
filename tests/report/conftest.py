import shutil

import pytest
import ranktune
from report.samples import with_markup


@pytest.fixture(scope="package")
def chromium():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def browser(chromium):
    """A profile of its own, whose `complaints` are its pages' console errors and warnings."""
    context = chromium.new_context(viewport={"width": 1280, "height": 900})
    context.set_default_timeout(60_000)
    context.complaints = []
    context.on("weberror", lambda error: context.complaints.append(str(error.error)))
    context.on("console", lambda message: context.complaints.append(message.text))
    yield context
    context.close()


@pytest.fixture(scope="package")
def demo(tmp_path_factory):
    """The folder of a tuned result."""
    folder = tmp_path_factory.mktemp("demo")
    ranktune.demo(engine="embedded", out=folder, now="2025-01-01")
    return folder


@pytest.fixture(scope="package")
def marked_up(tmp_path_factory):
    return with_markup(tmp_path_factory.mktemp("markup"))


@pytest.fixture(scope="package")
def marked_up_result(marked_up, tmp_path_factory):
    folder = tmp_path_factory.mktemp("compared")
    options = {"collection": marked_up, "engine": "embedded", "fields": "text"}
    ranktune.compare({"k1": 0.2}, {"k1": 50, "b": 0}, out=folder, **options)
    return folder
