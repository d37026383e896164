"""igt report on 10 million launches, beside sqlite3 grouping the same kernels."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import fmean

from figures import Figure, paired_ratio
from turns import Setup, Unavailable

LAUNCHES = 10_000_000
TABLE = "CREATE TABLE kernels(start INT, duration INT, name INT, device INT, stream INT, link INT)"
# Less than igt does: no API calls, percentiles, ranges or busy time, and names only as numbers.
QUERY = """SELECT count(*), sum(duration), min(duration), max(duration), avg(duration)
           FROM kernels GROUP BY name ORDER BY 2 DESC"""


def make_inputs(setup: Setup, trace: Path, database: Path) -> None:
    command = [setup.path("bench/make_trace"), str(LAUNCHES), str(trace)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as maker:
        load = ["sqlite3", str(database), TABLE, ".import --csv /dev/stdin kernels"]
        subprocess.run(load, stdin=maker.stdout, check=True)


def run_cold(command: list[str], file: Path) -> tuple[float, int, bytes]:
    """Seconds, peak bytes and output, with `file` dropped from the page cache first."""
    with file.open("rb") as stream:
        os.fsync(stream)
        os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    peak = file.with_suffix(".peak")
    start = time.monotonic()
    measured = ["/usr/bin/time", "--format=%M", "--output", str(peak), *command]
    output = subprocess.run(measured, stdout=subprocess.PIPE, check=True).stdout
    return time.monotonic() - start, int(peak.read_text()) * 1024, output


def check_agreement(report: bytes, rows: bytes) -> None:
    keys = ("calls", "total_ns", "min_ns", "max_ns")
    ours = sorted(tuple(row[key] for key in keys) for row in json.loads(report)["kernels"])
    theirs = sorted(tuple(map(int, line.split(b"|")[:4])) for line in rows.splitlines())
    if ours != theirs or sum(row[0] for row in ours) != LAUNCHES:
        raise RuntimeError("igt and sqlite3 disagree")


def summary(setup: Setup) -> list[Figure]:
    if shutil.which("sqlite3") is None or shutil.which("/usr/bin/time") is None:
        raise Unavailable("sqlite3 or GNU time is not installed")
    seconds: dict[str, list[float]] = {"igt": [], "sqlite3": []}
    peak_bytes = 0
    # Not in /tmp, which may be memory and so always cached.
    with tempfile.TemporaryDirectory(dir=setup.build) as folder:
        trace, database = Path(folder, "trace.igt"), Path(folder, "trace.db")
        make_inputs(setup, trace, database)
        for _ in range(setup.runs):
            command = [setup.path("bin/igt"), "report", "--format=json", str(trace)]
            ours, memory, report = run_cold(command, trace)
            theirs, _, rows = run_cold(["sqlite3", str(database), QUERY], database)
            check_agreement(report, rows)
            seconds["igt"].append(ours)
            seconds["sqlite3"].append(theirs)
            peak_bytes = max(peak_bytes, memory)
        sizes = (
            f"files of {trace.stat().st_size / 1e6:.0f} and {database.stat().st_size / 1e6:.0f} MB"
        )

    value, interval = paired_ratio(seconds["sqlite3"], seconds["igt"])
    times = ", ".join(f"{name} {fmean(each):.2f} s" for name, each in seconds.items())
    detail = f"{times}; {setup.runs} runs each"
    name = "Summary of 10 million launches"
    return [
        Figure(f"{name}, sqlite3's time / igt's", value, 5, None, interval, detail, seconds),
        Figure(f"{name}, igt's peak MB", peak_bytes / 1e6, at_most=128, detail=sizes),
    ]
