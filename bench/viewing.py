"""igt view on 100 million events, beside itself on 100,000, in headless Chromium."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, quantiles

from figures import Figure, paired_ratio
from power_cost import peak_bytes
from turns import Setup, Unavailable

LAUNCHES = (50_000, 50_000_000)  # each is a call and a kernel
SIZES = "100 million events / 100,000"
NAMES = 170_000
LAUNCHES_OF_NAMES = (400_000, 5_000_000)  # one is explained unasked, and one is too large
INDEXING_RUNS = 3
QUESTIONS = 200
KEEPING_SECONDS = 600
VIEWER = Path(__file__).resolve().parent.parent / "viewer"


@contextlib.contextmanager
def served(setup: Setup, trace: Path) -> Iterator[tuple[str, int]]:
    """The URL and the pid, once the trace is indexed."""
    command = [setup.path("bin/igt"), "view", "--no-open", str(trace)]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env={**os.environ, "XDG_CACHE_HOME": str(trace.with_suffix(".cache"))},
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


def openings(setup: Setup, trace: Path) -> tuple[list[Figure], int]:
    """With the most bytes that a server took to index the trace and keep the index."""
    firsts, seconds, summaries, peak = [], [], [], 0
    cache = trace.with_suffix(".cache")
    for _run in range(min(setup.runs, INDEXING_RUNS)):
        shutil.rmtree(cache, ignore_errors=True)
        start = time.monotonic()
        subprocess.run([setup.path("bin/igt"), "report", trace], capture_output=True, check=True)
        summaries.append(time.monotonic() - start)
        start = time.monotonic()
        with served(setup, trace) as (_, pid):
            firsts.append(time.monotonic() - start)
            while not any(cache.glob("igt/views/*")):
                if time.monotonic() - start > KEEPING_SECONDS:
                    raise RuntimeError("the index was not kept")
                time.sleep(0.1)
            peak = max(peak, peak_bytes(pid))
        start = time.monotonic()
        with served(setup, trace):
            seconds.append(time.monotonic() - start)
    return [
        ratio_of("Indexing 100 million events / their summary", 5, firsts, summaries, "s"),
        ratio_of("A second opening of 100 million events / the first", 0.1, seconds, firsts, "s"),
    ], peak


def ask(url: str) -> tuple[float, bytes]:
    """The milliseconds until the whole answer is there, and the answer."""
    start = time.perf_counter()
    with urllib.request.urlopen(url) as response:
        answer = response.read()
    return 1000 * (time.perf_counter() - start), answer


def questions_for(url: str) -> dict[str, list[str]]:
    """Kernels from the commonest to the rarest, and intervals of any place and length."""
    layout = json.loads(ask(f"{url}layout?doc=0")[1])
    end = max(lane["end"] for lane in layout["lanes"])
    counts: dict[int, int] = {each[0]: each[2] for each in layout["names"] if "kernel_" in each[1]}
    kernels = sorted(counts, key=counts.__getitem__, reverse=True)
    chosen = [kernels[i * len(kernels) // QUESTIONS] for i in range(QUESTIONS)]
    spans = [sorted(int(end * (i * x % 1)) for x in (0.618034, 0.414214)) for i in range(QUESTIONS)]
    return {
        "A kernel's page": [f"{url}kernel?doc=0&name={each}" for each in chosen],
        "An interval": [f"{url}interval?doc=0&from={a}&to={b}" for a, b in spans],
    }


def slowest_of(name: str, most: float, large: list[float], small: list[float]) -> Figure:
    slow, fast = (quantiles(each, n=20)[-1] for each in (large, small))
    detail = f"{slow:.1f} against {fast:.1f} ms; {len(large)} each"
    samples = {"large": large, "small": small}
    return Figure(
        f"{name}, 95th percentile, {SIZES}", slow / fast, None, most, None, detail, samples
    )


def answers(small_url: str, large_url: str) -> Iterator[Figure]:
    small, large = questions_for(small_url), questions_for(large_url)
    for name in small:
        turns = [(ask(a)[0], ask(b)[0]) for a, b in zip(large[name], small[name], strict=True)]
        yield slowest_of(name, 5, [turn[0] for turn in turns], [turn[1] for turn in turns])


def many_names(setup: Setup, folder: str) -> list[Figure]:
    """The worse of two traces, after each page's questions and those of every column's order."""
    peak, largest, times = 0, 0, []
    for launches in LAUNCHES_OF_NAMES:
        trace = Path(folder, f"names-{launches}.igt")
        maker = [setup.path("bench/make_trace"), str(launches), str(trace), str(NAMES)]
        subprocess.run(maker, stdout=subprocess.DEVNULL, check=True)
        with served(setup, trace) as (url, pid):
            report = json.loads(ask(f"{url}report?doc=0")[1])
            if report["paged"]["kernels"] != NAMES:
                raise RuntimeError("the report lacks kernels")
            whole = "doc=0&from=0&to=999999999999"
            page = "descending=1&leading=&skip=0"
            routes = [f"{route}?{whole}" for route in ("report", "layout", "gaps", "interval")]
            routes += [f"interval_rows?{whole}&{page}&filter=7&order=name", "matches?doc=0&text=7"]
            largest = max(largest, *(len(ask(url + route)[1]) for route in routes))
            for column in report["kernels"][0]:
                times.append(ask(f"{url}rows?doc=0&table=kernels&{page}&filter=&order={column}")[0])
            peak = max(peak, peak_bytes(pid))
    detail = (
        f"the largest answer has {largest / 1e6:.1f} MB; a sort takes {max(times):.0f} ms at most"
    )
    return [Figure(f"Server's peak MB at {NAMES:,} names", peak / 1e6, at_most=300, detail=detail)]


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
        figures, server_bytes = openings(setup, traces[1])
        figures += many_names(setup, folder)
        with served(setup, traces[0]) as (first, _), served(setup, traces[1]) as (second, pid):
            command = [str(runner), "bench/measure.ts", browser, str(setup.runs), first, second]
            small, large = json.loads(subprocess.check_output(command, cwd=VIEWER))
            figures += answers(first, second)
            server_bytes = max(server_bytes, peak_bytes(pid))
    if large["events"] < 2 * LAUNCHES[1]:
        raise RuntimeError("the index lacks events")

    for page in ("overview", "timeline"):
        figures.append(ratio_of(f"First {page}, {SIZES}", 3, large[page], small[page], "ms"))
    return [
        *figures,
        slowest_of("Pan or zoom", 2, large["moves"], small["moves"]),
        Figure(
            "Browser's MB at 100 million events",
            large["memory"] / 1e6,
            at_most=500,
            detail=f"{small['memory'] / 1e6:.0f} at 100,000",
        ),
        Figure("Server's peak MB at 100 million events", server_bytes / 1e6, at_most=2000),
    ]
