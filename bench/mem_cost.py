"""What igt mem costs, beside compute-sanitizer and Oclgrind."""

import json
import shutil
import statistics
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from figures import Figure, paired_ratio
from turns import Run, Setup, Tool, Unavailable, no_tool, require_modules

KERNELS = ["streaming", "strided", "stencil", "matrix"]
KERNEL_STEP = 1_000_000  # as in workloads/kernel_turns.h
LIVE_ALLOCATIONS = [10, 10_000]
TURN_NS = 30_000_000
SLOW_TURNS = 3  # where one turn takes over a second

Times = dict[str, list[float]]  # by contestant: the nanoseconds of one operation, in each turn


def peer(name: str) -> str:
    path = shutil.which(name) or shutil.which(name, path="/usr/local/cuda/bin")
    if not path:
        raise Unavailable(f"there is no {name}")
    return path


def igt_mem(setup: Setup, *options: str) -> Tool:
    return lambda folder: [setup.path("bin/igt"), "mem", "-o", str(folder / "mem.json"), *options]


def finish(name: str, run: Run) -> None:
    """A run under igt counts only where it got the check that it asked for, and was clean."""
    run.wait()
    if (run.folder / "mem.json").exists():
        report = json.loads((run.folder / "mem.json").read_text())
        check = name.split()[0]
        if report["run"].get("check", check) != check or not report["totals"]["launches"]:
            raise RuntimeError(f"{name} did not check the kernels: {report}")


@contextmanager
def side_by_side(tools: dict[str, Tool], workload: Sequence[str]) -> Iterator[dict[str, Run]]:
    with ExitStack() as stack:
        runs = {name: stack.enter_context(Run(tool, workload)) for name, tool in tools.items()}
        yield runs
        for run in runs.values():
            run.stop()
        for name, run in runs.items():
            finish(name, run)


def take_turns(runs: dict[str, Run], turns: int, base: int = 0) -> Times:
    """Each does about 30 ms of work in a turn, and at least one operation."""
    counts = {}
    for name, run in runs.items():
        first_ns = run.time_ns(base + 1)
        once_ns = first_ns if first_ns > 1e9 else run.time_ns(base + 1)
        counts[name] = max(1, TURN_NS // once_ns)
        turns = min(turns, SLOW_TURNS) if once_ns > 1e9 else turns
    times: Times = {name: [] for name in runs}
    for _ in range(turns):
        for name, run in runs.items():
            times[name].append(run.time_ns(base + counts[name]) / counts[name])
    return times


def means(times: Times) -> str:
    return ", ".join(f"{name} {statistics.mean(each) / 1e3:.0f} µs" for name, each in times.items())


def ratio_figure(name: str, times: Times, top: str, bottom: str) -> Figure:
    value, interval = paired_ratio(times[top], times[bottom])
    return Figure(name, value, interval=interval, detail=means(times), samples=times)


def cuda_figures(live: int, all_times: dict[str, Times]) -> list[Figure]:
    exact, guard = [], []
    for workload, times in all_times.items():
        where = f"{workload}, {live} allocations"
        exact.append(
            ratio_figure(f"compute-sanitizer / exact: {where}", times, "sanitizer", "exact")
        )
        exact[-1].at_least = 1
        guard.append(ratio_figure(f"guard / native: {where}", times, "guard", "native"))
        guard[-1].at_most = 1.1 if workload in KERNELS else None
    mean = statistics.geometric_mean(figure.value for figure in exact)
    name = f"compute-sanitizer / exact: geometric mean, {live} allocations"
    return [*exact, Figure(name, mean, at_least=3), *guard]


def cuda_kernels(setup: Setup) -> list[Figure]:
    sanitizer = [peer("compute-sanitizer"), "--tool=memcheck", "--error-exitcode=1"]
    tools: dict[str, Tool] = {
        "native": no_tool,
        "guard": igt_mem(setup, "--check=guard"),
        "exact": igt_mem(setup),
        "exact --no-shared": igt_mem(setup, "--no-shared"),
        "sanitizer": lambda _: sanitizer,
    }
    require_modules("torch")
    torch_step = str(Path(__file__).parent / "workloads" / "torch_live_step.py")
    times: dict[int, dict[str, Times]] = {live: {} for live in LIVE_ALLOCATIONS}
    for workload, names in (
        ([setup.path("bench/cuda_kernels")], KERNELS),
        ([sys.executable, torch_step], ["PyTorch step"]),
    ):
        with ExitStack() as stack:
            started = {
                live: stack.enter_context(side_by_side(tools, [*workload, str(live)]))
                for live in times
            }
            for run in (run for runs in started.values() for run in runs.values()):
                run.answer()
            for live, runs in started.items():
                for i, name in enumerate(names):
                    times[live][name] = take_turns(runs, setup.runs, i * KERNEL_STEP)
                    print(
                        f"{name}, {live}: {means(times[live][name])}", file=sys.stderr, flush=True
                    )
    return [figure for live, each in times.items() for figure in cuda_figures(live, each)]


def opencl_kernels(setup: Setup) -> list[Figure]:
    workload = [setup.path("bench/opencl_kernels")]
    oclgrind = [peer("oclgrind")]
    figures = []
    with side_by_side(
        {"native": no_tool, "igt": igt_mem(setup), "Oclgrind": lambda _: oclgrind}, workload
    ) as runs:
        for run in runs.values():
            run.answer()
        for i, kernel in enumerate(KERNELS):
            for name, turns in (("igt", setup.runs), ("Oclgrind", SLOW_TURNS)):
                times = take_turns(
                    {key: runs[key] for key in ("native", name)}, turns, i * KERNEL_STEP
                )
                figures.append(ratio_figure(f"{name} / native: {kernel}", times, name, "native"))
                figures[-1].at_most = 1.3 if name == "igt" else None
    return figures
