"""What igt power costs, beside nvidia-smi, and how true its energies are."""

import csv
import ctypes
import itertools
import json
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from statistics import mean

from figures import Figure, paired_ratio
from mem_cost import KERNEL_STEP, KERNELS, peer
from turns import Run, Setup, Unavailable, no_tool

TURN_NS = 20_000_000
SETTLE_SECONDS = 0.003  # for a sampler that was stopped to catch up
BLOCKS = 40
SAMPLER_SECONDS, ENERGY_SECONDS, INTERVAL_MS = 30, 20, 200
SAMPLER_PAIRS = 3
SMI_FIELDS = (
    "timestamp,index,name,power.draw.instant,enforced.power.limit,temperature.gpu,"
    "temperature.memory,clocks.sm,clocks.mem,utilization.gpu,utilization.memory,memory.used,"
    "clocks_event_reasons.active"
)


@contextmanager
def started(
    command: Sequence[str], stdout: int = subprocess.DEVNULL
) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, stdout=stdout, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            if process.returncode is None:
                process.kill()


def igt_power(setup: Setup, *options: str) -> list[str]:
    return [setup.path("bin/igt"), "power", "--device=0", *options]


def operations_in(run: Run, base: int, time_ns: float) -> int:
    run.time_ns(base + 100)
    return max(1, round(time_ns * 100 / run.time_ns(base + 100)))


def kernel_workload(setup: Setup) -> list[str]:
    return [setup.path("bench/cuda_kernels"), "3"]


def base_of(kernel: str) -> int:
    return KERNELS.index(kernel) * KERNEL_STEP


