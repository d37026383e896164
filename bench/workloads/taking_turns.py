"""The workload's side of bench/turns.py, for PyTorch programs."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import torch

KERNEL_STEP = 1_000_000  # as in kernel_turns.h


def time_ns(step: Callable[[], object], steps: int) -> int:
    start_ns = time.monotonic_ns()
    for _ in range(steps):
        step()
    torch.cuda.synchronize()
    return time.monotonic_ns() - start_ns


def take_turns(
    folder: Path,
    step: Callable[[], None],
    warm_up_steps: int,
    around: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> None:
    def timed(steps: int) -> int:
        with around():
            return time_ns(step, steps)

    timed(warm_up_steps)
    answer(folder, timed, warm_up_steps)


def take_kernel_turns(folder: Path, kernels: Sequence[Callable[[], object]]) -> None:
    answer(folder, lambda ask: time_ns(kernels[ask // KERNEL_STEP], ask % KERNEL_STEP), 0)


def answer(folder: Path, timed: Callable[[int], int], total: int) -> None:
    with (folder / "asks").open() as asks, (folder / "answers").open("w", buffering=1) as answers:
        print(os.getpid(), file=answers)
        while steps := int(asks.readline() or 0):
            print(timed(steps), file=answers)
            total += steps
        print(total, time.monotonic_ns(), file=answers)
