"""The workload's side of bench/turns.py, for PyTorch programs."""

import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import torch


def time_ns(step: Callable[[], None], steps: int) -> int:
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
    total = warm_up_steps
    with around():
        time_ns(step, total)
    with (folder / "asks").open() as asks, (folder / "answers").open("w", buffering=1) as answers:
        print(os.getpid(), file=answers)
        while steps := int(asks.readline() or 0):
            with around():
                spent_ns = time_ns(step, steps)
            print(spent_ns, file=answers)
            total += steps
        print(total, time.monotonic_ns(), file=answers)
