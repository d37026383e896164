"""A first training loop as people write it, and the same with one piece of igt's advice taken.

Usage: torch_naive.py [RULE]. The range "work" holds the loop.
"""

import sys

import torch

STEPS = 100
fixed = sys.argv[1] if len(sys.argv) > 1 else ""

torch.manual_seed(0)
model = torch.nn.Sequential(
    torch.nn.Linear(4096, 4096), torch.nn.ReLU(), torch.nn.Linear(4096, 10)
).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
batches = [(torch.randn(2048, 4096), torch.randint(10, (2048,))) for _ in range(4)]
if fixed in ("pageable-copy", "no-overlap"):
    batches = [(inputs.pin_memory(), labels) for inputs, labels in batches]
side = torch.cuda.Stream()


def upload(step: int) -> list[torch.Tensor]:
    return [each.cuda(non_blocking=fixed == "no-overlap") for each in batches[step % len(batches)]]


def train(steps: int) -> None:
    losses = []
    ahead = None
    for step in range(steps):
        inputs, labels = ahead or upload(step)
        if fixed == "no-overlap":
            torch.cuda.current_stream().wait_stream(side)
            with torch.cuda.stream(side):
                ahead = upload(step + 1)
        loss = torch.nn.functional.cross_entropy(model(inputs), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.detach() if fixed == "needless-sync" else loss.item())
    torch.cuda.synchronize()


train(3)
with torch.cuda.nvtx.range("work"):
    train(STEPS)
