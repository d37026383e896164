"""Where a device has no counters, the trace goes on, and the report says why and what to do."""

import pytest
from harness import calls, program, steps, warned

CAUSE = "OpenCL offers no hardware counters"


@pytest.mark.parametrize("option", ["--mode=poll", "--mode=inject", "--metrics=ipc", "--source"])
def test_asking_for_counters_gives_times_a_warning_and_no_values(igt, option):
    profile = igt.prof(option, *steps("begin=a alpha=2 end"))
    report = profile.report
    assert calls(report["kernels"]) == {"alpha": 2}
    assert (report["run"]["mode"], report["complete"]) == ("trace", True)
    [absence] = report["counters"]["absent"]
    assert (absence["device"], absence["cause"]) == (report["devices"][0]["name"], CAUSE)
    assert "--mode trace" in absence["fix"]
    assert warned(report, f"{CAUSE}. {absence['fix']}")
    assert [row for row in report["kernels"] + report["ranges"] if "metrics" in row] == []
    assert igt.report(profile.trace)["counters"] == report["counters"]


def test_default_mode_remarks_on_it_and_does_not_warn(igt):
    profile = igt.prof(*steps("alpha=1"))
    assert profile.report["warnings"] == []
    assert [each["cause"] for each in profile.report["counters"]["absent"]] == [CAUSE]
    assert CAUSE in igt.run("report", profile.trace).stdout
    assert CAUSE not in igt.run("report", "--quiet", profile.trace).stdout


@pytest.mark.parametrize(
    ("setting", "option"),
    [
        ("'all'", "--mode=poll"),
        ("'all'", "--source"),
        ("['occupancy']", "--metrics=achieved_occupancy"),
    ],
)
def test_metrics_listed_as_unavailable_give_no_warning(igt, setting, option):
    (igt.folder / "igt.toml").write_text(f"unavailable_metrics = {setting}")
    report = igt.prof(option, *steps("alpha=1")).report
    assert report["warnings"] == []
    [absence] = report["counters"]["absent"]
    assert "listed as unavailable" in absence["cause"]


def test_metric_that_is_not_listed_still_warns(igt):
    (igt.folder / "igt.toml").write_text("unavailable_metrics = ['ipc']")
    assert warned(igt.prof("--metrics=ipc,cycles", *steps("alpha=1")).report, CAUSE)


def test_required_metrics_fail_the_run_and_keep_its_report(igt):
    profile = igt.prof("--require-metrics", *steps("alpha=1"), status=1)
    assert "--require-metrics is not met" in profile.stderr
    assert CAUSE in profile.stderr
    assert calls(profile.report["kernels"]) == {"alpha": 1}
    assert profile.report["run"]["exit_status"] == 0


def test_required_metrics_fail_a_program_with_no_kernel(igt):
    assert "No kernel has metrics" in igt.prof("--require-metrics", "true", status=1).stderr


def test_failing_program_keeps_its_own_status(igt):
    igt.prof("--require-metrics", "sh", "-c", '"$@"; exit 7', "sh", *steps("alpha=1"), status=7)


@pytest.mark.parametrize("option", ["--pages", "--curves"])
def test_view_with_nothing_to_show_says_so(igt, option):
    trace = igt.prof(*steps("alpha=1")).trace
    assert warned(igt.report(option, trace), f"{option} has nothing to show")


def test_samples_that_the_collector_sends_become_a_kernels_metrics(igt):
    profile = igt.prof(program("sampled_kernel"))
    for report in (profile.report, igt.report(profile.trace)):
        [kernel] = report["kernels"]
        assert kernel["metrics"]["bytes"]["value"] == kernel["total_ns"]


def test_driver_that_delivers_no_samples_is_named_as_the_cause(igt):
    report = igt.prof(program("sampled_kernel"), "none").report
    [absence] = report["counters"]["absent"]
    assert "delivered no samples" in absence["cause"]
    assert report["kernels"][0]["metrics_absent_because"] == absence["cause"]
