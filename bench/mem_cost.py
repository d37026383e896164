"""What igt mem costs, beside compute-sanitizer and Oclgrind."""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from figures import Figure, paired_ratio
from turns import Run, Setup, Tool, Unavailable, no_tool, require_modules

KERNELS = ["streaming", "strided", "stencil", "matrix"]
# The checks were designed on those four, and on none of the rest.
CUDA_KERNELS = [*KERNELS, "transpose", "histogram", "n-body", "sparse product", "list walk"]
CUDA_KERNELS += ["tree search", "wmma", "CUB sort", "CUB scan", "CUB reduce"]
COMPILED_KERNELS = ["Triton matmul", "Triton attention", "Triton layer norm", "Inductor gate"]
COMPILED_KERNELS += ["Inductor softmax", "CuPy hypot", "CuPy max", "CuPy take"]
WORKLOADS = Path(__file__).parent / "workloads"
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
        others = [each for each in report["kernels"] if each["check"] != "inline"]
        if (run.folder / "results").exists() and name == "exact":
            # PyTorch's own kernels only make the inputs.
            others = [each for each in others if "at::" not in each["name"]]
            if others:
                raise RuntimeError(f"some kernels got no inline checks: {others}")


@contextmanager
def started_together(
    commands: Mapping[str, Sequence[str]], tools: Mapping[str, Tool]
) -> Iterator[dict[str, Run]]:
    with ExitStack() as stack:
        runs = {name: stack.enter_context(Run(tools[name], commands[name])) for name in commands}
        yield runs
        for run in runs.values():
            run.stop()
        for name, run in runs.items():
            finish(name, run)


@contextmanager
def side_by_side(
    commands: Mapping[str, Sequence[str]], tools: Mapping[str, Tool]
) -> Iterator[dict[str, Run]]:
    with started_together(commands, tools) as runs:
        for run in runs.values():
            run.answer()
        yield runs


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


def sanitizer(_: Path) -> list[str]:
    return [peer("compute-sanitizer"), "--tool=memcheck", "--error-exitcode=1"]


def time_kernels(setup: Setup, runs: dict[str, Run], names: Sequence[str]) -> dict[str, Times]:
    return {name: take_turns(runs, setup.runs, i * KERNEL_STEP) for i, name in enumerate(names)}


def differing(runs: dict[str, Run], names: Sequence[str], other: str = "exact") -> list[str]:
    """The kernels whose results under igt are not the native ones, bit for bit."""
    native, exact = ((runs[each].folder / "results").read_text() for each in ("native", other))
    return [name for name, a, b in zip(names, native.split(), exact.split(), strict=True) if a != b]


def ratios(all_times: dict[str, Times], top: str, bottom: str, where: str) -> list[Figure]:
    return [
        ratio_figure(f"{top} / {bottom}: {name}{where}", times, top, bottom)
        for name, times in all_times.items()
        if top in times
    ]


def mean_of(figures: Sequence[Figure], where: str) -> Figure:
    name = f"{figures[0].name.split(':')[0]}: geometric mean of {len(figures)}{where}"
    return Figure(name, statistics.geometric_mean(each.value for each in figures))


def kernel_figures(all_times: dict[str, Times], where: str) -> Iterator[Figure]:
    slowdowns = ratios(all_times, "exact", "native", where)
    yield from (replace(each, at_most=5) for each in slowdowns)
    yield replace(mean_of(slowdowns, where), at_most=2)
    for other, target in (("sanitizer", 20), ("compiled-in sanitizer", 3)):
        yield replace(mean_of(ratios(all_times, other, "exact", where), where), at_least=target)
    yield replace(mean_of(ratios(all_times, "guard", "native", where), where), at_most=1.1)
    without_ptx = ratios(all_times, "sanitizer", "exact --no-inline", where)
    yield from (replace(each, at_least=1) for each in without_ptx)


