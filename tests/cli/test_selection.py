"""Options that choose what is recorded, and what is shown of it."""

import shlex
import statistics
import time

import pytest
from harness import by_name, calls, steps, warned, write_script

LAUNCH = "clEnqueueNDRangeKernel"
READ = "clEnqueueReadBuffer"


def traced(igt, *options):
    report = igt.prof(*options, *steps("alpha=3")).report
    assert report["complete"]
    assert report["anomalies"] == {}
    return set(calls(report["api"])), calls(report["kernels"] + report["transfers"])


def test_default_is_all_work_and_the_calls_that_matter(igt):
    api, work = traced(igt)
    assert api == {LAUNCH, READ, "clCreateBuffer", "clBuildProgram"}
    assert work == {"alpha": 3, READ: 1}


def test_trace_api_gives_every_call_and_no_work(igt, hook):
    api, work = traced(igt, hook, "--trace", "api")
    assert api >= {LAUNCH, "clGetPlatformIDs", "clSetKernelArg"}
    assert work == {}


@pytest.mark.parametrize("words", [["api,gpu"], ["gpu", "--trace", "api"]])
def test_trace_api_and_gpu_gives_both_without_igts_own_calls(igt, hook, words):
    api, work = traced(igt, hook, "--trace", *words)
    assert api == traced(igt, hook, "--trace", "api")[0]
    assert not api & {"clGetEventInfo", "clReleaseEvent", "clGetKernelInfo"}
    assert work == {"alpha": 3, READ: 1}


@pytest.mark.parametrize(
    ("words", "api", "work"),
    [
        ("gpu", set(), {"alpha": 3, READ: 1}),
        (LAUNCH, {LAUNCH}, {"alpha": 3}),
        ("clEnqueueRead*", {READ}, {READ: 1}),
        ("gpu, clSetKernelAr?", {"clSetKernelArg"}, {"alpha": 3, READ: 1}),
    ],
)
def test_trace_chooses_by_kind_name_or_glob(igt, words, api, work):
    assert traced(igt, "--trace", words) == (api, work)


def test_trace_name_that_matches_nothing_is_pointed_out(igt):
    report = igt.prof("--trace", "gpu,cudaMemcpy", *steps("alpha=1")).report
    assert warned(report, "--trace cudaMemcpy matched no call")


def test_top_cuts_the_lists_and_not_the_totals(igt):
    top = igt.prof("--top", 1, *steps("alpha=3 beta=4 spin=1000"))
    whole = igt.report(top.trace)
    assert top.report["totals"] == whole["totals"]
    for section in ("kernels", "api"):
        times = [row["total_ns"] for row in whole[section]]
        assert times == sorted(times, reverse=True)
        assert top.report[section] == whole[section][:1]
    assert "and 3 more" in top.stderr


def test_quiet_leaves_the_result_and_drops_the_banner(igt):
    assert "==igt==" in igt.prof(*steps("alpha=1")).stderr
    text = igt.prof("--quiet", *steps("alpha=1")).stderr
    assert "alpha" in text
    assert "==igt==" not in text


def test_kernel_filters_the_report_and_not_the_trace(igt):
    profile = igt.prof("--kernel", r"^(b\w+a|gamma)$", *steps("alpha=3 beta=4"))
    assert calls(profile.report["kernels"]) == {"beta": 4}
    assert calls(igt.report(profile.trace)["kernels"]) == {"alpha": 3, "beta": 4}
    assert warned(igt.report("--kernel", "gamma", profile.trace), "matched no kernel")


def two_phases(background, option):
    """Runs alpha before the time that the option gives, and beta after it."""
    for seconds in (2, 8, 32):  # a loaded machine may need longer for the first phase
        started = time.monotonic()
        run = background(option, seconds, *steps("ready alpha=3 ready wait beta=4 count"))
        run.ready()
        running = time.monotonic()
        run.ready()
        in_time = time.monotonic() < started + seconds
        time.sleep(max(0, running + seconds + 0.1 - time.monotonic()))
        run.go_on()
        profile = run.finish()
        if in_time:
            assert (profile.status, profile.stdout) == (0, "7\n")
            assert profile.report["complete"]
            return profile.report
    raise AssertionError("the first phase never ended in time")


