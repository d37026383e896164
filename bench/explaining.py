"""igt report on a large PyTorch trace beside json.load, and --explain at two sizes."""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean

from figures import Figure, paired_ratio
from reading import run_cold
from turns import Setup

JSON_BYTES = 10**9
MOST_RUNS = 3

# As torch.profiler lays them out: two operators, a launch, its kernel and the arrow between them.
LAUNCH = """  {{
    "ph": "X", "cat": "cpu_op", "name": "aten::op_{op}", "pid": 4242, "tid": 4242,
    "ts": {t0:.3f}, "dur": 19.250,
    "args": {{
      "External id": {link}, "Record function id": 0, "Sequence number": {link},
      "Fwd thread id": 0, "Ev Idx": {link}
    }}
  }},
  {{
    "ph": "X", "cat": "cpu_op", "name": "aten::inner_{op}", "pid": 4242, "tid": 4242,
    "ts": {t1:.3f}, "dur": 15.125,
    "args": {{
      "External id": {link}, "Record function id": 0, "Ev Idx": {link}
    }}
  }},
  {{
    "ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 4242, "tid": 4242,
    "ts": {t2:.3f}, "dur": 6.500,
    "args": {{
      "External id": {link}, "cbid": 211, "correlation": {link}
    }}
  }},
  {{
    "ph": "s", "id": {link}, "pid": 4242, "tid": 4242, "ts": {t2:.3f}, "cat": "ac2g", "name": "ac2g"
  }},
  {{
    "ph": "X", "cat": "kernel", "name": "{kernel}", "pid": 0, "tid": 7,
    "ts": {t3:.3f}, "dur": {dur:.3f},
    "args": {{
      "External id": {link}, "queued": 0, "device": 0, "context": 1, "stream": 7,
      "correlation": {link},
      "registers per thread": 32, "shared memory": 0, "blocks per SM": 7.757576,
      "warps per SM": 31.030304,
      "grid": [1024, 1, 1], "block": [128, 1, 1], "est. achieved occupancy %": 48
    }}
  }},
  {{
    "ph": "f", "id": {link}, "pid": 0, "tid": 7, "ts": {t3:.3f},
    "cat": "ac2g", "name": "ac2g", "bp": "e"
  }},
"""
KERNEL = (
    "void at::native::vectorized_elementwise_kernel<4, at::native::Functor{0}<float>, "
    "std::array<char*, 3ul> >(int, at::native::Functor{0}<float>, std::array<char*, 3ul>)"
)


def write_json(path: Path) -> int:
    """A made-up trace. Returns how many kernels it has."""
    generator = random.Random(0)
    step = [generator.randrange(200) for _ in range(1500)]
    link = size = 0
    with path.open("w") as file:
        file.write('{\n  "schemaVersion": 1,\n  "traceEvents": [\n')
        while size < JSON_BYTES:
            link += 1
            op = step[link % len(step)]
            times = {f"t{i}": 5e12 + 25 * link + 4 * i for i in range(4)}
            kernel, dur = KERNEL.format(op), 2 + op / 10 + generator.random()
            size += file.write(LAUNCH.format(op=op, link=link, kernel=kernel, dur=dur, **times))
        file.write(
            '  {"ph": "M", "name": "process_name", "pid": 4242, "args": {"name": "python"}}\n]}'
        )
    return link


def import_json(setup: Setup) -> list[Figure]:
    with tempfile.TemporaryDirectory(dir=setup.build) as folder:
        trace = Path(folder, "trace.json")
        kernels = write_json(trace)
        ours = [setup.path("bin/igt"), "report", "--explain", "--format=json", str(trace)]
        theirs = [
            sys.executable,
            "-c",
            "import json, os, sys; json.load(open(sys.argv[1])); os._exit(0)",
            str(trace),
        ]
        pairs = [
            (run_cold(ours, trace), run_cold(theirs, trace))
            for _ in range(min(setup.runs, MOST_RUNS))
        ]
    if any(json.loads(igt[2])["totals"]["kernels"] != kernels for igt, _ in pairs):
        raise RuntimeError("igt miscounted the kernels")
    seconds = {"igt": [igt[0] for igt, _ in pairs], "json.load": [load[0] for _, load in pairs]}
    value, interval = paired_ratio(seconds["json.load"], seconds["igt"])
    detail = ", ".join(f"{name} {fmean(each):.2f} s" for name, each in seconds.items())
    our_peak, their_peak = max(igt[1] for igt, _ in pairs), min(load[1] for _, load in pairs)
    peaks = f"igt {our_peak / 1e6:.0f} MB, json.load {their_peak / 1e6:.0f} MB; {kernels} kernels"
    name = "Report from 1 GB of PyTorch JSON"
    return [
        Figure(f"{name}, json.load's time / igt's", value, 5, None, interval, detail, seconds),
        Figure(f"{name}, json.load's memory / igt's", their_peak / our_peak, 10, detail=peaks),
    ]


def explain_scale(setup: Setup) -> list[Figure]:
    seconds: dict[str, list[float]] = {"1000000": [], "10000000": []}
    peak_bytes = 0
    with tempfile.TemporaryDirectory(dir=setup.build) as folder:
        for launches in seconds:
            make = [setup.path("bench/make_trace"), launches, f"{folder}/{launches}.igt"]
            subprocess.run(make, stdout=subprocess.DEVNULL, check=True)
        for launches in list(seconds) * min(setup.runs, MOST_RUNS):
            trace = Path(folder, f"{launches}.igt")
            command = [setup.path("bin/igt"), "report", "--explain", "--format=json", str(trace)]
            time, memory, report = run_cold(command, trace)
            if not json.loads(report).get("critical_path"):
                raise RuntimeError("igt did not explain the trace")
            seconds[launches].append(time)
            peak_bytes = max(peak_bytes, memory)
    value, interval = paired_ratio(seconds["10000000"], seconds["1000000"])
    detail = " and ".join(f"{fmean(each):.2f} s" for each in seconds.values())
    name = "Explanation of 10 million launches"
    return [
        Figure(f"{name}, its time / that of 1 million", value, None, 12, interval, detail, seconds),
        Figure(f"{name}, peak MB", peak_bytes / 1e6, at_most=1000),
    ]
