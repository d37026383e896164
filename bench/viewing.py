"""igt view on 100 million events, beside itself on 100,000, in headless Chromium."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, quantiles

from figures import Figure, paired_ratio
from power_cost import peak_bytes
from turns import Setup, Unavailable

LAUNCHES = (50_000, 50_000_000)  # each is a call and a kernel
INDEXING_RUNS = 3
VIEWER = Path(__file__).resolve().parent.parent / "viewer"


@contextlib.contextmanager
def served(setup: Setup, trace: Path) -> Iterator[tuple[str, int]]:
    """The URL and the pid, once the trace is indexed."""
    command = [setup.path("bin/igt"), "view", "--no-open", str(trace)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as server:
        try:
            assert server.stdout is not None
            url = server.stdout.readline().strip()
            if not any("Serving" in line for line in server.stdout):
                raise RuntimeError(f"igt view ended: {url}")
            yield url, server.pid
        finally:
            server.terminate()


def ratio_of(name: str, most: float, tops: list[float], bottoms: list[float], unit: str) -> Figure:
    value, interval = paired_ratio(tops, bottoms)
    detail = f"{fmean(tops):.1f} against {fmean(bottoms):.1f} {unit}; {len(tops)} runs each"
    return Figure(name, value, None, most, interval, detail, {"top": tops, "bottom": bottoms})


def indexing(setup: Setup, trace: Path) -> Figure:
    indexes, summaries = [], []
    for _ in range(min(setup.runs, INDEXING_RUNS)):
        start = time.monotonic()
        subprocess.run([setup.path("bin/igt"), "report", trace], capture_output=True, check=True)
        middle = time.monotonic()
        with served(setup, trace):
            indexes.append(time.monotonic() - middle)
        summaries.append(middle - start)
    return ratio_of("Indexing 100 million events / their summary", 5, indexes, summaries, "s")


def view(setup: Setup) -> list[Figure]:
    browser = shutil.which(os.environ.get("IGT_TEST_BROWSER", "chromium"))
    runner = VIEWER / "node_modules" / ".bin" / "vite-node"
    if browser is None or not runner.exists():
        raise Unavailable("Chromium or the viewer's packages are not installed")
    with tempfile.TemporaryDirectory(dir=setup.build) as folder:
        traces = [Path(folder, f"{count}.igt") for count in LAUNCHES]
        for trace in traces:
            maker = [setup.path("bench/make_trace"), trace.stem, str(trace)]
            subprocess.run(maker, stdout=subprocess.DEVNULL, check=True)
        figures = [indexing(setup, traces[1])]
        with served(setup, traces[0]) as (first, _), served(setup, traces[1]) as (second, pid):
            command = [str(runner), "bench/measure.ts", browser, str(setup.runs), first, second]
            small, large = json.loads(subprocess.check_output(command, cwd=VIEWER))
            server_bytes = peak_bytes(pid)
    if large["events"] < 2 * LAUNCHES[1]:
        raise RuntimeError("the index lacks events")

    sizes = "100 million events / 100,000"
    for page in ("overview", "timeline"):
        figures.append(ratio_of(f"First {page}, {sizes}", 3, large[page], small[page], "ms"))
    slow, fast = (quantiles(each["moves"], n=20)[-1] for each in (large, small))
    detail = f"{slow:.1f} against {fast:.1f} ms; {len(large['moves'])} moves each"
    samples = {"large": large["moves"], "small": small["moves"]}
    return [
        *figures,
        Figure(
            f"Pan or zoom, 95th percentile, {sizes}", slow / fast, None, 2, None, detail, samples
        ),
        Figure(
            "Browser's MB at 100 million events",
            large["memory"] / 1e6,
            at_most=500,
            detail=f"{small['memory'] / 1e6:.0f} at 100,000",
        ),
        Figure("Server's peak MB at 100 million events", server_bytes / 1e6, at_most=2000),
    ]
