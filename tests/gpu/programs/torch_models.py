"""Models for --ops. Usage: torch_models.py CASE. The last line of its output is JSON."""

import json
import sys

import torch
from torch import nn
from torch.cuda import nvtx
from torch.utils.flop_counter import FlopCounterMode

STEPS = 12


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.attention = nn.MultiheadAttention(512, 8, batch_first=True)
        self.mlp = nn.Sequential(nn.Linear(512, 2048), nn.GELU(), nn.Linear(2048, 512))

    def forward(self, x):
        x = x + self.attention(x, x, x, need_weights=False)[0]
        return x + self.mlp(x)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.patches = nn.Conv2d(8, 512, 4, stride=4)
        self.layers = nn.Sequential(*(Block() for _ in range(3)))

    def forward(self, x):
        return self.layers(self.patches(x).flatten(2).transpose(1, 2))


def net_and_input():
    torch.manual_seed(0)
    return Net().cuda().bfloat16(), torch.randn(32, 8, 64, 64, device="cuda").bfloat16()


def train():
    """Ranges around each module give its forward time in a second way."""
    net, x = net_and_input()
    for name, module in list(net.named_modules())[1:]:
        module.register_forward_pre_hook(lambda *_, name=name: (nvtx.range_push(name), None)[1])
        module.register_forward_hook(lambda *_: (nvtx.range_pop(), None)[1])
    optimizer = torch.optim.AdamW(net.parameters(), fused=True)
    for _ in range(STEPS):
        net(x).sum().backward()
        optimizer.step()
        optimizer.zero_grad()


def counted():
    net, x = net_and_input()
    with FlopCounterMode(display=False) as counter:
        net(x).sum().backward()
    return counter.get_total_flops()


@torch.no_grad()
def graph():
    net, x = net_and_input()
    net(x)
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        net(x)
    for _ in range(STEPS - 1):
        captured.replay()


@torch.no_grad()
def compiled():
    net, x = net_and_input()
    fast = torch.compile(net.layers[0].mlp)
    y = torch.ones(4096, 512, device="cuda", dtype=x.dtype)
    return [float(fast(y).sum()) for _ in range(STEPS)]


def compiled_training():
    net, x = net_and_input()
    fast = torch.compile(net)
    for _ in range(STEPS):
        fast(x).sum().backward()


def leak():
    model = nn.Sequential(*(nn.Linear(1024, 1024) for _ in range(12))).cuda()
    history = []
    for _ in range(40):
        out = model(torch.randn(256, 1024, device="cuda"))
        out.sum().backward()
        history.append(out.detach().repeat(4, 1))  # piles up


def make_cache():
    return [torch.zeros(1 << 26, dtype=torch.uint8, device="cuda") for _ in range(4)]  # holds


def out_of_memory():
    cache = make_cache()
    return len(cache), torch.empty(1 << 40, dtype=torch.uint8, device="cuda")  # asks


result = globals()[sys.argv[1]]()
torch.cuda.synchronize()
print(json.dumps([result, torch.cuda.max_memory_allocated()]))