def cuda_kernels(setup: Setup) -> Iterator[Figure]:
    require_modules("torch", "triton", "cupy")
    tools: dict[str, Tool] = {
        "native": no_tool,
        "guard": igt_mem(setup, "--check=guard"),
        "exact": igt_mem(setup),
        "exact --no-inline": igt_mem(setup, "--no-inline"),
        "sanitizer": sanitizer,
    }
    with ExitStack() as stack:
        # The toolkit that compiles the checks in must be that of compute-sanitizer.
        built = stack.enter_context(tempfile.TemporaryDirectory()) + "/kernels"
        nvcc = [peer("nvcc"), "-O2", "-arch=native", "-Xptxas=-sanitize=memcheck", "-o", built]
        building = stack.enter_context(subprocess.Popen([*nvcc, WORKLOADS / "cuda_kernels.cu"]))
        script = [sys.executable, str(WORKLOADS / "compiled_kernels.py")]
        with side_by_side(dict.fromkeys(tools, script), tools) as runs:
            compiled = time_kernels(setup, runs, COMPILED_KERNELS) if not building.wait() else {}
            changed = differing(runs, COMPILED_KERNELS)
        if not compiled:
            raise RuntimeError("nvcc failed")
        for live in LIVE_ALLOCATIONS:
            commands = dict.fromkeys(tools, [setup.path("bench/cuda_kernels"), str(live)])
            commands["compiled-in sanitizer"] = [built, str(live)]
            with side_by_side(commands, tools | {"compiled-in sanitizer": sanitizer}) as runs:
                times = time_kernels(setup, runs, CUDA_KERNELS)
                changed += differing(runs, CUDA_KERNELS)
            yield from kernel_figures(times | compiled, f", {live} allocations")
    yield Figure("kernels whose results changed", len(changed), at_most=0, detail=str(changed))


def model_steps(setup: Setup) -> Iterator[Figure]:
    require_modules("timm", "flax", "optax")
    native_and_inline: dict[str, Tool] = {
        "native": no_tool,
        "inline": igt_mem(setup, "--check=inline"),
    }
    of_each_access = {"exact": igt_mem(setup), "sanitizer": sanitizer}
    steps = {
        "ResNet-50": (["model_steps.py", "resnet"], native_and_inline, 1.5),
        "flax": (["model_steps.py", "flax"], native_and_inline, 3),
        "launch-bound": (["torch_live_step.py", "10000"], native_and_inline | of_each_access, None),
    }
    with ExitStack() as stack:
        started = {
            name: stack.enter_context(
                started_together(
                    dict.fromkeys(tools, [sys.executable, str(WORKLOADS / script), word]), tools
                )
            )
            for name, ((script, word), tools, _) in steps.items()
        }
        for run in (run for runs in started.values() for run in runs.values()):
            run.answer()
        for name, runs in started.items():
            times = {f"{name} step": take_turns(runs, setup.runs)}
            yield replace(ratios(times, "inline", "native", "")[0], at_most=steps[name][2])
            yield from (replace(f, at_least=1) for f in ratios(times, "sanitizer", "exact", ""))


def opencl_kernels(setup: Setup) -> list[Figure]:
    workload = [setup.path("bench/opencl_kernels")]
    oclgrind = [peer("oclgrind")]
    figures = []
    tools: dict[str, Tool] = {
        "native": no_tool,
        "igt": igt_mem(setup),
        "Oclgrind": lambda _: oclgrind,
    }
    with side_by_side(dict.fromkeys(tools, workload), tools) as runs:
        for i, kernel in enumerate(KERNELS):
            for name, turns in (("igt", setup.runs), ("Oclgrind", SLOW_TURNS)):
                times = take_turns(
                    {key: runs[key] for key in ("native", name)}, turns, i * KERNEL_STEP
                )
                figures.append(ratio_figure(f"{name} / native: {kernel}", times, name, "native"))
                figures[-1].at_most = 1.3 if name == "igt" else None
    return figures
