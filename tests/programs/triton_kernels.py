"""Fills $TRITON_CACHE_DIR with two variants of one kernel, for each target named.

A target is like cuda:90 or hip:gfx942, and needs no GPU. With none, they are run on the GPU.
"""

import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

VARIANTS = {16: 1, 32: 2}  # the size of a tile, and the warps


@triton.jit
def square(source, target, SIZE: tl.constexpr):
    places = tl.arange(0, SIZE)[:, None] * SIZE + tl.arange(0, SIZE)[None, :]
    tile = tl.load(source + places)
    tl.store(target + places, tl.dot(tile, tile))


for size, warps in VARIANTS.items():
    for backend, arch in (word.split(":") for word in sys.argv[1:]):
        target = (
            GPUTarget("cuda", int(arch), 32) if backend == "cuda" else GPUTarget("hip", arch, 64)
        )
        types = {"source": "*fp16", "target": "*fp32", "SIZE": "constexpr"}
        triton.compile(ASTSource(square, types, {"SIZE": size}), target, {"num_warps": warps})
    if len(sys.argv) == 1:
        import torch

        tile = torch.ones(size, size, dtype=torch.float16, device="cuda")
        ran = square[(1,)](tile, tile.float(), size, num_warps=warps)
        torch.cuda.synchronize()
        print(32 * warps, ran.n_regs, ran.metadata.shared)
