"""The package as users install it."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_a_wheel_holds_all_that_the_demo_needs(tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    script = "import ranktune.cli.main as m, sys; print(m.__file__, file=sys.stderr); m.main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "demo", "--engine", "embedded", "--json"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        capture_output=True,
        text=True,
    )
    assert done.stderr.startswith(str(tmp_path / "site"))
    assert json.loads(done.stdout)["queries"] >= 40
    assert (tmp_path / "site" / "ranktune_demo" / "recipes" / "corpus.jsonl").is_file()


def test_help_loads_no_heavy_library():
    script = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); "
    script += "import ranktune.__main__"
    done = subprocess.run([sys.executable, "-c", script, "--help"], capture_output=True, text=True)
    assert "ranktune.cli.tune" in done.stdout.split()
    assert not {"numpy", "numba", "pandas", "elastic_transport"} & set(done.stdout.split())
