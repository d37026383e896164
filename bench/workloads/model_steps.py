"""model_steps.py resnet|flax FOLDER: a training step, as bench/turns.py runs it."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from taking_turns import take_turns


def resnet() -> Callable[[], None]:
    import timm

    model = timm.create_model("resnet50").cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    images = torch.randn(128, 3, 224, 224, device="cuda")
    labels = torch.randint(1000, (128,), device="cuda")

    def step() -> None:
        with torch.autocast("cuda", torch.bfloat16):
            torch.nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def flax() -> Callable[[], None]:
    os.environ["XLA_PYTHON_CLIENT_MEM_FRACTION"] = "0.05"
    import flax.linen as nn
    import jax
    import optax

    half = jax.numpy.bfloat16

    def block(_: Any, x: Any) -> Any:
        x += nn.SelfAttention(8, dtype=half)(nn.LayerNorm(dtype=half)(x))
        return x + nn.Dense(512, dtype=half)(nn.gelu(nn.Dense(2048, dtype=half)(x)))

    layer = type("Block", (nn.Module,), {"__call__": nn.compact(block)})
    model, optimizer = nn.Sequential([layer(), layer()]), optax.adamw(1e-3)
    inputs = jax.random.normal(jax.random.key(0), (16, 256, 512), half)
    weights = jax.jit(model.init)(jax.random.key(1), inputs)
    state = [weights, jax.jit(optimizer.init)(weights)]

    def loss(weights: Any, x: Any) -> Any:
        return (model.apply(weights, x).astype(float) ** 2).mean()

    def update(weights: Any, moments: Any, x: Any) -> list[Any]:
        changes, moments = optimizer.update(jax.grad(loss)(weights, x), moments, weights)
        return [optax.apply_updates(weights, changes), moments]

    compiled = jax.jit(update)

    def step() -> None:
        state[:] = jax.block_until_ready(compiled(*state, inputs))

    return step


if __name__ == "__main__":
    take_turns(Path(sys.argv[2]), {"resnet": resnet, "flax": flax}[sys.argv[1]](), 3)
