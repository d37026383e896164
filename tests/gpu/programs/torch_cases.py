"""PyTorch programs that know nothing of igt. Usage: torch_cases.py NAME"""

import json
import multiprocessing
import sys
import time
from collections import Counter
from pathlib import Path

import torch


def train():
    torch.manual_seed(0)
    block = torch.nn.TransformerEncoderLayer(512, 8, 2048, batch_first=True)
    model = torch.nn.TransformerEncoder(block, 4).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    inputs = torch.randn(32, 256, 512, device="cuda")
    for _ in range(30):
        with torch.cuda.nvtx.range("forward"):
            loss = model(inputs).square().mean()
        with torch.cuda.nvtx.range("backward"):
            loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    torch.cuda.synchronize()
    print(f"trained to a loss of {loss.item():.2f}")


def train_under_torch_profiler():
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        train()
    profile.export_chrome_trace("torch.json")
    calls, total_ns = Counter(), Counter()
    with open("torch.json") as trace:
        for event in json.load(trace)["traceEvents"]:
            if event.get("cat") == "kernel":
                calls[event["name"]] += 1
                total_ns[event["name"]] += round(event["dur"] * 1000)
    print(json.dumps({"calls": calls, "total_ns": total_ns}))


def profiler_after_cuda():
    values = torch.ones(1000, device="cuda")
    with torch.profiler.profile():
        values.sin_()
        torch.cuda.synchronize()
    print(values.cos_().numel())


def graph_and_triton():
    import triton
    import triton.language as tl

    @triton.jit
    def double_in_place(values, size: tl.constexpr):
        places = values + tl.arange(0, size)
        tl.store(places, 2 * tl.load(places))

    values = torch.ones(256, device="cuda")
    for _ in range(4):
        double_in_place[(1,)](values, size=256)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        values.neg_()
    for _ in range(7):
        graph.replay()
    print(values[0].item())


def worker(count):
    values = torch.ones(1000, device="cuda")
    for _ in range(count):
        values.sin_()
    torch.cuda.synchronize()


def workers():
    """A forked worker leaves by _exit."""
    started = [
        multiprocessing.get_context(method).Process(target=worker, args=(count,))
        for method, count in (("fork", 100), ("fork", 200), ("spawn", 300))
    ]
    for process in started:
        process.start()
    for process in started:
        process.join()
    sys.exit(any(process.exitcode for process in started))


def pool():
    """Leaving the block terminates the workers."""
    with multiprocessing.get_context("fork").Pool(2) as workers:
        workers.map(worker, [100, 200], chunksize=1)


def bad_token():
    table = torch.nn.Embedding(100, 64).cuda()
    values = torch.ones(1 << 20, device="cuda")
    for tokens in torch.tensor([[1, 2]] * 50 + [[1, 100]] + [[1, 2]] * 50).cuda():
        values.sin_()
        table(tokens)  # looks up
        values.cos_()
    print(values.sum().item())


def expandable():
    kept = [torch.empty(size << 20, dtype=torch.uint8, device="cuda") for size in (1, 300, 70)]
    print(torch.cuda.max_memory_reserved(), len(kept))


def two_builds():
    import triton
    import triton.language as tl

    @triton.jit
    def scale(values, size: tl.constexpr):
        places = values + tl.program_id(0) * size + tl.arange(0, size)
        tl.store(places, 2 * tl.load(places))

    values = torch.zeros(1 << 26, device="cuda")
    for _ in range(20):
        for size, warps in ((32, 1), (8192, 4)):
            scale[(len(values) // size,)](values, size=size, num_warps=warps)
    torch.cuda.synchronize()


def pinning():
    """One thread pins memory while another loads kernels, and both hold the driver for long."""
    images = torch.utils.data.TensorDataset(torch.zeros(1, 3, 224, 224).expand(8192, -1, -1, -1))
    layers = [torch.nn.Conv2d(3, 64, 7, 2), torch.nn.BatchNorm2d(64), torch.nn.Conv2d(64, 64, 3)]
    model = torch.nn.Sequential(*layers).cuda()
    for (batch,) in torch.utils.data.DataLoader(images, 128, num_workers=4, pin_memory=True):
        with torch.autocast("cuda"):
            model(batch.cuda(non_blocking=True)).mean().backward()
    torch.cuda.synchronize()


def multiply(matrix, times):
    result = torch.empty_like(matrix)
    for _ in range(times):
        torch.mm(matrix, matrix, out=result)
    torch.cuda.synchronize()


def large_matrix():
    return torch.randn(8192, 8192, device="cuda", dtype=torch.bfloat16)


def heavy_then_light():
    """On an H100 or H200, the first part reaches the power limit and the second does not."""
    matrix = large_matrix()
    for _ in range(10):  # too brief for the card to throttle
        multiply(matrix, 5)
        time.sleep(0.1)
    with torch.cuda.nvtx.range("heavy"):
        multiply(matrix, 1500)
    time.sleep(0.5)
    with torch.cuda.nvtx.range("light"):
        for _ in range(100):
            torch.cuda._sleep(20_000_000)
        torch.cuda.synchronize()


def zeros_every_other_run():
    """The same work, but zeros flip few bits, draw less and so keep the clock up."""
    with Path("runs").open("a") as runs:
        runs.write(".")
        zeros = runs.tell() % 2 == 0
    multiply(large_matrix() * (0 if zeros else 1), 800)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
