"""Parallel jobs: the cost of adding up many ranks, and whether the straggler is found."""

import json
import os
import resource
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

from figures import Figure, paired_ratio
from turns import PATIENCE_SECONDS, Setup, Unavailable

RANKS, FEWER_RANKS, LAUNCHES = 1000, 100, 100_000
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", "8"]
MPIRUN += ["--mca", "btl", "self,vader", "--mca", "mpi_yield_when_idle", "1"]


def summarize(setup: Setup, traces: list[Path]) -> tuple[float, float, int]:
    """Seconds, seconds of CPU and peak bytes, with nothing in the page cache."""
    for trace in traces:
        with trace.open("rb") as stream:
            os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    start = time.monotonic()
    with tempfile.TemporaryFile() as output:
        words = [setup.path("bin/igt"), "report", "--format=json", *map(str, traces)]
        process = subprocess.Popen(words, stdout=output, stderr=subprocess.DEVNULL)
        usage: resource.struct_rusage = os.wait4(process.pid, 0)[2]
        seconds = time.monotonic() - start
        output.seek(0)
        if json.load(output)["totals"]["kernels"] != len(traces) * LAUNCHES:
            raise RuntimeError("the summary lacks launches")
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


def many(setup: Setup) -> list[Figure]:
    cores, maker = len(os.sched_getaffinity(0)), setup.path("bench/make_trace")
    with tempfile.TemporaryDirectory(dir=setup.build) as folder, ThreadPoolExecutor(cores) as pool:
        traces = [Path(folder, f"{rank}.igt") for rank in range(RANKS)]
        commands = [[maker, str(LAUNCHES), str(path), path.stem, str(RANKS)] for path in traces]
        list(pool.map(subprocess.check_call, commands))
        os.sync()
        pairs = [
            (summarize(setup, traces), summarize(setup, traces[:FEWER_RANKS]))
            for _ in range(min(setup.runs, 3))
        ]
    whole, part = ([each[0] for each in side] for side in zip(*pairs, strict=True))
    value, interval = paired_ratio(whole, part)
    busy = fmean(cpu / seconds for (seconds, cpu, _), _ in pairs)
    name = "Summary of 1,000 ranks of 100,000 launches"
    detail = f"{fmean(whole):.1f} s and {fmean(part):.2f} s"
    return [
        Figure(f"{name} / of 100 ranks", value, None, 12, interval, detail),
        Figure(f"{name}, share of the cores used", busy / cores, 0.8, detail=f"{cores} cores"),
        Figure(f"{name}, peak MB", max(each[0][2] for each in pairs) / 1e6, at_most=1000),
    ]


def stragglers_of(setup: Setup, cores: list[int], *change: str) -> list[int]:
    with tempfile.TemporaryDirectory() as folder:
        igt = setup.path("bin/igt")
        program = [setup.path("tests/mpi_steps"), "200", "200000", "0", *change]
        words = [*MPIRUN, igt, "prof", "-q", "--mode=trace", "-o", f"{folder}/%r.igt", *program]
        words = ["taskset", "-c", ",".join(map(str, cores)), *words]
        subprocess.run(words, check=True, capture_output=True, timeout=PATIENCE_SECONDS)
        traces = map(str, Path(folder).iterdir())
        report = json.loads(subprocess.check_output([igt, "report", "--format=json", *traces]))
    return [each["rank"] for each in report["job"]["stragglers"]]


def straggler(setup: Setup) -> list[Figure]:
    """PoCL's device is a core, and the cores of a shared machine differ. Equal ranks take one."""
    if shutil.which("mpirun") is None:
        raise Unavailable("there is no mpirun")
    figures = []
    cores = sorted(os.sched_getaffinity(0))
    for where, chosen, target in (("one core", cores[-1:], 0.95), ("any core", cores, None)):
        found = quiet = 0
        for run in range(setup.runs):
            found += stragglers_of(setup, chosen, str(run % 8), "kernel=110") == [run % 8]
            quiet += stragglers_of(setup, chosen) == []
        detail = f"of {setup.runs} runs of 8 ranks on {where}"
        for name, count in (
            ("A rank slowed by 10% is the one straggler", found),
            ("With none slowed, none is", quiet),
        ):
            figures.append(Figure(name, count / setup.runs, target, detail=detail))
    return figures