def test_delay_skips_the_start(background):
    assert calls(two_phases(background, "--delay")["kernels"]) == {"beta": 4}


def test_duration_stops_collecting_and_lets_the_program_finish(background):
    assert calls(two_phases(background, "--duration")["kernels"]) == {"alpha": 3}


def test_window_that_misses_the_program_is_explained(igt):
    report = igt.prof("--delay", "1h", "--duration", "500ms", *steps("alpha=1")).report
    assert report["run"]["options"] == {"delay_ns": 3600 * 10**9, "duration_ns": 5 * 10**8}
    assert warned(report, "in the window")


def test_repeat_gives_the_mean_and_variance_of_each_kernel(igt):
    profile = igt.prof("--repeat", 3, *steps("alpha=4 count"))
    assert profile.stdout == "4\n4\n4\n"
    kernels = igt.events(profile.trace, "kernel")
    totals = [sum(k["duration_ns"] for k in kernels if k["run"] == run) for run in (1, 2, 3)]
    (row,) = profile.report["repeats"]
    assert row["mean_ns"] == pytest.approx(statistics.mean(totals), abs=1)
    assert row["variance_ns2"] == pytest.approx(statistics.variance(totals), abs=1)
    assert warned(profile.report, "above 15%") == (
        statistics.stdev(totals) > 0.15 * statistics.mean(totals)
    )
    assert igt.report(profile.trace) == profile.report


def test_repeat_warns_of_runs_that_differ(igt):
    first, later = shlex.join(steps("alpha=1 beta=100")), shlex.join(steps("alpha=1"))
    write_script(igt.folder / "uneven", f"if mkdir seen; then {first}; else {later}; fi")
    report = igt.prof("--repeat", 2, "./uneven").report
    assert by_name(report["repeats"])["beta"]["spread_pct"] == pytest.approx(141.42)
    assert warned(report, "above 15%")


def test_repeat_stops_at_the_first_failure(igt):
    report = igt.prof("--repeat", 5, "mkdir", "once", status=1).report
    assert warned(report, "Stopped after run 2 of 5")


def test_repeat_gives_each_run_the_same_input_file(igt):
    (igt.folder / "input").write_text("line\n")
    with open(igt.folder / "input") as source:
        assert igt.prof("--repeat", 2, "cat", stdin=source).stdout == "line\nline\n"


def test_work_that_was_not_recorded_is_neither_zero_nor_idle_time(igt):
    profile = igt.prof("--trace", "clEnqueueWriteBuffer", "gaussian_demo", "--size=16")
    ranges = by_name(profile.report["ranges"])
    assert ranges["upload"]["copies"] == 1
    assert not {"kernels", "kernel_ns", "gpu_ns"} & ranges["iteration"].keys()
    assert "kernels" not in profile.report["processes"][0]
    [device] = profile.report["devices"]
    assert not {"idle_ns", "busy_pct"} & device.keys()
    assert "--trace" in device["idle_absent_because"]
    assert "Only part of the work was recorded: --trace clEnqueueWriteBuffer" in profile.stderr


def test_saved_trace_names_the_options_that_narrowed_it(igt):
    profile = igt.prof("--inject", "--duration=90", *steps("begin=a alpha=1 end"))
    assert "idle_ns" not in profile.report["devices"][0]
    text = igt.run("report", "--kernel=alp", profile.trace).stdout
    assert "recorded: --inject --duration 90.00s\n==igt== Only the kernels that match alp" in text
    assert "Only" not in igt.prof("--trace=api,gpu", *steps("alpha=1")).stderr


def test_top_says_what_it_left_out_of_the_tree_and_the_events(igt):
    trace = igt.prof("--trace=gpu", *steps("begin=a alpha=2 beta=1 end")).trace
    tree = igt.run("report", "--nvtx", "--top=1", trace).stdout.split("Work by range")[1]
    assert "… and 2 more" in tree  # of alpha, beta and the read that waits for them
    left_out = len(igt.events(trace)) - 2
    assert f"… and {left_out} more" in igt.run("report", "--events", "--top=2", trace).stdout
