"""Signals, crashes and full disks: the program is not harmed, and finished work is kept."""

import os
import resource
import signal
import sys

import pytest
from harness import PATIENCE_SECONDS, calls, parse_report, steps, warned

SIGNAL_COUNTER = """
import signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [int(sys.argv[1])])
print(0, flush=True)
signal.sigwait([int(sys.argv[1])])
print("twice" if signal.sigtimedwait([int(sys.argv[1])], 0.5) else "once")
"""


@pytest.mark.parametrize(
    ("number", "target"),
    [
        (signal.SIGINT, "group"),
        (signal.SIGTERM, "igt"),
        (signal.SIGHUP, "igt"),
        (signal.SIGKILL, "program"),
    ],
)
def test_killed_program_keeps_finished_kernels(igt, background, number, target):
    run = background(*steps("begin=open alpha=5 ready wait wait"))
    program = run.ready()
    run.wait_until_saved(kernels=5)
    os.kill({"group": -run.pid, "igt": run.pid, "program": program}[target], number)
    profile = run.finish()
    assert profile.status == profile.report["run"]["exit_status"] == 128 + number
    assert calls(profile.report["kernels"]) == {"alpha": 5}
    assert [(row["kernels"], row["unclosed"]) for row in profile.report["ranges"]] == [(5, 1)]
    killed = number == signal.SIGKILL
    assert profile.report["losses"] == ({"unfinished_processes": 1} if killed else {})
    assert profile.report["complete"] != killed
    assert igt.report(profile.trace) == profile.report


def test_crashed_program_keeps_finished_kernels(background, hook):
    run = background(hook, *steps("alpha=5 wait crash"))
    run.wait_until_saved(kernels=5)
    run.go_on()
    profile = run.finish()
    assert profile.status == 128 + signal.SIGSEGV
    assert calls(profile.report["kernels"]) == {"alpha": 5}
    assert "INCOMPLETE" in profile.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_signal_reaches_the_program_exactly_once(background, send, number):
    run = background(sys.executable, "-c", SIGNAL_COUNTER, int(number))
    run.ready()
    send(run.pid, number)
    profile = run.finish()
    assert (profile.status, profile.stdout) == (0, "once\n")


def test_program_runs_on_when_igt_is_killed(igt, background):
    # More launches than the ring holds, then a new process that finds no recorder.
    rest = "alpha=10000 " * 8
    run = background(*steps(f"alpha=5 wait {rest} count exec"), *steps("beta=2 count"))
    run.wait_until_saved(kernels=5)
    run.process.kill()
    run.process.wait()
    assert run.process.communicate("\n", PATIENCE_SECONDS) == ("80005\n2\n", "")
    report = igt.report(run.trace)
    assert calls(report["kernels"]) == {"alpha": 5}
    assert "file_cut" in report["losses"]


def test_stopped_igt_costs_records_and_counts_them(background):
    run = background(*steps("alpha=1 ready wait " + "alpha=10000 " * 8 + "count wait"))
    run.ready()
    run.process.send_signal(signal.SIGSTOP)
    run.go_on()
    assert run.read_line() == "80001"
    run.process.send_signal(signal.SIGCONT)
    run.go_on()
    profile = run.finish()
    assert profile.status == 0
    # Finished kernels may be handed over only once igt runs again. Their launches never wait.
    lost_launches = 80001 - calls(profile.report["api"])["clEnqueueNDRangeKernel"]
    lost_kernels = 80001 - profile.report["totals"]["kernels"]
    assert profile.report["losses"]["ring_full"] >= lost_launches + lost_kernels > 0


@pytest.mark.parametrize("name", ["full.igt", "full.json"])
def test_full_disk_still_gives_the_summary_and_status_125(igt, name):
    (igt.folder / name).symlink_to("/dev/full")
    done = igt.run("prof", "-o", name, *steps("alpha=5 count"))
    assert (done.returncode, done.stdout) == (125, "5\n")
    assert "alpha" in done.stderr
    assert f"'{name}': No space left" in done.stderr


def test_disk_that_fills_midway_leaves_a_readable_trace(igt, background):
    run = background(*steps("alpha=5 wait beta=20000 count"))
    profile = run.finish_on_a_full_disk(kernels=5)
    assert (profile.status, profile.stdout) == (125, "20005\n")
    assert calls(profile.report["kernels"]) == {"alpha": 5, "beta": 20000}
    assert warned(profile.report, "File too large")
    saved = igt.report(run.trace)
    assert calls(saved["kernels"])["alpha"] == 5
    assert not saved["complete"]


def test_file_size_limit_does_not_stop_the_recording(igt):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    report = igt.prof(*steps("begin=a end"), preexec_fn=limit).report
    assert calls(report["ranges"]) == {"a": 1}


def test_program_that_cleans_the_folder_still_gets_its_report(igt):
    # A trace that is removed before its first byte is simply made again.
    script = "until test -s report1.igt; do sleep 0.01; done; rm -- *"
    done = igt.run("prof", "-o", "out.json", "sh", "-c", script)
    assert done.returncode == 125
    assert warned(parse_report((igt.folder / "out.json").read_text()), "it was removed")
