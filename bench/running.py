"""What it costs to work with a running program: pauses, attaching, stacks, samples, and the flight
recorder."""

import functools
import json
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from figures import Figure, paired_ratio
from overhead import Contestants, Schedule, Timings, added_ns, compare, describe, torch_command
from scale import MILLION, resident_bytes
from turns import PATIENCE_SECONDS, Run, Setup, Tool, no_tool

CYCLES = 100
LONGEST_CYCLE_SECONDS = 100  # more than igt's own three waits for an answer


def igt(setup: Setup, *words: object, patience_s: float = PATIENCE_SECONDS) -> str:
    command = [setup.path("bin/igt"), *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=patience_s)
    if done.returncode != 0:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    return done.stdout


def prof_with(setup: Setup, *options: str) -> Tool:
    return functools.partial(setup.igt_with, options=["--mode=trace", *options])


def slowdown(name: str, timings: Timings, tool: str, base: str, at_most: float) -> Figure:
    value, interval = paired_ratio(timings.ns[tool], timings.ns[base])
    return Figure(name, value, None, at_most, interval, describe(timings, "ms", 1e6), timings.ns)


def torch_resting(setup: Setup) -> list[Figure]:
    """Those that rest have been recorded once, so that nothing of that may be left behind."""

    def record_a_turn(name: str, run: Run, pid: int) -> None:
        if name == "paused":
            igt(setup, "ctl", pid, "start")
        if name != "detached":
            run.time_ns(20)
        if name == "paused":
            igt(setup, "ctl", pid, "stop")
        if name == "detached":
            words = [setup.path("bin/igt"), "attach", str(pid), "--no-save", "--format=json"]
            with subprocess.Popen(
                words, stdout=subprocess.PIPE, stderr=subprocess.PIPE
            ) as attached:
                assert attached.stderr is not None
                attached.stderr.readline()
                run.time_ns(20)
                attached.terminate()
                assert json.loads(attached.communicate()[0])["totals"]["kernels"] > 0

    step = torch_command()
    contestants: Contestants = {
        "alone": (no_tool, step),
        "igt": (setup.igt, step),
        "paused": (prof_with(setup, "--start-paused"), step),
        "detached": (no_tool, step),
    }
    timings = compare(contestants, setup.runs, Schedule(6, 8, 4), record_a_turn)
    return [
        slowdown("PyTorch step, paused / alone", timings, "paused", "alone", 1.01),
        slowdown("PyTorch step, after detaching / alone", timings, "detached", "alone", 1.01),
    ]


def against_profiler(setup: Setup, option: str, words: list[str], name: str, most: float) -> Figure:
    step = torch_command()
    contestants: Contestants = {
        "alone": (no_tool, step),
        "igt": (prof_with(setup, option), step),
        "torch.profiler": (no_tool, [*step, "profiled", *words]),
    }
    timings = compare(contestants, setup.runs, Schedule(6, 4, 5))

    value, interval = paired_ratio(added_ns(timings, "igt"), added_ns(timings, "torch.profiler"))
    name = f"PyTorch step, time added by {option} / by torch.profiler with {name}"
    return Figure(name, value, None, most, interval, describe(timings, "ms", 1e6), timings.ns)


def torch_stacks(setup: Setup) -> list[Figure]:
    return [against_profiler(setup, "--stacks", [], "stacks", 0.5)]


def torch_operators(setup: Setup) -> list[Figure]:
    return [against_profiler(setup, "--ops", ["shapes"], "shapes, stacks and memory", 0.333)]


def torch_cpu(setup: Setup) -> list[Figure]:
    step = torch_command()
    contestants: Contestants = {"igt": (setup.igt, step), "cpu": (prof_with(setup, "--cpu"), step)}
    timings = compare(contestants, setup.runs, Schedule(6, 8, 5))
    return [slowdown("PyTorch step, with --cpu at 1 kHz / without", timings, "cpu", "igt", 1.03)]


