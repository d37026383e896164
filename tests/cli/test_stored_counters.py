"""What reports make of counters that were read on an H200, with folders taken out of commands."""

import csv

import pytest
from harness import ROOT, by_name, values

DATA = ROOT / "tests" / "data"
DEMO = DATA / "counters-demo.igt"  # --inject gaussian_demo
MIX = DATA / "counters-mix.igt"  # --metrics all cuda_cases mix 1
STEADY = DATA / "counters-steady.igt"  # --interval 500us cuda_cases steady 1
# cuda_cases steady 3, which crashed near its end. Calls and curves were taken out, for their size.
CRASHED = DATA / "counters-crashed.igt"
MIB = 1 << 20


def verdicts(report):
    return {
        row["name"].split("(")[0]: (row["bound"], row["analysis"]["try"][0]["rule"])
        for row in report["kernels"]
        if "bound" in row
    }


def test_verdicts_tell_the_naive_blur_from_the_tiled_ones(igt):
    report = igt.report(DEMO)
    assert {
        "blur_naive": ("memory", "repeated-loads"),
        "blur_tiled_rows": ("memory", "shared-traffic"),
    }.items() <= verdicts(report).items()
    assert "tile into shared memory" in report["advice"][0]["message"]


def test_stored_kernel_is_not_called_latency_bound_without_the_units_that_its_trace_lacks(igt):
    [row] = igt.report(DEMO, "--kernel=blur_tiled_columns")["kernels"]
    assert "bound" not in row
    assert row["analysis"]["unread_units"] == ["sfu", "tex"]
    assert "memory-latency" not in str(row["analysis"])


def test_each_kernel_of_the_mix_gets_the_verdict_that_it_was_written_for(igt):
    assert verdicts(igt.report(MIX)) == {
        "triad": ("memory", "fewer-bytes"),
        "one_field": ("memory", "load-layout"),
        "arithmetic": ("compute", "fewer-instructions"),
        "few_blocks": ("latency", "small-grid"),
        "add_one": ("latency", "small-grid"),
    }


def test_range_has_the_total_of_its_kernels(igt):
    report = igt.report(MIX)
    read = {row["name"]: values(row, "exact")["dram_read_bytes"] for row in report["kernels"]}
    assert read["triad"] == pytest.approx(512 * MIB, rel=0.001)
    in_range = values(by_name(report["ranges"])["memory"], "exact")["dram_read_bytes"]
    assert in_range == pytest.approx(read["triad"] + read["one_field"])


def test_csv_has_the_values_that_json_has(igt):
    report = igt.report(MIX)
    rows = csv.DictReader(igt.run("report", "--format=csv", MIX).stdout.splitlines())
    in_csv = {r["metric"]: float(r["value"]) for r in rows if r["metric"] and r["name"] == "triad"}
    assert in_csv == values(by_name(report["kernels"])["triad"])


def test_page_is_shown_for_the_chosen_kernel_alone(igt):
    text = igt.run("report", "--pages", "--kernel", "naive", DEMO).stdout
    assert text.count("Verdict") == 1
    assert "FLOP a byte" in text
    assert "blur_tiled" not in text


def test_sampled_values_outlive_a_crash_and_agree_with_exact_ones(igt):
    report = igt.report(CRASHED)
    assert not report["complete"]
    exact = igt.report(MIX)
    assert verdicts(report).items() <= verdicts(exact).items()
    sampled = values(by_name(report["kernels"])["triad"], "sampled")
    measured = values(by_name(exact["kernels"])["triad"], "exact")
    for name in ("dram_throughput", "l2_hit_rate", "achieved_occupancy"):
        assert sampled[name] == pytest.approx(measured[name], rel=0.05), name


def test_slow_stretch_gets_the_command_that_measures_it(igt):
    [advice] = [row for row in igt.report(CRASHED)["advice"] if "command" in row]
    assert advice["rule"] == "slow-stretch"
    assert advice["command"].endswith("arithmetic --from 1508ms --to 2178ms cuda_cases steady 3")


def test_area_under_the_sampled_curve_is_what_the_launches_read(igt):
    launches = by_name(igt.report(STEADY)["kernels"])["triad"]["calls"]
    points = igt.report("--curves", STEADY)["curves"]
    reads = [point for point in points if point["name"] == "dram_read_throughput"]
    area = sum(point["value"] * point["duration_ns"] / 1e9 for point in reads)
    assert area == pytest.approx(launches * 512 * MIB, rel=0.02)


def test_exact_run_gives_values_to_kernels_that_were_too_short_to_poll(igt):
    sampled = by_name(igt.report(STEADY)["kernels"])["triad"]
    assert "too short" in sampled["metrics_absent_because"]
    merged = by_name(igt.report(STEADY, MIX)["kernels"])["triad"]
    assert values(merged, "exact") == values(by_name(igt.report(MIX)["kernels"])["triad"])


@pytest.mark.parametrize("files", [(CRASHED, STEADY), (STEADY, CRASHED)])
def test_coarse_samples_do_not_spoil_good_ones(igt, files):
    alone, merged = (by_name(igt.report(*each)["kernels"]) for each in ([CRASHED], files))
    for name in ("triad", "arithmetic"):
        assert values(merged[name])["dram_throughput"] == values(alone[name])["dram_throughput"]


@pytest.mark.parametrize("files", [(CRASHED, DEMO), (DEMO, CRASHED)])
def test_sampled_and_exact_runs_stay_apart_when_merged(igt, files):
    table = igt.run("report", *files).stdout.split("Kernel metrics\n")[1]
    assert "sampled  triad" in table and "exact    blur_naive" in table
    assert not any("idle_ns" in device for device in igt.report(*files)["devices"])


def test_range_tree_times_measured_launches_as_the_kernel_table_does(igt):
    report = igt.report("--nvtx", DEMO)
    for kernel in report["kernels"]:
        in_tree = by_name(report["range_tree"])[kernel["name"]]
        for key in ("calls", "total_ns", "avg_ns", "min_ns", "max_ns"):
            assert in_tree[key] == kernel[key], key


def test_exact_curve_is_an_estimate_where_a_launch_took_another_time(igt):
    points = igt.report("--curves", CRASHED, MIX)["curves"]
    methods = {
        (point["duration_ns"] > 250_000, point["method"])
        for point in points
        if point.get("kernel") == "arithmetic" and not 200_000 < point["duration_ns"] <= 250_000
    }
    assert methods == {(False, "exact"), (True, "estimated")}
