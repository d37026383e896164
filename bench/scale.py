"""Whether a longer run costs more memory, and how soon the summary follows the program's end."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from figures import Figure, paired_ratio
from turns import Run, Setup, Tool, no_tool

MILLION = 1_000_000


@dataclass
class Footprint:
    tool_bytes: int = 0
    program_bytes: int = 0
    run_ns: int = 0  # from its start to the end of main
    after_ns: int = 0  # from there to the tool's exit


def resident_bytes(pid: int) -> int:
    """Sampled, since sandboxes such as gVisor keep no peak."""
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


def footprint(tool: Tool, loop: str, launches: int) -> Footprint:
    found = Footprint()
    start_ns = time.monotonic_ns()
    with Run(tool, [loop]) as run:
        [pid] = run.answer()

        def sample() -> None:
            found.tool_bytes = max(found.tool_bytes, resident_bytes(run.process.pid))
            found.program_bytes = max(found.program_bytes, resident_bytes(pid))

        run.ask(launches)
        run.answer(sample)
        sample()
        run.stop()
        run.wait()
        found.after_ns = time.monotonic_ns() - run.left_main_ns
        found.run_ns = run.left_main_ns - start_ns
        if tool is not no_tool:
            run.whole_report()
    return found


def growth(name: str, short_bytes: float, long_bytes: float) -> Figure:
    detail = f"{short_bytes / 1e6:.1f} MB and {long_bytes / 1e6:.1f} MB, resident"
    name = f"{name}, at 10 million launches / at 1 million"
    return Figure(name, long_bytes / short_bytes, 0.9, 1.1, detail=detail)


def scale(setup: Setup, api: str, runs: int) -> list[Figure]:
    loop = setup.path(f"bench/{api.lower()}_loop")
    alone = footprint(no_tool, loop, MILLION)
    short = [footprint(setup.igt, loop, MILLION) for _ in range(runs)]
    long = footprint(setup.igt, loop, 10 * MILLION)

    after_ns = [float(each.after_ns) for each in short]
    run_ns = [float(each.run_ns) for each in short]
    value, interval = paired_ratio(after_ns, run_ns)
    detail = f"{fmean(after_ns) / 1e6:.0f} ms after {fmean(run_ns) / 1e9:.1f} s; {runs} runs"
    name = f"{api}, end of main to igt's exit / the run, 1 million launches"
    return [
        growth(f"{api}, igt's memory", fmean(each.tool_bytes for each in short), long.tool_bytes),
        growth(
            f"{api}, memory added to the program",
            fmean(each.program_bytes for each in short) - alone.program_bytes,
            long.program_bytes - alone.program_bytes,
        ),
        Figure(name, value, None, 0.2, interval, detail, {"after": after_ns, "run": run_ns}),
    ]


def cuda_scale(setup: Setup) -> list[Figure]:
    return scale(setup, "CUDA", min(setup.runs, 3))  # each holds the GPU for seconds


def opencl_scale(setup: Setup) -> list[Figure]:
    return scale(setup, "OpenCL", setup.runs)
