"""igt mem says "clean" only of what it checked."""

import os
import shlex
import signal

import pytest
from harness import program, steps


@pytest.fixture
def cases():
    return program("opencl_mem_cases")


def expect_no_verdict(run, reason):
    assert (run.report["verdict"], run.report["errors"]) == ("none", [])
    assert any(reason in each for each in run.report["no_verdict_because"])
    assert reason in " ".join(run.stderr.split())
    assert "No errors" not in run.stderr


@pytest.mark.parametrize(
    ("words", "verdict", "status"),
    [
        (["reach_a_peak"], "clean", 0),
        (["leak_svm"], "clean", 0),
        (["write_into_zone"], "errors", 1),
    ],
)
def test_a_whole_run_has_a_verdict(igt, cases, words, verdict, status):
    report = igt.mem(cases, *words, status=status).report
    assert (report["verdict"], "no_verdict_because" in report) == (verdict, False)


def test_a_leak_that_fails_the_run_is_no_clean_verdict(igt, cases):
    assert igt.mem("--leak-check=full", cases, "leak_svm", status=1).report["verdict"] == "errors"


def test_a_filter_that_matches_nothing(igt, cases):
    run = igt.mem("--kernel", "pt", cases, "write_into_zone", status=125)
    expect_no_verdict(run, "matched no kernel")


def test_a_program_that_never_uses_a_gpu(igt):
    expect_no_verdict(igt.mem("true", status=125), "nothing was checked")


def test_a_child_that_is_killed_unnoticed(igt):
    line = shlex.join(steps(f"alpha=1 raise={int(signal.SIGKILL)}"))
    expect_no_verdict(igt.mem("sh", "-c", f"{line}; true", status=125), "did not end normally")


def test_a_child_that_outlives_the_run(igt):
    line = shlex.join(steps("alpha=1 ready sleep=60000"))
    script = f"{line} >pid 2>&1 & until test -s pid; do sleep 0.05; done"
    try:
        run = igt.mem("sh", "-c", script, status=125)
    finally:
        os.kill(int((igt.folder / "pid").read_text()), signal.SIGKILL)
    assert (run.report["verdict"], run.report["complete"]) == ("none", False)


def test_error_exitcode_0_does_not_pass_a_run_without_a_verdict(igt):
    igt.mem("--error-exitcode=0", "true", status=125)
