"""--ops on CUDA: modules, FLOPs, graphs and tensors."""

import importlib.util
import json
import sys
from pathlib import Path

import pytest
from findings import line_with
from harness import by_name

SOURCE = Path(__file__).parent / "programs/torch_models.py"
SCRIPT = [sys.executable, SOURCE]
STEPS = 12
FLAX = """import jax, jax.numpy as jnp, flax.linen as nn
class Net(nn.Module):
    @nn.compact
    def __call__(self, x):
        for i in range(4):
            x = nn.gelu(nn.Dense(1024, name=f"layer{i}")(x))
        return x
net, x = Net(), jnp.ones((4096, 1024))
weights = jax.jit(net.init)(jax.random.key(0), x)
step = jax.jit(jax.grad(lambda w: net.apply(w, x).sum()))
for _ in range(200):
    result = step(weights)
jax.block_until_ready(result)"""

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="no PyTorch")


def answer_of(done):
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.quick
def test_modules_agree_with_ranges_and_flops_with_pytorchs_counter(igt):
    profile = igt.prof("--ops", *SCRIPT, "train")
    report = profile.report
    modules, ranges = by_name(report["modules"]), by_name(report["ranges"])
    for name in ("patches", "layers", "layers.1", "layers.1.attention", "layers.2.mlp.0"):
        assert modules[name]["forward_ns"] == pytest.approx(ranges[name]["gpu_ns"], rel=0.02), name
        assert modules[name]["backward_ns"] > 0, name
    flops, _ = answer_of(igt.bare(*SCRIPT, "counted"))
    assert report["steady"]["flops_per_iteration"] == pytest.approx(flops, rel=0.02)
    assert by_name(report["phases"])["optimizer"]["gpu_ns"] > 0
    [peak] = report["tensor_peaks"]
    assert (peak["bytes"], report["memory_growth"]) == (answer_of(profile)[1], [])


def test_graph_keeps_the_modules_of_its_capture(igt):
    report = igt.prof("--ops", *SCRIPT, "graph").report
    mlp = by_name(report["modules"])["layers.2.mlp"]
    assert mlp["flops"] == STEPS * 2 * 2 * 32 * 256 * 512 * 2048
    assert by_name(report["operators"])["aten::gelu"]["calls"] == 3 * STEPS


def test_compiled_model_gives_the_same_results_and_has_its_products_counted(igt):
    profile = igt.prof("--ops", *SCRIPT, "compiled")
    assert answer_of(profile)[0] == answer_of(igt.bare(*SCRIPT, "compiled"))[0]
    assert profile.report["modules"][0]["flops"] == STEPS * 2 * 2 * 4096 * 512 * 2048


def test_compiled_model_has_its_layers_forward_and_backward(igt):
    modules = by_name(igt.prof("--ops", *SCRIPT, "compiled_training").report["modules"])
    product = 2 * 32 * 256 * 512 * 2048
    for layer in range(3):
        mlp = modules[f"layers.{layer}.mlp"]
        assert (mlp["flops"], mlp["backward_ns"] > 0) == (STEPS * 2 * 3 * product, True), layer


@pytest.mark.parametrize("tool", ["prof", "mem"])
def test_line_whose_tensors_pile_up_is_named(igt, tool):
    option = "--ops" if tool == "prof" else "--check=guard"
    [growth] = getattr(igt, tool)(option, *SCRIPT, "leak").report["memory_growth"]
    assert growth["bytes_per_iteration"] == 4 << 20
    assert growth["line"] == line_with(SOURCE, "# piles up")[1]


def test_out_of_memory_names_who_asked_and_who_held_it(igt):
    report = igt.prof("--ops", *SCRIPT, "out_of_memory", status=1).report
    failure, holder = report["failure"], report["out_of_memory"]["lines"][0]
    assert failure["kind"] == "out_of_memory"
    assert failure["launched_from"]["line"] == line_with(SOURCE, "# asks")[1]
    assert (holder["line"], holder["bytes"]) == (line_with(SOURCE, "# holds")[1], 1 << 28)


@pytest.mark.skipif(not importlib.util.find_spec("flax"), reason="no flax")
def test_jax_kernels_have_their_layers(igt):
    igt.env["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    modules = by_name(igt.prof("--ops", sys.executable, "-c", FLAX).report["modules"])
    assert min(modules[f"layer{i}"]["backward_ns"] for i in range(4)) > 200 * 1000
