"""Jobs on real libraries, each with one known fault and a twin in which it is fixed.

Usage: model_jobs.py JOB slow|fixed FOLDER. Many start together. Each warms up, waits until FOLDER
has the file 'go', and then runs its steps under a lock on that, so that it has the GPU alone.
"""

import fcntl
import itertools
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

Step = Callable[[], Any]
WARM_UP_STEPS, LEAST_STEPS, LEAST_SECONDS = 4, 12, 0.3


def trainer(
    model: Any, loss_of: Callable[[], Any], half: bool = True, **how: bool
) -> Callable[[], None]:
    import torch

    optimizer = torch.optim.AdamW(model.parameters(), 1e-4, **(how or {"fused": True}))

    def step() -> None:
        with torch.autocast("cuda", torch.bfloat16, enabled=half):
            loss = loss_of()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def classifier(name: str, batch: int, channels_last: bool = True, half: bool = True) -> Step:
    import timm
    import torch

    layout = torch.channels_last if channels_last else torch.contiguous_format
    model = timm.create_model(name).cuda().to(memory_format=layout)
    images = torch.randn(batch, 3, 224, 224, device="cuda").contiguous(memory_format=layout)
    labels = torch.zeros(batch, dtype=torch.long, device="cuda")
    loss = torch.nn.functional.cross_entropy
    return trainer(model, lambda: loss(model(images), labels), half)


def perceptron(width: int, layers: int) -> Any:
    import torch

    with torch.device("cuda"):
        pairs = [(torch.nn.Linear(width, width), torch.nn.GELU()) for _ in range(layers)]
    return torch.nn.Sequential(*itertools.chain(*pairs))


def regression(width: int, layers: int, rows: int, half: bool = True, **how: bool) -> Step:
    import torch

    model, x = perceptron(width, layers), torch.randn(rows, width, device="cuda")
    return trainer(model, lambda: model(x)[:, 0].sum(), half, **how)


def fed(batches: Iterator[Any]) -> Step:
    model = perceptron(2048, 12)
    inputs = (each.to("cuda", non_blocking=True).repeat(64, 1) for each in batches)
    return trainer(model, lambda: model(next(inputs))[:, 0].sum())


def resnet_layout(slow: bool) -> Step:
    return classifier("resnet18", 256, channels_last=not slow)


def few_workers(slow: bool) -> Step:
    import torch

    class Files(torch.utils.data.Dataset):  # type: ignore[misc]
        def __len__(self) -> int:
            return 1 << 16

        def __getitem__(self, _: int) -> Any:
            time.sleep(0.04)
            return torch.ones(256, 2048)

    workers = 1 if slow else 8
    loader = torch.utils.data.DataLoader(Files(), None, num_workers=workers, pin_memory=True)
    return fed(iter(loader))


def perceptron_fp32(slow: bool) -> Step:
    import torch

    torch.set_float32_matmul_precision("highest" if slow else "high")
    return regression(2048, 6, 8192, half=False)


def foreach_adam(slow: bool) -> Step:
    return regression(4096, 12, 1024, **{"foreach" if slow else "fused": True})


def bert_eager(slow: bool) -> Step:
    import torch
    from transformers import BertConfig, BertModel

    with torch.device("cuda"):
        encoder = BertModel(BertConfig(vocab_size=100)).half().eval().encoder
    x = torch.randn(1, 64, 768, device="cuda", dtype=torch.half)
    step: Step = torch.no_grad()(lambda: encoder(x)[0].amax(-1))
    if slow:
        return step
    step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    replay: Step = graph.replay
    return replay


def own_activation(slow: bool) -> Step:
    import torch

    def block(x: Any, weight: Any) -> Any:
        y = x @ weight
        y = 0.5 * y * (1 + torch.tanh(0.8 * (y + 0.045 * y**3)))
        return y * torch.rsqrt(y.square().mean(-1, keepdim=True) + 1e-6)

    x = torch.randn(32768, 1024, device="cuda", dtype=torch.bfloat16)
    run = block if slow else torch.compile(block)
    return lambda: [run(x, x[:1024]) for _ in range(4)][-1][0].argmax()


def deep_stem_layout(slow: bool) -> Step:
    return classifier("resnet26d", 128, channels_last=not slow)


def squeeze_layout(slow: bool) -> Step:
    return classifier("seresnet34", 384, channels_last=not slow)


def inline_augmentation(slow: bool) -> Step:
    import torch

    def make() -> Any:
        noise = np.random.default_rng(0).normal(size=(256, 2048, 3))
        return torch.from_numpy(noise.mean(-1).astype(np.float32)).pin_memory()

    return fed(iter(make, None) if slow else itertools.cycle([make(), make()]))


def vit_fp32(slow: bool) -> Step:
    return classifier("vit_base_patch32_224", 384, half=not slow)


def looping_adam(slow: bool) -> Step:
    how = {"foreach": False} if slow else {"fused": True}
    return regression(1024, 48, 24576, **how)


def emptied_cache(slow: bool) -> Step:
    import torch

    step = regression(2048, 8, 16384)
    return (lambda: (step(), torch.cuda.empty_cache())) if slow else step


def jax_layers() -> tuple[Any, Any]:
    import jax

    def layers(x: Any, weight: Any) -> Any:
        for _ in range(16):
            x = jax.numpy.tanh(x @ weight) * 0.5 + x
        return x.sum(-1)

    return layers, jax.numpy.ones((512, 512), jax.numpy.bfloat16)


def jax_without_jit(slow: bool) -> Step:
    import jax

    layers, weight = jax_layers()
    run = layers if slow else jax.jit(layers)
    x = jax.numpy.ones((8192, 512), jax.numpy.bfloat16)
    return lambda: run(x, weight)


def jax_changing_shapes(slow: bool) -> Step:
    import jax

    run = jax.jit(lambda x: jax.nn.softmax(x, -1).sum(0))
    lengths = itertools.count(4096 * 8)
    return lambda: run(jax.numpy.ones((next(lengths) if slow else 4096 * 9, 4096)))


def main(job: str, way: str, folder: Path) -> None:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    step = globals()[job](way == "slow")

    def wait(result: Any) -> None:
        if "torch" in sys.modules:
            sys.modules["torch"].cuda.synchronize()
        else:
            result.block_until_ready()

    for _ in range(WARM_UP_STEPS):
        wait(step())
    (folder / f"{job}-{way}.ready").touch()
    while not (folder / "go").exists():
        time.sleep(0.05)
    with (folder / "go").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        start = time.monotonic()
        for count in itertools.count(1):
            result = step()
            if count >= LEAST_STEPS and (count >= 200 or time.monotonic() - start > LEAST_SECONDS):
                break
        wait(result)
        print(f"{(time.monotonic() - start) / count * 1e3:.3f} ms a step")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
