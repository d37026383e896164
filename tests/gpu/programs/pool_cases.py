"""pool_cases.py CASE...: programs whose frameworks keep pools of their own."""

import ctypes
import sys
import threading

import numpy as np

FILL = """extern "C" __global__ void fill(float* data, int count) {
  if (threadIdx.x < count) data[threadIdx.x] = 2;
}"""


def fill(address, count):
    import cupy as cp

    cp.RawKernel(FILL, "fill")((1,), (256,), (np.uint64(address), np.int32(count)))
    cp.cuda.Device().synchronize()


def cupy_overrun():
    import cupy as cp

    cp.empty(1 << 20)  # and back into the pool, to be cut up
    first, second = cp.ones(128, cp.float32), cp.ones(128, cp.float32)
    cp.RawKernel(FILL, "fill")((1,), (256,), (first, np.int32(130)))
    print(second.sum())


def cupy_correct():
    import cupy as cp
    import cupyx.scipy.ndimage
    import cupyx.scipy.sparse

    matrix = cp.asarray(np.random.default_rng(0).random((67, 67), np.float32))
    results = [
        (matrix @ matrix).sum(),
        abs(cp.fft.fft2(matrix)).max(),
        cp.sort(matrix.ravel())[5],
        matrix.cumsum()[-1],
        cp.linalg.solve(matrix + 67 * cp.eye(67), matrix[0]).sum(),
        (cupyx.scipy.sparse.csr_matrix(matrix * (matrix > 0.9)) @ matrix[0]).sum(),
        cupyx.scipy.ndimage.uniform_filter(matrix, 3).mean(),
    ]
    own = cp.ndarray(33, cp.int8, cp.get_default_memory_pool().malloc(33))
    own.fill(1)
    with cp.cuda.using_allocator(cp.cuda.MemoryPool().malloc):
        results.append((own + 1).sum())
    worker = threading.Thread(target=lambda: results.append((matrix * 2).min()))
    worker.start()
    worker.join()
    with cp.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        captured = (matrix + 1) * 2
        stream.end_capture().launch()
        stream.synchronize()
    print([round(float(each), 2) for each in [*results, captured.max()]])


def numba_correct():
    np.row_stack = np.vstack  # which NumPy has dropped, and Numba still imports
    from numba import cuda

    @cuda.jit
    def bump(data):
        data[cuda.grid(1)] += 1

    data = cuda.to_device(np.zeros(1 << 16))
    bump[256, 256](data)
    print(data.copy_to_host().sum())


def own_leak():
    """Through the same bindings as the frameworks use."""
    import cupy as cp

    cp.cuda.runtime.malloc(1001)
    ctypes.CDLL("libcuda.so.1").cuMemAlloc_v2(
        ctypes.byref(ctypes.c_uint64()), ctypes.c_size_t(1002)
    )


def xla_overrun():
    import jax.numpy as jnp

    first, second = jnp.ones(128).block_until_ready(), jnp.ones(128).block_until_ready()
    fill(first.unsafe_buffer_pointer(), 130)
    print(second.sum())


def flax_step():
    import flax.linen as nn
    import jax
    import jax.numpy as jnp
    import optax

    class Block(nn.Module):
        @nn.compact
        def __call__(self, x):
            x += nn.SelfAttention(4, dtype=jnp.bfloat16)(nn.LayerNorm(dtype=jnp.bfloat16)(x))
            wide = nn.gelu(nn.Dense(1024, dtype=jnp.bfloat16)(x))
            return x + nn.Dense(256, dtype=jnp.bfloat16)(wide)

    model, optimizer = Block(), optax.adam(1e-3)
    inputs = jax.random.normal(jax.random.key(0), (8, 128, 256), jnp.bfloat16)
    weights = jax.jit(model.init)(jax.random.key(1), inputs)

    @jax.jit
    def step(weights, state):
        def loss(each):
            return jnp.square(model.apply(each, inputs).astype(jnp.float32)).mean()

        value, gradients = jax.value_and_grad(loss)(weights)
        updates, state = optimizer.update(gradients, state)
        return optax.apply_updates(weights, updates), state, value

    state, losses = jax.jit(optimizer.init)(weights), []
    for _ in range(3):
        weights, state, value = step(weights, state)
        losses.append(float(value))
    print(losses[2] < losses[0])


def torch_graph_overrun():
    import cupy as cp
    import torch

    kernel = cp.RawKernel(FILL, "fill")
    kernel.compile()
    given, graph = torch.zeros(127, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph), cp.cuda.ExternalStream(torch.cuda.current_stream().cuda_stream):
        doubled = given * 2
        kernel((1,), (256,), (np.uint64(given.data_ptr()), np.int32(128)))
    graph.replay()
    print(doubled.sum().item())


def fill_tensor(tensor, count):
    import cupy as cp
    import torch

    with cp.cuda.ExternalStream(torch.cuda.current_stream().cuda_stream):
        cp.RawKernel(FILL, "fill")((1,), (256,), (np.uint64(tensor.data_ptr()), np.int32(count)))


def torch_graph_temporary_overrun(forks=False):
    """Larger tensors have the small one's place before and after it."""
    import torch

    graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    other = torch.empty(256, device="cuda")
    fill_tensor(other, 256)
    with torch.cuda.graph(graph):
        main = torch.cuda.current_stream()
        if forks:
            side.wait_stream(main)
        for size, count in ((200, 200), (32, 33), (256, 256)):
            fill_tensor(torch.empty(size, device="cuda"), count)
            with torch.cuda.stream(side if forks else main):
                fill_tensor(other, 256)
        if forks:
            main.wait_stream(side)
    graph.replay()
    torch.cuda.synchronize()


def torch_forked_graph_overrun():
    torch_graph_temporary_overrun(forks=True)


def torch_stream_race(records=False):
    import torch

    side, given = torch.cuda.Stream(), torch.empty(128, device="cuda")
    torch.cuda._sleep(1)
    fill_tensor(given, 128)
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        torch.cuda._sleep(2_000_000_000)
        fill_tensor(given, 128)
    if records:
        given.record_stream(side)
    del given
    fill_tensor(torch.empty(128, device="cuda"), 128)
    torch.cuda.synchronize()


def torch_streams():
    torch_stream_race(records=True)


def torch_graphs():
    """Training by graph trees, and then a whole step that is captured by hand."""
    import torch

    def trainer(wrap):
        layers = torch.nn.Linear(33, 65), torch.nn.Dropout(), torch.nn.Linear(65, 7)
        model, data = torch.nn.Sequential(*layers).cuda(), torch.ones(9, 33, device="cuda")
        optimizer, forward = torch.optim.Adam(model.parameters(), capturable=True), wrap(model)

        def step():
            optimizer.zero_grad()
            forward(data).square().mean().backward()
            optimizer.step()

        return step, model

    step, _ = trainer(lambda model: torch.compile(model, mode="reduce-overhead"))
    for _ in range(5):
        step()
    step, model = trainer(lambda model: model)
    graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        step()
    with torch.cuda.graph(graph, stream=side):
        step()
    for _ in range(3):
        graph.replay()
    print(model[0].weight.isfinite().all().item())


def xla_pool():
    import jax

    jax.numpy.ones(8).block_until_ready()
    print(jax.devices()[0].memory_stats()["bytes_limit"])


for name in sys.argv[1:]:
    globals()[name]()
