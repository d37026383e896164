"""compiled_cases.py CASE [overrun]: kernels that a framework compiles as the program runs."""

import hashlib
import sys

import numpy as np

EXTRA = int("overrun" in sys.argv)

RAW = r"""extern "C" __global__ void scale(float* data, int count) {
  if (threadIdx.x < count) data[threadIdx.x] = data[0] * 0 + 3;
}"""


def show(*arrays):
    for each in arrays:
        print(hashlib.sha256(np.ascontiguousarray(each).tobytes()).hexdigest()[:16])


def with_triton():
    import torch
    import triton
    import triton.language as tl

    globals()["tl"] = tl

    @triton.jit
    def scale(out, data, count, block: tl.constexpr):
        at = tl.arange(0, block)
        tl.store(out + at, tl.load(data + at % 100) * 1.1 + 3, at < count)  # with_triton

    data, out = torch.linspace(0, 1, 100).cuda(), torch.empty(100, device="cuda")
    scale[(1,)](out, data, 100 + EXTRA, 128)
    show(out.cpu())


def with_inductor():
    import torch

    torch._inductor.config.compile_threads = 1
    data = torch.linspace(0, 1, 4096 * 25).view(4096, 25).cuda()
    if EXTRA:
        data.untyped_storage().resize_(4096 * 100 - 4)
    show(torch.compile(lambda x: (x * 1.1 + 3).sin())(data).cpu())


def with_cupy():
    import cupy as cp

    data = cp.linspace(0, 1, 100, dtype=cp.float32)
    show((cp.sin(data) * data + 1).get(), data.var().get(), data[cp.arange(50) * 2].get())
    cp.RawKernel(RAW, "scale")((1,), (128,), (data, np.int32(100 + EXTRA)))
    show(data.get())


def with_numba():
    np.row_stack = np.vstack  # which NumPy has dropped, and Numba still imports
    from numba import cuda

    globals()["cuda"] = cuda

    @cuda.jit(cache=True)
    def scale(data, count):
        if cuda.grid(1) < count:
            data[cuda.grid(1)] = cuda.grid(1) * np.float32(1.1) + 3  # with_numba

    data = cuda.to_device(np.zeros(100, np.float32))
    scale[1, 128](data, 100 + EXTRA)
    show(data.copy_to_host())


def with_xla():
    import jax
    import jax.numpy as jnp

    data = jnp.linspace(0, 1, 4096 * 25).reshape(4096, 25)
    show(jax.jit(lambda x: jax.nn.softmax(jnp.sin(x * 1.1 + 3)).cumsum(0))(data))


globals()[sys.argv[1]]()
