"""What each piece of advice says that it saves, against what its fix does save."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from figures import Figure
from turns import Setup, require_modules

MOST_RUNS = 5
TORCH_LOOP = [sys.executable, str(Path(__file__).parent / "workloads" / "torch_naive.py")]
DEMO_PATTERNS = ("alloc-in-loop", "tiny-copies", "needless-sync")


def profile(setup: Setup, command: list[str]) -> dict[str, Any]:
    igt = [setup.path("bin/igt"), "prof", "--mode=trace", "--no-save", "--format=json"]
    output = subprocess.check_output([*igt, *command], stderr=subprocess.DEVNULL)
    report: dict[str, Any] = json.loads(output)
    return report


def work_ms(report: dict[str, Any]) -> float:
    names = ("work", "upload", "iteration")
    return float(sum(row["total_ns"] for row in report["ranges"] if row["name"] in names) / 1e6)


def claim_ms(report: dict[str, Any], rule: str) -> float:
    return float(sum(row["saving_ns"] for row in report["advice"] if row["rule"] == rule) / 1e6)


def check(setup: Setup, name: str, rule: str, twins: tuple[list[str], list[str]]) -> Figure:
    pairs = [[profile(setup, each) for each in twins] for _ in range(min(setup.runs, MOST_RUNS))]
    claimed = [claim_ms(slow, rule) for slow, _ in pairs]
    saved = [work_ms(slow) - work_ms(fixed) for slow, fixed in pairs]
    detail = (
        f"claimed {median(claimed):.1f} ms, saved {median(saved):.1f} of "
        f"{median(work_ms(slow) for slow, _ in pairs):.1f} ms; medians of {len(pairs)} pairs"
    )
    samples = {"claimed_ms": claimed, "saved_ms": saved}
    ratio = median(claimed) / median(saved)
    return Figure(f"{name}, claimed / saved", ratio, 0.67, 1.5, None, detail, samples)


def twins_of(setup: Setup, api: str) -> list[Figure]:
    program = setup.path(f"tests/{api.lower()}_habits")
    return [
        check(
            setup,
            f"{api} {pattern}",
            pattern.split("/")[0],
            ([program, pattern, "slow"], [program, pattern, "fixed"]),
        )
        for pattern in subprocess.check_output([program], text=True).split()
    ]


def cuda_twins(setup: Setup) -> list[Figure]:
    return twins_of(setup, "CUDA")


def opencl_twins(setup: Setup) -> list[Figure]:
    return twins_of(setup, "OpenCL")


def top_advice(setup: Setup) -> Iterator[Figure]:
    """The first advice on a slow program is taken, and no other."""
    require_modules("torch")

    def demo(without: str = "") -> list[str]:
        patterns = [f"--slow={each}" for each in DEMO_PATTERNS if each != without]
        return ["gaussian_demo", "--backend=cuda", *patterns]

    rule = profile(setup, demo())["advice"][0]["rule"]
    yield check(setup, f"Slow demo, {rule}", rule, (demo(), demo(rule)))
    rule = profile(setup, TORCH_LOOP)["advice"][0]["rule"]
    twins = (TORCH_LOOP, [*TORCH_LOOP, rule])
    yield check(setup, f"Naive PyTorch loop, {rule}", rule, twins)
