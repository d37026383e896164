"""The time that igt adds to a program, beside its peer, and the size of its file."""

import contextlib
import itertools
import random
import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from figures import Figure, paired_ratio
from turns import Run, Setup, Tool, Unavailable, no_tool, require_modules

# After a turn under PM sampling: its last window must not fall into another's turn.
REST_SECONDS = 0.7

Contestants = dict[str, tuple[Tool, Sequence[str]]]


@dataclass
class Schedule:
    operations: int  # in a turn
    turns: int  # of each run
    side_by_side: int  # sets of runs that start together, to save time


@dataclass
class Timings:
    ns: dict[str, list[float]]  # an operation, for each run of each contestant
    trace_bytes: list[float]  # a launch
    launches: float = 0  # an operation
    device: str = ""
    sampled: float = 0  # the share of launches

    def take_report(self, run: Run) -> None:
        report = run.whole_report()
        launches = report["totals"]["kernels"]
        self.trace_bytes.append((run.folder / "trace.igt").stat().st_size / launches)
        self.launches = launches / run.operations
        self.device = report["devices"][0]["name"]
        self.sampled = sampled_share(report)


def nsys(folder: Path) -> list[str]:
    """Nsight Systems at its cheapest: the CUDA trace, and no CPU sampling."""
    bundled = Path("/opt/nvidia").glob("nsight-*/*/host/target-linux-*/nsys")
    path = shutil.which("nsys") or next(map(str, bundled), None)
    if path is None:
        raise Unavailable("nsys is not installed")
    options = ["--trace=cuda", "--sample=none", "--cpuctxsw=none", "--output", str(folder / "nsys")]
    return [path, "profile", *options]


def time_one_set(runs: dict[str, Run], schedule: Schedule, first: int, timings: Timings) -> None:
    """The runs take turns, in an order that changes, so that drift hits them all alike."""
    orders = list(itertools.permutations(runs))
    if len(runs) > 3:  # the first few would all start alike
        random.Random(0).shuffle(orders)
    spent_ns = dict.fromkeys(runs, 0)
    for turn in range(first, first + schedule.turns):
        for name in orders[turn % len(orders)]:
            spent_ns[name] += runs[name].time_ns(schedule.operations)
    for name, total_ns in spent_ns.items():
        timings.ns[name].append(total_ns / (schedule.turns * schedule.operations))


def compare(
    contestants: Contestants,
    count: int,
    schedule: Schedule,
    prepare: Callable[[str, Run, int], None] = lambda *_: None,
) -> Timings:
    """Each of the `count` sets has a fresh process for each contestant. `prepare` gets its name,
    run and pid, once it has warmed up."""
    timings = Timings(defaultdict(list), [])
    for done in range(0, count, schedule.side_by_side):
        with contextlib.ExitStack() as stack:
            sets = [
                {name: stack.enter_context(Run(*how)) for name, how in contestants.items()}
                for _ in range(min(schedule.side_by_side, count - done))
            ]
            everyone = [run for runs in sets for run in runs.values()]
            with ThreadPoolExecutor(len(everyone)) as pool:
                named = [pair for runs in sets for pair in runs.items()]
                list(pool.map(lambda pair: prepare(pair[0], pair[1], pair[1].answer()[0]), named))
            for number, runs in enumerate(sets, done):
                time_one_set(runs, schedule, number, timings)
            for finish in (Run.stop, Run.wait):
                for run in everyone:
                    finish(run)
            for runs in sets:
                timings.take_report(runs["igt"])
    return timings


def describe(timings: Timings, unit: str, unit_ns: float) -> str:
    times = ", ".join(f"{name} {fmean(ns) / unit_ns:.2f}" for name, ns in timings.ns.items())
    sampled = f"; {timings.sampled:.0%} of launches sampled" if timings.sampled else ""
    return f"{unit}: {times}{sampled}; {len(timings.trace_bytes)} runs each on {timings.device}"


def added_ns(timings: Timings, tool: str) -> list[float]:
    return [ns - bare for ns, bare in zip(timings.ns[tool], timings.ns["alone"], strict=True)]


