"""Ten kernels of different kinds and of 100 us or more, one after another in each round.

Usage: kernel_mix.py FOLDER, as bench/turns.py runs it; or kernel_mix.py ROUNDS, which runs them
between cudaProfilerStart and cudaProfilerStop and prints the nanoseconds that took.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
import triton
import triton.language as tl
from taking_turns import take_turns, time_ns

SIDE = 8192


@triton.jit  # type: ignore[misc]
def triton_triad(a: tl.tensor, b: tl.tensor, c: tl.tensor, block: tl.constexpr) -> None:
    at = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(a + at, tl.load(b + at) + 2 * tl.load(c + at))


@triton.jit  # type: ignore[misc]
def triton_softmax(result: tl.tensor, rows: tl.tensor, width: tl.constexpr) -> None:
    at = tl.program_id(0) * width + tl.arange(0, width)
    row = tl.load(rows + at)
    powers = tl.exp(row - tl.max(row, 0))
    tl.store(result + at, powers / tl.sum(powers, 0))


def make_round() -> Callable[[], None]:
    torch.manual_seed(1)
    a, b, c = torch.randn(3, SIDE, SIDE, device="cuda")
    single = torch.randn(3, 2048, 2048, device="cuda")
    half = torch.randn(3, 4096, 4096, device="cuda", dtype=torch.bfloat16)
    places = torch.randint(SIDE * SIDE, (SIDE * SIDE // 8,), device="cuda")
    picked, sums = torch.empty(len(places), device="cuda"), torch.empty(SIDE, device="cuda")
    image = b.view(1, 64, 1024, 1024)

    def one_round() -> None:
        triton_triad[(SIDE * SIDE // 1024,)](a, b, c, block=1024)
        torch.mm(single[0], single[1], out=single[2])  # cuBLAS, with no tensor cores
        triton_softmax[(SIDE,)](a, c, width=SIDE, num_warps=8)
        torch.mm(half[0], half[1], out=half[2])  # cuBLAS, with them
        a.copy_(b.t())
        torch.take(c, places, out=picked)
        torch.nn.functional.avg_pool2d(image, 5, stride=2)
        torch.cumsum(c, 1, out=a)
        torch.var(b, 1, out=sums)
        torch.lgamma(c, out=a)

    return one_round


def main(argument: str) -> None:
    one_round = make_round()
    if not argument.isdigit():
        take_turns(Path(argument), one_round, 2)
        return
    time_ns(one_round, 2)
    time.sleep(0.5)  # for a tool that is still busy with the start
    torch.cuda.profiler.start()
    print(time_ns(one_round, int(argument)))
    torch.cuda.profiler.stop()


if __name__ == "__main__":
    main(sys.argv[1])
