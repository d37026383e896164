"""torch_mem_cases.py CASE...: PyTorch programs for igt mem."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def add_one(data, count, block: tl.constexpr):
    at = tl.program_id(0) * block + tl.arange(0, block)
    inside = at < count
    tl.store(data + at, tl.load(data + at, mask=inside) + 1, mask=inside)  # add_one


def overrun():
    first, second = torch.zeros(128, device="cuda"), torch.zeros(128, device="cuda")
    add_one[(1,)](first, 130, block=256)
    print(second.sum().item())


def correct():
    torch.manual_seed(1)
    results = []
    for kind in (torch.float32, torch.float16):
        matrix = torch.randn(257, 264, device="cuda", dtype=kind)
        results.append((matrix @ matrix.T).float().mean())  # cuBLAS
    results.append(torch.fft.fft2(torch.randn(100, 128, device="cuda")).abs().mean())  # cuFFT
    counted = torch.zeros(1001, device="cuda")
    add_one[(4,)](counted, 1001, block=256)
    results.append(counted.sum())

    layer = torch.nn.TransformerEncoderLayer(64, 4, 128, batch_first=True).cuda()
    optimizer = torch.optim.AdamW(layer.parameters())
    for _ in range(2):
        layer(
            torch.randn(4, 30, 64).pin_memory().cuda(non_blocking=True)
        ).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        doubled = (counted + 1) * 2
    graph.replay()
    results.append(doubled.sum())
    print([round(each.item(), 2) for each in results])


def run_out():
    try:
        torch.empty(1 << 40, dtype=torch.uint8, device="cuda")
    except torch.OutOfMemoryError:
        print("out of memory")


for name in sys.argv[1:]:
    globals()[name]()
