"""A launch-bound PyTorch training step: a small Transformer, with AdamW.

Usage: torch_step.py [profiled [shapes]] FOLDER, as bench/turns.py runs it. With the first word,
each turn runs under torch.profiler with stacks, and with the second with shapes and memory too.
Starting and stopping that are not timed.
"""

import contextlib
import functools
import sys
from collections.abc import Callable
from pathlib import Path

import torch
from taking_turns import take_turns

WARM_UP_STEPS = 10


def make_step() -> Callable[[], None]:
    torch.manual_seed(1)
    block = torch.nn.TransformerEncoderLayer(
        d_model=256, nhead=8, dim_feedforward=1024, batch_first=True
    )
    model = torch.nn.TransformerEncoder(block, num_layers=6).to("cuda")
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
    inputs, targets = torch.randn(2, 16, 128, 256, device="cuda")

    def step() -> None:
        loss = torch.nn.functional.mse_loss(model(inputs), targets)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


if __name__ == "__main__":
    more = dict.fromkeys(("record_shapes", "profile_memory"), "shapes" in sys.argv)
    profiler = functools.partial(torch.profiler.profile, with_stack=True, **more)
    around: Callable[[], contextlib.AbstractContextManager[object]] = contextlib.nullcontext
    if "profiled" in sys.argv:
        around = profiler
    take_turns(Path(sys.argv[-1]), make_step(), WARM_UP_STEPS, around)
