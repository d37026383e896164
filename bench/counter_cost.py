"""What counters cost: polling beside no tool, and exact values beside ncu."""

import contextlib
import itertools
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import Any

from figures import Figure, paired_ratio
from mix_runs import EXACT, KERNELS, MIX, require_pytorch, timed, under_igt, under_ncu
from turns import Run, Setup, Tool, no_tool

ROUNDS = 40
PAIRS_WITH_NCU = 2  # each takes half a minute

# After a turn under polling: its last burst must not fall into another's turn.
REST_SECONDS = 0.7


def polled_share(report: dict[str, Any]) -> float:
    rows = [row for row in report["kernels"] if "sm_utilization" in row.get("metrics", {})]
    polled = sum(row["metrics"]["sm_utilization"]["launches"] for row in rows)
    return float(polled / max(sum(row["calls"] for row in rows), 1))


def slowdown(
    setup: Setup, name: str, workload: Sequence[str], operations: int, sets: int
) -> Figure:
    """Only one process can poll a GPU, so the sets of processes come one after another."""
    tools: dict[str, Tool] = {
        "alone": no_tool,
        "trace": setup.igt,
        "poll": partial(setup.igt_with, options=["--require-metrics"]),
    }
    orders = itertools.cycle(itertools.permutations(tools))
    ns: dict[str, list[float]] = defaultdict(list)
    shares = []
    for _ in range(sets):
        with contextlib.ExitStack() as stack:
            runs = {who: stack.enter_context(Run(tool, workload)) for who, tool in tools.items()}
            for run in runs.values():
                run.answer()
            time.sleep(2 * REST_SECONDS)
            for _ in range(-(-setup.runs // sets)):
                for who in next(orders):
                    ns[who].append(runs[who].time_ns(operations) / operations)
                    time.sleep(REST_SECONDS if who == "poll" else 0)
            for finish in (Run.stop, Run.wait):
                for run in runs.values():
                    finish(run)
            report = runs["poll"].whole_report()
            shares.append(polled_share(report))
    value, interval = paired_ratio(ns["poll"], ns["alone"])
    times = ", ".join(f"{who} {fmean(each) / 1e3:.2f}" for who, each in ns.items())
    detail = (
        f"us: {times}; {fmean(shares):.0%} of launches polled; {len(ns['poll'])} turns each in "
        f"{sets} sets of processes on {report['devices'][0]['name']}"
    )
    return Figure(f"{name}, time under polling / alone", value, None, None, interval, detail, ns)


def start_and_exit(setup: Setup) -> Figure:
    seconds: dict[str, list[float]] = defaultdict(list)
    for mode in ["trace", "poll"] * 5:
        start = time.monotonic()
        words = [setup.path("bin/igt"), "prof", "--no-save", "--mode", mode]
        subprocess.run([*words, "gaussian_demo", "--size=512"], capture_output=True, check=True)
        seconds[mode].append(time.monotonic() - start)
    trace, poll = median(seconds["trace"]), median(seconds["poll"])
    detail = f"s for a small gaussian_demo, medians of 5: trace {trace:.2f}, poll {poll:.2f}"
    return Figure("Seconds that polling adds to start and exit", poll - trace, detail=detail)


def poll_cost(setup: Setup) -> list[Figure]:
    require_pytorch()
    # A turn of the mix is about as long as a burst, so that most of its kernels are polled.
    kernels = slowdown(setup, "Kernel mix", MIX, 10, 1)
    kernels.at_most = 1.05
    step = [sys.executable, str(Path(__file__).parent / "workloads" / "torch_step.py")]
    return [
        kernels,
        slowdown(setup, "PyTorch step", step, 30, 2),
        slowdown(setup, "CUDA loop", [setup.path("bench/cuda_loop")], 80_000, 4),
        start_and_exit(setup),
    ]


def exact_cost(setup: Setup) -> list[Figure]:
    alone = timed([], ROUNDS)
    every_launch = under_ncu([], ROUNDS, [])[0].whole_s
    seconds: dict[str, list[float]] = defaultdict(list)
    for _ in range(PAIRS_WITH_NCU):
        times, report, _ = under_igt(setup, EXACT, ROUNDS)
        seconds["igt"].append(times.whole_s)
        count = report["counters"]["measured_launches"]
        same_launches = f"--launch-count={count}"
        times = under_ncu([same_launches, "--cache-control=none"], ROUNDS, [])[0]
        seconds["ncu limited"].append(times.whole_s)
        seconds["ncu replay"].append(times.rounds_s)
        times = under_igt(setup, [*EXACT, same_launches, "--replay=kernel"], ROUNDS)[0]
        seconds["igt replay"].append(times.rounds_s)
    mean = {name: fmean(each) for name, each in seconds.items()}
    whole = (
        f"s: alone {alone.whole_s:.1f}, igt {mean['igt']:.1f} ({count} launches measured, "
        f"{report['counters']['passes']} passes), ncu {every_launch:.1f} ({ROUNDS * KERNELS})"
    )
    limited, limited_interval = paired_ratio(seconds["ncu limited"], seconds["igt"])
    replay, replay_interval = paired_ratio(seconds["ncu replay"], seconds["igt replay"])
    return [
        Figure("Ten metrics, whole run, ncu / igt", every_launch / mean["igt"], 10, detail=whole),
        Figure(
            "The same with ncu limited to as many launches",
            limited,
            interval=limited_interval,
            detail=f"s: ncu {mean['ncu limited']:.1f}",
        ),
        Figure(
            "Kernel replay of those launches, ncu / igt",
            replay,
            1.5,
            interval=replay_interval,
            detail=f"s for the rounds: igt {mean['igt replay']:.2f}, ncu {mean['ncu replay']:.2f}",
            samples=seconds,
        ),
    ]
