"""The manual's `sh` blocks and Python examples run as written, and its links and flags exist."""

import os
import re
import shlex
from pathlib import Path

import click
import pytest
from ranktune.cli.main import cli

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "ARCHITECTURE.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks_in(page, kind):
    return re.findall(rf"^```{kind}\n(.*?)^```", page.read_text(), re.M | re.S)


def programs_in(page):
    return [block for block in blocks_in(page, "python") if block.startswith("import ranktune\n")]


def commands_in(page, kind):
    lines = "".join(blocks_in(page, kind)).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("ranktune ")]


@pytest.mark.parametrize("page", [p for p in PAGES if commands_in(p, "sh")], ids=lambda p: p.name)
def test_the_commands_run(page, run, one_engine, tmp_path):
    for folder in ("qrels", "examples"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    # The suite's engine stands in for `auto`, so that no command has to start its own.
    for arguments in commands_in(page, "sh"):
        if arguments[0] == "engine":
            continue  # tests/engine/test_local.py runs these.
        if accepts(arguments, "--engine") and not {"--engine", "--run"} & set(arguments):
            models = {"pnorm", "tfidf-cosine", "--spelling", "--expand"}
            arguments += [] if models & set(arguments) else ["--engine", one_engine]
        if "recipes" in arguments or arguments[0] == "load":
            name = f"recipes-{os.getpid()}"
            arguments = [name if part == "recipes" else part for part in arguments]
            arguments += ["--index", name] * (arguments[0] == "load")
        assert run(*arguments).output


@pytest.mark.parametrize("page", [p for p in PAGES if programs_in(p)], ids=lambda p: p.name)
def test_the_python_examples_run(page, one_engine, tmp_path, monkeypatch):
    (tmp_path / "qrels").symlink_to(ROOT / "qrels")
    monkeypatch.chdir(tmp_path)
    for program in programs_in(page):
        if "engine=" not in program:
            program = program.replace('"qrels/recipes"', f'"qrels/recipes", engine="{one_engine}"')
        exec(program, names := {})
        assert names["result"].to_dict()


def command_of(arguments):
    command = cli
    while isinstance(command, click.Group):
        command, arguments = command.get_command(None, arguments[0]), arguments[1:]
    return command


def accepts(arguments, flag):
    return any(
        flag in option.opts + option.secondary_opts for option in command_of(arguments).params
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_flags_and_links_exist(page):
    for arguments in commands_in(page, "console"):
        flags = [part.partition("=")[0] for part in arguments if part.startswith("--")]
        assert [flag for flag in flags if not accepts(arguments, flag)] == []
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