def added_time(name: str, timings: Timings, at_most: float, detail: str) -> list[Figure]:
    figures = []
    for who, target in (("igt", at_most), ("igt --mode trace", None)):
        value, interval = paired_ratio(added_ns(timings, who), added_ns(timings, "nsys"))
        title = f"{name}, time added by {who} / by nsys"
        figures.append(Figure(title, value, None, target, interval, detail, timings.ns))
    return figures


def file_size(name: str, timings: Timings) -> Figure:
    detail = f"the largest of {len(timings.trace_bytes)} files, API calls included"
    return Figure(f"{name}, bytes a launch", max(timings.trace_bytes), at_most=16, detail=detail)


def sampled_share(report: dict[str, Any]) -> float:
    rows = [row for row in report["kernels"] if "sm_utilization" in row.get("metrics", {})]
    sampled = sum(row["metrics"]["sm_utilization"]["launches"] for row in rows)
    return float(sampled / max(sum(row["calls"] for row in rows), 1))


def time_defaults(
    setup: Setup, workload: Sequence[str], operations: int, sets: int, peers: dict[str, Tool]
) -> Timings:
    """Gives a time for each turn. Only one process can sample a GPU, so the sets of processes come
    one after another."""
    tools: dict[str, Tool] = {
        "alone": no_tool,
        "igt": partial(setup.igt_with, options=["--require-metrics"]),
        "igt --mode trace": setup.igt,
        **peers,
    }
    orders = list(itertools.permutations(tools))
    random.Random(0).shuffle(orders)
    next_order = itertools.cycle(orders)
    timings = Timings(defaultdict(list), [])
    for _ in range(sets):
        with contextlib.ExitStack() as stack:
            runs = {who: stack.enter_context(Run(tool, workload)) for who, tool in tools.items()}
            for run in runs.values():
                run.answer()
            time.sleep(2 * REST_SECONDS)
            for _ in range(-(-setup.runs // sets)):
                for who in next(next_order):
                    timings.ns[who].append(runs[who].time_ns(operations) / operations)
                    time.sleep(REST_SECONDS if who == "igt" else 0)
            for finish in (Run.stop, Run.wait):
                for run in runs.values():
                    finish(run)
            runs["igt --mode trace"].whole_report()
            timings.take_report(runs["igt"])
    return timings


def against_nsys(setup: Setup, workload: Sequence[str], operations: int, sets: int) -> Timings:
    nsys(Path())  # fail before anything starts
    return time_defaults(setup, workload, operations, sets, {"nsys": nsys})


def torch_command(script: str = "bench/workloads/torch_step.py") -> list[str]:
    require_modules("torch")
    return [sys.executable, str(Path(__file__).parent.parent / script)]


def torch_step(setup: Setup) -> list[Figure]:
    timings = against_nsys(setup, torch_command(), 30, 2)
    detail = describe(timings, f"ms a step of {timings.launches:.0f} kernels", 1e6)
    return added_time("PyTorch step", timings, 0.4, detail)


def cuda_loop(setup: Setup) -> list[Figure]:
    timings = against_nsys(setup, [setup.path("bench/cuda_loop")], 80_000, 4)
    detail = describe(timings, "us a launch", 1e3)
    return [*added_time("CUDA loop", timings, 1, detail), file_size("CUDA loop", timings)]


def opencl_loop(setup: Setup) -> list[Figure]:
    loop = setup.path("bench/opencl_loop")
    contestants: Contestants = {
        "alone": (no_tool, [loop]),
        "igt": (setup.igt, [loop]),
        "events": (no_tool, [loop, "events"]),
    }
    timings = compare(contestants, setup.runs, Schedule(30_000, 3, 2))
    value, interval = paired_ratio(timings.ns["igt"], timings.ns["events"])
    name = "OpenCL loop, time under igt / timing itself with events"
    detail = describe(timings, "us a launch", 1e3)
    return [
        Figure(name, value, None, 1.15, interval, detail, timings.ns),
        file_size("OpenCL loop", timings),
    ]
