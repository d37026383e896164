"""Triton kernels of the usual kinds, each with the function that launches it."""

import os

import torch
import triton
import triton.language as tl

# With this set, the last column of the layer norm's mask is one too far.
OVERRUN = int("SEED_OVERRUN" in os.environ)


@triton.jit  # type: ignore[misc]
def product(
    c: tl.tensor, a: tl.tensor, b: tl.tensor, m: int, n: int, k: int, tile: tl.constexpr
) -> None:
    rows = tl.program_id(0) * tile + tl.arange(0, tile)[:, None]
    columns = tl.program_id(1) * tile + tl.arange(0, tile)[None, :]
    depths = tl.arange(0, 64)
    of_a = a + rows % m * k + depths[None, :]
    of_b = b + depths[:, None] * n + columns % n
    total = tl.zeros((tile, tile), tl.float32)
    for done in range(0, k, 64):
        left = tl.load(of_a, depths[None, :] < k - done, 0.0)
        total = tl.dot(left, tl.load(of_b, depths[:, None] < k - done, 0.0), total)
        of_a += 64
        of_b += 64 * n
    tl.store(c + rows * n + columns, total.to(tl.float16), (rows < m) & (columns < n))


def matmul(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    (m, k), n = a.shape, b.shape[1]
    c = a.new_empty(m, n)
    grid = triton.cdiv(m, 128), triton.cdiv(n, 128)
    product[grid](c, a, b, m, n, k, 128, num_warps=8, num_stages=3)
    return c


@triton.jit  # type: ignore[misc]
def attend(
    out: tl.tensor, q: tl.tensor, k: tl.tensor, v: tl.tensor, length: int, width: tl.constexpr
) -> None:
    head = tl.program_id(1) * length * width + tl.arange(0, width)[None, :]
    own = head + (tl.program_id(0) * 128 + tl.arange(0, 128))[:, None] * width
    queries = tl.load(q + own)
    highest = tl.full((128,), -float("inf"), tl.float32)
    weight, total = tl.zeros((128,), tl.float32), tl.zeros((128, width), tl.float32)
    for first in range(0, length, 64):
        others = head + (first + tl.arange(0, 64))[:, None] * width
        scores = tl.dot(queries, tl.trans(tl.load(k + others))) * width**-0.5
        higher = tl.maximum(highest, tl.max(scores, 1))
        powers, fading = tl.exp(scores - higher[:, None]), tl.exp(highest - higher)
        weight = weight * fading + tl.sum(powers, 1)
        total = tl.dot(powers.to(tl.float16), tl.load(v + others), total * fading[:, None])
        highest = higher
    tl.store(out + own, (total / weight[:, None]).to(tl.float16))


def attention(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
    heads, length, width = q.shape
    out = torch.empty_like(q)
    attend[length // 128, heads](out, q, k, v, length, width, num_warps=8)
    return out


@triton.jit  # type: ignore[misc]
def normalise(
    out: tl.tensor, rows: tl.tensor, scales: tl.tensor, width: int, extra: int, block: tl.constexpr
) -> None:
    columns = tl.arange(0, block)
    at, inside = tl.program_id(0) * width + columns, columns < width
    row = tl.load(rows + at, inside, 0.0)
    centred = tl.where(inside, row - tl.sum(row) / width, 0.0)
    scale = tl.load(scales + columns, columns < width + extra)  # the seeded overrun
    tl.store(out + at, centred * tl.rsqrt(tl.sum(centred * centred) / width + 1e-5) * scale, inside)


def layer_norm(rows: torch.Tensor, scales: torch.Tensor) -> torch.Tensor:
    out, width = torch.empty_like(rows), len(scales)
    normalise[len(rows),](out, rows, scales, width, OVERRUN, triton.next_power_of_2(width))
    return out
