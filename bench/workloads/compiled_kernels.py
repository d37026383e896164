"""The kernels of COMPILED_KERNELS in bench/mem_cost.py, from Triton, Inductor and CuPy.

Usage: compiled_kernels.py FOLDER, as cuda_kernels.cu is run.
"""

import os
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cupy as cp
import torch
from taking_turns import take_kernel_turns
from triton_library import attention, layer_norm, matmul


def gated(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.gelu(x) * y.t() + 1


def looked_up(table: torch.Tensor, tokens: torch.Tensor) -> torch.Tensor:
    return torch.log_softmax(torch.nn.functional.embedding(tokens, table) * 2, -1)


def make_kernels() -> list[Callable[[], Any]]:
    torch.manual_seed(1)
    torch._inductor.config.compile_threads = 1
    x, y = torch.randn(2, 8000, 8000, device="cuda")
    a, b = torch.randn(2, 4096, 4096, device="cuda", dtype=torch.float16)
    q, k, v = torch.randn(3, 64, 2048, 64, device="cuda", dtype=torch.float16)
    tokens = torch.randint(len(x), (8000,), device="cuda")
    places = cp.asarray(torch.randint(x.numel(), (1 << 23,), device="cuda"))
    grid, other = cp.asarray(x), cp.asarray(y)
    # So that each process picks the same launch configuration, and rounds alike.
    compiled_gate, compiled_look_up = (
        torch.compile(each, options={"deterministic": True}) for each in (gated, looked_up)
    )
    return [
        lambda: matmul(a, b),
        lambda: attention(q, k, v),
        lambda: layer_norm(x, y[0]),
        lambda: compiled_gate(x, y),
        lambda: compiled_look_up(x, tokens),
        lambda: cp.hypot(grid[1:, ::2], other[:-1, 1::2]),
        lambda: grid.max(axis=0),
        lambda: grid.take(places),
    ]


if __name__ == "__main__":
    folder, kernels = Path(sys.argv[1]), make_kernels()
    hashed = [] if "IGT_BENCH_COLD" in os.environ else kernels
    hashes = [zlib.crc32(cp.asarray(each()).ravel()[: 1 << 20].get()) for each in hashed]
    (folder / "results").write_text("\n".join(map(str, hashes)))
    take_kernel_turns(folder, kernels)
