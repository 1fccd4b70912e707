import json
import resource
import subprocess
import sys

import pytest
from ranktune.errors import InputError
from ranktune.report.saved import FORMAT, RESULT_FILES, read_result, write_result

WRITER = """
import json, os, sys
from pathlib import Path
from ranktune.report.saved import write_result
left = int(sys.argv[2])
def die_at_a_step(event, arguments):
    global left
    if event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir") and (left := left - 1) == 0:
        os.kill(os.getpid(), 9)
files = json.loads(sys.stdin.read())
sys.addaudithook(die_at_a_step)
write_result(Path(sys.argv[1]), files)
"""


def files_of(run, names=RESULT_FILES):
    saved = {"format": FORMAT, "kind": "tune", "files": names, "run": run}
    return dict.fromkeys(names, run) | {"result.json": json.dumps(saved)}


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.is_file()}


def write_elsewhere(folder, files, dies_at=0, **options):
    command = [sys.executable, "-c", WRITER, folder, str(dies_at)]
    return subprocess.run(
        command, input=json.dumps(files), text=True, capture_output=True, **options
    )


def test_a_kill_at_any_step_leaves_one_whole_result(tmp_path):
    old, new = files_of("old"), files_of("new", ("trials.csv", "report.html", "result.json"))
    (tmp_path / "notes.txt").write_text("mine")
    outcomes = []
    for step in range(1, 200, 3):
        write_result(tmp_path, old)
        assert {path.name for path in tmp_path.iterdir()} == {*old, "notes.txt"}
        finished = write_elsewhere(tmp_path, new, step).returncode == 0
        outcomes.append(read_result(tmp_path)["run"])
        assert contents(tmp_path) == {"old": old, "new": new}[outcomes[-1]] | {"notes.txt": "mine"}
        if finished:
            break
    assert outcomes[0] == "old"
    assert outcomes[-2:] == ["new", "new"]


def test_running_out_of_space_leaves_the_earlier_result(tmp_path):
    write_result(tmp_path, files_of("old"))
    failed = write_elsewhere(
        tmp_path,
        files_of("new") | {"report.html": "x" * 2_000_000},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000)),
    )
    assert "Any earlier result there is as it was" in failed.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files_of("old")


def test_a_users_own_file_is_never_overwritten(run, recipes, tmp_path):
    (tmp_path / "query.json").write_text("mine")
    refusal = run("tune", "--collection", recipes, "--engine", "embedded", "--out", ".", status=2)
    assert "query.json is not from an earlier ranktune result" in refusal.stderr
    assert contents(tmp_path) == {"query.json": "mine"}


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "result.json").write_text(json.dumps({"format": FORMAT + 1, "kind": "tune"}))
    with pytest.raises(InputError, match="newer ranktune"):
        read_result(tmp_path)