def attach_briefly(setup: Setup, pid: int, cycle: int) -> bool:
    extra = {1: ["--stacks"], 2: ["--cpu"]}.get(cycle % 10, [])
    words = ("attach", pid, "--duration=50ms", "--no-save", "--format=json", *extra)
    report = json.loads(igt(setup, *words, patience_s=LONGEST_CYCLE_SECONDS))
    kernels = report["totals"]["kernels"]
    if report["complete"] and kernels > 0:
        return True
    print(f"        cycle {cycle + 1}: {kernels} kernels; {report['warnings']}", flush=True)
    return False


def cycles(setup: Setup, api: str, command: list[str]) -> list[Figure]:
    """The program checks its own results, and prints "ok" when its input ends."""
    pipe, whole = subprocess.PIPE, 0
    seconds: list[float] = []
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as program:
        assert program.stdout is not None
        try:
            pid = int(program.stdout.readline())
            for cycle in range(CYCLES):
                began = time.monotonic()
                whole += attach_briefly(setup, pid, cycle)
                seconds.append(time.monotonic() - began)
                if cycle % 10 == 9:
                    times = " ".join(f"{each:.1f}" for each in seconds[-10:])
                    memory = f"{resident_bytes(pid) / 1e6:.0f} MB"
                    print(f"        {api}: {whole} of {cycle + 1}; {times} s; {memory}", flush=True)
            verdict = program.communicate("", LONGEST_CYCLE_SECONDS)[0].strip()
        except (RuntimeError, subprocess.TimeoutExpired) as error:
            verdict = f"after {len(seconds)} cycles, {error}"
            print(f"        {api}: {verdict}", flush=True)
        finally:
            program.kill()
    detail = f"{verdict}; {sum(seconds) / max(len(seconds), 1):.2f} s a cycle"
    name = f"{api}, attachments of {CYCLES} with a whole report and the same results"
    value = whole if verdict == "ok" else 0
    return [Figure(name, value, at_least=CYCLES, detail=detail, samples={"seconds": seconds})]


def cuda_cycles(setup: Setup) -> list[Figure]:
    """Side by side, since igt leaves CUPTI in another state where it has met a graph."""
    command = [*torch_command("tests/gpu/programs/torch_running.py"), "busy"]
    with ThreadPoolExecutor() as pool:
        plain = pool.submit(cycles, setup, "CUDA", command)
        return cycles(setup, "CUDA with a graph", [*command, "graphed"]) + plain.result()


def opencl_cycles(setup: Setup) -> list[Figure]:
    return cycles(setup, "OpenCL", [setup.path("tests/opencl_busy")])


def flight(setup: Setup, api: str, millions: int) -> list[Figure]:
    """Its first tenth fills the window. The rest must add nothing."""
    loop = setup.path(f"bench/{api.lower()}_loop")
    sizes: dict[str, list[float]] = {"igt's memory": [], "the program's memory": [], "a dump": []}
    with (
        Run(prof_with(setup, "--keep-last=4M"), [loop]) as run,
        tempfile.TemporaryDirectory() as folder,
    ):
        [pid] = run.answer()
        dump = Path(folder) / "dump.igt"
        for _ in range(10):
            run.time_ns(millions * MILLION // 10)
            igt(setup, "ctl", pid, "dump", "-o", dump)
            now = (resident_bytes(run.process.pid), resident_bytes(pid), dump.stat().st_size)
            for values, size in zip(sizes.values(), now, strict=True):
                values.append(size)
        on_disk = (run.folder / "trace.igt").stat().st_size
        whole = json.loads(igt(setup, "report", "--format=json", dump))["complete"]
        run.stop()
        run.wait()
    if on_disk != 0 or not whole:
        raise RuntimeError(f"{on_disk} bytes were on disk, or the last dump is not whole")
    return [
        Figure(
            f"{api} flight recorder, {what} at {millions} million launches / at a tenth",
            values[-1] / values[0],
            at_most=1.25 if what == "a dump" else 1.1,  # the window moves in eighths
            detail=f"{values[0] / 1e6:.1f} MB and {values[-1] / 1e6:.1f} MB",
            samples={"bytes": values},
        )
        for what, values in sizes.items()
    ]


def cuda_flight(setup: Setup) -> list[Figure]:
    return flight(setup, "CUDA", 10)


def opencl_flight(setup: Setup) -> list[Figure]:
    return flight(setup, "OpenCL", 100)
