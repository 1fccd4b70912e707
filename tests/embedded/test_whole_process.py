import os
import subprocess
import sys

from pytest import approx  # noqa: PT013


def test_the_embedded_engine_gives_the_engines_ndcg_on_cranfield(run_json, shared):
    flags = ("--collection", shared / "collections/cranfield", "--analyzer", "english")
    result = run_json("eval", *flags, "--engine", "embedded")
    assert result["metrics"]["nDCG@10"] == approx(0.3616, abs=5e-5)


def test_embedded_eval_loads_no_heavy_library(recipes, tmp_path):
    command = ["-X", "importtime", "-m", "ranktune", "eval", "--engine", "embedded"]
    done = subprocess.run(
        [sys.executable, *command, "--collection", recipes],
        env={**os.environ, "RANKTUNE_CACHE": str(tmp_path)},
        capture_output=True,
        check=True,
        text=True,
    )
    loaded = set(done.stderr.split())
    assert "ranktune.index.embedded" in loaded
    assert not loaded & {"numba", "pandas", "scipy", "elasticsearch", "pyarrow", "rich"}
