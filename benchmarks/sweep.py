"""Whole `ranktune tune` commands against the engine loop, in one run on one engine.

A sweep's time is the command's extra wall time over the same command on four settings, so
cross-validation and writing the files count.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from engine_loop import running, seconds_a_trial
from ranktune.api.session.opening import open_session
from ranktune.config import build_options

COLLECTIONS = Path(os.environ.get("RANKTUNE_SHARED", "../shared"), "collections")
GRID = {"k1": "0.1:4:0.1", "b": "0:1:0.05", "title.boost": "0.5:5:0.5", "tie_breaker": "0:0.9:0.1"}
FOUR = {"k1": "1.2,1.3", "b": "0.7,0.75"}
TEN_THOUSAND = GRID | {"k1": "0.3:3:0.3", "b": "0.1:1:0.1"}


class Run(NamedTuple):
    seconds: float
    megabytes: float
    printed: str


def command(*arguments: str, status: int = 0) -> Run:
    started = time.perf_counter()
    line = [sys.executable, "-m", "ranktune", *arguments]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        printed = process.stdout.read().decode()
        _, ending, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(ending) != status:
        raise RuntimeError(f"This failed: {' '.join(line)}")
    return Run(time.perf_counter() - started, usage.ru_maxrss / 1024, printed)


def tune(options: dict[str, str], sweep: dict[str, str]) -> Run:
    flags = [f"--{name}={value}" for name, value in options.items()]
    flags += [f"--sweep={name}={values}" for name, values in sweep.items()]
    with tempfile.TemporaryDirectory() as out:
        return command("tune", *flags, "--out", out, "--json")


def prepared(name: str, url: str) -> tuple[dict[str, str], float]:
    options = {"collection": str(COLLECTIONS / name), "engine": url}
    options |= {"analyzer": "english", "fields": "title,text"}
    tune(options, FOUR)  # Compiles the kernel, if this is its first run.
    with open_session(build_options(options | {"sweep": GRID})) as session:
        # A new JVM takes half a minute to reach its speed.
        return options, seconds_a_trial(session, warm_up=30)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", help="a URL; by default a local engine is started")
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    repeats = range(arguments.repeats)
    with running(arguments.engine) as url:
        print(
            "| Collection | Engine loop | 84,000 settings | 4 settings | Times as fast | Memory |"
        )
        print("|---|---|---|---|---|---|")
        for name in ("cranfield", "cisi", "scifact"):
            options, trial = prepared(name, url)
            pairs = [(tune(options, GRID), tune(options, FOUR)) for _ in repeats]
            large, small = (
                statistics.median(run.seconds for run in side) for side in zip(*pairs, strict=True)
            )
            tried = json.loads(pairs[0][0].printed)["settings_tried"]
            print(
                f"| {name} | {trial:.3f} s a setting | {large:.2f} s | {small:.2f} s | "
                f"{tried * trial / (large - small):,.0f} | {pairs[0][0].megabytes:.0f} MB |",
                flush=True,
            )
        runs = sorted(tune(options, TEN_THOUSAND) for _ in repeats)
        whole = runs[len(runs) // 2]
        print(f"\nA whole tune of 10,000 settings on {name}: {whole.seconds:.2f} s, ", end="")
        print(f"or {whole.seconds / trial:.1f} trials. {json.loads(whole.printed)['seconds']}")
    for flags, status in ((["--help"], 0), (["tune", "--help"], 0), (["tune", "--swep"], 2)):
        seconds = statistics.median(command(*flags, status=status).seconds for _ in repeats)
        print(f"`ranktune {' '.join(flags)}`: {seconds:.2f} s")


if __name__ == "__main__":
    main()