def slowdown_of(setup: Setup, name: str, workload: list[str], base: int, pairs: int) -> Figure:
    """One process takes short turns, with the sampler stopped in half of them."""
    with (
        Run(no_tool, workload) as run,
        started(igt_power(setup, "-o", str(run.folder / "power.csv"))) as igt,
    ):
        run.answer()
        count = operations_in(run, base, TURN_NS)
        times = {signal.SIGCONT: [0.0] * BLOCKS, signal.SIGSTOP: [0.0] * BLOCKS}
        for pair in range(pairs):
            for state in sorted(times, reverse=pair % 2 == 1):
                igt.send_signal(state)
                time.sleep(SETTLE_SECONDS)
                times[state][pair * BLOCKS // pairs] += run.time_ns(base + count)
        run.stop()
        rows = len((run.folder / "power.csv").read_text().splitlines()) - 1
    if rows < pairs * 2 * TURN_NS / 1e6 / INTERVAL_MS / 2:
        raise RuntimeError(f"igt power took only {rows} samples")
    value, interval = paired_ratio(times[signal.SIGCONT], times[signal.SIGSTOP])
    detail = f"{100 * (value - 1):+.2f}% ({100 * (interval[0] - 1):+.2f}% to "
    detail += f"{100 * (interval[1] - 1):+.2f}%) over {pairs} pairs of turns and {rows} samples"
    return Figure(f"Time beside igt power / alone: {name}", value, None, 1.005, interval, detail)


def slowdown(setup: Setup) -> list[Figure]:
    return [
        slowdown_of(setup, "GPU-bound", kernel_workload(setup), base_of("matrix"), 10 * setup.runs),
        slowdown_of(setup, "launch-bound", [setup.path("bench/cuda_loop")], 0, 60 * setup.runs),
    ]


def cpu_seconds(process: subprocess.Popen[bytes]) -> float:
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return float(usage.ru_utime + usage.ru_stime)


def vary_the_load(run: Run, seconds: float) -> None:
    """Steady work, rests, and bursts in step with the card's own 100 ms, which fool a glimpse."""
    counts = {each: operations_in(run, base_of(each), 1e6) for each in ("streaming", "matrix")}
    end = time.monotonic() + seconds
    phases = [("streaming", 3000, 1000), *[("streaming", 50, 50)] * 40, ("matrix", 3000, 500)]
    for kernel, busy_ms, idle_ms in itertools.cycle(phases):
        left_ms = int((end - time.monotonic()) * 1e3)
        if left_ms <= 0:
            return
        run.time_ns(base_of(kernel) + counts[kernel] * min(busy_ms, left_ms))
        time.sleep(max(0, min(idle_ms / 1e3, end - time.monotonic())))


def row_figures(path: Path) -> list[Figure]:
    rows = list(csv.DictReader(path.read_text().splitlines()))
    whole = sum(all(row.values()) for row in rows)
    late_ms = max(abs(int(row["t_ns"]) / 1e6 - INTERVAL_MS * i) for i, row in enumerate(rows, 1))
    due = SAMPLER_SECONDS * 1000 // INTERVAL_MS
    detail = f"of {len(rows)}; the latest came {late_ms:.2f} ms after its deadline"
    return [Figure("Rows with every reading", whole, due, due, detail=detail)]


def energy_figure(path: Path) -> Figure:
    [card] = json.loads(path.read_text())["devices"]
    ends = [0, *(row["t_ns"] for row in card["samples"])]
    joules = sum(
        row["power_w"] * (row["t_ns"] - start) / 1e9
        for start, row in zip(ends, card["samples"], strict=False)
    )
    counted = card["counter_energy_j"]
    detail = (
        f"{joules:.1f} J from the rows, {card['integrated_energy_j']} J in the report, {counted} J"
    )
    return Figure(
        "Integrated power / the energy counter", joules / counted, 0.97, 1.03, detail=detail
    )


def sampler(setup: Setup) -> list[Figure]:
    """Pairs of samplers run side by side, and each one's CPU time includes its start."""
    smi = [peer("nvidia-smi"), "-i", "0", f"--query-gpu={SMI_FIELDS}", "--format=csv"]
    with Run(no_tool, kernel_workload(setup)) as run, ExitStack() as stack:
        run.answer()
        own, theirs = [], []
        for i in range(SAMPLER_PAIRS):
            options = [f"--duration={SAMPLER_SECONDS}", f"--interval={INTERVAL_MS}"]
            own.append(
                stack.enter_context(
                    started(igt_power(setup, *options, "-o", f"{run.folder}/igt{i}.csv"))
                )
            )
            time.sleep(0.23)  # so that no two start, or read, at once
            theirs.append(
                stack.enter_context(
                    started([*smi, f"--loop-ms={INTERVAL_MS}", "-f", f"{run.folder}/smi{i}.csv"])
                )
            )
            threading.Timer(SAMPLER_SECONDS, os.kill, (theirs[-1].pid, signal.SIGINT)).start()
            time.sleep(0.23)
        energy = run.folder / "energy.json"
        stack.enter_context(
            started(igt_power(setup, f"--duration={ENERGY_SECONDS}", "-o", str(energy)))
        )
        vary_the_load(run, SAMPLER_SECONDS - 1)
        run.stop()
        own_cpu, their_cpu = ([cpu_seconds(each) for each in side] for side in (own, theirs))
        their_rows = len((run.folder / "smi0.csv").read_text().splitlines()) - 1
        value, interval = paired_ratio(own_cpu, their_cpu)
        own_ms, their_ms = 1e3 * mean(own_cpu), 1e3 * mean(their_cpu)
        detail = f"igt {own_ms:.0f} ms, nvidia-smi {their_ms:.0f} ms for {their_rows} rows"
        figures = [
            Figure("CPU time, igt power / nvidia-smi", value, None, 1, interval, detail),
            *row_figures(run.folder / "igt0.csv"),
            energy_figure(energy),
        ]
    return figures


class EnergyCounter:
    """The card's own, read with none of igt's code."""

    def __init__(self) -> None:
        self._nvml = ctypes.CDLL("libnvidia-ml.so.1")
        self._device = ctypes.c_void_p()
        if self._nvml.nvmlInit_v2() or self._nvml.nvmlDeviceGetHandleByIndex_v2(
            0, ctypes.byref(self._device)
        ):
            raise Unavailable("NVML does not start")

    def _read(self) -> float:
        millijoules = ctypes.c_ulonglong()
        if self._nvml.nvmlDeviceGetTotalEnergyConsumption(self._device, ctypes.byref(millijoules)):
            raise Unavailable("the card has no energy counter")
        return millijoules.value / 1e3

    def at_next_step(self) -> tuple[float, float]:
        """The time in seconds, and the joules."""
        before = self._read()
        while (joules := self._read()) == before:
            pass
        return time.monotonic(), joules


def joules_alone(run: Run, kernel: str, counter: EnergyCounter) -> float:
    """Of one launch, among five seconds of them."""
    count = operations_in(run, base_of(kernel), 5e9)
    run.ask(base_of(kernel) + count)
    time.sleep(0.5)
    start, start_joules = counter.at_next_step()
    time.sleep(3.5)
    end, end_joules = counter.at_next_step()
    return (end_joules - start_joules) / (end - start) * run.answer()[0] / 1e9 / count


def energy_by_kernel(setup: Setup) -> list[Figure]:
    unlike = ("streaming", "matrix")
    with Run(no_tool, kernel_workload(setup)) as run:
        run.answer()
        alone = {kernel: joules_alone(run, kernel, EnergyCounter()) for kernel in unlike}
        run.stop()
    with Run(lambda folder: setup.igt_with(folder, ["--power"]), kernel_workload(setup)) as run:
        run.answer()
        counts = {kernel: operations_in(run, base_of(kernel), 1e9) for kernel in unlike}
        for kernel in unlike * 5:
            run.time_ns(base_of(kernel) + counts[kernel])
        run.stop()
        run.wait()
        report = json.loads((run.folder / "report.json").read_text())
    figures = []
    for kernel in unlike:
        calls, energy = (
            next(row for row in report[table] if f"::{kernel}(" in row["name"])
            for table in ("kernels", "kernel_energy")
        )
        joules = energy["total_energy_j"] / calls["calls"]
        detail = f"{1e3 * joules:.1f} mJ a launch at {energy['mean_power_w']:.0f} W, against "
        detail += f"{1e3 * alone[kernel]:.1f} mJ; idle {report['power'][0].get('idle_power_w')} W"
        figures.append(
            Figure(
                f"Energy in turns / alone: {kernel}",
                joules / alone[kernel],
                0.9,
                1.1,
                detail=detail,
            )
        )
    return figures


def peak_bytes(pid: int) -> int:
    return 1024 * int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])


