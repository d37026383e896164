"""Runs a workload, alone or under a tool, and tells it when to work.

The workload warms up and answers with its pid. Asked for a count, it does that many operations and
answers with the nanoseconds they took. Asked for 0, it answers with its total and the monotonic
time, and exits. So processes can start side by side and still be timed one at a time.
"""

import importlib.util
import json
import os
import select
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PATIENCE_SECONDS = 300

# From a run's own folder to the words that go before the workload's.
Tool = Callable[[Path], list[str]]


class Unavailable(Exception):
    """This machine lacks something that the benchmark needs."""


@dataclass
class Setup:
    build: Path
    runs: int

    def path(self, name: str) -> str:
        if not (self.build / name).exists():
            raise Unavailable(f"{name} is not in {self.build}")
        return str(self.build / name)

    def igt(self, folder: Path) -> list[str]:
        """Tracing alone, which is what the peers of the tracing benchmarks do."""
        return self.igt_with(folder, ["--mode=trace"])

    def igt_with(self, folder: Path, options: list[str]) -> list[str]:
        outputs = ["-o", str(folder / "trace.igt"), "-o", str(folder / "report.json")]
        return [self.path("bin/igt"), "prof", *outputs, *options]


def no_tool(_: Path) -> list[str]:
    return []


class Run:
    def __init__(self, tool: Tool, workload: Sequence[str]) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="igt-bench-")
        self.folder = Path(self._scratch.name)
        self._asks, self._answers = (self._pipe(name) for name in ("asks", "answers"))
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                [*tool(self.folder), *workload, str(self.folder)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.operations = 0
        self.left_main_ns = 0

    def _pipe(self, name: str) -> int:
        os.mkfifo(self.folder / name)
        return os.open(self.folder / name, os.O_RDWR)

    def _failure(self, what: str) -> RuntimeError:
        return RuntimeError(f"{self.process.args!r} {what}:\n{(self.folder / 'log').read_text()}")

    def answer(self, while_waiting: Callable[[], None] = lambda: None) -> list[int]:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            ended = self.process.poll() is not None
            if select.select([self._answers], [], [], 0.1)[0]:
                return [int(word) for word in os.read(self._answers, 256).split()]
            if ended or time.monotonic() > deadline:
                raise self._failure("gave no answer")
            while_waiting()

    def ask(self, count: int) -> None:
        os.write(self._asks, f"{count}\n".encode())

    def time_ns(self, count: int) -> int:
        self.ask(count)
        return self.answer()[0]

    def stop(self) -> None:
        self.ask(0)
        self.operations, self.left_main_ns = self.answer()

    def wait(self) -> None:
        if self.process.wait(PATIENCE_SECONDS) != 0:
            raise self._failure(f"ended with status {self.process.returncode}")

    def whole_report(self) -> dict[str, Any]:
        """igt's report. A run counts only where every launch and its kernel were recorded."""
        report: dict[str, Any] = json.loads((self.folder / "report.json").read_text())
        launches = sum(row["calls"] for row in report["api"] if row["category"] == "launch")
        kernels = report["totals"]["kernels"]
        if not report["complete"] or kernels != launches or kernels < self.operations:
            raise self._failure(f"recorded {kernels} kernels of {launches} launches")
        return report

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._asks)  # which ends a workload that is still waiting
        os.close(self._answers)
        if self.process.poll() is None:
            self.process.terminate()
        self._scratch.cleanup()


def require_modules(*names: str) -> None:
    for name in names:
        if importlib.util.find_spec(name) is None:
            raise Unavailable(f"{name} is not installed")
