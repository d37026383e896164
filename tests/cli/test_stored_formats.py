"""A trace of each released format opens, whole. Never write these files again: add a new one."""

from harness import ROOT, by_name, calls

MIB = 1 << 20
REVERSE = "void shapes::reverse<float, 64>(float*)"

# Two runs of cuda_cases' basics, graph 2, managed and bad-launches, on an H200.
FORMAT_1 = ROOT / "tests" / "data" / "format-1.igt"


def test_format_1_gives_its_summary(igt):
    report = igt.report(FORMAT_1)
    assert (report["complete"], report["warnings"]) == (True, [])
    assert calls(report["kernels"]) == {"touch": 2, "spin": 2, REVERSE: 6, "second": 8, "first": 6}
    totals = {"kernel_ns": 8_847_635, "copy_bytes": 12 * MIB, "memsets": 6, "api_calls": 76}
    assert totals.items() <= report["totals"].items()
    assert {row["bytes"] for row in report["migrations"]} == {16 * MIB}
    assert {row["name"]: row["kernels"] for row in report["ranges"]} == {
        "outer": 8,
        "replay": 12,
        "内层": 2,
    }
    assert calls(report["marks"]) == {"launched": 2}
    assert by_name(report["failed_launches"])["first"]["block"] == [2048, 1, 1]
    assert (len(report["processes"]), by_name(report["repeats"])["spin"]["runs"]) == (8, 2)
    [device] = report["devices"]
    assert device["name"] == "NVIDIA H200"
    assert (device["busy_ns"], device["peak_memory_bytes"]) == (8_915_348, 12_583_056)
    assert (report["run"]["duration_ns"], report["run"]["versions"]["cupti"]) == (
        3_838_186_840,
        "13.0",
    )


def test_format_1_gives_its_stacks_samples_pauses_and_rank(igt):
    """Rank 1 of 2, in Python on PoCL: a pause, then ten launches with a sleep after each."""
    report = igt.report(FORMAT_1.with_name("format-1-host.igt"))
    assert (report["complete"], report["warnings"], report["run"]["pauses"]) == (True, [], 1)
    assert [(row["line"], row["launches"]) for row in report["launch_sites"]] == [(8, 10)]
    assert (report["host_in_gaps"][0]["line"], report["host_in_gaps"][0]["state"]) == (9, "waiting")
    assert [(row["rank"], row["kernels"]) for row in report["ranks"]] == [(1, 10)]


def test_format_1_gives_its_events(igt):
    kernels = igt.events(FORMAT_1, "kernel")
    assert len(kernels) == 24
    reverse = by_name(kernels)[REVERSE]
    assert (reverse["grid"], reverse["block"]) == ([4, 3, 2], [32, 2, 1])
    assert (reverse["static_shared_bytes"], reverse["dynamic_shared_bytes"]) == (256, 1000)
    assert (reverse["launched_by"], reverse["path"]) == ("cudaLaunchKernel", ["outer"])
    assert len([kernel for kernel in kernels if "graph_node" in kernel]) == 12
