"""Runs workloads/kernel_mix.py under igt and under ncu."""

import csv
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from turns import Setup, Unavailable, require_modules

MIX = [sys.executable, str(Path(__file__).parent / "workloads" / "kernel_mix.py")]
KERNELS = 10

# igt's name, and ncu's. Its hit rates are taken from its hits and misses, as it rounds shares.
TEN_METRICS = {
    "cycles": ["gpc__cycles_elapsed.max"],
    "dram_read_bytes": ["dram__bytes_read.sum"],
    "dram_write_bytes": ["dram__bytes_write.sum"],
    "l2_hit_rate": ["lts__t_sectors_lookup_hit.sum", "lts__t_sectors_lookup_miss.sum"],
    "l1_hit_rate": ["l1tex__t_sectors_lookup_hit.sum", "l1tex__t_sectors_lookup_miss.sum"],
    "achieved_occupancy": ["sm__warps_active.avg.pct_of_peak_sustained_active"],
    "sm_efficiency": ["smsp__cycles_active.avg.pct_of_peak_sustained_elapsed"],
    "inst_executed": ["smsp__inst_executed.sum"],
    "tensor_utilization": ["sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed"],
    "gld_efficiency": ["smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct"],
}
NCU_NAMES = [name for names in TEN_METRICS.values() for name in names]
EXACT = ["--inject", "--metrics", ",".join(TEN_METRICS)]

Launch = dict[str, float]  # by ncu's names


@dataclass
class Timed:
    whole_s: float
    rounds_s: float  # the part between cudaProfilerStart and Stop


def require_pytorch() -> None:
    require_modules("torch", "triton")


def timed(tool: list[str], rounds: int) -> Timed:
    require_pytorch()
    start = time.monotonic()
    done = subprocess.run([*tool, *MIX, str(rounds)], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{tool} failed:\n{done.stdout}{done.stderr}")
    return Timed(time.monotonic() - start, int(done.stdout.split()[-1]) / 1e9)


def under_igt(
    setup: Setup, options: list[str], rounds: int
) -> tuple[Timed, dict[str, Any], list[dict[str, Any]]]:
    """Gives the report too, and its kernels in the order of a round."""
    with tempfile.TemporaryDirectory(prefix="igt-bench-") as name:
        folder = Path(name)
        times = timed([*setup.igt_with(folder, options), "--require-metrics"], rounds)
        report = json.loads((folder / "report.json").read_text())
        listing = [
            setup.path("bin/igt"),
            "report",
            "--events",
            "--format=json",
            f"{name}/trace.igt",
        ]
        events = json.loads(subprocess.run(listing, capture_output=True, check=True).stdout)
    names = [event["name"] for event in events["events"] if event["kind"] == "kernel"]
    if not report["complete"] or (len(names), len(set(names))) != (rounds * KERNELS, KERNELS):
        raise RuntimeError(f"igt recorded {len(names)} launches of {sorted(set(names))}")
    rows = {row["name"]: row for row in report["kernels"]}
    return times, report, [rows[name] for name in names[:KERNELS]]


def under_ncu(
    options: list[str], rounds: int, more_names: list[str]
) -> tuple[Timed, list[list[Launch]]]:
    """Gives the launches of each kernel too, in the order of a round."""
    ncu = shutil.which("ncu")
    if ncu is None:
        raise Unavailable("ncu is not installed")
    with tempfile.NamedTemporaryFile("r", prefix="igt-bench-") as log:
        words = [ncu, "--clock-control=none", "--profile-from-start=off", "--csv"]
        words += ["--print-units=base", f"--log-file={log.name}", *options]
        times = timed([*words, "--metrics", ",".join(NCU_NAMES + more_names)], rounds)
        lines = [line for line in Path(log.name).read_text().splitlines() if line.startswith('"')]
    launches: dict[int, Launch] = defaultdict(dict)
    for row in csv.DictReader(lines):
        launches[int(row["ID"])][row["Metric Name"]] = float(row["Metric Value"].replace(",", ""))
    return times, [list(launches.values())[first::KERNELS] for first in range(KERNELS)]
