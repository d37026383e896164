"""What counters cost: PM sampling beside no tool, and exact values beside ncu."""

import subprocess
import time
from collections import defaultdict
from statistics import fmean, median

from figures import Figure, paired_ratio
from mix_runs import EXACT, MIX, require_pytorch, timed, under_igt, under_ncu
from overhead import describe, time_defaults
from turns import Setup

ROUNDS = 40
PAIRS_WITH_NCU = 2  # each takes most of a minute


def start_and_exit(setup: Setup) -> Figure:
    seconds: dict[str, list[float]] = defaultdict(list)
    for mode in ["trace", "poll"] * 5:
        start = time.monotonic()
        words = [setup.path("bin/igt"), "prof", "--no-save", "--mode", mode]
        subprocess.run([*words, "gaussian_demo", "--size=512"], capture_output=True, check=True)
        seconds[mode].append(time.monotonic() - start)
    trace, poll = median(seconds["trace"]), median(seconds["poll"])
    detail = f"s for a small gaussian_demo, medians of 5: trace {trace:.2f}, poll {poll:.2f}"
    return Figure("Seconds that PM sampling adds to start and exit", poll - trace, detail=detail)


def poll_cost(setup: Setup) -> list[Figure]:
    require_pytorch()
    # A turn of the mix is about as long as a window, so that most of its kernels are sampled.
    timings = time_defaults(setup, MIX, 10, 1, {})
    value, interval = paired_ratio(timings.ns["igt"], timings.ns["alone"])
    name, detail = (
        "Kernel mix, time under PM sampling / alone",
        describe(timings, "ms a round", 1e6),
    )
    return [Figure(name, value, None, 1.05, interval, detail, timings.ns), start_and_exit(setup)]


def exact_cost(setup: Setup) -> list[Figure]:
    alone = timed([], ROUNDS)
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
        f"s: alone {alone.whole_s:.1f}, igt {mean['igt']:.1f}, ncu {mean['ncu limited']:.1f}; "
        f"{count} launches measured by each, {report['counters']['passes']} passes"
    )
    limited, limited_interval = paired_ratio(seconds["ncu limited"], seconds["igt"])
    replay, replay_interval = paired_ratio(seconds["ncu replay"], seconds["igt replay"])
    return [
        Figure("Ten metrics, whole run, ncu / igt", limited, 2, None, limited_interval, whole),
        Figure(
            "Kernel replay of those launches, ncu / igt",
            replay,
            1.5,
            interval=replay_interval,
            detail=f"s for the rounds: igt {mean['igt replay']:.2f}, ncu {mean['ncu replay']:.2f}",
            samples=seconds,
        ),
    ]
