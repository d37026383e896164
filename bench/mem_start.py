"""What igt mem adds to whole runs that are short, once its cache is warm."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from figures import Figure
from mem_cost import WORKLOADS, Times, igt_mem, ratio_figure
from turns import PATIENCE_SECONDS, Setup, require_modules

SUITE_TURNS = 2


def caches_in(folder: Path) -> dict[str, str]:
    names = ("TRITON_CACHE_DIR", "CUPY_CACHE_DIR", "XDG_CACHE_HOME", "CUDA_CACHE_PATH")
    return {name: str(folder / name) for name in names}


def run_ns(command: Sequence[str], more: dict[str, str], status: int = 0) -> float:
    start_ns = time.monotonic_ns()
    done = subprocess.run(
        command, capture_output=True, timeout=PATIENCE_SECONDS, env=os.environ | more, check=False
    )
    if done.returncode != status:
        raise RuntimeError(f"{command} ended with {done.returncode}: {done.stdout + done.stderr!r}")
    return time.monotonic_ns() - start_ns


def whole_runs(setup: Setup, folder: Path, command: Sequence[str], turns: int) -> Times:
    commands = {
        "native": command,
        "inline": [*igt_mem(setup, "--check=inline")(folder), *command],
        "exact": [*igt_mem(setup)(folder), *command],
    }
    times: Times = {name: [] for name in commands}
    for _ in range(turns):
        for name, words in commands.items():
            times[name].append(
                run_ns(words, caches_in(folder / ("native" if name == "native" else "igt")))
            )
    return times


def warm_start(setup: Setup) -> Iterator[Figure]:
    demo = [setup.path("bin/gaussian_demo"), "--size", "512"]
    with tempfile.TemporaryDirectory() as folder:
        whole_runs(setup, Path(folder), demo, 1)
        times = whole_runs(setup, Path(folder), demo, setup.runs)
    for check in ("inline", "exact"):
        figure = ratio_figure(f"{check} / native: a whole run of the demo", times, check, "native")
        yield replace(figure, at_most=1.1)


def kernel_suite(setup: Setup) -> Iterator[Figure]:
    require_modules("pytest", "triton", "cupy")
    suite = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-c", os.devnull]
    suite.append(str(WORKLOADS / "kernel_suite.py"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        native_caches, igt_caches = (caches_in(folder / each) for each in ("native", "igt"))
        seeded = [*igt_mem(setup)(folder), *suite]
        first = {
            "native": [run_ns(suite, native_caches)],
            "exact": [run_ns(seeded, igt_caches | {"SEED_OVERRUN": "1"}, 1)],
        }
        errors = json.loads((folder / "mem.json").read_text())["errors"]
        times = whole_runs(setup, folder, suite, SUITE_TURNS)
    source = (WORKLOADS / "triton_library.py").read_text().splitlines()
    lines = {source[error["line"] - 1].split("# ")[-1] for error in errors}
    yield Figure("the seeded overrun is found by its line", lines == {"the seeded overrun"}, 1)
    yield replace(
        ratio_figure("exact / native: a suite's first run", first, "exact", "native"), at_most=2
    )
    for check in ("inline", "exact"):
        figure = ratio_figure(f"{check} / native: a suite's later runs", times, check, "native")
        yield replace(figure, at_most=2)
