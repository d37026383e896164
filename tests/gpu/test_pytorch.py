"""Unmodified PyTorch programs."""

import importlib.util
import json
import sys
from pathlib import Path

import pytest
from harness import by_name, calls, line_of, values, warned

SCRIPT = (sys.executable, Path(__file__).parent / "programs" / "torch_cases.py")

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")


@pytest.mark.quick
@pytest.mark.alone
def test_training_agrees_with_torch_profiler(igt):
    theirs = json.loads(igt.bare(*SCRIPT, "train_under_torch_profiler").stdout.splitlines()[-1])
    report = igt.prof(*SCRIPT, "train").report
    assert (report["complete"], report["warnings"]) == (True, [])
    assert calls(report["kernels"]) == theirs["calls"]

    all_ns = sum(theirs["total_ns"].values())
    large = [row for row in report["kernels"] if row["total_ns"] > all_ns / 100]
    ratios = [row["total_ns"] / theirs["total_ns"][row["name"]] for row in large]
    whole = report["totals"]["kernel_ns"] / all_ns
    print(f"{report['totals']['kernels']} kernels of {len(theirs['calls'])} names; igt / torch:")
    print(
        f"{whole:.4f} in all, {min(ratios):.4f} to {max(ratios):.4f} for the {len(large)} over 1%"
    )
    assert [whole, *ratios] == pytest.approx([1] * (1 + len(ratios)), rel=0.02)

    # The backward pass is launched by another thread than the one that opened its range.
    ranges = by_name(report["ranges"])
    assert ranges["backward"]["kernels"] > ranges["forward"]["kernels"] > 0


def test_graph_and_triton_kernel_are_recorded(igt):
    profile = igt.prof(*SCRIPT, "graph_and_triton")
    assert (profile.stdout, profile.report["complete"]) == ("-16.0\n", True)
    assert calls(profile.report["kernels"])["double_in_place"] == 4
    [negate] = [row for row in profile.report["kernels"] if "neg_kernel" in row["name"]]
    assert negate["calls"] == negate["graph_calls"] == 7


def test_multiprocessing_workers_are_recorded_apart(igt):
    report = igt.prof(*SCRIPT, "workers").report
    kernels = sorted(process["kernels"] for process in report["processes"] if process["kernels"])
    assert (kernels, report["complete"]) == ([101, 201, 301], True)


@pytest.mark.quick
def test_workers_that_a_pool_terminates_lose_nothing(igt):
    report = igt.prof(*SCRIPT, "pool").report
    assert (report["totals"]["kernels"], report["complete"]) == (302, True)
    assert igt.mem("--check=guard", *SCRIPT, "pool", status=0).report["verdict"] == "clean"


@pytest.mark.quick
def test_a_bad_token_is_put_down_to_the_embedding(igt):
    failure = igt.prof("--stacks", *SCRIPT, "bad_token", status=1).report["failure"]
    assert failure["kind"] == "assert"
    assert failure["launched_from"]["line"] == line_of(SCRIPT[1], "# looks up")
    errors = igt.mem(*SCRIPT, "bad_token", status=1).report["errors"]
    assert [(each["kind"], each["kernel"]) for each in errors] == [
        ("device_assert", failure["kernel"])
    ]
    assert errors[0]["line"] > 0


def test_expandable_segments_count_once(igt):
    settings = {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}
    profile = igt.prof(*SCRIPT, "expandable", env=settings)
    reserved = int(profile.stdout.split()[0])
    assert profile.report["devices"][0]["peak_memory_bytes"] == pytest.approx(reserved, rel=0.01)


@pytest.mark.alone
@pytest.mark.usefixtures("counters")
def test_two_builds_under_one_name_are_kept_apart(igt):
    kernels = by_name(igt.prof("--mode=inject", *SCRIPT, "two_builds").report["kernels"])
    narrow, wide = kernels["scale"], kernels["scale [build 2]"]
    assert (narrow["calls"], wide["calls"]) == (20, 20)
    assert values(wide)["dram_throughput"] > 2 * values(narrow)["dram_throughput"]


@pytest.mark.alone
@pytest.mark.usefixtures("counters")
def test_no_samples_are_lost_while_the_driver_is_busy(igt):
    report = igt.prof(*SCRIPT, "pinning").report
    assert (report["anomalies"], report["warnings"]) == ({}, [])
    assert any("metrics" in row for row in report["kernels"][:3])


@pytest.mark.parametrize("case", ["train_under_torch_profiler", "profiler_after_cuda"])
def test_clash_with_torch_profiler_is_named_and_harmless(igt, case):
    assert warned(igt.prof(*SCRIPT, case).report, "torch.profiler")


@pytest.mark.alone
@pytest.mark.usefixtures("counters")
@pytest.mark.parametrize("options", [[], ["--metrics", "l2_hit_rate,gld_efficiency"]])
@pytest.mark.parametrize(
    ("case", "output"), [("graph_and_triton", "-16.0\n"), ("profiler_after_cuda", "1000\n")]
)
def test_counters_do_no_harm_beside_graphs_or_torch_profiler(igt, options, case, output):
    assert igt.prof(*options, *SCRIPT, case).stdout == output


@pytest.mark.alone
@pytest.mark.usefixtures("counters")
def test_training_step_gets_metrics_in_each_mode(igt):
    reports, outputs = {}, set()
    for mode, options in {
        "poll": [],
        "inject": ["--metrics", "dram_read_bytes,achieved_occupancy,l2_hit_rate"],
        "source": ["--source"],
    }.items():
        profile = igt.prof(*options, *SCRIPT, "train")
        reports[mode] = report = profile.report
        outputs.add(profile.stdout)
        # CUPTI 13.0 now and then fails to stop its sampling, and its clock can be a little ahead.
        of_cupti = ("may lack its last samples", "work_before_launch")
        warnings = [text for text in report["warnings"] if not any(w in text for w in of_cupti)]
        assert (report["complete"], warnings) == (True, [])
    assert len(outputs) == 1  # replay left the loss as it was

    sampled, exact = (by_name(reports[mode]["kernels"]) for mode in ("poll", "inject"))
    assert calls(sampled.values()) == calls(exact.values())
    assert all("metrics" in row for row in exact.values() if row["calls"] >= 30)
    for name in list(sampled)[:3]:
        occupancy = [values(kernels[name])["achieved_occupancy"] for kernels in (sampled, exact)]
        assert occupancy[0] == pytest.approx(occupancy[1], rel=0.1), name
    # The libraries have no line information.
    assert "offset" in reports["source"]["source"][0]