def memory(setup: Setup) -> list[Figure]:
    """As fast as the sensors can be read, into CSV and JSON. The second peak includes the JSON."""
    with tempfile.TemporaryDirectory(prefix="igt-bench-") as folder:
        report = Path(folder) / "power.json"
        command = igt_power(setup, "--interval=10us", "--format=csv", "-o", str(report))
        with started(command, subprocess.PIPE) as igt:
            assert igt.stdout
            rows, early = 0, 0
            while piece := igt.stdout.read(1 << 16):
                before, rows = rows, rows + piece.count(b"\n")
                if before <= 100_000 < rows:
                    early = peak_bytes(igt.pid)
                if before <= 1_000_000 < rows:
                    late = peak_bytes(igt.pid)
                    igt.send_signal(signal.SIGINT)
                    break
            else:
                raise RuntimeError(f"igt power ended after {rows} rows")
            os.set_blocking(igt.stdout.fileno(), False)
            while igt.poll() is None:
                igt.stdout.read()
                with suppress(IndexError, OSError):  # it has just ended
                    late = peak_bytes(igt.pid)
                time.sleep(0.02)
        with report.open("rb") as lines:
            kept = sum(b'{"t_ns"' in line for line in lines)
    if kept < 1_000_000:
        raise RuntimeError(f"JSON has only {kept} samples")
    detail = f"{early / 1e6:.1f} MB and {late / 1e6:.1f} MB"
    return [
        Figure(
            "Peak memory at a million samples / at 100,000",
            late / early,
            at_most=1.1,
            detail=detail,
        )
    ]
