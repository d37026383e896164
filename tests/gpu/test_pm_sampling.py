"""--mode poll, which is the default."""

import csv
import shlex
import signal
import time
from pathlib import Path

import pytest
from harness import by_name, calls, values, wait_until, warned

pytestmark = [pytest.mark.alone, pytest.mark.usefixtures("counters")]

ARRAY_BYTES = 256 << 20


def wait_until_sampling(igt, trace):
    wait_until(lambda: '"mode": "poll"' in igt.run("report", "--format=json", trace).stdout)


def last_point_ns(igt):
    rows = csv.DictReader(
        igt.run("report", "--curves", "--format=csv", "out.igt").stdout.splitlines()
    )
    return max(int(row["start_ns"]) for row in rows if row["section"] == "curves")


@pytest.mark.quick
def test_sampling_is_the_default_and_tells_kernels_apart(igt, cases, each_cupti_with_counters):
    profile = igt.prof(cases, "mix", 40)
    report = profile.report
    assert (profile.stdout, report["run"]["mode"], report["warnings"]) == ("40\n", "poll", [])
    kernels = by_name(report["kernels"])
    triad = values(kernels["triad"], "sampled")
    assert triad["dram_read_bytes"] == pytest.approx(2 * ARRAY_BYTES, rel=0.03)
    assert triad["dram_write_bytes"] == pytest.approx(ARRAY_BYTES, rel=0.1)
    assert values(kernels["one_field"])["dram_read_bytes"] == pytest.approx(ARRAY_BYTES, rel=0.03)
    assert values(kernels["few_blocks"])["sm_utilization"] < 5
    assert values(kernels["few_blocks"])["achieved_occupancy"] < 30
    assert [kernels[name]["bound"] for name in ("triad", "arithmetic", "few_blocks")] == [
        "memory",
        "compute",
        "latency",
    ]
    assert "too short" in kernels["add_one"]["metrics_absent_because"]
    in_range = values(by_name(report["ranges"])["memory"], "sampled")
    assert in_range["dram_read_bytes"] == pytest.approx(3 * ARRAY_BYTES, rel=0.03)
    assert igt.report(profile.trace)["kernels"] == report["kernels"]


def test_overlapping_kernels_are_estimates_and_the_printed_command_measures_them(igt, cases):
    report = igt.prof(cases, "overlapping", 30).report
    occupancy = by_name(report["kernels"])["few_blocks"]["metrics"]["achieved_occupancy"]
    assert occupancy["estimated_because"] == "other work ran at the same time"
    [command] = [
        a["command"] for a in report["advice"] if "command" in a and a["name"] == "few_blocks"
    ]
    [kernel] = igt.prof(*shlex.split(command)[2:]).report["kernels"]
    assert kernel["name"] == "few_blocks"
    assert 12 < values(kernel)["achieved_occupancy"] < 26


def test_long_run_stays_true_and_its_slow_stretch_is_named(igt, cases):
    running = igt.start("prof", "-o", "out.igt", cases, "steady", 6)
    wait_until_sampling(igt, "out.igt")
    status = Path(f"/proc/{igt.report('out.igt')['processes'][0]['pid']}/status")
    resident_kib = []
    for _ in range(2):
        time.sleep(2.5)
        resident_kib.append(int(status.read_text().split("VmRSS:")[1].split()[0]))
    running.communicate()
    print(f"resident KiB: {resident_kib}")
    assert resident_kib[1] < 1.05 * resident_kib[0]
    report = igt.report("out.igt")
    triad = values(by_name(report["kernels"])["triad"], "sampled")
    assert triad["dram_read_bytes"] == pytest.approx(2 * ARRAY_BYTES, rel=0.02)
    [stretch] = [each for each in report["advice"] if each["rule"] == "slow-stretch"]
    assert (stretch["name"], "--from" in stretch["command"]) == ("arithmetic", True)
    assert last_point_ns(igt) > 5.5e9


