"""A crash or a hang names its kernel, under the default settings."""

import signal
import time
from pathlib import Path

import pytest
from harness import by_name, calls, line_of, warned

SOURCE = Path(__file__).parent / "programs" / "failure_cases.cu"

pytestmark = pytest.mark.alone


def finished(report, name):
    row = by_name(report["kernels"])[name]
    return row["calls"] - row.get("untimed_calls", 0)


@pytest.mark.quick
@pytest.mark.parametrize(("how", "kind"), [(0, "fault"), (1, "assert")])
def test_the_kernel_that_stopped_the_gpu_is_named_with_its_line(igt, cases, how, kind):
    profile = igt.prof("--stacks", cases, "stops-and-aborts", how, status=128 + signal.SIGABRT)
    report = profile.report
    failure = report["failure"]
    assert (failure["kind"], failure["kernel"]) == (kind, "culprit")
    assert line_of(SOURCE, "// stops") in [frame.get("line") for frame in failure["stack"]]
    assert (finished(report, "bystander"), finished(report, "culprit")) == (100, 1)
    assert report["failed_launches"] == []
    assert profile.stderr.index("Failure: ") < profile.stderr.index("GPU activities")
    assert igt.report(profile.trace)["failure"] == failure


def test_a_fault_that_the_program_never_hears_of_is_no_hang(igt, cases):
    failure = igt.prof(cases, "stops-unnoticed", 0).report["failure"]
    assert (failure["kind"], failure["kernel"]) == ("fault", "culprit")


@pytest.mark.parametrize(
    ("options", "number"),
    [
        pytest.param(["--timeout", 3], 0, marks=pytest.mark.quick),
        ([], signal.SIGINT),
        ([], signal.SIGKILL),
    ],
)
def test_a_hang_is_named_and_the_work_before_it_is_kept(igt, cases, options, number):
    status = 128 + (number or signal.SIGTERM)
    report = igt.prof(*options, cases, "hangs", int(number), status=status).report
    failure = report["failure"]
    assert (failure["kind"], failure["kernel"]) == ("hang", "waiter")
    assert 1e9 < failure["stalled_ns"] < 3.5e9
    assert (finished(report, "bystander"), finished(report, "waiter")) == (100, 1)
    assert not report["complete"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_busy_program_that_is_killed_has_not_hung(igt, cases, number):
    words = ("timeout", "--foreground", f"-s{number:d}", 3, cases, "steady", 20)
    assert "failure" not in igt.prof(*words, status=None).report


@pytest.mark.usefixtures("counters")
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_counters_that_were_measured_before_a_kill_are_kept(igt, cases, number):
    words = ("--metrics", "ipc,l2_hit_rate", "timeout", "--foreground", f"-s{number:d}", 4)
    report = igt.prof(*words, cases, "steady", 20, status=None).report
    assert all(row["metrics"]["ipc"]["method"] != "sampled" for row in report["kernels"])
    assert len(report["kernels"]) == 2


@pytest.mark.usefixtures("counters")
@pytest.mark.parametrize(
    ("case", "measured"),
    [pytest.param("waits-for-host", True, marks=pytest.mark.quick), ("waits-for-kernel", False)],
)
def test_exact_counters_do_not_hang_a_kernel_that_waits(igt, cases, case, measured):
    report = igt.prof("--mode", "inject", cases, case, 12).report
    kernels = by_name(report["kernels"])
    assert set(calls(report["kernels"]).values()) == {12}
    assert "measured_calls" not in kernels["waiter"]
    assert warned(report, "waiter is not measured")
    assert not measured or "l2_hit_rate" in kernels["bystander"]["metrics"]


@pytest.mark.parametrize(("how", "kind"), [(0, "fault"), (1, "assert")])
def test_a_reset_does_not_hide_the_failure(igt, cases, how, kind):
    failure = igt.prof(cases, "stops-and-resets", how).report["failure"]
    assert (failure["kind"], failure["kernel"]) == (kind, "culprit")


def test_a_kernel_that_may_start_early_is_a_suspect_too(igt, cases):
    failure = igt.prof(cases, "stops-early").report["failure"]
    assert (failure["kernel"], failure["other_suspects"]) == ("culprit", ["setter"])


def test_a_kernel_that_started_early_and_faulted_is_among_the_suspects(igt, cases):
    failure = igt.prof(cases, "early-kernel-stops").report["failure"]
    assert "culprit" in [failure["kernel"], *failure.get("other_suspects", [])]


def test_a_hang_beside_a_busy_stream_is_named_and_is_no_idle_time(igt, cases):
    report = igt.prof(cases, "leaves-one-running", 3, status=3).report
    assert (report["failure"]["kind"], report["failure"]["kernel"]) == ("hang", "waiter")
    assert "idle_ns" not in report["devices"][0]


def test_a_persistent_kernel_is_no_hang_and_holds_nothing_up(igt, cases):
    began = time.monotonic()
    assert "failure" not in igt.prof(cases, "leaves-one-running", 0).report
    assert time.monotonic() - began < 15  # the kernel would wait for 20 s


def test_a_kernel_is_not_blamed_for_a_host_function_before_it(igt, cases):
    report = igt.prof("--timeout=3", cases, "hangs-in-host-function", status=None).report
    assert report["failure"]["kernel"] == "(a host function)"


def test_a_fault_in_the_loop_of_a_graph_is_put_down_to_the_graph(igt, cases):
    report = igt.prof(cases, "serves-loop", 1, input="\n", status=None).report
    assert report["failure"]["kernel"] in ("(a kernel in a graph)", "culprit")
    assert not report["complete"]


@pytest.mark.quick
def test_plain_memory_may_be_freed_on_a_stream(igt, cases):
    report = igt.prof(cases, "frees-on-stream", 64).report
    [device] = report["devices"]
    assert 0 <= device["peak_memory_bytes"] - (64 << 20) < 4096  # the rest is assert's strings
    assert report["complete"]


def test_what_another_thread_allocates_during_such_a_free_counts(igt, cases):
    [device] = igt.prof(cases, "frees-beside-thread", 4).report["devices"]
    assert 0 <= device["peak_memory_bytes"] - (800 << 20) < 4096
