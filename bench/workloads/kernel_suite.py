"""A test suite of Triton and CUDA kernels, for pytest. PyTorch gives the right results."""

import cupy as cp
import pytest
import torch
from triton_library import attention, layer_norm, matmul

SOURCE = """extern "C" __global__ void smooth(float* out, const float* in, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = (in[max(i - 1, 0)] + in[i] + in[min(i + 1, count - 1)]) / 3;
}"""
SIZES = [96, 1000, 2000]


def noise(*shape: int) -> torch.Tensor:
    return torch.randn(shape, generator=torch.Generator("cuda").manual_seed(1), device="cuda")


@pytest.mark.parametrize("m", SIZES)
@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize("k", SIZES)
def test_matmul(m: int, n: int, k: int) -> None:
    a, b = noise(m, k).half(), noise(k, n).half()
    torch.testing.assert_close(matmul(a, b), a @ b, atol=0.1, rtol=0.01)


@pytest.mark.parametrize("length", [128, 512, 2048])
@pytest.mark.parametrize("width", [32, 64])
def test_attention(length: int, width: int) -> None:
    q, k, v = noise(3, 8, length, width).half()
    right = torch.nn.functional.scaled_dot_product_attention(q, k, v)
    torch.testing.assert_close(attention(q, k, v), right, atol=0.01, rtol=0.01)


@pytest.mark.parametrize("count", SIZES)
@pytest.mark.parametrize("width", SIZES)
def test_layer_norm(count: int, width: int) -> None:
    rows, scales = noise(count, width), noise(width)
    right = torch.nn.functional.layer_norm(rows, (width,), scales)
    torch.testing.assert_close(layer_norm(rows, scales), right, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("count", [1, 257, 100_000, 10_000_000])
def test_smooth(count: int) -> None:
    data, out = noise(count), torch.empty(count, device="cuda")
    arguments = cp.asarray(out), cp.asarray(data), cp.int32(count)
    cp.RawKernel(SOURCE, "smooth")((-(-count // 256),), (256,), arguments)
    padded = torch.cat([data[:1], data, data[-1:]])
    torch.testing.assert_close(out, (padded[:-2] + data + padded[2:]) / 3)