@pytest.mark.parametrize("interval", ["500us", "10"])
def test_coarse_interval_gives_unbroken_curves_that_add_up(igt, cases, interval):
    profile = igt.prof("--interval", interval, cases, "steady", 1)
    points = igt.report("--curves", profile.trace)["curves"]

    def integral(name):
        return sum(p["value"] * p["duration_ns"] for p in points if p["name"] == name)

    kernels = by_name(profile.report["kernels"])
    read = kernels["triad"]["calls"] * 2 * ARRAY_BYTES
    assert integral("dram_read_throughput") / 1e9 == pytest.approx(read, rel=0.05)
    # No counter may wrap around in a long sample.
    assert integral("issue_utilization") / 100 == pytest.approx(
        kernels["arithmetic"]["total_ns"], rel=0.25
    )
    assert 80 < integral("achieved_occupancy") / profile.report["totals"]["kernel_ns"] < 100
    assert "too short" in str(kernels["arithmetic"])


def test_mode_trace_reads_no_counters(igt, cases):
    report = igt.prof("--mode", "trace", cases, "mix", 2).report
    assert report["run"]["mode"] == "trace"
    assert "counters" not in report and not any("metrics" in row for row in report["kernels"])


def test_raw_name_is_sampled(igt, cases):
    report = igt.prof(
        "--mode", "poll", "--metrics", "dram__bytes_read.sum", cases, "mix", 20
    ).report
    read = values(by_name(report["kernels"])["triad"], "sampled")["dram__bytes_read.sum"]
    assert read == pytest.approx(2 * ARRAY_BYTES, rel=0.03)


def test_processes_of_one_run_share_the_samples(igt, cases):
    script = f"{cases} paced 50 & sleep 1.2; {cases} steady 1; wait"
    report = igt.prof("sh", "-c", script).report
    assert report["warnings"] == []
    assert values(by_name(report["kernels"])["triad"])["dram_read_bytes"] > ARRAY_BYTES


def test_counters_held_by_another_profiler_are_a_warning(igt, cases):
    holder = igt.start("prof", "-o", "held.igt", cases, "paced", 2000)
    try:
        wait_until_sampling(igt, "held.igt")
        for options in ([], ["--metrics", "ipc"], ["--source"]):
            profile = igt.prof(*options, "--require-metrics", cases, "mix", 3, status=1)
            assert (profile.stdout, calls(profile.report["kernels"])["triad"]) == ("3\n", 3)
            assert warned(profile.report, "in use by another profiler"), profile.stderr
            assert not any("metrics" in row for row in profile.report["kernels"])
    finally:
        holder.terminate()
        holder.communicate()


def test_sampling_goes_on_after_the_program_was_stopped(igt, cases):
    running = igt.start("prof", "-o", "out.igt", "--interval", "500us", cases, "steady", 6)
    wait_until_sampling(igt, "out.igt")
    pid = igt.report("out.igt")["processes"][0]["pid"]
    time.sleep(0.5)
    igt.bare("kill", f"-{signal.SIGSTOP:d}", pid)
    time.sleep(4)
    igt.bare("kill", f"-{signal.SIGCONT:d}", pid)
    running.communicate()
    assert running.returncode == 0
    assert igt.report("out.igt")["anomalies"]["counter_buffer_overflows"] == 1
    assert last_point_ns(igt) > 5.5e9


def test_verdicts_tell_the_naive_blur_from_the_tiled_one(igt):
    for options in ([], ["--inject"]):
        rows = igt.prof(*options, "gaussian_demo").report["kernels"]
        kernels = {row["name"].split("(")[0]: row for row in rows}
        for kernel in kernels.values():
            assert {"dram_throughput", "l2_hit_rate", "achieved_occupancy"} <= set(
                kernel["metrics"]
            )
        tips = {
            name: [tip["rule"] for tip in row["analysis"]["try"]] for name, row in kernels.items()
        }
        assert tips["blur_naive"][0] == "repeated-loads"
        # On an H100 it is close to the threshold of being bound by anything.
        is_bound = kernels["blur_tiled_rows"]["bound"] == "memory"
        assert tips["blur_tiled_rows"][0] == ("shared-traffic" if is_bound else "look-closer")
        assert "repeated-loads" not in tips["blur_tiled_rows"] + tips["blur_tiled_columns"]
        naive = kernels["blur_naive"]
        assert (naive["bound"], naive["analysis"]["memory_unit"]) == ("memory", "l1")
