"""--ops: GPU time, FLOPs and bytes by module, operator and shape."""

import json
import os
from pathlib import Path

import pytest
from harness import PROGRAMS, ROOT, by_name, shared_trace
from made_up import DEVICE, Program, event, save
from sanitizers import unsanitized

H100 = DEVICE | {"name": "NVIDIA H100 80GB HBM3"}
PYTHON = Path(os.environ.get("IGT_TEST_PYTORCH", ROOT / ".deps/pytorch/bin/python"))


class Traced(Program):
    """With operators and modules as torch.profiler writes them."""

    def inside(self, category, name, body, thread=7, **arguments):
        start, first = self.now, len(self.events)
        self.think(1)
        body()
        self.think(1)
        self.events.append(event(category, name, start, self.now - start) | {"args": arguments})
        for each in self.events[first:]:
            if each["cat"] != "kernel" and thread != 7:
                each["tid"] = thread

    def operator(self, name, dims, lengths, sequence=None, numbers=None):
        types = ["c10::BFloat16" if each else "Scalar" for each in dims]
        arguments = {"Input Dims": dims, "Input type": types}
        arguments |= {"Sequence number": sequence} if sequence else {}
        arguments |= {"Concrete Inputs": numbers} if numbers else {}
        self.inside("cpu_op", name, lambda: [self.launch("k", n) for n in lengths], **arguments)

    def module(self, name, body):
        self.inside("python_function", f"nn.Module: {name}", body)


def training(igt, device=H100):
    p = Traced()
    product = [[4096, 1024], [1024, 2048]]
    for number in range(1, 5):
        start = p.now

        def forward(number=number):
            p.module("Linear_0", lambda: p.operator("aten::mm", product, [10, 30], number))
            p.operator("aten::gelu", [[4096, 2048]], [20])
            p.operator("aten::mystery", [[4096]], [10])

        p.module("Net_0", forward)
        p.inside(
            "cpu_op",
            "autograd::engine::evaluate_function: MmBackward0",
            lambda: p.operator("aten::mm", product, [100]),
            thread=8,
            **{"Sequence number": number},
        )
        p.inside("user_annotation", "Optimizer.step#SGD.step", lambda: p.launch("update", 30))
        p.wait()
        p.mark(f"ProfilerStep#{number}", start)
    return p.save(igt.folder / "t.json", device=device)


