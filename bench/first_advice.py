"""The first advice on jobs that are built from real libraries, against their fixed twins."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from figures import Figure
from turns import PATIENCE_SECONDS, Setup

SCRIPT = Path(__file__).parent / "workloads/model_jobs.py"
JOBS = {
    "resnet_layout": "layout-conversion",
    "few_workers": "data-loader",
    "perceptron_fp32": "no-tensor-cores",
    "foreach_adam": "unfused-optimizer",
    "bert_eager": "launch-bound",
    "own_activation": "unfused-elementwise",
    "deep_stem_layout": "layout-conversion",
    "squeeze_layout": "layout-conversion",
    "inline_augmentation": "data-loader",
    "vit_fp32": "no-tensor-cores",
    "looping_adam": "unfused-optimizer",
    "emptied_cache": "alloc-in-loop",
    "jax_without_jit": "launch-bound",
    "jax_changing_shapes": "recompiling",
}
Report = dict[str, Any]


def result_of(name: Path) -> Report:
    """The report, with the time of a step by the program's own clock."""
    report: Report = json.loads(name.with_suffix(".json").read_text())
    if own := re.search(r"^([\d.]+) ms a step", name.with_suffix(".log").read_text(), re.MULTILINE):
        report["own_ns"] = float(own[1]) * 1e6
    return report


def run_together(setup: Setup, way: str, folder: Path) -> dict[str, Report]:
    """Only one process can sample a GPU's counters, so these go without."""
    (folder / "go").unlink(missing_ok=True)
    started = {}
    for job in JOBS:
        name = folder / f"{job}-{way}"
        outputs = ["-o", f"{name}.igt", "-o", f"{name}.json"]
        igt = [setup.path("bin/igt"), "prof", "--mode=trace", *outputs]
        with name.with_suffix(".log").open("w") as log:
            command = [*igt, sys.executable, str(SCRIPT), job, way, str(folder)]
            started[name] = subprocess.Popen(command, stdout=log, stderr=log)
    deadline = time.monotonic() + PATIENCE_SECONDS
    for name, process in started.items():
        while process.poll() is None and not name.with_suffix(".ready").exists():
            time.sleep(0.1)
            if time.monotonic() > deadline:
                process.terminate()
    (folder / "go").touch()
    for process in started.values():
        process.wait(PATIENCE_SECONDS)
    return {job: result_of(folder / f"{job}-{way}") for job in JOBS}


def first_advice(setup: Setup) -> list[Figure]:
    """IGT_BENCH_KEEP names a folder in which to keep the traces."""
    with tempfile.TemporaryDirectory(prefix="igt-bench-") as scratch:
        folder = Path(os.environ.get("IGT_BENCH_KEEP", scratch))
        slow, fixed = (run_together(setup, way, folder) for way in ("slow", "fixed"))
    right, advised, lines = 0, 0, []
    for job, rule in JOBS.items():
        if "steady" not in slow[job] or "own_ns" not in slow[job] or "own_ns" not in fixed[job]:
            lines.append(f"{job}: it failed, or has no steady state")
            continue
        before_ns, after_ns = slow[job]["own_ns"], fixed[job]["own_ns"]
        first = (slow[job]["advice"] or [{"rule": "none"}])[0]
        ratio = first.get("iteration_saving_ns", 0) / max(before_ns - after_ns, 1)
        right += first["rule"] == rule and 0.67 <= ratio <= 1.5
        twins = [each["rule"] for each in fixed[job]["advice"]]
        advised += bool(twins)
        lines.append(
            f"{job}: {before_ns / 1e6:.2f} to {after_ns / 1e6:.2f} ms, and igt's step is "
            f"{slow[job]['steady']['iteration_ns'] / 1e6:.2f}; {first['rule']} claims "
            f"{ratio:.2f} of that; its twin gets {', '.join(twins) or 'none'}"
        )
    return [
        Figure(
            f"Of {len(JOBS)} jobs, first advice right", right, 13, detail="\n        ".join(lines)
        ),
        Figure("Their twins that get advice", advised, None, 0),
    ]
