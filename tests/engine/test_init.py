import shutil
import tomllib
from pathlib import Path

import ranktune


def saved(path="ranktune.toml"):
    return tomllib.loads(Path(path).read_text())


def test_the_file_stands_for_the_flags(run, run_json, recipes):
    flags = ("--collection", recipes, "--engine", "embedded", "--set", "title.boost=2")
    direct = run_json("eval", *flags, "--metric", "AP")["metrics"]
    run("init", *flags, "--metric", "AP")
    assert saved()["fields"] == ["title", "text"]
    assert run_json("eval")["metrics"] == direct


def test_an_existing_file_is_kept_unless_forced(run):
    run("init", "--seed", "3")
    assert "--force" in run("init", "--seed", "4", status=2).stderr
    run("init", "--force", "--analyzer", "english")
    assert saved() == {"seed": 3, "analyzer": "english"}


def test_no_password_is_saved(run):
    assert "hunter2" not in run("init", "--engine", "https://ann:hunter2@127.0.0.1:9200").output
    assert saved() == {"engine": "https://127.0.0.1:9200"}


def test_bad_options_write_nothing(run, recipes):
    for flags in (("--fields", "titel"), ("--sweep", "b=0:2:1"), ("--metric", "nDGC@10")):
        run("init", "--collection", recipes, *flags, status=2)
    assert not Path("ranktune.toml").exists()


def test_paths_start_from_the_file(recipes, tmp_path):
    shutil.copytree(recipes, tmp_path / "data")
    ranktune.init(tmp_path / "data", path=tmp_path / "ranktune.toml")
    assert saved(tmp_path / "ranktune.toml")["collection"] == "data"
    ranktune.init(path=tmp_path / "data" / "ranktune.toml")
    assert saved(tmp_path / "data" / "ranktune.toml")["collection"] == "."