def test_modules_have_their_own_backward_pass(igt):
    report = igt.report(training(igt))
    modules = by_name(report["modules"])
    keys = ("gpu_ns", "self_ns", "forward_ns", "backward_ns")
    assert {name: [row[key] // 4000 for key in keys] for name, row in modules.items()} == {
        "Net_0": [170, 30, 70, 100],
        "Linear_0": [140, 140, 40, 100],
    }
    phases = {row["name"]: row["gpu_ns"] // 4000 for row in report["phases"]}
    assert phases == {"forward": 70, "backward": 100, "optimizer": 30}


def test_flops_count_once_for_a_call_and_are_set_against_the_peak(igt):
    report = igt.report(training(igt))
    operators, flops = by_name(report["operators"]), 2 * 4096 * 1024 * 2048
    product = operators["aten::mm"]
    assert (product["calls"], product["launches"], product["flops"]) == (8, 12, 8 * flops)
    assert product["shapes"][0]["dims"] == [[4096, 1024], [1024, 2048]]
    assert product["bytes"] == 8 * 2 * (4096 * 1024 + 1024 * 2048 + 4096 * 2048)
    assert product["peak_flops_pct"] == pytest.approx(100 * 2 * flops / 140e-6 / 989.4e12, abs=0.01)
    assert operators["aten::gelu"]["bytes"] == 4 * 2 * 2 * 4096 * 2048
    assert {"flops", "bytes"}.isdisjoint(operators["aten::mystery"])
    assert report["counted"] == {"flops_time_pct": 70, "uncounted_time_pct": 20}
    steady = report["steady"]
    assert steady["flops_per_iteration"] == 2 * flops
    per_second = 2 * flops / steady["iteration_ns"] * 1e9
    assert steady["mfu_pct"] == pytest.approx(100 * per_second / 989.4e12, abs=0.02)


def test_unknown_card_has_rates_and_no_share_of_a_peak(igt):
    report = igt.report(training(igt, DEVICE))
    assert ("flops_per_second" in report["steady"], "mfu_pct" in report["steady"]) == (True, False)
    assert "no peak rates" in report["counted"]["peak_absent_because"]


@pytest.mark.parametrize("suffix", ["igt", "json", "sqlite"])
def test_operations_survive_an_export(igt, suffix):
    before = igt.report(training(igt))
    assert igt.run("export", "t.json", "-o", f"copy.{suffix}").returncode == 0
    after = igt.report(f"copy.{suffix}")
    assert (after["modules"], after["operators"]) == (before["modules"], before["operators"])


@pytest.mark.parametrize(
    "dims", [[], [[3]], [[2, 3], []], [[-1, 4], [4, 4]], [[[2, 2]], "x"], [[2**62, 4], [4, 2**62]]]
)
def test_inputs_that_do_not_suit_the_operator_are_not_counted(igt, dims):
    p = Traced()
    for name in ("mm", "bmm", "convolution", "_scaled_dot_product_flash_attention_backward"):
        p.operator(f"aten::{name}", dims, [5], numbers=["", "", "", "[0]", "[x]"])
    rows = igt.report(p.save(igt.folder / "t.json"))["operators"]
    assert (len(rows), any("flops" in row for row in rows)) == (4, False)


def test_collective_has_its_size_and_bus_bandwidth(igt):
    p = Traced()
    sizes = {"In msg nelems": 1 << 20, "Out msg nelems": 1 << 20, "dtype": "Float", "Group size": 8}
    p.inside(
        "cpu_op",
        "record_param_comms",
        lambda: p.launch("ncclDevKernel_AllReduce", 100),
        **{"Collective name": "allreduce"} | sizes,
    )
    [row] = igt.report(p.save(igt.folder / "t.json"))["collectives"]
    assert (row["name"], row["ranks"], row["bytes_per_call"]) == ("allreduce", 8, 4 << 20)
    assert row["bus_bytes_per_second"] == pytest.approx((4 << 20) * 2 * 7 / 8 / 100e-6)


def test_jax_kernel_gets_its_scope(igt):
    names = {
        "jit(step)/jvp(Net)/attn0/query/dot_general": 10,
        "jit(step)/transpose(jvp(Net))/attn0/...qhd,...khd->...hqk": 20,
        "jit(step)/mul": 40,
    }
    events = [{"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "/device:GPU:0"}}]
    for name, length in names.items():
        details = {"name": name, "kernel_details": "regs:32"}
        events.append(event("", "loop_fusion_3", 100 * length, length, 1, 13) | {"args": details})
    report = igt.report(save(igt.folder / "t.json", events))
    modules = {row["name"]: (row["gpu_ns"], row.get("backward_ns")) for row in report["modules"]}
    assert modules == {
        "Net": (30_000, 20_000), "attn0": (30_000, 20_000), "attn0.query": (10_000, None)
    }  # fmt: skip
    assert list(by_name(report["operators"])) == ["mul", "loop_fusion", "dot_general"]


def test_real_trace_has_its_layers_folded_in_a_short_report(igt):
    trace = shared_trace("mi300-qwen.json.gz")
    # 8,944 tokens through three products of 1,024 by 2,816.
    mlp = by_name(igt.report(trace)["modules"])["Qwen2DecoderLayer_3.Qwen2MLP_3"]
    assert mlp["flops"] == 3 * 2 * 8944 * 1024 * 2816
    lines = igt.run("report", "--ops", trace).stdout.splitlines()
    assert len(lines) <= 60
    assert any(line.endswith("  Qwen2DecoderLayer_*.Qwen2MLP_*") for line in lines)


@pytest.fixture
def pytorch(igt):
    if not PYTHON.exists():
        pytest.skip("'scripts/install-deps --pytorch' installs PyTorch")
    # conda-forge's OpenCL loader looks for drivers in its own folder.
    igt.env["OCL_ICD_VENDORS"] = "/etc/OpenCL/vendors"
    return lambda case: [PYTHON, PROGRAMS / "torch_on_opencl.py", case]


@unsanitized("the interpreter brings its own C++ runtime")
def test_unchanged_program_gets_modules_and_flops_as_pytorch_counts_them(igt, pytorch):
    profile = igt.prof("--ops", *pytorch("train"))
    theirs, report = json.loads(profile.stdout), profile.report
    assert (profile.stdout, report["warnings"]) == (igt.bare(*pytorch("train")).stdout, [])
    modules = by_name(report["modules"])
    # PyTorch's counter leaves the 8 groups out of a convolution's weight gradient.
    one_pass = 2 * (2 * 6 * 5) * (8 * 3 * 3)
    assert modules["depthwise"]["flops"] == 4 * 3 * one_pass
    assert modules["Net"]["flops"] == 4 * (theirs["flops"]["Global"] - 7 * one_pass)
    for name in ("stem", "up", "layers.1.mlp.0", "layers.2.mlp"):
        assert modules[name]["flops"] == 4 * theirs["flops"][f"Net.{name}"], name
    assert modules["layers.0.Tanh"]["backward_ns"] > 0
    operators = by_name(report["operators"])
    for name in ("aten::mm", "aten::bmm", "aten::convolution_backward", "aten::gelu"):
        assert operators[name]["calls"] == theirs["calls"][name], name
    shapes = [shape["inputs"] for shape in operators["aten::convolution"]["shapes"]]
    assert "f32[2,3,20,18] f32[8,3,5,5] f32[8] (2,2) (2,2) (1,1) (0) (0,0) (1)" in shapes
    assert list(by_name(report["phases"])) == ["forward", "backward", "optimizer", "other"]


@unsanitized("the interpreter brings its own C++ runtime")
def test_models_are_told_apart_and_freed_modules_are_forgotten(igt, pytorch):
    report = igt.prof("--ops", *pytorch("two_models")).report
    flops = {
        row["name"]: row.get("flops") for row in report["modules"] if row["name"] == row["model"]
    }
    one = 2 * 2 * 2 * 24 * 48
    assert flops == {
        "Block": one,
        "Block#2": 2 * one,
        "Linear": 100 * 2 * 2 * 24 * 24,
        "LayerNorm": None,
    }


@unsanitized("the interpreter brings its own C++ runtime")
def test_compiling_subclasses_and_pytorchs_own_profiler_are_left_alone(igt, pytorch):
    alone = igt.bare(*pytorch("compiled"))
    profile = igt.prof("--ops", "--quiet", *pytorch("compiled"))
    assert (alone.returncode, profile.stdout) == (0, alone.stdout)
    assert len(json.loads(alone.stdout)["graphs"]) == 1


def test_modules_tell_a_step_from_its_equal_layers(igt):
    p = Traced()
    kernels = ["nvjet_sm90_tst_128x128_64x6_2x1_v_bz_TNT", "add", "rotate", "activate"]
    for number in range(10 * 6):
        p.module(
            f"Block_{number % 6}",
            lambda: p.inside("cpu_op", "my::block", lambda: [p.launch(k, 10) for k in kernels]),
        )
    [found] = igt.report(p.save(igt.folder / "t.json"))["iterations"]
    assert (found["count"], found["typical"]["kernels"]) == (10, 6 * 4)


@unsanitized("the interpreter brings its own C++ runtime")
def test_compiled_region_has_its_layers_with_a_cold_cache_and_a_warm_one(igt, pytorch):
    igt.env["TORCHINDUCTOR_CACHE_DIR"] = str(igt.folder / "inductor")
    outputs = set()
    for _ in range(2):
        profile = igt.prof("--ops", "--quiet", *pytorch("inductor"))
        outputs.add(profile.stdout)
        rows = [row for row in profile.report["modules"] if "forward_ns" in row]
        launches = {(row["model"], row["name"]): row["launches"] for row in rows}
        # Forward and backward; the second model is compiled layer by layer, and shares its code.
        for model in ("Stack", "Stack#2"):
            for layer in ("0.first", "0.second", "1.first", "1.second"):
                assert launches[model, layer] == 2, (model, layer)
    assert outputs == {igt.bare(*pytorch("inductor")).stdout}


def test_the_brief_text_leaves_out_the_operators_of_the_start(igt):
    p = Traced()
    p.operator("aten::fill_", [[4096]], [50_000])
    for _ in range(10):
        p.inside("user_annotation", "step", lambda: p.operator("aten::gelu", [[4096]], [20, 20]))
        p.wait()
    trace = p.save(igt.folder / "t.json")
    for more, has_start in (([], False), (["--all"], True)):
        text = igt.run("report", "--ops", *more, trace).stdout
        table = text.partition("GPU time by operator")[2].partition("\n\n")[0]
        assert ("aten::gelu" in table, "aten::fill_" in table) == (True, has_start)


def test_a_step_whose_convolutions_have_no_count_has_no_mfu(igt):
    steady = igt.report(shared_trace("resnet50-2021.json.gz"))["steady"]
    assert {"mfu_pct", "flops_per_second", "flops_absent_because"} & set(steady) == {
        "flops_absent_because"
    }


def test_tensors_over_time_add_up_and_reach_the_peak(igt):
    report = igt.report(ROOT / "tests" / "data" / "ops-gpt2.igt")
    [peak], [history] = report["tensor_peaks"], report["tensor_history"]
    at = history["bytes"].index(max(history["bytes"]))
    assert (history["bytes"][at], history["start_ns"][at]) == (peak["bytes"], peak["start_ns"])
    assert {each["name"]: each["bytes"][at] for each in history["lines"] if each["bytes"][at]} == {
        each["name"]: each["bytes"] for each in peak["lines"]
    }
    assert [
        sum(held) for held in zip(*(each["bytes"] for each in history["lines"]), strict=True)
    ] == history["bytes"]
    assert 256 <= len(history["bytes"]) <= 512
    assert history["start_ns"] == sorted(history["start_ns"])
