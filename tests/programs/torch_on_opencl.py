"""PyTorch on the CPU, with a mode that launches an OpenCL kernel inside each operator, so that
--ops can be tested with no GPU. Usage: torch_on_opencl.py CASE. It prints its result as JSON."""

import collections
import json
import sys

import pyopencl as cl
import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import FlopCounterMode

device = next(device for platform in cl.get_platforms() for device in platform.get_devices())
context = cl.Context([device])
queue = cl.CommandQueue(context)
kernel = cl.Program(context, "kernel void op(global int* data) { *data = 1; }").build().op
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)
kernel(queue, (1,), None, buffer).wait()


class Launching(TorchDispatchMode):
    """Two kernels for each call, as where a library needs a second."""

    def __init__(self):
        super().__init__()
        self.calls = collections.Counter()

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        self.calls[function._schema.name] += 1
        for _ in range(2):
            kernel(queue, (1,), None, buffer)
        return function(*arguments, **(options or {}))


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.mlp = nn.Sequential(nn.Linear(24, 48), nn.GELU(), nn.Linear(48, 24, bias=False))

    def forward(self, x):
        return x + nn.Tanh()(self.mlp(x))


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Conv2d(3, 8, 5, stride=2, padding=2)
        self.depthwise = nn.Conv2d(8, 8, 3, dilation=2, groups=8)
        self.up = nn.ConvTranspose2d(8, 24, 3, stride=(2, 1), output_padding=(1, 0))
        self.layers = nn.ModuleList(Block() for _ in range(3))

    def forward(self, x):
        x = self.up(self.depthwise(self.stem(x))).flatten(2).transpose(1, 2)
        for layer in self.layers:
            x = layer(x)
        return x @ x.transpose(1, 2)


def train():
    torch.manual_seed(0)
    net, x = Net(), torch.randn(2, 3, 20, 18)
    optimizer = torch.optim.SGD(net.parameters(), 1e-6)
    with FlopCounterMode(display=False) as counter:
        net(x).sum().backward()
    with Launching() as mode:
        for _ in range(4):
            optimizer.zero_grad()
            loss = net(x).sum()
            loss.backward()
            optimizer.step()
    by_module = {name: sum(ops.values()) for name, ops in counter.get_flop_counts().items()}
    return {"loss": loss.item(), "flops": by_module, "calls": mode.calls}


def two_models():
    x = torch.ones(2, 24)
    teacher, student = Block(), Block()
    with Launching(), torch.no_grad():
        teacher(x), student(x), student(x)
        for width in range(1, 200):  # each may get the address of the one before
            (nn.Linear if width % 2 else nn.LayerNorm)(24, 24)(x)


def compiled():
    graphs = []

    def backend(graph, _):
        graphs.append(graph.code)
        return graph

    block = torch.compile(Block(), backend=backend, dynamic=True)
    sums = [block(torch.ones(rows, 24)).shape[0] for rows in (2, 3, 4)]
    nested = torch.nested.nested_tensor([torch.ones(2, 3), torch.ones(4, 3)], layout=torch.jagged)
    with torch.profiler.profile() as profile:
        nested.sin()
    return {"graphs": graphs, "sums": sums, "events": len(profile.events())}


def inductor():
    @torch.library.custom_op("test::scale", mutates_args=())
    def scale(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        kernel(queue, (1,), None, buffer)
        return x * weight

    scale.register_fake(lambda x, weight: torch.empty_like(x))
    scale.register_autograd(
        lambda saved, gradient: (scale(gradient, *saved.saved_tensors), None),
        setup_context=lambda ctx, inputs, output: ctx.save_for_backward(inputs[1]),
    )

    class Scale(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("weight", torch.full([8], 1.5))

        def forward(self, x):
            return scale(x, self.weight)

    class Layer(nn.Module):
        def __init__(self):
            super().__init__()
            self.first, self.second = Scale(), Scale()

        def forward(self, x):
            return self.second(self.first(x))

    class Stack(nn.Sequential):
        def forward(self, x):
            return self[1](self[0](x))

    whole, by_layer = torch.compile(Stack(Layer(), Layer())), Stack(Layer(), Layer())
    for layer in by_layer:
        layer.compile()
    x = torch.ones(8, requires_grad=True)
    for model in (whole, by_layer):
        model(x).sum().backward()
    return {"gradient": x.grad.tolist(), "graphs": torch._dynamo.utils.counters["stats"]}


print(json.dumps(globals()[sys.argv[1]](), sort_keys=True))
queue.finish()
